"""Asking the gate, in tests."""

import pytest

from picker.chat.runner import BUILT_INS
from picker.errors import Refusal
from picker.gate.authorize import authorize
from picker.gate.request import Caller, Request
from picker.sessions.start import begin
from picker.system.threads import wait_for_worker_loop
from tests.support.repositories import play


def plan(home, **request):
    return authorize(home.context(), Request(**request), Caller("cli", home.folder))


def refusal(home, **request):
    with pytest.raises(Refusal) as refused:
        plan(home, **request)
    return refused.value


def start(home, **request):
    return begin(home.context(), Request(**request), Caller("cli", home.folder))


def run(pending, on_event=lambda event: None):
    return wait_for_worker_loop(pending.run(BUILT_INS, on_event))


def ended_session(home, **request):
    """The id of a session that has passed the gate, and has not run."""
    session_id = start(home, **request).id
    home.context().store.sessions.finish(session_id)
    return session_id


def offered(home, agent=None):
    return list(home.context().refresh(force=True).offer(agent).models)


def shop(home, rules=""):
    """Settings that make the working folder a project."""
    return f"[projects.shop]\npath = '{home.folder}'\n{rules}\n"


def make_repository(folder):
    play(folder, "git init; git commit --allow-empty -m first")
