import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPlainTextEdit, QTextEdit

from picker.errors import Refusal
from picker.gui.dialogs.export import export_session
from picker.gui.home.attachment_tray import FileTile
from picker.gui.home.model_list import ModelList
from picker.gui.kit.markdown_blocks import Prose
from picker.gui.kit.theme import colours
from picker.gui.threads import spawn
from picker.sessions.export import markdown_of
from tests.support.chats import IMAGE, PNG, chat, declare_models, deltas, said
from tests.support.gate import ended_session
from tests.support.market import serve_market
from tests.support.provider import Raw
from tests.support.window import LEFT, choose, click, click_row, press, reply, settle, type_into, wait
from tests.support.wires import Call


def opened(open_window):
    driver = open_window()
    click_row(driver.window.sidebar.sessions, 0)
    wait(driver.messages)
    settle()
    return driver, driver.window.pages.page


def answered(driver, *answers):
    wait(lambda: driver.answers() == list(answers) and not driver.window.pages.page.is_busy, 30)
    settle()


def drop(target, *paths):
    """What the source is told has happened."""
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        files,
        LEFT,
        Qt.KeyboardModifier.ShiftModifier,
    )
    QApplication.sendEvent(target, QDragEnterEvent(QPointF(5, 5), *how))
    QApplication.sendEvent(target, event := QDropEvent(QPointF(5, 5), *how))
    settle()
    return event.dropAction()


def pick_file(driver, path):
    dialog = driver.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    settle()


@pytest.fixture
def counted(home, lab):
    declare_models(home, lab)
    lab.script = lambda request: f"answer {len(lab.calls)}"


def test_thinking_streams_folded_and_stop_is_not_where_send_is(home, lab, open_window):
    go_on = threading.Event()

    def pieces():
        yield "reasoning_content", "First **thought**\nsecond"
        go_on.wait(20)
        yield from [("reasoning_content", " thought"), ("content", "Yes.")]

    lab.script = lambda request: deltas(pieces())
    driver = open_window()
    driver.launch("why?")
    fold = wait(lambda: driver.messages()[1:], 30)[0]
    page = driver.window.pages.page
    wait(lambda: (fold.line.text(), fold.line.glimpse) == ("Thinking…", "second"))
    assert fold.findChild(Prose) is None
    assert (page.composer.button.text(), page.composer.button.isEnabled()) == ("Send", False)
    wait(fold.isVisible)
    click(fold.line)
    go_on.set()
    answered(driver, "Yes.")
    assert fold.findChild(Prose).toPlainText() == "First thought second thought"
    assert fold.line.text() == "Thinking" and "ended" not in page.header.state.text()


def test_retry_here_and_on_another_model_and_each_answers_bill(home, lab, counted, open_window):
    chat(home)
    driver, page = opened(open_window)
    assert driver.messages()[1].bill.text() == "1 in, 1 out · $0.02"
    press(page.transcript, "Retry")
    choose("Retry on coder-large")
    answered(driver, "answer 2")
    assert driver.messages()[-1].bill.text() == "1 in, 1 out · $0.02"
    press(page.transcript, "Retry")
    choose("Retry on another")
    click_row(wait(lambda: page.popover).findChild(ModelList).table, 1)
    answered(driver, "answer 3")
    assert [(call.model, len(call.body["messages"])) for call in lab.calls[1:]] == [
        ("coder-large", 1),
        ("coder-small", 1),
    ]
    assert [fold.line.glimpse for fold in driver.messages()[1:3]] == ["answer 1", "answer 2"]


def test_the_last_message_is_edited_with_its_files_and_cancel_leaves_it(home, lab, counted, open_window):
    chat(home, attachments=(IMAGE,))
    driver, page = opened(open_window)
    press(page.transcript, "Edit the message")
    assert (page.composer.prompt.text(), page.composer.attachments) == ("one", (IMAGE,))
    press(page.editing, "Cancel")
    assert (page.composer.prompt.text(), page.composer.attachments) == ("", ())
    QTest.keyClick(page.composer.prompt, Qt.Key.Key_Up)
    reply(driver, "uno")
    answered(driver, "answer 2")
    [[image, words]] = [message["content"] for message in lab.calls[1].body["messages"]]
    assert (image["type"], words["text"]) == ("image_url", "uno")
    assert page.editing.isHidden() and page.composer.attachments == ()
    reply(driver, "two")
    answered(driver, "answer 2", "answer 3")


def test_a_pasted_image_goes_from_the_home_page_even_if_enter_comes_at_once(home, lab, counted, open_window):
    driver = open_window()
    composer = driver.home.composer
    type_into(composer.prompt, "what?")
    QGuiApplication.clipboard().setImage(QImage.fromData(PNG))
    composer.prompt.paste()
    QTest.keyClick(composer.prompt, Qt.Key.Key_Return)
    answered(driver, "answer 1")
    assert lab.calls[0].body["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/png")
    assert driver.messages()[0].findChild(FileTile).picture.pixelColor(0, 0).name() == "#ff0000"
    assert composer.attachments == ()
    QGuiApplication.clipboard().clear()


