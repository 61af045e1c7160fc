"""One run of an agent: what is asked of it, how it is started, and what it reports."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from picker.catalog.facts import Facts
from picker.events import Usage

# The provider that a launch declares. An agent would merge in a provider of the user's with the same id.
PROVIDER_ID = "picker-route"
KEY_VARIABLE = "PICKER_ROUTE_KEY"
SERVER_NAME = "picker"
SERVER_TOOLS = ("models_list", "list_models", "resolve_model", "task", "propose_set_model")
TOOL_SECONDS = 30 * 60
ONE_MODEL_NOTE = "Titles, summaries and sub-agents run on this model too."


class Endpoint(NamedTuple):
    wire: str
    endpoint: str  # with the version for chat and responses, without it for messages and gemini
    key: str | None
    headers: Mapping[str, str]  # as secret as the key

    @property
    def key_or_dummy(self) -> str:
        """Without a key, an agent would ask for one or send its own."""
        return self.key or "no-key"


class Server(NamedTuple):
    """Picker's MCP server, as this run starts it."""

    command: list[str]
    env: Mapping[str, str]  # no secrets
    inherits: tuple[str, ...]  # variables of the user's that it needs, some of them keys


class Job(NamedTuple):
    provider: str
    model: str | None  # the id on the wire; None for a login's own default
    route: Endpoint | None  # None on the agent's own login
    thinking: str | None
    facts: Facts
    folder: Path
    env: Mapping[str, str]
    own_folder: Path  # Picker's folder for this session, kept for resume
    server: Server
    native_id: str | None  # set to resume
    new_id: str  # a UUID, for an agent that lets its caller name a new session
    headless: bool = False
    args: tuple[str, ...] = ()
    system_prompt: str | None = None
    read_only: bool = False
    is_trusted_task: bool = False  # the person has agreed that it runs here without prompts

    def is_on(self, vendor: str) -> bool:
        """Whether it runs on the agent's login or at this address, where the vendor's other models exist."""
        return self.route is None or self.route.endpoint == vendor

    @property
    def max_output(self) -> int | None:
        """Servers refuse a request whose answer could not fit, and agents ask for 32k or more by default."""
        context, known = self.facts.context, self.facts.max_output
        if context and (not known or known >= context):
            return min(context // 4, 32_000)
        return known


class Invocation(NamedTuple):
    arguments: list[str]  # without the executable and the prompt; never a secret
    env: Mapping[str, str | None]  # changes to the user's; None removes a variable
    files: Mapping[str, str]  # to write under `Job.own_folder`; never a secret
    notes: list[str]  # for the plan


class Report:
    """What a headless run has said so far."""

    def __init__(self, earlier_usage: Usage | None = None) -> None:
        self.earlier_usage = (
            earlier_usage  # of earlier runs, for an agent that tells only its session's total
        )
        self.answer = ""
        self.error: str | None = None
        self.native_id: str | None = None
        self.is_complete = False  # the turn is over, whatever the process still does


def header_variables(route: Endpoint) -> dict[str, str]:
    """For each header, the variable that carries its value."""
    return {name: f"PICKER_ROUTE_HEADER_{number}" for number, name in enumerate(route.headers)}


def route_environment(route: Endpoint) -> dict[str, str]:
    values = {variable: route.headers[name] for name, variable in header_variables(route).items()}
    return values | {KEY_VARIABLE: route.key_or_dummy}


def server_environment(
    job: Job, changed: Mapping[str, object], reference: str
) -> tuple[dict[str, str], dict[str, str]]:
    """The variables for the server's entry in a config, and those that the entry refers to.

    The server must see the user's environment and not this launch's, in which a vendor's variable can hold
    another provider's key. `reference` is the agent's way to name a variable, with % for the name.
    """
    copies = {name: f"PICKER_KEPT_{name}" for name in changed if job.env.get(name)}
    sources = {name: name for name in job.server.inherits} | copies
    entry = dict.fromkeys(changed, "") | {
        name: reference.replace("%", source) for name, source in sources.items()
    }
    return entry | dict(job.server.env), {copy: job.env[name] for name, copy in copies.items()}
