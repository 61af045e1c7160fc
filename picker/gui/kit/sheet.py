"""The shape of every dialog: a title, a body that scrolls if it must, and a row of buttons."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from picker.errors import DoubtError, PickerError
from picker.gui.kit.banner import Banner
from picker.gui.kit.input_guard import guard_of, is_enter
from picker.gui.kit.layouts import column, row, scrolling, set_tab_order
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Action, button, label, restyle, rule
from picker.gui.threads import spawn


class _Scrim(QWidget):
    """The shade over the window behind a dialog."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(10, 10, 20, 90))


class Sheet(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int = 560) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self._width = scaled(width)
        self._height: int | None = None
        self._scrim = _Scrim(parent.window())
        self._scrim.resize(self.screen().virtualSize())
        self._is_closed = self._is_busy = False
        self._filled: QPushButton | None = None
        self.title = label(title, "title", wrap=True)
        self.notice = Banner()
        self.head = column(self.title, margins=(20, 18, 20, 8))
        self.body = column(margins=(20, 4, 20, 16), spacing=10)
        self.buttons = row(None, margins=(16, 12, 16, 12))
        self._scroll = scrolling(column(self.body, None))
        foot = column(row(self.notice, margins=(16, 0, 16, 8)), rule(), self.buttons, spacing=0)
        self.setLayout(column(self.head, (self._scroll, 1), foot, margins=1, spacing=0))

    def add_button(self, text: str, action: Action, *, primary: bool = False) -> QPushButton:
        made = button(text, action)
        self.buttons.addWidget(made)
        if primary:
            self.fill_button(made)
        return made

    def fill_button(self, chosen: QPushButton) -> None:
        """Makes it the one that Enter presses."""
        if self._filled:
            restyle(self._filled, "kind", "")
        self._filled = chosen
        restyle(chosen, "kind", "primary")
        chosen.setDefault(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focused = self.focusWidget()
        if not (is_enter(event) and isinstance(focused, QPushButton)):
            super().keyPressEvent(event)
        elif focused.property("kind") == "primary":  # someone who has tabbed to Cancel does not mean Launch
            focused.click()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        guard_of(self).hold(clicks_too=True)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        set_tab_order(self)  # now, since pages and rows come and go
        return super().focusNextPrevChild(forwards)

    def present(self, height: int | None = None) -> None:
        """As tall as its content, and never larger than the window that it belongs to."""
        parent, height = self.parentWidget(), height or self._height
        self._height = height
        room = parent.window().size() if parent else self.size()
        self.resize(min(self._width, max(room.width() - 16, 340)), height or self.height())
        self._scrim.show()
        self.open()
        for _ in range(2):  # the first fit may have measured a notice that was squeezed
            for _ in range(3):  # text takes its height from the width that the pass before gave it
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            wanted = max(self.body.heightForWidth(self.width()), self.body.minimumSize().height())
            tall = height or self.height() - self._scroll.height() + wanted + 2
            self.resize(self.width(), min(tall, max(room.height() - 24, 560)))
        if parent:
            self.move(parent.window().geometry().center() - self.rect().center())

    def attempt(
        self, work: Callable[[], Awaitable[object]], *, then_close: bool = True, anyway: Action | None = None
    ) -> None:
        """Runs what a button stands for. An error is shown in place, and all that was typed stays.

        `anyway` is offered beside a DoubtError.
        """

        async def run() -> None:
            try:
                await work()
            except PickerError as error:
                if self._is_closed:
                    raise
                self.show_error(error, anyway)
            else:
                if then_close and not self._is_closed:
                    self.accept()
            finally:
                self._is_busy = False
                if not self._is_closed:
                    self.present()  # to make room for the notice

        if not self._is_busy:
            self._is_busy = True
            self.notice.say("")
            spawn(run())

    def show_error(self, error: PickerError, anyway: Action | None = None) -> None:
        self.notice.say(
            str(error), "danger", "Save anyway", anyway if isinstance(error, DoubtError) else None
        )

    @property
    def is_open(self) -> bool:
        return not self._is_closed

    def done(self, result: int) -> None:
        if not self._is_closed:
            self._scrim.hide()
            self._scrim.deleteLater()
            if parent := self.parentWidget():
                guard_of(parent).hold(clicks_too=False)
        self._is_closed = True
        super().done(result)
