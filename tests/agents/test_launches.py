"""The exact arguments, environment and files of each agent in each mode, against `launches/AGENT.txt`.

A table has the first mode in full, and for each other mode the lines that it removes (-) and adds (+).
The mode "A + B" is compared with A, and any other with the first.
After a change that is meant, run this file with UPDATE_TABLES=1, read the diff, and run `make test-real`.
"""

import json
import os
import re
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from picker.agents import hooks
from picker.agents.registry import AGENTS
from picker.catalog.facts import Facts
from picker.gate.command import describe, prepare_launch, terminal_label
from picker.gate.plan import Plan
from picker.state.context import Context
from tests.agents.fakes import BRIDGE, new_session
from tests.support.home import ALL_WIRES, LAB_KEY
from tests.support.systems import posix_only

IS_UPDATING = "UPDATE_TABLES" in os.environ
LAB = "http://127.0.0.1:7"  # nothing is sent: no agent runs here
PROVIDERS = {
    "lab": 'api_key_env = "LAB_KEY"',
    "open": "",
    "team": 'api_key_env = "LAB_KEY"\nheaders = { X-Team = \'the "A" team\', X-Token = "made-up-token" }',
}
VENDORS = {"messages": "anthropic", "responses": "openai", "gemini": "google"}
FIRST = "terminal, key"
# What a user may have set for the same agents, and for Picker.
USERS_VARIABLES = {
    "ANTHROPIC_API_KEY": "users-anthropic-key",
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
    "CODEX_ACCESS_TOKEN": "users-codex-token",
    "CODEX_API_KEY": "users-codex-key",
    "GEMINI_API_KEY": "users-google-key",
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH": "/users/trusted.json",
    "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
    "OPENAI_BASE_URL": "https://api.openai.com/v1",
    "OPENCODE_CONFIG_CONTENT": '{"theme": "mine", "model": "users/own", "agent": {"build": {"steps": 9}}}',
    "NO_PROXY": "lab.example",
    "PICKER_TASK_ID": "a-parents-id",
    "npm_config_fetch_retries": "3",
}


def modes(abilities):
    """Name, and changes to the plan. `resume`, `prompt` and `env` are the session's."""
    facts = Facts(name="Coder", context=64_000, max_output=5000, vision=True, input_price=2, output_price=10)
    yield FIRST, {}
    yield "no prompt", {"prompt": None}
    yield "a prompt like a command", {"prompt": "/doctor"}
    yield "a prompt like a shell command", {"prompt": "!ls"}
    yield "resume", {"resume": "NATIVE"}
    yield "keyless", {"provider": "open", "payer": "none"}
    yield "headers", {"provider": "team"}
    yield "at the vendor", {"provider": VENDORS[abilities.wires[0]]}
    if "chat" not in abilities.wires:
        yield "translated", {"wire": "chat", "agent_wire": abilities.wires[0]}
    yield "the user's variables", {"env": USERS_VARIABLES}
    yield "facts", {"facts": facts}
    yield "an id that Gemini CLI swaps", {"wire_model": "gemini-3.5-flash", "thinking": "low"}
    yield "system prompt", {"system_prompt": 'Judge "sternly" ✓'}
    yield "a preset's arguments", {"args": ("--extra", "one")}
    yield "a task's session in a terminal", {"task_access": "edit"}
    if abilities.offers_read_only:
        yield "read-only", {"read_only": True}
    yield "headless", {"headless": True}
    yield "headless + resume", {"resume": "NATIVE"}
    yield "headless + level", {"thinking": "low"}
    yield "headless + a preset's arguments", {"args": ("--extra", "one")}
    yield "headless + task, read", {"task_access": "read"}
    yield "headless + task, edit", {"task_access": "edit"}
    yield "headless + task, full", {"task_access": "full"}
    yield "headless + a prompt like a command", {"prompt": "/doctor"}
    yield "headless + a prompt like a path", {"prompt": "/api/login"}
    yield "login", {"payer": "login", "wire": None, "endpoint": None}
    yield "login + the user's variables", {"env": USERS_VARIABLES}
    yield "login + facts", {"facts": facts}
    yield "login + lowest level", {"thinking": abilities.levels(None, None)[0]}
    yield "login + high", {"thinking": "high"}
    yield "login + high + its default model", {"model": None, "wire_model": None}
    yield "login + high + headless", {"headless": True}
    for wire in abilities.wires:
        yield wire, {"wire": wire}
        yield f"{wire} + low", {"thinking": "low"}
        for level in abilities.levels(wire, "effort"):
            if level != "low":
                yield f"{wire} + low + {level} instead", {"thinking": level}


