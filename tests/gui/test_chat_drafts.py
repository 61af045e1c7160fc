"""What a chat's page keeps, drops and takes back."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from picker.gui.home.model_list import ModelList
from picker.sessions.delete import delete_session
from picker.system.files import once_free
from tests.support.chats import carry_on, chat, declare_models
from tests.support.provider import Raw
from tests.support.window import choose, click_row, press, settle, type_into, wait


@pytest.fixture
def driver(home, lab, open_window):
    """On the page of a chat that has one answer."""
    declare_models(home, lab)
    lab.script = lambda request: f"answer {len(lab.calls)}"
    chat(home)
    driver = open_window()
    open_first(driver)
    return driver


def open_first(driver):
    click_row(driver.window.sidebar.sessions, 0)
    wait(driver.messages)
    settle()


def roles(page):
    return [message.role for message in page.transcript.messages]


def test_an_edit_through_another_door_folds_what_it_replaced(home, driver):
    page = driver.window.pages.page
    carry_on(home, page.session.id, prompt="uno", replaces=page.transcript.last_prompt.id)
    wait(lambda: roles(page) == ["old_prompt", "old_answer", "user", "assistant"])


def test_the_answer_comes_back_when_its_retry_fails(lab, driver):
    page = driver.window.pages.page
    lab.script = lambda request: Raw({"error": {"message": "no"}}, 400)
    press(page.transcript, "Retry")
    choose("Retry on coder-large")
    wait(lambda: roles(page) == ["user", "assistant", "error"])
    assert driver.answers() == ["answer 1"]


def test_an_edit_outlasts_a_look_at_another_page(lab, driver):
    press(driver.window.pages.page.transcript, "Edit the message")
    driver.window.pages.show_home()
    open_first(driver)
    prompt = driver.window.pages.page.composer.prompt
    QTest.keyClicks(prompt, " more")
    QTest.keyClick(prompt, Qt.Key.Key_Return)
    wait(lambda: driver.answers()[-1:] == ["answer 2"], 30)
    assert [message["content"] for message in lab.calls[-1].body["messages"]] == ["one more"]


def test_escape_cancels_an_edit(driver):
    page = driver.window.pages.page
    QTest.keyClick(page.composer.prompt, Qt.Key.Key_Up)
    assert page.editing.isVisible()
    QTest.keyClick(page.composer.prompt, Qt.Key.Key_Escape)
    assert page.editing.isHidden() and page.composer.prompt.text() == ""


def test_a_model_that_was_only_passed_over_is_not_kept(driver):
    page = driver.window.pages.page
    page.open_models()
    search = wait(lambda: page.popover).findChild(ModelList).search
    QTest.keyClick(search, Qt.Key.Key_Down)
    assert page.choice.model_id == "lab:coder-small"
    QTest.keyClick(search, Qt.Key.Key_Escape)
    assert page.choice.preview.plan.model == "lab:coder-large"


@pytest.mark.parametrize("is_open", [True, False])
def test_a_deleted_chats_draft_goes_with_it(home, driver, is_open):
    page, saved = driver.window.pages.page, home.context().paths.data / "window.json"
    session_id = page.session.id
    type_into(page.composer.prompt, "quagga")
    if not is_open:
        driver.window.pages.show_home()
    wait(lambda: saved.exists() and b"quagga" in once_free(saved.read_bytes))
    delete_session(home.context(), session_id)
    wait(lambda: not driver.window.pages.page and b"quagga" not in once_free(saved.read_bytes))


def test_a_right_click_opens_a_menu_only_on_a_row(driver):
    sessions = driver.window.sidebar.sessions
    for point, has_menu in ((QPoint(40, 5), False), (sessions.row_rect(0).center(), True)):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point)
        QApplication.sendEvent(sessions.viewport(), event)
        assert bool(QApplication.activePopupWidget()) == has_menu
    QApplication.activePopupWidget().close()
