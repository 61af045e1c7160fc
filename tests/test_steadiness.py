"""Crowds, kills, full disks and damage lose nothing that was whole."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from picker.errors import StoreError
from tests.support.gate import ended_session
from tests.support.systems import posix_only

PRELUDE = """
import sys
from pathlib import Path
from picker.config.edits import membership
from picker.errors import PickerError
from picker.state.context import Context
from picker.gate.request import Caller, Request
from picker.sessions.runner import BuiltIns, Ending
from picker.sessions.start import begin

context = Context()
def hide(name):
    context.edit_settings(membership(("hidden_models",), name, True))
async def answer_nothing(run, emit):
    return Ending()
def launch(prompt):
    import asyncio
    pending = begin(context, Request(model="lab:coder-large", prompt=prompt), Caller("cli", Path.cwd()))
    asyncio.run(pending.run(BuiltIns(answer_nothing, None)))
"""


def run(code, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code, *arguments], stdout=subprocess.PIPE, text=True
    )


def hidden(home):
    return home.context().snapshot().settings.hidden_models


def test_twenty_processes_launching_and_editing_at_once(home, lab):
    names = [f"lab:m{number}" for number in range(20)]
    processes = [run("hide(sys.argv[1]); launch(sys.argv[1])", name) for name in names]
    assert [process.communicate(timeout=120) and process.returncode for process in processes] == [0] * 20
    assert sorted(hidden(home)) == sorted(session.title for session in home.sessions()) == sorted(names)
    assert [event["status"] for event in home.events()] == ["ok"] * 20


def test_a_kill_at_any_point_of_a_write(home, lab):
    moments = random.Random(6)
    writer = """
for number in range(10_000):
    name = f"lab:{sys.argv[1]}-{number}"
    hide(name)
    context.store.messages.add("chat", "user", name * 2000, name)
    print(name, flush=True)
"""
    confirmed = []
    for attempt in range(8):
        with run(writer, str(attempt)) as process:
            confirmed.append(process.stdout.readline().strip())
            time.sleep(moments.uniform(0, 0.06))
            process.kill()
            confirmed += process.stdout.read().split("\n")[:-1]
        messages = home.context().store.messages.of("chat")
        assert set(confirmed) <= set(hidden(home)) & {message.label for message in messages}
        assert all(message.text == message.label * 2000 for message in messages)


ATTEMPTS = """
for attempt in (lambda: hide("lab:new"), lambda: launch("x" * 100_000)):
    try:
        attempt()
    except PickerError as error:
        print(error)
print(*context.refresh(force=True).offer().models)
"""


def check_nothing_was_lost(home, process, cause):
    before = home.settings.read_bytes()
    edit, launch, models = process().communicate(timeout=60)[0].splitlines()
    assert edit == f"{home.settings}: was not changed: {cause}"
    assert launch.startswith(f"the history in {home.picker / 'picker.db'} cannot be used")
    assert models == "lab:coder-large lab:coder-small"
    assert home.settings.read_bytes() == before and [session.title for session in home.sessions()] == [
        "earlier"
    ]
    assert not list(home.picker.rglob("*.tmp"))


@posix_only("it limits the size of files")
def test_a_full_disk(home, lab):
    ended_session(home, model="coder-large", prompt="earlier")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))"
    check_nothing_was_lost(home, lambda: run(no_room + ATTEMPTS), "File too large")


@posix_only("it takes away the permission to write")
def test_a_read_only_home(home, lab):
    ended_session(home, model="coder-large", prompt="earlier")
    paths = [home.picker, *home.picker.rglob("*")]
    for path in paths:
        path.chmod(0o500 if path.is_dir() else 0o400)
    # Root ignores permissions, unless it gives up the capability to.
    as_anyone = "import ctypes; ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())"
    try:
        check_nothing_was_lost(
            home, lambda: run((as_anyone if os.getuid() == 0 else "") + ATTEMPTS), "Permission denied"
        )
    finally:
        for path in paths:
            path.chmod(0o700)


@pytest.mark.parametrize("damage", ["a page", "the end", "the header"])
def test_a_damaged_database_is_set_aside_and_what_can_be_read_is_kept(home, damage):
    store, path = home.context().store, home.picker / "picker.db"
    for number in range(60):
        store.messages.add("chat", "user", f"<{number}>" + "x" * 900)
    content = bytearray(path.read_bytes())
    page = content.index(b"<30>") // 4096 * 4096
    spoiled = {"a page": slice(page, page + 4096), "the end": slice(page, None), "the header": slice(0, 16)}[
        damage
    ]
    lost = content[spoiled].count(b">x")
    content[spoiled] = b"" if damage == "the end" else b"\xff" * len(content[spoiled])
    path.write_bytes(content)
    with pytest.raises(StoreError, match="the history was damaged"):
        store.messages.of("chat")
    [kept] = home.picker.glob("picker.damaged-*.db")
    assert kept.read_bytes() == content
    assert len(store.messages.of("chat")) == 60 - lost


def test_a_newer_database_is_left_alone(home):
    home.context().store.events.add("session.launch", "ok")
    with closing(sqlite3.connect(home.picker / "picker.db")) as database:
        database.execute("PRAGMA user_version = 99")
    result = home.run("events")
    assert result.returncode == 1 and "newer Picker" in result.stderr
