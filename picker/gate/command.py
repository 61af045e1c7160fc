"""From a plan to the command that carries it out."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from picker.agents.agent import Agent
from picker.agents.hooks import FOLDER_VARIABLE
from picker.agents.job import TOKEN_VARIABLE, BridgeAddress, Delivery, Invocation, Job, Report
from picker.agents.observer import Observer
from picker.agents.probe import asker
from picker.agents.proxies import network_variables
from picker.agents.registry import AGENTS
from picker.catalog.facts import WIRE_LABELS
from picker.config.paths import Paths
from picker.config.redaction import redact
from picker.errors import BrokenAgentError, PickerError
from picker.gate.plan import Plan
from picker.providers.presets import model_key_variables
from picker.state.context import Context
from picker.system.files import write_atomically
from picker.system.programs import command_for, find_executable
from picker.system.shell import child_environment
from picker.text import one_line, truncate_name

TASK_VARIABLE = "PICKER_TASK_ID"
LOCATION_VARIABLES = ("PICKER_HOME", "PICKER_POLICY_FILE")
# For a prompt that is an argument. Linux takes 128 KiB in one, Windows 32,767 characters in all.
PROMPT_BYTES = 24_000 if sys.platform == "win32" else 120_000
_SHOWN_BRIDGE = BridgeAddress("http://127.0.0.1:PORT", "TOKEN")


class Description(NamedTuple):
    command: list[str]  # without secrets and without the prompt
    notes: list[str]
    withheld: list[str] = []  # the user's key variables that the agent does not get
    keeps_vendor_models: bool = False  # it may ask for other models of its vendor, for background work


class PreparedCommand(NamedTuple):
    """A job that is ready to start."""

    agent: Agent
    job: Job
    command: list[str]
    env: dict[str, str]
    stdin: str | None  # the prompt, for an agent that reads it there
    report: Report  # for the agent's `read_event`
    observer: Observer | None


def describe(context: Context, plan: Plan) -> Description:
    """What the plan would run. Raises PickerError if the agent could not be held to it."""
    job = _job(context, plan, "SESSION", None, "UUID", _SHOWN_BRIDGE)
    agent = AGENTS[plan.agent]
    invocation = _invocation(agent, job)
    notes = [*invocation.notes, *job.access_notes]
    if agent.needs_prompt_argument and not plan.headless:
        notes.append(
            "It takes a first prompt only as an argument, which other users of this computer can see."
        )
    if plan.wire and plan.agent_wire and plan.is_translated:
        notes = [f"Translated from {WIRE_LABELS[plan.agent_wire]} to {WIRE_LABELS[plan.wire]}.", *notes]
    # Even `pass_env` does not keep a variable by which the agent would leave the plan.
    withheld = [name for name in _key_variables(context) if name not in job.env or name in invocation.env]
    return Description([agent.executable, *invocation.arguments], notes, withheld, job.is_at_vendor)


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
    agent = AGENTS[plan.agent]
    if agent.needs_prompt_argument and not plan.headless and size > PROMPT_BYTES:
        raise PickerError(
            f"the prompt is {size:,} bytes, and {agent.abilities.label} in a terminal takes {PROMPT_BYTES:,}; "
            "run it headless, or put the text in a file and name that"
        )


def prepare_launch(
    context: Context, session_id: str, prompt: str | None, bridge: BridgeAddress, *, headless: bool
) -> PreparedCommand:
    """Find the agent, and write the session's own files. Blocks."""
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

    job = _job(context, plan, session_id, session.native_id, str(uuid4()), bridge)
    job = job._replace(title=f"{terminal_label(session_id)}: {truncate_name(one_line(session.title), 32)}")
    invocation = _invocation(agent, job)
    delivery = agent.deliver(job, prompt) if prompt else Delivery()
    # Some agents take their folder from PWD.
    own = {TASK_VARIABLE: session_id, TOKEN_VARIABLE: bridge.token, "PWD": plan.folder}
    changed = {**job.env, **invocation.env, **own}
    env = {name: value for name, value in changed.items() if value is not None}
    try:
        job.own_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for name, text in {**invocation.files, **delivery.files}.items():
            # It may be a link to a file of the user's, from an earlier run.
            (job.own_folder / name).unlink(missing_ok=True)
            write_atomically(job.own_folder / name, text.encode())
        command = [*command_for(path, env), *invocation.arguments]
        command += [*agent.prepare(job, asker(agent, path, env, plan.folder)), *delivery.arguments]
    except (OSError, BrokenAgentError) as error:
        raise PickerError(f"{label} could not be set up: {error}") from error
    return PreparedCommand(
        agent,
        job,
        command,
        {**env, **delivery.env},
        delivery.stdin,
        agent.new_report(job),
        invocation.observer,
    )


