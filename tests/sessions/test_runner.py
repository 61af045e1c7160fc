import asyncio
import os
import signal

import pytest

from picker.errors import PickerError
from picker.sessions import new_terminal
from picker.sessions.headless import run_headless
from picker.sessions.new_terminal import open_in_terminal, run_session_command
from picker.sessions.stop import restart_session, stop_session
from picker.sessions.terminal import run_here
from tests.agents.fakes import install, is_gone, new_session, notes, plan_on, until
from tests.support.home import LAB_KEY

PROMPT = 'First line\n"quoted" $HOME ✓\n' + "x" * 100_000
# It saves a history as Claude Code does, leaves a daemon behind, and waits.
LASTING = """
    for argument in sys.argv:
        if argument.startswith("--session-id="):
            folder = os.path.expanduser("~/.claude/projects/work")
            os.makedirs(folder, exist_ok=True)
            open(f"{folder}/{argument.partition('=')[2]}.jsonl", "w").close()
    agent = os.getpid()
    if os.fork() == 0:
        os.setsid()
        if os.fork():
            os._exit(0)
        note({"pids": [agent, os.getpid()], "arguments": sys.argv, "env": dict(os.environ)})
    time.sleep(30)
"""
# Like a terminal with a server: the command gets another environment, and the client exits at once.
TERMINAL = """
    import subprocess
    subprocess.Popen(sys.argv[1:], env={"TERM": "its-own"}, start_new_session=True)
"""


def stored(home, session_id):
    return home.context().store.sessions.get(session_id)


def headless(home, session_id, prompt="Hello", on_progress=lambda text: None):
    return run_headless(home.context(), session_id, prompt, lambda: None, on_progress)


@pytest.fixture
def session(home, lab):
    session_id = new_session(home, plan_on(home, lab))
    yield session_id
    stop_session(home.context(), session_id)


def open_lasting(home, session, prompt=None):
    install(home, "claude", LASTING)
    open_in_terminal(home.context(), session, [str(install(home, "terminal", TERMINAL))], prompt)
    return until(lambda: notes(home))[0]


def test_headless_sends_the_prompt_whole_and_returns_the_answer(home, session):
    tool = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read"}]}}
    install(
        home,
        "claude",
        f"print('a warning'); say({tool}); say({{'type': 'result', 'result': sys.stdin.read()}})",
    )
    progress = []

    assert asyncio.run(headless(home, session, PROMPT, progress.append)) == PROMPT
    assert progress == ["using Read"]
    assert (stored(home, session).state, stored(home, session).exit_code) == ("ended", 0)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            "say({'type': 'result', 'is_error': True, 'result': 'bad ' + os.environ['LAB_KEY']})",
            "bad [hidden]",
        ),
        ("sys.exit('out of memory')", "it exited with status 1\nout of memory"),
        ("pass", "it ended without an answer"),
    ],
)
def test_headless_fails_with_the_real_cause_and_without_the_key(home, session, code, cause):
    install(home, "claude", code)

    with pytest.raises(PickerError) as error:
        asyncio.run(headless(home, session, PROMPT))

    assert str(error.value) == stored(home, session).detail == f"Claude Code failed: {cause}"
    assert stored(home, session).state == "failed"


def test_cancelling_or_stopping_one_headless_session_leaves_the_other(home, lab, session):
    install(home, "claude", LASTING)
    other = new_session(home, plan_on(home, lab))

    async def scenario():
        cancelled, stopped = (asyncio.create_task(headless(home, name)) for name in (session, other))
        await asyncio.to_thread(until, lambda: len(notes(home)) == 2)
        pids = {note["env"]["PICKER_TASK_ID"]: note["pids"] for note in notes(home)}
        cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
        assert all(map(is_gone, pids[session])) and not any(map(is_gone, pids[other]))
        assert not restart_session(home.context(), other)

        await asyncio.to_thread(stop_session, home.context(), other)
        with pytest.raises(PickerError, match="was stopped"):
            await stopped
        assert all(map(is_gone, pids[other]))

    asyncio.run(scenario())
    assert [found.state for found in home.sessions()] == ["stopped", "stopped"]