def launch_lines(home, agent, resume=None, prompt="Say hello", env=None, provider="lab", **changes):
    vendor_keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "vendors-key")
    users = {**home.env, **(env or {}), **({} if provider in PROVIDERS else vendor_keys)}
    context = Context(users)
    wire = changes.get("wire") or AGENTS[agent].abilities.wires[0]
    served_by = context.snapshot().providers[provider]
    route = (provider, "coder", wire, served_by.bases[wire], "key", served_by.paid_by)
    plan = replace(Plan(agent, f"{provider}:coder", None, *route, str(home.folder)), **changes)
    session = new_session(home, plan)
    context.store.sessions.set_native_id(session, resume)

    launch = prepare_launch(context, session, prompt, BRIDGE, headless=plan.headless)

    lines = [f"arg  {argument}" for argument in launch.command]
    lines += [f"in   {json.dumps(launch.stdin)}"] if launch.stdin else []
    for name in sorted({*users, *launch.env}):
        if name not in launch.env:
            lines.append(f"env  {name} is removed")
        elif launch.env[name] != users.get(name):
            lines += flattened(f"env  {name}", launch.env[name])
    own_folder = launch.job.own_folder
    files = (path for path in own_folder.rglob("*") if path.is_file())
    for path in sorted(files, key=lambda path: path.as_posix().replace(launch.job.new_id, "")):
        text = "a script, which tests/real runs" if path.suffix.endswith("js") else path.read_text()
        lines += flattened(f"file {path.relative_to(own_folder)}", text)
    lines += [f"note {note}" for note in describe(context, plan).notes]
    return [with_stand_ins(line, home, launch, session) for line in lines]


def flattened(name, value, is_whole=True):
    """A line for each value in JSON, and for each line of other text."""
    if is_whole and value.startswith('{"'):
        value = json.loads(value)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value:
        return [line for key, item in value.items() for line in flattened(f"{name} {key}", item, False)]
    if is_whole and "\n" in value:
        return [f"{name} | {line}".rstrip() for line in value.split("\n")]
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}"]


def with_stand_ins(line, home, launch, session):
    for text, name in (
        (str(launch.job.own_folder), "$OWN"),
        (str(home.root), "$ROOT"),
        (json.dumps(hooks.COMMAND)[1:-1], "$HOOK"),
        (terminal_label(session), "$LABEL"),
        (launch.job.new_id, "$NEW_ID"),
        (BRIDGE.origin, "$BRIDGE"),
        (BRIDGE.token, "$TOKEN"),
        (LAB_KEY, "$KEY"),
    ):
        line = line.replace(text, name)
    return re.sub(rf"\b{session}\b", "$SESSION", line)


def difference(first, lines):
    for kind, start, end, new_start, new_end in SequenceMatcher(None, first, lines, False).get_opcodes():
        if kind != "equal":
            yield from (f"- {line}" for line in first[start:end])
            yield from (f"+ {line}" for line in lines[new_start:new_end])


@posix_only("the tables hold its paths and shell commands")
@pytest.mark.parametrize("agent", AGENTS)
def test_each_mode_starts_exactly_as_its_table_says(home, agent):
    home.write(
        "".join(
            f'[providers.{name}]\nbase_url = "{LAB}"\nwires = {ALL_WIRES}\n{more}\n'
            for name, more in PROVIDERS.items()
        )
    )
    home.add_program(AGENTS[agent].executable)
    path = Path(__file__).with_name("launches") / f"{agent}.txt"
    expected = [] if IS_UPDATING else path.read_text("utf-8").removesuffix("\n").split("\n\n")
    changes, lines, sections = {FIRST: {}}, {}, []

    for name, own_changes in modes(AGENTS[agent].abilities):
        base = name.rpartition(" + ")[0] or FIRST
        changes[name] = changes[base] | own_changes
        lines[name] = launch_lines(home, agent, **changes[name])
        shown = lines[name] if name == FIRST else difference(lines[base], lines[name])
        sections.append("\n".join([f"# {name}", *shown]))
        assert IS_UPDATING or sections[-1] == expected.pop(0)

    assert expected == []
    if IS_UPDATING:
        path.write_text("\n\n".join(sections) + "\n", "utf-8")
