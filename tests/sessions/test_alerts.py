"""When a runner notifies the person."""

import sys
import time

import pytest

from picker.events import Stall
from picker.sessions import alerts
from picker.store.activities import SessionActivity
from picker.system.notifications import Notification
from tests.support.history import stored_session


@pytest.fixture
def desktop(monkeypatch):
    """What has been shown and withdrawn, in order."""
    said = []

    class Recorded:
        def __init__(self, title, text, *more):
            said.append(f"{title}: {text}")

        def withdraw(self):
            said.append("withdrawn")

    monkeypatch.setattr(alerts, "Notification", Recorded)
    return said


def tell(home, *activities):
    told = alerts.Alerts(home.context(), stored_session(home, "fix it", "codex", "shop", doing="working"))
    for activity in activities:
        told.tell(activity if isinstance(activity, SessionActivity) else SessionActivity(activity))
    return told


def test_a_question_is_told_once_and_taken_back_when_answered(home, desktop):
    asking = SessionActivity("needs_you", question="Run\n\x1bls?")
    tell(home, "done", "working", asking, asking._replace(context_tokens=5), "working")
    assert desktop == ["Codex needs you in shop: fix it\nRun ls?", "withdrawn"]


def test_an_error_is_told_until_the_run_ends(home, desktop):
    tell(home, "working", SessionActivity("error", stall=Stall("quota", "No credit."))).close()
    assert desktop == ["Codex has hit an error in shop: fix it\nNo credit.", "withdrawn"]


@pytest.mark.parametrize(
    ("long_turn", "answer", "is_told"), [(0, "new", True), (60, "new", False), (0, "old", False)]
)
def test_only_a_long_turn_with_an_answer_is_told(home, desktop, monkeypatch, long_turn, answer, is_told):
    monkeypatch.setattr(alerts, "_LONG_TURN_SECONDS", long_turn)
    tell(home, SessionActivity("working", answer="old"), SessionActivity("done", answer=answer))
    assert desktop == ["Codex is done in shop: fix it\nnew"] * is_told


def test_the_setting_turns_them_off(home, desktop):
    home.write("notifications = false")
    tell(home, "needs_you")
    assert desktop == []


@pytest.mark.parametrize(("system", "program"), [("darwin", "osascript"), ("win32", "powershell")])
def test_the_words_reach_a_script_only_as_data(home, monkeypatch, system, program):
    ran, words = [], ('-e "title"', "$(text)'")
    monkeypatch.setattr("picker.system.notifications.find_executable", lambda name, env: name)
    monkeypatch.setattr("subprocess.run", lambda command, env, **more: ran.append((command, env)))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        Notification(*words, {}, print)
        deadline = time.monotonic() + 15
        while not ran and time.monotonic() < deadline:
            time.sleep(0.01)
    [(command, env)] = ran
    assert command[0] == program and (env["TITLE"], env["TEXT"]) == words
    holding = [part for part in command if any(word in part for word in words)]
    assert holding == (list(words) if system == "darwin" else [])
