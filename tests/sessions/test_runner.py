import asyncio
import os
import signal
import subprocess
import textwrap
from contextlib import nullcontext
from pathlib import Path

import pytest

from picker.chat.runner import BUILT_INS
from picker.errors import PickerError, StoppedError
from picker.events import Activity, Text, ToolCall, Usage
from picker.gate.request import Caller
from picker.providers import credentials
from picker.sessions import new_terminal
from picker.sessions import pending as pending_module
from picker.sessions.stop import restart_session, stop_session
from picker.sessions.terminal_host import host_session
from picker.tasks import approvals
from picker.tasks.proposals import propose_model
from tests.agents.fakes import install, is_gone, new_session, notes, plan_on, until
from tests.support.gate import make_repository, run, shop, start
from tests.support.home import COMMAND, LAB_KEY, lab_settings
from tests.support.programs import BARE_ENVIRONMENT
from tests.support.provider import Raw
from tests.support.systems import IS_WINDOWS, posix_only

PROMPT = 'First line\n"quoted" $HOME ✓\n' + "x" * 100_000
# It saves a history as Claude Code does, leaves a daemon behind, and waits.
LASTING = """
    for argument in sys.argv:
        if argument.startswith("--session-id="):
            folder = os.path.expanduser("~/.claude/projects/work")
            os.makedirs(folder, exist_ok=True)
            open(f"{folder}/{argument.partition('=')[2]}.jsonl", "w").close()
    import subprocess
    prompt = sys.stdin.read() if os.fstat(0).st_size else None
    leave = "import subprocess as s, sys; print(s.Popen(sys.argv[1:], stdout=s.DEVNULL, start_new_session=True).pid)"
    python = [sys.executable, "-S", "-c"]
    daemon = int(subprocess.check_output([*python, leave, *python, "import time; time.sleep(60)"]))
    note({"pids": [os.getpid(), daemon], "arguments": sys.argv, "env": dict(os.environ), "prompt": prompt})
    time.sleep(60)
"""
# Like a terminal with a server: the command gets another environment, and the client exits at once.
TERMINAL = f"""
    import subprocess
    subprocess.Popen(sys.argv[1:], env={BARE_ENVIRONMENT | {"TERM": "its-own"}}, start_new_session=True)
"""


def stored(home, session_id):
    return home.context().store.sessions.get(session_id)


@pytest.fixture(autouse=True)
def nothing_left_running(home, lab):
    yield
    for session in home.sessions():
        stop_session(home.context(), session.id)


def claude(home, **request):
    return start(home, model="claude/lab:coder-large", **request)


def headless(home, prompt="Hello"):
    return claude(home, prompt=prompt, headless=True)


def agent(home, code):
    """A Claude Code that is not signed in, and otherwise runs the code."""
    answers = "if '--version' in sys.argv or 'auth' in sys.argv: say({'loggedIn': False}); sys.exit()\n"
    return install(home, "claude", answers + textwrap.dedent(code))


def use_terminal(home, lab, code=TERMINAL):
    path = install(home, "terminal", code) if code else home.bin / "terminal"
    home.write(f"terminal = ['{path}']\n" + lab_settings(lab))


def open_lasting(home, lab, prompt=None):
    agent(home, LASTING)
    use_terminal(home, lab)
    run(pending := claude(home, prompt=prompt, window=True))
    return pending.id, until(lambda: notes(home))[0]


def launches(home):
    return [(event["status"], event.get("reason")) for event in home.events()]


def test_headless_sends_the_prompt_whole_and_reports_its_work(home):
    tool = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Read"}]}}
    agent(home, f"print('a warning'); say({tool}); say({{'type': 'result', 'result': sys.stdin.read()}})")
    events = []
    pending = headless(home, PROMPT)

    assert run(pending, events.append) == PROMPT

    assert [e for e in events if not isinstance(e, Usage)] == [
        Activity("starting"),
        Activity("working"),
        ToolCall("Read"),
        Text(PROMPT),
        Activity("done"),
    ]
    assert (stored(home, pending.id).state, stored(home, pending.id).exit_code) == ("ended", 0)
    said = [(m.role, m.text, m.whole) for m in home.context().store.messages.of(pending.id)]
    assert said == [("user", PROMPT, True), ("assistant", PROMPT, True)]
    assert launches(home) == [("ok", None)]


def test_an_answer_loses_its_secrets_and_nothing_else(home, lab):
    home.write(lab_settings(lab, extra='headers = { X-Team = "platform" }'))
    agent(home, f"say({{'type': 'result', 'result': 'import platform  # {LAB_KEY}'}})")
    assert run(headless(home)) == "import platform  # [hidden]"


