"""A session's messages. Only the latest are built, so a long history opens as fast as a short one."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from picker.gui.kit.layouts import column, laid_out, row, scrolling
from picker.gui.kit.widgets import button, label
from picker.gui.sessions.messages import AnswerView, Fold, PromptView, Unsent, mark_in, widget_for
from picker.gui.threads import next_frame
from picker.store.messages import Message

_PAGE = 10
_WAITING = "Waiting for the model…"


class Transcript(QWidget):
    acted = Signal(str, object)  # "retry", "edit" or "remove", and the person's Message
    retry_asked = Signal(QWidget)  # as AnswerView's
    is_chat = False  # so its last message can be edited, and its last answer asked for again

    def __init__(self, heading: QWidget | None) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.widgets: dict[int, QWidget] = {}
        self._messages: dict[int, Message] = {}
        self._first_shown = 0  # a message's id
        self._last_shown: int | None = None  # unless it is the newest, as it is until a search leads far back
        self._words = ""  # that are searched for
        self._is_answering = False
        self._from_bottom: int | None = 0  # where to hold the view as the content grows; None lets it be
        self._column = column(spacing=12)
        self.earlier = button("Show earlier messages", self._show_earlier, "link")
        self.later = button("Show later messages", self._show_later, "link")
        self.waiting = label(_WAITING, "small", wrap=True)
        content = laid_out(
            QWidget(),
            column(
                *filter(None, [heading]),
                self.earlier,
                self._column,
                self.later,
                self.waiting,
                None,
                spacing=12,
            ),
        )
        content.setMaximumWidth(780)
        self._area = scrolling(row(None, (content, 1000), None, margins=(20, 16, 20, 8), spacing=0))
        self._area.setMinimumHeight(1)  # in a low window it gives way to the composer
        self.setLayout(column(self._area))
        bar = self._area.verticalScrollBar()
        bar.rangeChanged.connect(self._hold_position)
        bar.actionTriggered.connect(self._note_position)

    @property
    def messages(self) -> list[Message]:
        """All of them, whether or not they are built."""
        return [self._messages[key] for key in sorted(self._messages)]

    @property
    def last_prompt(self) -> Message | None:
        return next((m for m in reversed(self.messages) if m.role in ("user", "unsent")), None)

    def show_messages(self, messages: list[Message], is_answering: bool) -> None:
        """Adds to what is shown. An answer that is streaming in is never set back by its older, stored self."""
        if not self._messages and len(messages) > _PAGE:
            self._first_shown = messages[-_PAGE].id
        for message in messages:
            known = self._messages.get(message.id)
            if known and known.role == message.role and known.role in ("assistant", "thinking"):
                message = max(known, message, key=lambda answer: (len(answer.text), answer.whole))
            elif known and known != message:
                self._forget(known.id)
            self._messages[message.id] = message
        self._is_answering = is_answering
        self._build()

    def show_stored(self, messages: list[Message], after: int, is_answering: bool) -> None:
        """All that the store has after an id, so an unsent message that is not among them has been removed."""
        stored = {message.id for message in messages}
        newest = max(stored, default=0)
        for known in list(self._messages.values()):
            # What this window is streaming may be newer than the reading.
            is_streamed = known.role == "assistant" or (is_answering and known.id > newest)
            if known.id > after and known.id not in stored and not is_streamed:
                self._forget(known.id)
        self.show_messages(messages, is_answering)

    def say_while_waiting(self, notice: str | None) -> None:
        self.waiting.setText(notice or _WAITING)

    def scroll_to_end(self) -> None:
        self._from_bottom = 0
        if self._last_shown is not None:
            self._show_around(max(self._messages))
        self._hold_position()

    async def show_match(self, words: str, message_id: int | None = None, number: int = 0) -> None:
        """Marks the words everywhere, and scrolls to that match in that message."""
        self._words = words
        if message_id in self._messages:
            self._from_bottom = None
            if message_id not in self.widgets:
                self._show_around(message_id)
            if isinstance(fold := self.widgets[message_id], Fold):
                fold.open()
            await next_frame()  # in which Qt shows what has just been built
        for key, widget in self.widgets.items() if isValid(self) else ():
            mark_in(widget, self._area, words, number if key == message_id else None)

    def _build(self) -> None:
        everything = self.messages
        shown = [m for m in everything if self._first_shown <= m.id <= (self._last_shown or m.id)]
        last = next((m for m in reversed(everything) if m.role != "notice"), None)
        prompt = self.last_prompt if self.is_chat and not self._is_answering else None
        answer = next((m for m in reversed(everything) if m.role == "assistant"), None)
        for position, message in enumerate(shown):
            widget = self.widgets.get(message.id) or self._add(position, message)
            if isinstance(widget, AnswerView | Fold):
                widget.show_message(message, self._is_answering and message is last and not message.whole)
            if isinstance(widget, AnswerView):
                widget.retry.setVisible(bool(prompt and message is answer and prompt.id < message.id))
            elif isinstance(widget, PromptView):
                widget.edit.setVisible(message is prompt)
            elif isinstance(widget, Unsent):
                widget.buttons[0].setEnabled(not self._is_answering)
        self.earlier.setVisible(bool(everything) and everything[0].id < self._first_shown)
        self.later.setVisible(self._last_shown is not None)
        self.waiting.setVisible(
            self._is_answering and last is not None and last.role not in ("assistant", "thinking")
        )

    def _add(self, position: int, message: Message) -> QWidget:
        self.widgets[message.id] = widget = widget_for(message, self._area)
        if isinstance(widget, Unsent | PromptView):
            widget.acted.connect(self.acted)
        elif isinstance(widget, AnswerView):
            widget.retry_asked.connect(self.retry_asked)
        if self._words:
            mark_in(widget, self._area, self._words, None)
        self._column.insertWidget(position, widget)
        return widget

    def _forget(self, message_id: int) -> None:
        del self._messages[message_id]
        self._first_shown = min(self._first_shown, max(self._messages, default=0))
        self._unbuild(message_id)

    def _unbuild(self, message_id: int) -> None:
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

    def _show_later(self) -> None:
        later = [key for key in sorted(self._messages) if key > (self._last_shown or key)]
        self._from_bottom, self._last_shown = None, later[_PAGE - 1] if len(later) > _PAGE else None
        self._build()

    def _show_around(self, message_id: int) -> None:
        """In place of what is built, since to build all that lies between could take seconds."""
        keys = sorted(self._messages)
        first = max(0, min(keys.index(message_id) - _PAGE // 2, len(keys) - _PAGE))
        page = keys[first : first + _PAGE]
        self._first_shown, self._last_shown = page[0], None if page[-1] == keys[-1] else page[-1]
        for key in self.widgets.keys() - set(page):
            self._unbuild(key)
        self._build()

    def _hold_position(self) -> None:
        if self._from_bottom is not None:
            bar = self._area.verticalScrollBar()
            bar.setValue(bar.maximum() - self._from_bottom)

    def _note_position(self) -> None:
        bar = self._area.verticalScrollBar()
        self._from_bottom = 0 if bar.sliderPosition() >= bar.maximum() - 4 else None
