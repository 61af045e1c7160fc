"""Stand-ins for the agents' executables, and sessions that run them."""

import json
import textwrap
import time
from contextlib import suppress
from dataclasses import replace

import psutil

from picker.agents.job import BridgeAddress
from picker.gate.command import prepare_launch
from picker.gate.plan import Plan

BRIDGE = BridgeAddress("http://127.0.0.1:9", "made-up-bridge-token")
WIRES = {"claude": "messages", "codex": "responses", "gemini": "gemini", "opencode": "chat", "pi": "chat"}


def install(home, name, code):
    """Put a Python program on the PATH. It can `say` a JSON line, or `note` one for the test to read."""
    preamble = f"""
        import json, os, sys, time
        def say(event): print(json.dumps(event), flush=True)
        def note(value):
            with open({str(home.root / "notes")!r}, "a") as file: file.write(json.dumps(value) + "\\n")
    """
    return home.add_program(name, f"{textwrap.dedent(preamble)}\n{textwrap.dedent(code)}")


def notes(home):
    path = home.root / "notes"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def plan_on(home, provider, agent="claude", **changes):
    wire = WIRES[agent]
    endpoint = provider.url + ("/v1" if wire in ("chat", "responses") else "")
    route = ("lab", "coder-large", wire, endpoint, "key", "key from LAB_KEY")
    return replace(Plan(agent, "lab:coder-large", None, *route, str(home.folder)), **changes)


def new_session(home, plan, parent_id=None):
    return home.context().store.sessions.create("A test", plan.to_json(), parent_id).id


def prepared(home, plan, native_id=None, prompt="Hello there"):
    """The launch of a new or resumed session, with a program that does nothing if none is installed."""
    if not home.program(plan.agent).exists():
        home.add_program(plan.agent)
    context, session_id = home.context(), new_session(home, plan)
    context.store.sessions.set_native_id(session_id, native_id)
    return prepare_launch(context, session_id, prompt, BRIDGE, headless=plan.headless)


def store(home, path, content):
    (home.user / path).parent.mkdir(parents=True, exist_ok=True)
    (home.user / path).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True
