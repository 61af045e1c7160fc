"""An agent in a terminal is followed through its hooks' files and its transcript."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import psutil
import pytest

from picker.agents.hooks import COMMAND, FOLDER_VARIABLE
from picker.agents.observer import Observer
from picker.events import Observation
from picker.sessions import follower as following
from picker.sessions.follower import SILENT, Follower
from picker.sessions.inbox import Inbox, TranscriptFile, open_inbox
from picker.sessions.runner import Run
from picker.sessions.show_terminal import show_terminal
from picker.sessions.stop import stop_session
from picker.sessions.tracker import Tracker
from tests.agents.fakes import install, new_session, notes, plan_on, until
from tests.support.home import COMMAND as PICKER
from tests.support.home import LAB_KEY, lab_settings
from tests.support.systems import has_mode, posix_only

THIS_PROCESS = SimpleNamespace(process=SimpleNamespace(pid=os.getpid()), native_id=None)
runs_the_hook = posix_only("Windows has another hook command, which needs PowerShell")


class Literal(Observer):
    """Of an agent that speaks in observations."""

    def read_hook(self, event):
        yield Observation(**event["says"])

    read_line = read_status = read_hook


def said(moment=None, **fields):
    stamp = datetime.fromtimestamp(moment or time.time(), UTC).isoformat()
    return json.dumps({"timestamp": stamp, "says": fields}) + "\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def leave(folder, name, text, moment):
    (folder / name).write_text(text)
    os.utime(folder / name, (moment, moment))


async def eventually(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


async def run_hook(folder, text):
    env = {"PATH": os.defpath, FOLDER_VARIABLE: str(folder)}
    hook = await asyncio.create_subprocess_shell(COMMAND, env=env, stdin=subprocess.PIPE)
    await hook.communicate(text.encode())


@contextmanager
def followed(folder, tell, *, has_prompt=True):
    with (
        open_inbox(folder) as inbox,
        Follower(Literal(), inbox, tell, has_prompt=has_prompt).following(THIS_PROCESS),
    ):
        yield


def test_an_event_is_taken_once_it_is_whole_and_then_is_gone(tmp_path):
    inbox, now = Inbox(tmp_path), int(time.time())
    for name, age in (("10", 1), ("9", 1), ("11", 2)):
        leave(tmp_path, name, json.dumps({"name": name}), now - age)
    leave(tmp_path, "growing", '{"name": "gro', now)
    leave(tmp_path, "torn", '{"name', now - 60)

    assert [event["name"] for _, event in inbox.take() if event] == ["11", "9", "10"]
    append(tmp_path / "growing", 'wing"}')
    assert [event for _, event in inbox.take()] == [{"name": "growing"}]
    assert not any(tmp_path.iterdir())


def test_a_transcript_gives_each_new_whole_line_once(tmp_path):
    path = tmp_path / "transcript"
    transcript = TranscriptFile(path, since=100)

    def answers():
        return [line["says"]["answer"] for _, line in transcript.take()]

    assert answers() == []
    second = said(101, answer="second")
    path.write_text(
        said(99, answer="history") + 'not JSON\n{"timestamp": 1}\n' + said(100, answer="first") + second[:9]
    )
    assert (answers(), answers(), transcript.is_behind) == (["first"], [], False)
    append(path, second[9:])
    assert answers() == ["second"]
    path.write_text(said(102, answer="anew"))
    assert answers() == ["anew"]
    append(path, said(99, answer="x" * 600_000) * 2 + said(103, answer="last"))
    assert (answers(), transcript.is_behind, answers(), transcript.is_behind) == ([], True, ["last"], False)


def test_all_that_is_heard_is_told_in_the_order_in_which_it_happened(tmp_path):
    (events := tmp_path / "events").mkdir()
    told, observer, now = [], Literal(), time.time() + 1
    observer.transcripts, observer.status_file = {tmp_path / "transcript"}, tmp_path / "status"
    follower = Follower(observer, Inbox(events), told.append, has_prompt=True)
    leave(events, "1", said(state="needs_you"), now + 3)
    leave(events, "2", '{"of a newer agent": true}', now)
    leave(tmp_path, "status", said(answer="status"), now + 2)
    append(tmp_path / "transcript", said(now + 1, state="working"))
    follower.collect()
    append(
        tmp_path / "transcript", said(now + 2, state="working") + said(now + 2, state="error")
    )  # written late
    follower.collect()
    leave(events, "3", said(state="working"), now - 3600)  # the clock has been set back
    follower.collect()

    assert [seen.state or seen.answer for seen in told] == [
        "working",
        "status",
        "needs_you",
        "error",
        "working",
    ]


@pytest.mark.parametrize(
    ("has_prompt", "silent", "ready"),
    [(True, Observation("needs_you", SILENT), "starting"), (False, Observation("unknown"), "done")],
)
def test_silence_at_the_start_is_put_down_to_a_dialog(tmp_path, monkeypatch, has_prompt, silent, ready):
    monkeypatch.setattr(following, "SILENCE_SECONDS", 0)
    told, events = [], tmp_path / "events"

    async def listen():
        with followed(events, told.append, has_prompt=has_prompt):
            await eventually(lambda: told)
            (events / "1").write_text(said(is_ready=True))
            (events / "2").write_text(said(state="working"))
            (events / "3").write_text(said(is_ready=True))

    asyncio.run(listen())

    assert told[0] == silent and [seen.state for seen in told[1:]] == [ready, "working", None]
    assert not events.exists()


@runs_the_hook
def test_a_hook_wakes_the_runner(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_LOOK_SECONDS", 3600)
    told, events = [], tmp_path / "it's a $folder"

    async def listen():
        with followed(events, told.append):
            assert has_mode(events, 0o700)
            for number in range(3):
                await run_hook(events, said(answer="✓" * 100_000))
                await eventually(lambda: len(told) > number)  # noqa: B023

    asyncio.run(listen())

    assert told == [Observation(answer="✓" * 100_000)] * 3


@runs_the_hook
@pytest.mark.parametrize("folder", [None, "", "missing", "deaf"])
def test_a_hook_that_nobody_hears_is_silent_and_succeeds(tmp_path, folder):
    (tmp_path / "deaf").mkdir()
    os.mkfifo(tmp_path / "deaf/bell")
    env = {"PATH": os.defpath} | (
        {} if folder is None else {FOLDER_VARIABLE: folder and str(tmp_path / folder)}
    )

    ended = subprocess.run(
        COMMAND, shell=True, env=env, cwd=tmp_path, input=b"{}", capture_output=True, timeout=20
    )

    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["deaf"]


def test_a_command_that_runs_has_been_allowed(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_SEARCH_SECONDS", 0)
    told, events, command = [], tmp_path / "events", "input('allowed')"

    async def listen():
        with followed(events, told.append):
            (events / "1").write_text(said(state="needs_you", command=command))
            await eventually(lambda: told)
            await asyncio.sleep(0.3)
            assert len(told) == 1
            with subprocess.Popen([sys.executable, "-c", command], stdin=subprocess.PIPE) as shell:
                await eventually(lambda: len(told) > 1)
                shell.communicate(b"\n")

    asyncio.run(listen())

    assert [seen.state for seen in told] == ["needs_you", "working"]


@runs_the_hook
def test_twenty_sessions_at_once_each_keep_their_own(home, lab):
    context, plan = home.context(), plan_on(home, lab)

    async def live(session):
        tracker, events = Tracker(Run(context, session, plan, None)), home.root / session
        with followed(events, tracker.record):
            for state in ("working", "needs_you", "working"):
                await run_hook(events, said(state=state))
            await run_hook(events, said(state="needs_you", question=session))

    async def live_all(sessions):
        await asyncio.gather(*map(live, sessions))

    asyncio.run(live_all(sessions := [new_session(home, plan) for _ in range(20)]))

    assert [context.store.activities.stored(session).question for session in sessions] == sessions


# As Claude Code on a subscription, it runs the hooks and the status line of its settings.
CLAUDE = """
    import subprocess
    from datetime import UTC, datetime
    if "auth" in sys.argv: say({"loggedIn": True, "authMethod": "claude.ai"})
    if "--verbose" in sys.argv: say({"type": "control_response", "response": {"response": {"models": []}}})
    flags = dict(argument.partition("=")[::2] for argument in sys.argv)
    if "--settings" not in flags: sys.exit()
    settings, transcript = json.load(open(flags["--settings"])), os.path.expanduser("~/transcript")
    def run(command, event):
        return subprocess.run(command, shell=True, input=json.dumps(event), text=True, capture_output=True).stdout
    def hook(name, **event):
        run(settings["hooks"][name][0]["hooks"][0]["command"], event | {"hook_event_name": name})
    message = {"id": "a", "model": "claude-9", "usage": {"input_tokens": 100, "output_tokens": 20}}
    with open(transcript, "w") as file:
        print(json.dumps({"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": message}), file=file)
    hook("Stop", transcript_path=transcript, last_assistant_message=f"It is {KEY} \\ud800")
    hook("PermissionRequest", tool_name="Bash", tool_input={"command": f"echo\\n{KEY}\\x1b"})
    limits = {"five_hour": {"used_percentage": 42.4}}
    note(run(settings["statusLine"]["command"], {"context_window": {"context_window_size": 1000}, "rate_limits": limits}))
    time.sleep(60)
