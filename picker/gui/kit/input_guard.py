"""Keeping a held or doubled Enter, or the second half of a double click, from landing on what the first brought up."""

import time

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

_HOLD_SECONDS = 0.5  # the usual longest double click, and less than it takes to read a dialog
_CLICKS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)


def is_enter(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class InputGuard(QObject):
    """It sees a window's input before any of its widgets does."""

    _until = 0.0
    _holds_clicks = False

    def hold(self, *, clicks_too: bool) -> None:
        """For a moment, or until another key shows that the person has seen what is there."""
        self._until, self._holds_clicks = time.monotonic() + _HOLD_SECONDS, clicks_too

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            if is_enter(event) and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                return event.isAutoRepeat() or time.monotonic() < self._until
            self._until = 0.0
        return kind in _CLICKS and self._holds_clicks and time.monotonic() < self._until


def guard_of(widget: QWidget) -> InputGuard:
    """That of the window that it is in."""
    window = widget.window()
    guard = window.findChild(InputGuard, options=Qt.FindChildOption.FindDirectChildrenOnly) or InputGuard(
        window
    )
    if handle := window.windowHandle():
        handle.installEventFilter(guard)
    return guard
