"""The pages of an agent that has hit a limit, alone and side by side."""

import pytest
from PySide6.QtWidgets import QApplication

from picker.events import Stall
from picker.gui.changes.rows import DiffRows
from picker.gui.compare import page as comparison
from picker.gui.sessions import header
from picker.system.diffs import ChangedFile
from tests.gui.test_agent_page import open_page
from tests.support.history import report, spend, stored_session
from tests.support.window import click, press, wait

DOWN = Stall("dead_provider", "lab is down")


def stalled(home, state="working", *, has_history=True):
    store, session_id = home.context().store, stored_session(home, "a", "codex", doing=state)
    if has_history:
        store.sessions.set_native_id(session_id, "its-own")
    store.messages.add(session_id, "notice", DOWN.cause)
    report(home, session_id, state, stall=DOWN)
    return session_id


@pytest.mark.parametrize("has_history", [True, False])
def test_the_cause_is_said_once_and_goes_when_the_agent_is_resumed(home, lab, open_window, has_history):
    session_id = stalled(home, has_history=has_history)
    driver, view = open_page(open_window, session_id)
    answer, has_card = view.answer, driver.window.pages.page.limit_card is not None
    assert (has_card, answer.problem.text()) == ((True, "") if has_history else (False, DOWN.cause))
    assert answer.notices.text() == "" and "trying again" in answer.placeholder.text()

    home.context().store.messages.add(session_id, "user", "Go on")
    report(home, session_id, "done", answer="Done.")

    wait(lambda: answer.text)
    assert (answer.problem.text(), answer.notices.text()) == ("", "")


def test_a_running_agent_is_offered_no_budget_that_it_would_not_keep(home, lab, open_window):
    session_id = stored_session(home, "a", "codex", doing="working", budget=1)
    spend(home, session_id, 2)
    top = open_page(open_window, session_id)[0].window.pages.page.header

    click(top.more)

    menu = wait(QApplication.activePopupWidget)
    assert [action.isEnabled() for action in menu.actions() if action.text() == "Budget…"] == [False]
    assert not top.receipt.raising.isVisible()
    menu.close()


def test_stop_does_not_ask_when_nothing_would_be_cut_short(home, lab, open_window, monkeypatch):
    stopped, ids = [], [stalled(home, "error"), stored_session(home, "a", "codex", doing="done")]
    for module in (header, comparison):
        monkeypatch.setattr(module, "stop_session", lambda context, session_id: stopped.append(session_id))
    pages = open_page(open_window, ids[0])[0].window.pages

    press(pages.page.header, "Stop")
    pages.open_comparison(ids)
    press(
        wait(lambda: pages.other and "All finished" in pages.other.about.text() and pages.other), "Stop all"
    )

    wait(lambda: stopped == [ids[0], *ids])


def test_a_stalled_choice_leads_to_its_ways_on(home, lab, open_window):
    ids, pages = [stalled(home), stalled(home)], open_window().window.pages
    pages.open_comparison(ids)

    press(wait(lambda: pages.other and pages.other.cards.get(ids[1])), "Options…")

    assert wait(lambda: pages.page and pages.page.limit_card) and pages.page.session.id == ids[1]


def test_the_details_are_built_when_they_are_looked_at_and_then_kept_up(home, lab, open_window):
    _, view = open_page(open_window, session_id := stalled(home))
    assert "details" not in vars(view)

    press(view, "Details")

    assert vars(view)["details"].isVisible() and DOWN.cause in view.details.toPlainText()
    spend(home, session_id, 2)
    wait(lambda: "$2" in view.details.toPlainText())


@pytest.mark.parametrize("new", ["page", "user  # and a remark at some length"])
def test_a_changed_word_is_marked_whole_and_in_both_lines(new):
    diff = DiffRows([ChangedFile("a", "modified", patch=f"-return None\n+return {new}\n".encode())])

    assert [row.parts() for row in diff.rows[1:]] == [("return ", "None", ""), ("return ", new, "")]
