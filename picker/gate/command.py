"""From a plan to the command that carries it out."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from picker.agents.agent import Agent, as_text
from picker.agents.job import Endpoint, Invocation, Job, Report, Server
from picker.agents.probe import asker
from picker.agents.registry import AGENTS
from picker.config.paths import Paths
from picker.config.redaction import redact
from picker.errors import PickerError
from picker.gate.connection import connect
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.system.files import write_atomically
from picker.system.programs import command_for, find_executable
from picker.system.shell import child_environment, own_command

TASK_VARIABLE = "PICKER_TASK_ID"
LOCATION_VARIABLES = ("PICKER_HOME", "PICKER_POLICY_FILE")
# In a terminal the prompt is an argument. Linux takes 128 KiB in one, Windows 32,767 characters in all.
PROMPT_BYTES = 24_000 if sys.platform == "win32" else 120_000
# What Picker needs in order to find its files, the keyring, a provider and the agents' logins, besides keys.
_SERVER_NEEDS = (
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    *(name for agent in AGENTS.values() for name in agent.home_variables),
)


class Description(NamedTuple):
    command: list[str]  # without secrets and without the prompt
    notes: list[str]


class PreparedCommand(NamedTuple):
    """A job that is ready to start."""

    agent: Agent
    job: Job
    command: list[str]
    env: dict[str, str]
    report: Report  # for the agent's `read_event`

    def redact(self, text: str) -> str:
        route = self.job.route
        return redact(text, route.key, route.headers) if route else text


def describe(context: Context, plan: Plan) -> Description:
    """What the plan would run. Raises PickerError if the agent could not be held to it."""
    job = _job(context, plan, "SESSION", None, "UUID", lambda: _keyless_route(plan))
    agent = AGENTS[plan.agent]
    invocation = _invocation(agent, job)
    return Description([agent.executable, *invocation.arguments], invocation.notes)


def check_prompt(plan: Plan, prompt: str | None) -> None:
    """Refuse a prompt that would not reach the agent whole."""
    if plan.headless and not (prompt and prompt.strip()):
        raise PickerError("a headless session needs a prompt")
    try:
        size = len((prompt or "").encode())
    except UnicodeEncodeError as error:
        raise PickerError("the prompt is not valid Unicode") from error
    if prompt and "\0" in prompt:
        raise PickerError("the prompt holds a NUL character")
    if not plan.headless and size > PROMPT_BYTES:
        raise PickerError(
            f"the prompt is {size:,} bytes, and an agent in a terminal takes {PROMPT_BYTES:,}; "
            "run it headless, or put the text in a file and name that"
        )


def prepare_launch(
    context: Context, session_id: str, prompt: str | None, *, headless: bool
) -> PreparedCommand:
    """Find the agent and the key, and write the session's own files. Blocks."""
    session = context.store.sessions.get(session_id)
    assert session
    plan = replace(Plan.from_json(context.store.sessions.plan(session_id)), headless=headless)
    check_prompt(plan, prompt)
    agent = AGENTS[plan.agent]
    label = agent.abilities.label
    if not (path := find_executable(agent.executable, context.env)):
        raise PickerError(f"{label} is not installed; install it with: {agent.abilities.install_hint}")
    if not Path(plan.folder).is_dir():
        raise PickerError(f"the folder {plan.folder} does not exist")

    job = _job(context, plan, session_id, session.native_id, str(uuid4()), lambda: _route(context, plan))
    invocation = _invocation(agent, job)
    # Some agents take their folder from PWD.
    changed = {**job.env, **invocation.env, TASK_VARIABLE: session_id, "PWD": plan.folder}
    env = {name: value for name, value in changed.items() if value is not None}
    try:
        job.own_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for name, text in invocation.files.items():
            # It may be a link to a file of the user's, from an earlier run.
            (job.own_folder / name).unlink(missing_ok=True)
            write_atomically(job.own_folder / name, text.encode())
        command = [*command_for(path, env), *invocation.arguments]
        command += agent.prepare(job, asker(label, path, env, plan.folder))
        if prompt and not headless:
            command += agent.prompt_arguments(job, as_text(prompt))
    except OSError as error:
        raise PickerError(f"{label} could not be set up: {error}") from error
    return PreparedCommand(agent, job, command, env, agent.new_report(job))


def onward_environment(context: Context) -> dict[str, str]:
    """The user's environment, for a program that starts in another folder and belongs to no session yet."""
    env = child_environment(context.env)
    env.pop(TASK_VARIABLE, None)
    locations = zip(LOCATION_VARIABLES, (context.paths.config, context.paths.policy), strict=True)
    return env | {name: str(path) for name, path in locations if env.get(name)}


def session_folder(paths: Paths, session_id: str) -> Path:
    """Where a session's generated settings lie, and the history of agents that keep it there."""
    return paths.data / "agents" / session_id


def _invocation(agent: Agent, job: Job) -> Invocation:
    agent.check_args(job)
    return agent.invocation(job)


def _job(
    context: Context,
    plan: Plan,
    session_id: str,
    native_id: str | None,
    new_id: str,
    route: Callable[[], Endpoint],
) -> Job:
    env = onward_environment(context)
    server = Server(
        [*own_command(), "mcp", "--session", session_id],
        {name: env[name] for name in LOCATION_VARIABLES if env.get(name)} | {TASK_VARIABLE: session_id},
        tuple(name for name in sorted({*context.key_variables(), *_SERVER_NEEDS}) if env.get(name)),
    )
    return Job(
        provider=plan.provider,
        model=plan.wire_model,
        route=None if plan.payer == "login" else route(),
        thinking=plan.thinking,
        facts=plan.facts,
        folder=Path(plan.folder),
        env=env,
        own_folder=session_folder(context.paths, session_id),
        server=server,
        native_id=native_id,
        new_id=new_id,
        headless=plan.headless,
        args=plan.args,
        system_prompt=plan.system_prompt,
        read_only=plan.read_only or plan.task_access == "read",
        is_trusted_task=plan.headless and plan.task_access is not None,
    )


def _route(context: Context, plan: Plan) -> Endpoint:
    assert plan.wire and plan.endpoint
    provider, key = connect(context, plan)
    return Endpoint(plan.wire, plan.endpoint, key, provider.settings.headers)


def _keyless_route(plan: Plan) -> Endpoint:
    assert plan.wire and plan.endpoint
    return Endpoint(plan.wire, plan.endpoint, "KEY" if plan.payer == "key" else None, {})