def onward_environment(context: Context) -> dict[str, str]:
    """The user's environment, for a program that starts in another folder and belongs to no session yet."""
    env = child_environment(context.env)
    for name in (TASK_VARIABLE, TOKEN_VARIABLE, FOLDER_VARIABLE):
        env.pop(name, None)
    locations = zip(LOCATION_VARIABLES, (context.paths.config, context.paths.policy), strict=True)
    return env | {name: str(path) for name, path in locations if env.get(name)}


def withheld_environment(context: Context, plan: Plan) -> dict[str, str]:
    """The user's environment for a program behind the bridge: no key that `pass_env` does not name."""
    settings = context.snapshot().settings
    project = settings.projects.get(plan.project or "")
    withheld = set(_key_variables(context)) - {*settings.pass_env, *(project.pass_env if project else ())}
    env = {name: value for name, value in onward_environment(context).items() if name not in withheld}
    agent = AGENTS.get(plan.agent)
    return env | network_variables(env, knows_socks5h=agent is None or agent.knows_socks5h)


def session_folder(paths: Paths, session_id: str) -> Path:
    """Where a session's generated settings lie, and the history of agents that keep it there."""
    return paths.data / "agents" / session_id


def terminal_label(session_id: str) -> str:
    """The start of its terminal's title, by which the person, or Picker, finds that window."""
    return f"Picker {session_id[:6]}"


def key_hider(context: Context) -> Callable[[str], str]:
    """Hides every key in the user's environment. An agent can read those from the file that sets them."""
    keys = {f"key {name}": context.env[name] for name in _key_variables(context)}
    return partial(redact, key=None, headers=keys)


def _key_variables(context: Context) -> list[str]:
    """Those that are set, of all that Picker knows to hold a key."""
    known = {own.api_key_env for own in context.snapshot().settings.providers.values()}
    known.update(model_key_variables())
    # One that other tools need too, such as GITHUB_TOKEN, only while it is a provider's key.
    keys = (provider.key for provider in context.snapshot().providers.values())
    known.update(key.place[0] for key in keys if key and key.kind == "variable")
    known.update(*(agent.key_variables(context.env) for agent in AGENTS.values()))
    return sorted(name for name in known if name and context.env.get(name))


def _invocation(agent: Agent, job: Job) -> Invocation:
    agent.check_args(job)
    return agent.invocation(job)


def _job(
    context: Context, plan: Plan, session_id: str, native_id: str | None, new_id: str, bridge: BridgeAddress
) -> Job:
    vendor, is_login = AGENTS[plan.agent].vendor, plan.payer == "login"
    is_read_only = plan.read_only or plan.task_access == "read"
    access = plan.task_access and ("read" if is_read_only else plan.task_access)
    return Job(
        provider=plan.provider,
        model=plan.wire_model,
        wire=None if is_login else plan.agent_wire or plan.wire,
        thinking=plan.thinking,
        facts=plan.facts,
        folder=Path(plan.folder),
        env=withheld_environment(context, plan),
        own_folder=session_folder(context.paths, session_id),
        bridge=bridge,
        native_id=native_id,
        new_id=new_id,
        is_at_vendor=bool(vendor) and (is_login or (plan.endpoint == vendor and not plan.is_translated)),
        is_translated=plan.is_translated,
        headless=plan.headless,
        args=plan.args,
        system_prompt=plan.system_prompt,
        read_only=is_read_only,
        access=access if plan.headless else None,
    )