@pytest.mark.parametrize(
    ("code", "cause", "status"),
    [
        (f"say({{'type': 'result', 'is_error': True, 'result': 'bad {LAB_KEY}'}})", "bad [hidden]", 0),
        ("sys.exit('out of memory')", "it exited with status 1\nout of memory", 1),
        ("pass", "it ended without an answer", 0),
    ],
)
def test_headless_fails_with_the_real_cause_and_without_the_key(home, code, cause, status):
    agent(home, code)

    with pytest.raises(PickerError) as error:
        run(headless(home, PROMPT))

    [session] = home.sessions()
    assert str(error.value) == session.detail == f"Claude Code failed: {cause}"
    assert (session.state, session.exit_code) == ("failed", status)


def test_cancelling_or_stopping_one_headless_session_leaves_the_other(home):
    agent(home, LASTING)
    first, other = headless(home), headless(home)

    async def scenario():
        cancelled, stopped = (asyncio.create_task(pending.run(BUILT_INS)) for pending in (first, other))
        await asyncio.to_thread(until, lambda: len(notes(home)) == 2)
        pids = {note["env"]["PICKER_TASK_ID"]: note["pids"] for note in notes(home)}
        cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
        assert all(map(is_gone, pids[first.id])) and not any(map(is_gone, pids[other.id]))
        assert not restart_session(home.context(), other.id)

        await asyncio.to_thread(stop_session, home.context(), other.id)
        with pytest.raises(StoppedError):
            await stopped
        assert all(map(is_gone, pids[other.id]))

    asyncio.run(scenario())
    assert [found.state for found in home.sessions()] == ["stopped", "stopped"]


RUNS = {
    "chat": {"model": "chat/lab:coder-large"},
    "headless": {"model": "claude/lab:coder-large", "headless": True},
    "terminal": {"model": "claude/lab:coder-large"},
    "new terminal": {"model": "claude/lab:coder-large", "window": True},
}


@pytest.mark.parametrize("kind", RUNS)
def test_a_session_stopped_as_it_starts_sends_and_runs_nothing(home, lab, kind):
    agent(home, "note('ran')")
    use_terminal(home, lab)
    pending = start(home, prompt="Hello", **RUNS[kind])
    stop_session(home.context(), pending.id)

    with pytest.raises(StoppedError):
        asyncio.run(pending.run(BUILT_INS))

    assert (lab.calls, notes(home), stored(home, pending.id).state) == ([], [], "stopped")
    assert launches(home) == [("error", "stopped")]
    assert isinstance(pending.started.exception(0), StoppedError)


def test_a_chat_stopped_while_its_key_is_fetched_never_calls_the_provider(home, lab, monkeypatch):
    pending = start(home, model="coder-large", prompt="Hello")
    monkeypatch.setattr(pending_module, "_WATCH_SECONDS", 60)
    monkeypatch.setattr(
        credentials, "read_key", lambda *_: stop_session(home.context(), pending.id) or LAB_KEY
    )

    with pytest.raises(StoppedError):
        run(pending)

    assert (lab.calls, stored(home, pending.id).state) == ([], "stopped")


@pytest.mark.parametrize("kind", ["chat", "headless", "terminal"])
def test_cancelling_any_runner_stops_its_session_and_its_tasks(home, lab, kind):
    agent(home, LASTING)
    lab.script = lambda request: lab.stopping.wait() and ""
    pending = start(home, prompt="Hello", **RUNS[kind])
    task = new_session(home, plan_on(home, lab), parent_id=pending.id)

    async def scenario():
        running = asyncio.create_task(pending.run(BUILT_INS))
        await asyncio.to_thread(until, lambda: pending.started.done() and (lab.calls or notes(home)))
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(scenario())
    assert (stored(home, pending.id).state, stored(home, task).state) == ("stopped", "stopped")
    assert all(is_gone(pid) for note in notes(home) for pid in note["pids"])


def test_here_the_session_is_running_when_it_is_announced_and_ends_as_its_agent_does(home):
    done = home.root / "done"
    agent(home, f"while not os.path.exists({str(done)!r}): time.sleep(0.01)\nsys.exit(3)")

    with subprocess.Popen(
        [*COMMAND, "session", "start", "--model", "claude/lab:coder-large"], cwd=home.folder
    ) as picker:
        try:
            until(home.events)
            [session] = home.sessions()
            assert session.state == "running"
            assert "still running" in home.run("session", "resume", session.id).stderr
        finally:
            done.touch()

    assert (picker.returncode, stored(home, session.id).state, stored(home, session.id).exit_code) == (
        3,
        "failed",
        3,
    )


def test_an_agent_that_is_gone_is_never_announced_and_leaves_no_worktree(home):
    path = agent(home, "")
    make_repository(home.folder)
    pending = claude(home, worktree=True)
    path.unlink()

    with pytest.raises(PickerError, match="install it with: npm"):
        asyncio.run(pending.run(BUILT_INS))

    assert (stored(home, pending.id).state, launches(home)) == ("failed", [("error", "launch_failed")])
    assert not Path(pending.plan.folder).exists()