"""


@pytest.fixture
def asking(home, lab):
    """A session on a login, in the terminal of the command that has started it."""
    home.write(lab_settings(lab))
    install(home, "claude", f"    KEY = {LAB_KEY!r}{CLAUDE}")
    (home.user / ".claude").mkdir()
    own_line = {"statusLine": {"type": "command", "command": 'echo "it\'s mine"; cat # all'}}
    (home.user / ".claude/settings.json").write_text(json.dumps(own_line))
    home.env["PATH"] += os.pathsep + os.defpath
    command = [*PICKER, "session", "start", "--model=claude/anthropic:claude-9", "--prompt=Hi"]
    with subprocess.Popen(command, env=home.env, cwd=home.folder, stdin=subprocess.DEVNULL) as runner:
        store = home.context().store
        try:
            until(lambda: notes(home) and home.sessions()[0].state == "running")
            until(lambda: store.activities.of(home.sessions()[0]).limits)
            until(lambda: store.requests.of(home.sessions()[0].id))
            yield runner
        finally:
            stop_session(home.context(), home.sessions()[0].id)


@runs_the_hook
def test_the_commands_show_what_an_agent_on_a_login_has_said_but_no_key_and_no_money(home, asking):
    [session] = home.sessions()

    shown, text = home.json("session", "show", session.id), home.run("session", "show", session.id).stdout

    assert {name: shown[name] for name in ("activity", "question", "answer", "context", "answered_by")} == {
        "activity": "needs_you",
        "question": "Allow Bash: echo [hidden]",
        "answer": "It is [hidden] ?",
        "context": {"tokens": 120, "window": 1000},
        "answered_by": ["claude-9"],
    }
    assert "120 of 1,000 tokens (12%)" in text and "5 hours: 42% used" in text and "Cost" not in text
    assert " running  needs you " in home.run("session", "list").stdout
    [row] = home.json("usage")
    assert (row["input_tokens"], row["output_tokens"], row["cost"]) == (100, 20, None)
    assert notes(home)[0].startswith('it\'s mine\n{"context_window"')
    assert f'"Picker {session.id[:6]}"' in show_terminal(home.context(), session)


@runs_the_hook
@pytest.mark.parametrize("victim", ["agent", "runner"])
def test_after_a_crash_nobody_is_needed(home, asking, victim):
    runner = psutil.Process(asking.pid)
    [agent] = [child for child in runner.children() if "watchdog" not in child.cmdline()]

    (agent if victim == "agent" else runner).kill()
    asking.wait()

    shown = home.json("session", "show", home.sessions()[0].id)
    assert (shown["activity"], shown["question"], shown["stall"]["kind"]) == ("error", None, "other")
    assert show_terminal(home.context(), home.sessions()[0]) == "This session has no terminal now."
