"""A session's messages. Only the latest are built, so a long history opens as fast as a short one."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from picker.gui.kit.layouts import column, laid_out, row, scrolling
from picker.gui.kit.widgets import button, label
from picker.gui.sessions.messages import AnswerView, Unsent, widget_for
from picker.store.messages import Message

_PAGE = 10
_WAITING = "Waiting for the model…"


class Transcript(QWidget):
    unsent_acted = Signal(str, object)  # as Unsent.acted

    def __init__(self, heading: QWidget | None) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.widgets: dict[int, QWidget] = {}
        self._messages: dict[int, Message] = {}
        self._first_shown = 0  # a message's id
        self._is_answering = False
        self._from_bottom: int | None = 0  # where to hold the view as the content grows; None lets it be
        self._column = column(spacing=12)
        self.earlier = button("Show earlier messages", self._show_earlier, "link")
        self.waiting = label(_WAITING, "small", wrap=True)
        content = laid_out(
            QWidget(),
            column(*filter(None, [heading]), self.earlier, self._column, self.waiting, None, spacing=12),
        )
        content.setMaximumWidth(780)
        self._area = scrolling(row(None, (content, 1000), None, margins=(20, 16, 20, 8), spacing=0))
        self.setLayout(column(self._area))
        bar = self._area.verticalScrollBar()
        bar.rangeChanged.connect(self._hold_position)
        bar.actionTriggered.connect(self._note_position)

    def show_messages(self, messages: list[Message], is_answering: bool) -> None:
        """Adds to what is shown. An answer that is streaming in is never set back by its older, stored self."""
        if not self._messages and len(messages) > _PAGE:
            self._first_shown = messages[-_PAGE].id
        for message in messages:
            known = self._messages.get(message.id)
            if known and known.role == message.role == "assistant":
                message = max(known, message, key=lambda answer: (len(answer.text), answer.whole))
            elif known and known != message:
                self._forget(known.id)
            self._messages[message.id] = message
        self._is_answering = is_answering
        self._build()

    def show_stored(self, messages: list[Message], after: int, is_answering: bool) -> None:
        """All that the store has after an id, so an unsent message that is not among them has been removed."""
        stored = {message.id for message in messages}
        for known in list(self._messages.values()):
            if known.id > after and known.id not in stored and known.role in ("unsent", "error"):
                self._forget(known.id)
        self.show_messages(messages, is_answering)

    def say_while_waiting(self, notice: str | None) -> None:
        self.waiting.setText(notice or _WAITING)

    def scroll_to_end(self) -> None:
        self._from_bottom = 0
        self._hold_position()

    def _build(self) -> None:
        shown = sorted(message_id for message_id in self._messages if message_id >= self._first_shown)
        last = next((key for key in reversed(shown) if self._messages[key].role != "notice"), None)
        for position, message_id in enumerate(shown):
            message = self._messages[message_id]
            if message_id not in self.widgets:
                self._add(position, message)
            widget = self.widgets[message_id]
            if isinstance(widget, AnswerView):
                widget.show_message(message, self._is_answering and message_id == last)
            elif isinstance(widget, Unsent):
                widget.buttons[0].setEnabled(not self._is_answering)
        self.earlier.setVisible(len(shown) < len(self._messages))
        self.waiting.setVisible(
            self._is_answering and last is not None and self._messages[last].role in ("user", "tool")
        )

    def _add(self, position: int, message: Message) -> None:
        self.widgets[message.id] = widget = widget_for(message, self._area)
        if isinstance(widget, Unsent):
            widget.acted.connect(self.unsent_acted)
        self._column.insertWidget(position, widget)

    def _forget(self, message_id: int) -> None:
        del self._messages[message_id]
        self._first_shown = min(self._first_shown, max(self._messages, default=0))
        if widget := self.widgets.pop(message_id, None):
            self._column.removeWidget(widget)
            widget.hide()
            widget.deleteLater()

    def _show_earlier(self) -> None:
        bar = self._area.verticalScrollBar()
        self._from_bottom = bar.maximum() - bar.value()
        self._first_shown = sorted(
            message_id for message_id in self._messages if message_id < self._first_shown
        )[-_PAGE:][0]
        self._build()

    def _hold_position(self) -> None:
        if self._from_bottom is not None:
            bar = self._area.verticalScrollBar()
            bar.setValue(bar.maximum() - self._from_bottom)

    def _note_position(self) -> None:
        bar = self._area.verticalScrollBar()
        self._from_bottom = 0 if bar.sliderPosition() >= bar.maximum() - 4 else None