def test_a_terminal_gets_the_prompt_but_no_key_and_restarts_with_its_history(home, lab):
    home.env["TERM"] = "the-openers"
    prompt = PROMPT[:1000] if IS_WINDOWS else PROMPT  # there it is an argument
    session, first = open_lasting(home, lab, prompt)

    assert (first["arguments"][-1].lstrip() if IS_WINDOWS else first["prompt"]) == prompt
    assert first["env"]["TERM"] == "its-own"
    assert LAB_KEY not in str(first)
    assert (stored(home, session).state, launches(home)) == ("running", [("ok", None)])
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


@pytest.mark.parametrize(("breaks", "status"), [(False, "ok"), (True, "error")])
def test_an_approved_model_is_logged_as_restarted_only_if_the_agent_runs_again(home, lab, breaks, status):
    agent(home, LASTING)
    home.write(f"terminal = ['{install(home, 'terminal', TERMINAL)}']\n" + lab_settings(lab) + shop(home))
    run(pending := claude(home, window=True))
    context = home.context()
    propose_model(context, Caller("task", home.folder), pending.id, "coder-small", "coder", "Cheaper.")
    review = approvals.review(context, context.store.proposals.in_state("pending")[0])
    agent(home, "sys.exit(2)" if breaks else LASTING)

    with pytest.raises(PickerError, match="status 2") if breaks else nullcontext():
        approvals.approve(context, review)

    assert (home.events()[-1]["event"], home.events()[-1]["status"]) == ("proposal.restarted", status)


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("SIGTERM" if IS_WINDOWS else "SIGKILL", "interrupted"),
        pytest.param("SIGHUP", "stopped", marks=posix_only("Windows has no such signal")),
    ],
)
def test_no_agent_outlives_its_runner(home, lab, name, state):
    session, note = open_lasting(home, lab)

    os.kill(stored(home, session).pid, signal.Signals[name])

    until(lambda: all(map(is_gone, note["pids"])) and not stored(home, session).is_live)
    assert stored(home, session).state == state


@pytest.mark.parametrize(
    ("terminal", "cause"),
    [
        ("sys.exit(3)", "exited with status 3$"),
        pytest.param(
            "sys.exit('cannot open display')",
            "terminal exited with status 1: cannot open display",
            marks=posix_only("on Windows a terminal's words go to its own console"),
        ),
        (None, "the terminal .* was not found"),
        (TERMINAL, "Claude Code could not be started"),
    ],
)
def test_a_start_that_fails_in_the_terminal_fails_in_the_opener(home, lab, terminal, cause):
    path = agent(home, "")
    use_terminal(home, lab, terminal)
    pending = claude(home, window=True)
    path.write_text("#!/no/such/runtime")

    with pytest.raises(PickerError, match=cause):
        run(pending)

    assert (stored(home, pending.id).state, launches(home)) == ("failed", [("error", "launch_failed")])


def test_a_terminal_that_comes_too_late_starts_nothing(home, lab, monkeypatch, capsys):
    monkeypatch.setattr(new_terminal, "OPEN_SECONDS", 0.1)
    agent(home, "")
    use_terminal(home, lab, "note(sys.argv[-1])")

    with pytest.raises(PickerError, match="did not run Picker"):
        run(claude(home, window=True))

    assert host_session(until(lambda: notes(home))[0], BUILT_INS) == 1
    assert "no longer waiting" in capsys.readouterr().err


def test_an_error_that_an_agent_passes_on_as_json_is_given_in_words(home, lab):
    error = '{"error": {"message": "No such tool", "type": "invalid_request_error"}}'
    install(home, "codex", f'say({{"type": "turn.failed", "error": {{"message": {error!r}}}}})')
    with pytest.raises(PickerError, match=r"^Codex failed: No such tool$"):
        run(start(home, model="codex/lab:coder-large", prompt="hi", headless=True))


@pytest.mark.parametrize("then", ["time.sleep(30)", "os._exit(1)"])
def test_a_rejected_key_ends_a_headless_agent_in_the_providers_words(home, lab, monkeypatch, then):
    monkeypatch.setattr("picker.sessions.headless._POLL_SECONDS", 0.02 if "sleep" in then else 30)
    retrying = """
        import urllib.request
        from contextlib import suppress
        token = os.environ["PICKER_BRIDGE_TOKEN"]
        url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        body = b'{"model": "coder-large", "messages": [{"role": "user", "content": "hi"}]}'
        with suppress(OSError):
            urllib.request.urlopen(urllib.request.Request(url, body, {"x-api-key": token}))
        THEN
    """
    install(home, "claude", retrying.replace("THEN", then))
    lab.script = lambda request: Raw({"error": {"message": "Who?"}}, 401)
    with pytest.raises(PickerError, match=r"^lab answered HTTP 401 \(key rejected\): Who\?$"):
        run(start(home, model="claude/lab:coder-large", prompt="hi", headless=True))
