import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from picker.gui.sessions.messages import Unsent
from tests.support.gate import ended_session
from tests.support.provider import Raw
from tests.support.window import click_row, press, reply, settle, type_into, wait

TOO_LONG = Raw({"error": {"message": "too long"}}, 400)


def stored(home):
    settle()
    return [(m.role, m.text) for m in home.context().store.messages.of(home.sessions()[0].id)]


def unsent(driver):
    return [widget for widget in driver.messages() if isinstance(widget, Unsent)]


@pytest.fixture
def failed(lab, open_window):
    """A chat whose first message has failed, on a provider that now answers."""
    lab.script = lambda request: TOO_LONG
    driver = open_window()
    driver.launch("first")
    wait(lambda: unsent(driver) and len(driver.messages()) == 2 and not driver.window.pages.page.is_busy, 30)
    lab.script = lambda request: "Fine."
    return driver


def test_an_unsent_message_stays_out_of_later_turns_until_it_is_retried(home, lab, failed):
    reply(failed, "second")
    wait(lambda: failed.answers() and not failed.window.pages.page.is_busy)
    assert lab.calls[-1].body["messages"] == [{"role": "user", "content": "second"}]
    type_into(prompt := failed.window.pages.page.composer.prompt, "first draft")
    press(unsent(failed)[0], "Retry")
    wait(lambda: len(failed.answers()) == 2 and len(failed.messages()) == 4 and not unsent(failed))
    assert [text for _, text in stored(home)] == ["second", "Fine.", "first", "Fine."]
    assert prompt.text() == "first draft"


def test_edit_keeps_the_message_and_the_draft_until_the_new_wording_is_sent(home, failed):
    type_into(prompt := failed.window.pages.page.composer.prompt, "draft")
    for _ in range(2):
        press(unsent(failed)[0], "Edit")
    assert prompt.text() == "first\n\ndraft" and stored(home)[0] == ("unsent", "first")
    prompt.moveCursor(QTextCursor.MoveOperation.Start)
    QTest.keyClick(prompt, Qt.Key.Key_Delete)
    QTest.keyClicks(prompt, "Th")
    QTest.keyClick(prompt, Qt.Key.Key_Return)
    wait(lambda: failed.answers() and not unsent(failed))
    assert stored(home) == [("user", "Thirst\n\ndraft"), ("assistant", "Fine.")]


@pytest.mark.parametrize("is_emptied_first", [True, False])
def test_a_message_stays_when_its_edit_is_given_up(home, failed, is_emptied_first):
    press(unsent(failed)[0], "Edit")
    if is_emptied_first:
        type_into(failed.window.pages.page.composer.prompt, "")
    reply(failed, "unrelated")
    wait(lambda: failed.answers() and not failed.window.pages.page.is_busy)
    assert stored(home)[0] == ("unsent", "first")


def test_remove_takes_the_error_too_and_the_next_message_shows(home, failed):
    press(unsent(failed)[0], "Remove")
    press(failed.dialog(), "Remove")
    wait(lambda: failed.messages() == [])
    assert stored(home) == []
    reply(failed, "again")
    wait(lambda: failed.answers() == ["Fine."] and len(failed.messages()) == 2)


def test_a_message_that_is_stopped_before_its_answer_becomes_unsent(lab, open_window):
    lab.script = lambda request: lab.stopping.wait() and ""
    driver = open_window()
    driver.launch("wait")
    wait(lambda: lab.calls and driver.messages(), 30)
    assert not unsent(driver)
    press(driver.window.pages.page, "Stop")
    wait(lambda: unsent(driver))


def test_a_retry_shows_while_the_chat_waits_and_is_not_kept(home, lab, open_window):
    busy = Raw({"error": {"message": "slow down"}}, 429, {"retry-after": "1"})
    lab.script = lambda request: "Fine." if lab.calls[1:] else busy
    driver = open_window()
    driver.launch("hi")
    waiting = wait(lambda: driver.window.pages.page).transcript.waiting
    wait(lambda: waiting.isVisible() and "slow down; trying again in 1 s" in waiting.text())
    driver.wait_for_answers()
    assert waiting.isHidden() and stored(home) == [("user", "hi"), ("assistant", "Fine.")]


def test_a_notice_is_plain_text_and_no_error(home, lab, open_window):
    home.context().store.messages.add(ended_session(home, model="coder-large"), "notice", "<b>Cut</b> off")
    driver = open_window()
    click_row(driver.window.sidebar.sessions, 0)
    line = wait(driver.messages)[0]
    assert (line.text(), line.property("tone")) == ("<b>Cut</b> off", "")
