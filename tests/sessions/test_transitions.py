"""Which state a session may leave for which, and in whose process."""

import os
import subprocess
import sys

import psutil
import pytest

from picker.errors import PickerError, Refusal
from picker.gate.request import Request
from picker.sessions.resume import pick_up, resume
from picker.store import sessions as table
from tests.support.gate import ended_session, make_repository, run, start

PLAN = {"agent": "chat", "model": "lab:a", "project": None, "folder": "."}
LIVE, OVER = ["starting", "running"], ["ended", "failed", "stopped", "interrupted"]
# Each with its arguments, the states that it leaves, whether from another process too, and where it leads.
TRANSITIONS = {
    "reopen": ([PLAN], OVER, True, "starting"),
    "take_over": ([], ["starting"], True, "starting"),
    "mark_running": ([], LIVE, False, "running"),
    "finish": ([], LIVE, False, "ended"),
    "fail": (["why"], LIVE, False, "failed"),
    "stop": ([], LIVE, True, "stopped"),
}


@pytest.fixture
def sessions(home):
    return home.context().store.sessions


@pytest.fixture(scope="module")
def other_pid():
    with subprocess.Popen(
        [sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE
    ) as other:
        yield other.pid


def session_in(sessions, state, pid, **more):
    session_id = sessions.create("A test", PLAN).id
    columns = {"state": state, "pid": pid, "pid_started": psutil.Process(pid).create_time()} | more
    sessions._update(session_id, "TRUE", **columns)
    return session_id


@pytest.mark.parametrize("name", TRANSITIONS)
def test_a_transition_takes_place_only_from_its_states_and_its_process(sessions, other_pid, name):
    arguments, sources, is_anyones, target = TRANSITIONS[name]
    bystander = sessions.get(session_in(sessions, sources[0], os.getpid()))
    for state in LIVE + OVER:
        for pid in (os.getpid(), other_pid):
            session_id, is_here = session_in(sessions, state, pid), pid == os.getpid()
            assert sessions.is_ours(session_id) == (is_here and state in LIVE)
            is_due = state in sources and (is_anyones or is_here)
            assert getattr(sessions, name)(session_id, *arguments) == (None if name == "stop" else is_due)
            after = sessions.get(session_id)
            assert after.state == (target if is_due else state)
            assert after.pid == (os.getpid() if is_due and target == "starting" else pid)
    assert sessions.get(bystander.id) == bystander


def test_reopening_forgets_the_last_failure_and_takes_the_new_plan(sessions):
    session_id, plan = sessions.create("A test", PLAN).id, PLAN | {"model": "lab:b"}
    sessions.fail(session_id, "why", 3)
    sessions.reopen(session_id, plan)
    session = sessions.get(session_id)
    assert (session.detail, session.exit_code, session.model) == (None, None, "lab:b")
    assert sessions.plan(session_id) == plan


def test_a_session_whose_pid_is_another_processs_by_now_was_interrupted(sessions):
    session_id = session_in(sessions, "running", os.getpid(), pid_started=1.0)
    assert (sessions.live(), sessions.get(session_id).state) == ([], "interrupted")


@pytest.mark.parametrize(
    ("change", "state"), [({"state": "ended"}, "ended"), ({"pid": os.getpid()}, "starting")]
)
def test_a_session_that_moves_on_while_it_is_read_is_not_interrupted(
    sessions, other_pid, monkeypatch, change, state
):
    session_id = session_in(sessions, "starting", other_pid)

    def is_alive(session):
        sessions._update(session_id, "TRUE", **change)
        return session.pid == os.getpid()

    monkeypatch.setattr(table, "is_alive", is_alive)
    assert sessions.get(session_id).state == state


def test_the_window_picks_up_a_waiting_chat_but_not_a_stopped_one(home, lab):
    waiting = ended_session(home, model="coder-large", prompt="Hello")
    stopped = start(home, model="coder-large", prompt="Hello")
    stopped.abandon()
    assert pick_up(home.context(), stopped.id) is None
    assert pick_up(home.context(), waiting).prompt == "Hello"
    assert pick_up(home.context(), waiting) is None


def test_a_chat_takes_one_reply_at_a_time_and_a_blank_one_sends_nothing(home, lab):
    context, session_id = home.context(), ended_session(home, model="coder-large")
    pending = resume(context, session_id, Request(prompt=" \n"), "cli")
    with pytest.raises(Refusal, match="still running"):
        resume(context, session_id, Request(prompt="Hello"), "cli")
    run(pending)
    assert (lab.calls, context.store.messages.of(session_id)) == ([], [])


def test_a_chat_that_no_window_can_show_keeps_its_worktree_for_a_resume(home, lab, monkeypatch):
    monkeypatch.setattr("picker.sessions.window.has_display", lambda: False)
    make_repository(home.folder)
    pending = start(home, model="coder-large", worktree=True, window=True)
    with pytest.raises(PickerError, match=f"picker session resume {pending.id}"):
        run(pending)
    assert resume(home.context(), pending.id, Request(), "cli").plan == pending.plan
