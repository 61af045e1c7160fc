"""A home that the first release wrote opens whole.

`released_home/` holds its files as that release left them, the database as a dump, with `@ROOT@` for the
folder and `@LAB@` for the provider's address. They are never edited: a change comes with a migration.
"""

import json
import re
import sqlite3
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.home import LAB_KEY
from tests.support.stubs import install_agent

FILES = Path(__file__).with_name("released_home")
CHAT, FAILED_CHAT, TASK = "2d2555774c73", "09e8a1d0ede6", "70778afac84c"
AGENT_ON_KEY, AGENT_ON_LOGIN = "267df602b766", "3131f92f89bb"


class Released:
    def __init__(self, home, lab):
        self.home, self.lab = home, lab
        for name in ("config.toml", "window.json"):
            (home.picker / name).write_text(self.text(name), "utf-8")
        with closing(sqlite3.connect(home.picker / "picker.db")) as database:
            database.executescript(self.text("picker.sql"))

    def text(self, name):
        stored = (FILES / name).read_text("utf-8")
        if name == "window.json":  # which has folders as the system spells them
            stored = stored.replace('"@ROOT@/work"', json.dumps(str(self.home.folder)))
        return stored.replace("@ROOT@", self.home.root.as_posix()).replace("@LAB@", self.lab.url)

    def rows(self, query):
        """From a copy that today's Picker has never opened."""
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(self.text("picker.sql"))
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query)]

    def resume(self, session_id):
        done = self.home.run("session", "resume", session_id, "--headless", "--prompt", "Go on")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


@pytest.fixture
def released(home, serve):
    install_agent(home, "claude", signed_in=True)
    if not home.program("printenv").exists():
        home.add_program("printenv", "import os, sys; print(os.environ[sys.argv[1]])")
    return Released(home, serve(["coder-large", "coder-small", "old"], key=LAB_KEY))


def holds(records, stored):
    """Later releases may add fields."""
    return [
        {name: record[name] for name in row} for record, row in zip(records, stored, strict=True)
    ] == stored


def test_the_settings_still_mean_what_they_did(home, released):
    listed = {model["model"]: model for model in home.json("models")["models"]}
    own = [model for model in listed if not model.startswith("anthropic:")]
    assert own == ["lab:extra", "lab:prod", "lab:coder-large", "lab:coder-small", "spare:coder-small"]
    assert (listed["lab:coder-small"]["aliases"], listed["lab:prod"]["thinkingLevels"]) == (
        ["fast"],
        ["low", "high"],
    )
    assert home.json("session", "start", "--dry-run")["model"] == "lab:coder-large"
    preset = home.json("session", "start", "--dry-run", "--preset", "check")
    assert (preset["agent"], preset["model"], preset["thinking"]) == ("claude", "lab:prod", "high")
    assert home.settings.read_text("utf-8") == released.text("config.toml")


def test_the_commands_list_every_session_and_event_and_what_waits_for_the_person(home, released):
    columns = (
        "id, started, title, agent, model, project, folder, state, parent_id, native_id, exit_code, detail"
    )
    assert holds(
        home.json("session", "list"), released.rows(f"SELECT {columns} FROM sessions ORDER BY rowid DESC")
    )
    events = [row["line"] for row in released.rows("SELECT line FROM events")]
    assert home.run("events").stdout.splitlines() == events
    waiting = home.run("authorize").stdout
    assert TASK in waiting and "lab:coder-small" in waiting and "It is cheaper." in waiting
    assert "Cannot run" not in waiting and CHAT not in waiting


def test_the_store_reads_every_message_tool_call_and_proposal(home, released):
    store = home.context().store
    messages = [m._asdict() for session in reversed(home.sessions()) for m in store.messages.of(session.id)]
    stored = released.rows("SELECT id, role, text, label, whole FROM messages")
    [failed] = [earlier for earlier, later in pairwise(stored) if later["role"] == "error"]
    failed["role"] = "unsent"
    assert holds(messages, stored)
    calls = released.rows("SELECT ts, tool, caller, arguments, result FROM tool_calls ORDER BY id DESC")
    assert holds([call._asdict() for call in store.tool_calls.newest_first()], calls)
    proposals = [p._asdict() for s in ("applied", "rejected", "pending") for p in store.proposals.in_state(s)]
    assert holds(proposals, released.rows("SELECT * FROM proposals"))


def test_a_chat_resumes_with_its_history_model_and_level(released):
    assert released.resume(CHAT) == "Hello from coder-small."
    [call] = released.lab.calls
    said = [message["content"] for message in call.body["messages"]]
    assert (said[0], *said[-2:]) == ("Which is the large one? ✓", "It is lab:coder-large.", "Go on")
    assert (call.body["reasoning_effort"], call.keys, call.headers["x-team"]) == (
        "low",
        {LAB_KEY},
        "platform-team",
    )


@pytest.mark.parametrize(("session_id", "model"), [(FAILED_CHAT, "coder-small"), (TASK, "coder-large")])
def test_a_failed_chat_and_a_task_resume(released, session_id, model):
    assert released.resume(session_id) == f"Hello from {model}."


@pytest.mark.parametrize(
    ("session_id", "arguments"),
    [
        (
            AGENT_ON_KEY,
            ["--model=prod", "--effort=high", "--max-turns=3", "--tools=", "--append-system-prompt-file="],
        ),
        (AGENT_ON_LOGIN, ["--model=claude-opus-9"]),
    ],
)
def test_an_agent_resumes_its_own_conversation_on_the_same_terms(home, released, session_id, arguments):
    [stored] = released.rows(f"SELECT native_id FROM sessions WHERE id = '{session_id}'")
    assert released.resume(session_id) == "done"
    ran = (home.bin / "claude.ran").read_text()
    assert [part for part in (*arguments, f"--resume={stored['native_id']}") if part not in ran] == []
    instructions = re.findall(r"system-prompt-file=([^\s\"']+)", ran)
    assert [Path(name).read_text() for name in instructions] == ["Only review."] * (
        session_id == AGENT_ON_KEY
    )


def test_the_window_opens_as_it_was_left(home, released, open_window):
    driver = open_window(folder=None, size=None)
    assert driver.home.composer.prompt.toPlainText() == "not sent yet"
    assert driver.listed()[0] == "lab:coder-large"  # the favourite, with the recent "prod" as a route
    stored = json.loads(released.text("window.json"))
    del stored["geometry"]  # it is saved anew once the window is shown
    assert holds([vars(driver.window.saved_state)], [stored])
