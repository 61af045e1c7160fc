"""One run of an agent: what is asked of it, how it is started, and what it reports."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from picker.agents.observer import Observer
from picker.catalog.facts import Facts
from picker.config.settings import TaskAccess
from picker.events import Usage

# The provider that a launch declares. An agent would merge in a provider of the user's with the same id.
PROVIDER_ID = "picker-route"
TOKEN_VARIABLE = "PICKER_BRIDGE_TOKEN"
SERVER_NAME = "picker"
SERVER_TOOLS = ("models_list", "list_models", "resolve_model", "task", "propose_set_model")
TOOL_SECONDS = 30 * 60
LISTING_TOOLS = ("models_list", "list_models")
# Room for a gateway's whole list. By default, agents cut a tool's result at 40,000 to 51,200 characters.
LIST_CHARACTERS = 100_000
ONE_MODEL_NOTE = "Titles, summaries and sub-agents run on this model too."


class BridgeAddress(NamedTuple):
    """The session's loopback server. It is all that an agent knows of the provider and of Picker."""

    origin: str  # "http://127.0.0.1:PORT"
    token: str

    def base(self, wire: str) -> str:
        """With the version for chat and responses, without it for messages and gemini."""
        return f"{self.origin}/v1" if wire in ("chat", "responses") else self.origin

    @property
    def tools_url(self) -> str:
        return f"{self.origin}/mcp"


class Job(NamedTuple):
    provider: str
    model: str | None  # the id on the wire; None for a login's own default
    wire: str | None  # what it speaks to the bridge; None on its own login
    thinking: str | None
    facts: Facts
    folder: Path
    env: Mapping[str, str]
    own_folder: Path  # Picker's folder for this session, kept for resume
    bridge: BridgeAddress
    native_id: str | None  # set to resume
    new_id: str  # a UUID, for an agent that lets its caller name a new session
    is_at_vendor: bool = False  # on its login, or its vendor's own wire and address, where other models exist
    is_translated: bool = False
    headless: bool = False
    args: tuple[str, ...] = ()
    system_prompt: str | None = None
    read_only: bool = False
    access: TaskAccess | None = None  # what the person has agreed that a task does here without prompts
    title: str = ""  # of its terminal, which it is to leave as it is

    @property
    def events_folder(self) -> Path:
        """Where its hooks leave their events."""
        return self.own_folder / "events"

    @property
    def is_confined(self) -> bool:
        """Whether nothing may run outside a sandbox: no hook, plugin or server, whatever its settings allow."""
        return self.read_only or self.access == "edit"

    @property
    def access_notes(self) -> list[str]:
        if not self.is_confined:
            return []
        allowed = (
            "Read-only: it cannot change files" if self.read_only else "It can edit files in this folder"
        )
        return [f"{allowed}, and its hooks, plugins and other MCP servers are off."]

    @property
    def has_room_for_lists(self) -> bool:
        """Whether a result of `LIST_CHARACTERS` takes at most about a quarter of the context."""
        return (self.facts.context or LIST_CHARACTERS) >= LIST_CHARACTERS

    @property
    def max_output(self) -> int | None:
        """Servers refuse a request whose answer could not fit, and agents ask for 32k or more by default."""
        context, known = self.facts.context, self.facts.max_output
        if context and (not known or known >= context):
            return min(context // 4, 32_000)
        return known


class Invocation(NamedTuple):
    arguments: list[str]  # without the executable and the prompt; never the token
    env: Mapping[str, str | None]  # changes to the user's; None removes a variable
    files: Mapping[str, str]  # to write under `Job.own_folder`; never the token
    notes: list[str]  # for the plan
    observer: Observer | None = None  # in a terminal, if what it does there can be learnt


class Delivery(NamedTuple):
    """How a prompt gets to the agent."""

    stdin: str | None = None
    arguments: Sequence[str] = ()
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}  # to write under `Job.own_folder`


class Report:
    """What a headless run has said so far."""

    def __init__(self, earlier_usage: Usage | None = None) -> None:
        self.earlier_usage = (
            earlier_usage  # of earlier runs, for an agent that tells only its session's total
        )
        self.answer = ""
        self.error: str | None = None
        self.native_id: str | None = None
        self.has_recovered = False  # it went on after an error, which its exit status may still tell of
        self.is_complete = False  # the turn is over, whatever the process still does
        self.has_parting_work = False  # after its turn it runs programs of the user's, which must not be cut
