"""Searching the session that is on screen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from picker.gui.kit.layouts import column, row
from picker.gui.kit.matches import count_matches
from picker.gui.kit.widgets import Action, Chip, label, rule
from picker.gui.sessions.transcript import Transcript
from picker.gui.threads import CoalescedJob, in_background
from picker.store.messages import Message


class FindBar(QWidget):
    """It starts at the newest match, and Enter goes back in time."""

    def __init__(self, transcript: Transcript, on_closed: Action) -> None:
        super().__init__()
        self._transcript, self._on_closed = transcript, on_closed
        self._words = ""  # that `_current` belongs to
        self._current = 0  # counted from the oldest match
        self._steps = 0
        self.box = QLineEdit(placeholderText="Find in this session")
        self.box.setObjectName("bare")
        self.box.setAccessibleName("Find in this session")
        self.count = label(role="small")
        buttons = (
            Chip("Earlier match", "chevron-up", lambda: self._step(-1)),
            Chip("Later match", "chevron-down", lambda: self._step(1)),
            Chip("Close the search", "close", self._close),
        )
        line = row((self.box, 1), self.count, row(*buttons, spacing=0), margins=(18, 4, 12, 4))
        self.setLayout(column(line, rule(), spacing=0))
        self._search = CoalescedJob(self._go_to_match)
        self.box.textChanged.connect(self._search)

    def open(self, words: str) -> None:
        self.show()
        self.box.setText(words or self.box.text())
        self.box.setFocus()
        self.box.selectAll()
        self._search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._step(1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else -1)
        elif event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _step(self, step: int) -> None:
        self._steps += step
        self._search()

    def _close(self) -> None:
        self.hide()
        self._search()
        self._on_closed()

    async def _go_to_match(self) -> None:
        """The matches are counted afresh each time, since an answer may have grown."""
        if not isValid(self):
            return
        words = "" if self.isHidden() else self.box.text()
        counts = await in_background(_counts, self._transcript.messages, words)
        if not isValid(self):
            return
        total = sum(counts.values())
        start = self._current if words == self._words else -1
        self._words, self._current, self._steps = words, (start + self._steps) % (total or 1), 0
        self.count.setText(f"{self._current + 1:,} of {total:,}" if total else "No match" if words else "")
        within = self._current
        for message_id, count in counts.items():
            if within < count:
                await self._transcript.show_match(words, message_id, within)
                return
            within -= count
        await self._transcript.show_match("")


def _counts(messages: list[Message], words: str) -> dict[int, int]:
    return {message.id: count_matches(message.text, words) for message in messages if message.role != "tool"}
