"""Marking the words that are being searched for, in any block of text."""

import re

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea, QTextEdit

from picker.gui.kit.syntax import utf16_length
from picker.gui.kit.theme import colours

_MARKED_AROUND = 60  # matches on either side of the current one
_OTHERS_ALPHA = 70
_LAYOUT_PASSES = 6


def count_matches(text: str, words: str) -> int:
    return text.lower().count(words.lower()) if words else 0


def match_spans(text: str, words: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(re.escape(words), text, re.IGNORECASE)] if words else []


def mark_matches(
    view: QTextEdit | QPlainTextEdit, words: str, current: int | None = None
) -> QTextCursor | None:
    """Returns the current one. That is the last, where markup that is not drawn held some of the matches."""
    text = view.toPlainText() if words else ""
    spans, found, marks = match_spans(text, words), None, []
    current = current and min(current, len(spans) - 1)
    first = max(0, (current or 0) - _MARKED_AROUND)
    wash = QColor(colours["warning"])
    wash.setAlpha(_OTHERS_ALPHA)
    for number, span in enumerate(spans[first : first + 2 * _MARKED_AROUND], first):
        cursor, style = QTextCursor(view.document()), QTextCharFormat()
        cursor.setPosition(utf16_length(text[: span[0]]))
        cursor.setPosition(utf16_length(text[: span[1]]), QTextCursor.MoveMode.KeepAnchor)
        style.setBackground(colours["accent_fill"] if number == current else wash)
        if number == current:
            style.setForeground(colours["on_accent"])
            found = cursor
        marks.append(mark := QTextEdit.ExtraSelection())
        mark.cursor, mark.format = cursor, style
    view.setExtraSelections(marks)
    return found


def finish_layout() -> None:
    """So that new widgets have their places. Text takes its height from the width that the pass before gave it."""
    for _ in range(_LAYOUT_PASSES):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def scroll_to_match(area: QScrollArea, view: QTextEdit | QPlainTextEdit, match: QTextCursor | None) -> None:
    finish_layout()
    place = QTextCursor(match or QTextCursor(view.document()))
    place.clearSelection()
    if isinstance(view, QPlainTextEdit):  # which scrolls within itself too
        view.setTextCursor(place)
    if content := area.widget():
        middle = view.viewport().mapTo(content, view.cursorRect(place).center())
        area.ensureVisible(0, middle.y(), 0, area.height() // 3)