def test_dropped_files_are_copied_or_refused_by_name_and_wait_with_the_draft(home, lab, counted, open_window):
    for name, content in {"a.txt": b"words", "b.zip": b"PK\0", "c.png": PNG}.items():
        (home.folder / name).write_bytes(content)
    session_id = chat(home, model="lab:coder-small")
    driver, page = opened(open_window)
    assert drop(page, home.folder / "b.zip", home.folder / "a.txt") == Qt.DropAction.CopyAction
    assert page.composer.tray.problem.text().startswith('"b.zip" is neither')
    assert drop(page.composer.prompt.viewport(), home.folder / "c.png") == Qt.DropAction.CopyAction
    assert "does not read images" in page.composer.tray.problem.text() and page.composer.prompt.text() == ""
    driver.window.pages.show_home()
    driver.window.pages.open_session(session_id)
    page = wait(lambda: driver.window.pages.page)
    press(page, "Remove c.png")
    assert page.composer.tray.problem.isHidden()
    reply(driver, "two")
    answered(driver, "answer 1", "answer 2")
    assert "words" in lab.calls[1].body["messages"][2]["content"]


def test_the_button_attaches_and_export_saves(home, lab, counted, open_window):
    session_id = chat(home)
    driver, page = opened(open_window)
    spawn(export_session(page, home.context(), session_id))
    pick_file(driver, saved := home.folder / "chat.md")
    assert saved.read_text("utf-8") == markdown_of(home.context().store, session_id)
    click(page.composer.attach)
    pick_file(driver, saved)
    assert [each.content for each in page.composer.attachments] == [saved.read_bytes()]


def current_match(page):
    """The line that holds it, if that is in sight."""
    for view in (*page.findChildren(QTextEdit), *page.findChildren(QPlainTextEdit)):
        for mark in view.extraSelections():
            is_in_sight = view.viewport().visibleRegion().contains(view.cursorRect(mark.cursor).center())
            if is_in_sight and mark.format.background().color() == colours["accent_fill"]:
                return mark.cursor.selectedText(), mark.cursor.block().text()[-12:]
    return None


def test_ctrl_f_reaches_every_match_however_far_back_long_or_folded(home, lab, open_window):
    session_id, add = ended_session(home, model="coder-large"), home.context().store.messages.add
    filler = "Some words here.\n\n" * 2000
    add(session_id, "user", "x " * 3000 + "a+B first")
    add(session_id, "thinking", "🙂 a+b thought")
    add(session_id, "assistant", f"{filler}```\n" + "code\n" * 200 + f"a+b in code\n```\n{filler}")
    for number in range(60):
        add(session_id, "assistant", f"answer {number}")
    add(session_id, "assistant", "A+b last")
    driver, page = opened(open_window)
    driver.keys("Ctrl+F")
    type_into(box := page.find_bar.box, "a+b")
    wait(lambda: current_match(page) == ("A+b", "A+b last") and page.find_bar.count.text() == "4 of 4")
    for expected in (
        ("a+b", "a+b in code"),
        ("a+b", " a+b thought"),
        ("a+B", " x a+B first"),
        ("A+b", "A+b last"),
    ):
        QTest.keyClick(box, Qt.Key.Key_Return)
        wait(lambda: current_match(page) == expected, 5)  # noqa: B023
        assert len(driver.messages()) <= 10
    QTest.keyClick(box, Qt.Key.Key_Escape)
    wait(lambda: page.find_bar.isHidden() and current_match(page) is None)


def test_a_limit_shows_a_card_and_one_click_carries_on_there(home, serve, open_window):
    providers, settings = serve_market(serve)
    home.write(settings)
    chat(home, model="anthropic:claude-sonnet-4-6")
    providers["anthropic"].script = lambda request: Raw({"error": {"message": "no credit"}}, 402)
    driver, page = opened(open_window)
    type_into(page.composer.prompt, "two")
    press(page.composer, "Send")
    card = wait(lambda: page.limit_card)
    assert "same model" in card.options.row_text(0) and providers["openrouter"].calls == []
    driver.window.resize(390, 480)
    settle()
    assert page.limit_card.height() >= page.limit_card.minimumSizeHint().height()
    click_row(page.limit_card.options, 0)
    wait(lambda: len(driver.answers()) == 2 and not page.is_busy and not page.limit_card)
    assert len(providers["openrouter"].calls[0].body["messages"]) == 3
    wait(lambda: len(driver.messages()) == len(said(home)) == 4)


def test_a_spent_budget_is_raised_in_a_click_and_stays_raised(home, lab, counted, open_window):
    lab.script = lambda request: Call("models_list") if len(lab.calls) == 1 else "Fine."
    with pytest.raises(Refusal):
        chat(home, budget=0.01)
    driver, page = opened(open_window)
    page.choice.update(budget=0.01)  # as the Budget dialog leaves it
    press(wait(lambda: page.limit_card), "Raise to $0.03")
    answered(driver, "Fine.")
    assert page.plan.budget == page.choice.request.budget == 0.03 and page.limit_card is None