def test_stopping_a_session_stops_its_tasks(home, lab, session):
    task = new_session(home, plan_on(home, lab), parent_id=session)

    stop_session(home.context(), session)

    assert stored(home, task).state == "stopped"


def test_here_the_session_is_running_when_it_is_announced_and_ends_as_its_agent_does(home, session):
    done = home.root / "done"
    install(home, "claude", f"while not os.path.exists({str(done)!r}): time.sleep(0.01)\nsys.exit(3)")
    states = []

    def on_started():
        states.append(stored(home, session).state)
        with pytest.raises(PickerError, match="already running"):
            run_here(home.context(), session, None, on_started)
        done.touch()

    assert run_here(home.context(), session, None, on_started) == 3
    assert (states, stored(home, session).state, stored(home, session).exit_code) == (
        ["running"],
        "failed",
        3,
    )


def test_an_agent_that_is_gone_is_never_announced(home, session):
    with pytest.raises(PickerError, match="install it with: npm"):
        run_here(home.context(), session, None, pytest.fail)

    assert stored(home, session).state == "failed"


def test_a_terminal_gets_the_prompt_and_key_and_restarts_with_its_history(home, session):
    home.env["TERM"] = "the-openers"
    first = open_lasting(home, session, PROMPT)

    assert (first["arguments"][-1], first["env"]["PICKER_ROUTE_KEY"], first["env"]["TERM"]) == (
        PROMPT,
        LAB_KEY,
        "its-own",
    )
    assert stored(home, session).state == "running"
    assert stored(home, session).pid != os.getpid()

    sessions = home.context().store.sessions
    sessions.set_plan(session, sessions.plan(session) | {"wire_model": "coder-small"})
    assert restart_session(home.context(), session)

    [second] = until(lambda: notes(home)[1:])
    assert second["arguments"][-2:] == ["--model=coder-small", f"--resume={stored(home, session).native_id}"]
    assert all(map(is_gone, first["pids"]))
    stop_session(home.context(), session)
    assert all(map(is_gone, second["pids"]))
    assert not restart_session(home.context(), session)


@pytest.mark.parametrize(("number", "state"), [(signal.SIGKILL, "interrupted"), (signal.SIGHUP, "stopped")])
def test_no_agent_outlives_its_runner(home, session, number, state):
    pids = open_lasting(home, session)["pids"]

    os.kill(stored(home, session).pid, number)

    until(lambda: all(map(is_gone, pids)) and not stored(home, session).is_live)
    assert stored(home, session).state == state


@pytest.mark.parametrize(
    ("terminal", "cause"),
    [
        ("sys.exit('cannot open display')", "terminal exited with status 1: cannot open display"),
        (None, "the terminal .* was not found"),
        (TERMINAL, "Claude Code could not be started"),
    ],
)
def test_a_start_that_fails_in_the_terminal_fails_in_the_opener(home, session, terminal, cause):
    install(home, "claude", "").write_text("#!/no/such/runtime")
    if terminal:
        install(home, "terminal", terminal)

    with pytest.raises(PickerError, match=cause):
        open_in_terminal(home.context(), session, [str(home.bin / "terminal")])

    assert stored(home, session).state == "failed"


def test_a_terminal_that_comes_too_late_starts_nothing(home, session, monkeypatch, capsys):
    monkeypatch.setattr(new_terminal, "OPEN_SECONDS", 0.1)
    terminal = install(home, "terminal", "note(sys.argv[-1])")

    with pytest.raises(PickerError, match="did not run Picker"):
        open_in_terminal(home.context(), session, [str(terminal)])

    assert run_session_command(until(lambda: notes(home))[0]) == 1
    assert "no longer waiting" in capsys.readouterr().err
