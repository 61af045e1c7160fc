"""Driving the window as a person would: by its keys, its clicks and what it shows."""

import asyncio
import time
from contextlib import contextmanager
from functools import partial

import qasync
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QTabBar

from picker.gui import threads
from picker.gui.window.main_window import Window
from picker.state.context import Context

LEFT = Qt.MouseButton.LeftButton


@contextmanager
def qt_loop():
    """Tests are plain functions, so asyncio runs whenever they let Qt's own loop turn."""
    loop = qasync.QSelectorEventLoop(QApplication.instance(), already_running=True)
    asyncio.set_event_loop(loop)
    try:
        yield loop
    finally:
        asyncio._set_running_loop(None)
        asyncio.set_event_loop(None)


def pause(milliseconds):
    """Unlike QTest.qWait, it lets other threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        pause(2)
    return result


def settle():
    pause(20)
    wait(threads.is_idle)


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, LEFT)


def press(parent, name):
    """The visible tab or button with this text or accessible name."""

    def clicking():
        for bar in parent.findChildren(QTabBar):
            if bar.isVisible() and name in (names := list(map(bar.tabText, range(bar.count())))):
                return partial(QTest.mouseClick, bar, LEFT, pos=bar.tabRect(names.index(name)).center())
        for button in parent.findChildren(QAbstractButton):
            if button.isVisible() and button.isEnabled() and name in (button.text(), button.accessibleName()):
                return partial(click, button)
        return None

    wait(clicking)()


def click_row(view, row, x=80):
    view.scrollTo(view.model().index(row))
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(x, view.row_rect(row).center().y()))


def choose(text):
    """An item of the menu that is open."""
    menu = wait(QApplication.activePopupWidget)
    action = next(action for action in menu.actions() if action.text().startswith(text))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def type_into(box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text) if text else QTest.keyClick(box, Qt.Key.Key_Delete)


def reply(driver, text):
    prompt = driver.window.pages.page.composer.prompt
    type_into(prompt, text)
    QTest.keyClick(prompt, Qt.Key.Key_Return)


class Driver:
    def __init__(self, env, folder=None, size=(1240, 760), **options):
        self.window = window = Window(Context(env, keep_last_good=True), folder and str(folder), **options)
        self.home, self.search, self.table = window.home, window.home.models.search, window.home.models.table
        if size:
            window.resize(*size)
        window.show()
        window.activateWindow()
        threads.spawn(window.start())
        settle()

    def listed(self):
        return [self.table.model_at(row) for row in range(self.table.count())]

    def row_of(self, model):
        return self.table.row_text(self.listed().index(model))

    def keys(self, keys):
        self.window.activateWindow()
        wait(self.window.isActiveWindow)
        QTest.keySequence(self.window, keys)

    def launch(self, prompt, search=None):
        type_into(self.home.composer.prompt, prompt)
        if search is not None:
            type_into(self.search, search)
        QTest.keyClick(self.search, Qt.Key.Key_Return)

    def dialog(self, kind=QDialog):
        return wait(
            lambda: next((d for d in reversed(self.window.findChildren(kind)) if d.isVisible()), None)
        )

    def messages(self):
        page = self.window.pages.page
        return [page.transcript.widgets[key] for key in sorted(page.transcript.widgets)] if page else []

    def answers(self):
        return [widget.message.text for widget in self.messages() if getattr(widget, "message", None)]

    def wait_for_answers(self, count=1, seconds=30):
        def is_over():
            page = self.window.pages.page
            assert not (page and page.session.state == "failed"), page.session.detail
            return len(self.answers()) >= count and not page.is_busy

        wait(is_over, seconds)
        return self.answers()

    def close(self):
        for answering in self.window.chats.running.values():
            answering.cancel()
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        for timer in self.window.findChildren(QTimer):
            timer.stop()
        settle()
        self.window.deleteLater()
        pause(1)
