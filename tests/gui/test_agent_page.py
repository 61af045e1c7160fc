"""An agent's page: what it asks, has said, has used and has changed."""

import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from picker.events import PlanLimit, Stall
from picker.gui.kit.markdown_blocks import Prose
from picker.gui.sessions import header, session_actions
from tests.support.history import report, spend, stored_session
from tests.support.window import press, settle, wait


def open_page(open_window, session_id, **options):
    driver = open_window(**options)
    driver.window.pages.open_session(session_id)
    wait(lambda: driver.window.pages.page)
    settle()
    return driver, driver.window.pages.page.agent_view


def tiles(view):
    return [tile.text() for tile in view.tiles.tiles]


def prose(view):
    return [block.toPlainText() for block in view.answer.findChildren(Prose) if block.isVisible()]


def test_it_follows_the_agent_from_its_question_to_its_answers(home, lab, open_window):
    session_id = stored_session(home, "fix it", "codex", doing="working")
    driver, view = open_page(open_window, session_id)
    assert view.question.isHidden() and view.answer.placeholder.text().startswith("Working")
    report(home, session_id, "needs_you", question="<b>rm</b> -r build")
    wait(view.question.isVisible)
    assert view.question.text.toPlainText() == "<b>rm</b> -r build"
    assert driver.window.pages.page.header.state.text() == "needs you"
    spend(home, session_id, 0.5)
    for answer in ("The first and **longer** answer.", "Second."):
        report(home, session_id, "done", answer=answer, context_tokens=50_000, context_window=200_000)
        wait(lambda answer=answer: prose(view) == [answer.replace("*", "")])
    assert view.question.isHidden()
    assert tiles(view) == [
        "Cost: $0.50, 1 request",
        "Tokens: 1.2k, 1k in, 200 out",
        "Context: 25%, 50k of 200k tokens",
    ]
    report(home, session_id, "error", stall=Stall("other", "It broke."))
    wait(lambda: view.answer.problem.text() == "It broke.")


def test_a_login_has_tokens_and_limits_and_no_money(home, lab, open_window):
    session_id = stored_session(home, "a", "claude", doing="done", payer="login")
    spend(home, session_id, None)
    limits = (PlanLimit("5 hours", 99, time.time() - 1), PlanLimit("7 days", 31))
    report(home, session_id, "done", limits=limits)
    _, view = open_page(open_window, session_id)
    assert tiles(view) == ["Tokens: 1.2k, 1k in, 200 out", "Plan, 7 days: 31%, used"]
    assert "Tokens" in view.details.toPlainText() and "Cost" not in view.details.toPlainText()


def test_a_headless_answer_stays_when_the_page_is_read_again(home, lab, open_window):
    session_id = stored_session(home, "a", "codex", headless=True)
    home.context().store.messages.add(session_id, "assistant", "All done.")
    _, view = open_page(open_window, session_id)
    spend(home, session_id, 1)
    wait(lambda: tiles(view))
    assert prose(view) == ["All done."]


def test_the_models_facts_give_way_until_they_are_asked_for(home, lab, open_window):
    driver, _ = open_page(open_window, stored_session(home, "a", "codex"))
    assert driver.window.panel.isHidden() and driver.window.saved_state.shows_panel
    driver.keys("Ctrl+N")
    assert driver.window.panel.isVisible()
    driver.keys("Ctrl+PgDown")
    wait(driver.window.panel.isHidden)
    driver.keys("Ctrl+2")
    assert driver.window.panel.isVisible()


@pytest.mark.parametrize(("doing", "asks"), [("working", True), ("needs_you", True), ("done", False)])
def test_stop_asks_first_unless_the_agent_is_idle(home, lab, open_window, monkeypatch, doing, asks):
    stopped = []
    monkeypatch.setattr(header, "stop_session", lambda context, session_id: stopped.append(session_id))
    driver, _ = open_page(open_window, session_id := stored_session(home, "a", "codex", doing=doing))
    press(driver.window.pages.page.header, "Stop")
    settle()
    if asks:
        assert not stopped
        press(driver.dialog(QDialog), "Stop")
    wait(lambda: stopped == [session_id])


def test_show_terminal_raises_it_or_says_where_to_look(home, lab, open_window, monkeypatch):
    outcomes = ["Look for “Picker: a”.", None, None]
    monkeypatch.setattr(session_actions, "show_terminal", lambda context, session: outcomes.pop())
    driver, view = open_page(open_window, session_id := stored_session(home, "a", "codex", doing="needs_you"))
    page = driver.window.pages.page
    press(page, "Show terminal")
    press(view, "Answer in the terminal")
    settle()
    assert len(outcomes) == 1 and driver.window.error.isHidden()
    driver.keys("Ctrl+Shift+T")
    wait(lambda: driver.window.error.text() == "Look for “Picker: a”.")
    home.context().store.sessions.finish(session_id)
    wait(page.header.terminal.isHidden)
    assert view.question.isHidden()


@pytest.mark.parametrize("page", ["agent", "usage"])
def test_tab_goes_from_the_toolbar_through_the_sidebar_and_the_page_to_the_status_bar(
    home, lab, open_window, page
):
    spend(home, session_id := stored_session(home, "a", "codex", doing="needs_you"), 1)
    driver, _ = open_page(open_window, session_id)
    if page == "usage":
        driver.keys("Ctrl+3")
        wait(lambda: driver.window.pages.other)
    wait(driver.window.isActiveWindow)
    driver.window.menu_button.setFocus()
    names = []
    while QApplication.focusWidget() is not driver.window.status.today:
        QTest.keyClick(driver.window.windowHandle(), Qt.Key.Key_Tab)
        names.append((stop := QApplication.focusWidget()).accessibleName() or stop.text())
        assert len(names) < 30
    assert names[:4] == ["New session", "Arrange the sessions", "Search sessions", "Sessions"]
    assert [name.partition(".")[0] for name in names[4:-1]] == {
        "agent": [
            "Show terminal",
            "Stop",
            "Session actions",
            "Answer in the terminal",
            "What it did",
            "The last answer",
        ],
        "usage": ["Period", "Group by", "Chart", "Chart of usage", "Usage by group"],
    }[page]
