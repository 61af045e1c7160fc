"""A session's messages. Only the latest are built, so a long history opens as fast as a short one."""

import json

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from picker.gui.kit.banner import Banner
from picker.gui.kit.json_view import JsonView, result_summary
from picker.gui.kit.layouts import column, laid_out, row, scrolling
from picker.gui.kit.markdown import Markdown
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import Chip, ElidedLabel, button, frame
from picker.store.messages import Message

_PAGE = 10
_LONGEST_SHOWN_PROMPT = 4000


class Answer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message: Message | None = None
        self._markdown = Markdown()
        self.caption = ElidedLabel(size=11)
        copy = Chip("Copy the answer", "copy", self._copy)
        self.setLayout(column(self._markdown, row((self.caption, 1), copy), spacing=0))

    def show_message(self, message: Message, is_arriving: bool) -> None:
        if self.message is None or self.message.text != message.text:
            self._markdown.show_text(message.text)
        self.message = message
        note = "" if message.whole else " · answering…" if is_arriving else " · cut short"
        self.caption.set_text(f"{message.label or ''}{note}")

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.message.text if self.message else "")


class ToolCard(QFrame):
    def __init__(self, message: Message) -> None:
        super().__init__()
        self.setObjectName("card")
        self._result = json.loads(message.text)
        self.view: JsonView | None = None
        self.toggle = Chip("Show the result of", "chevron-right", self._toggle, plain=True)
        self.toggle.set_value(message.label or "tool")
        self._column = column(row(self.toggle, (ElidedLabel(result_summary(self._result)), 1)), margins=6)
        self.setLayout(self._column)

    def _toggle(self) -> None:
        if self.view is None:
            self.view = JsonView()
            self.view.show_value(self._result)
            self.view.setFixedHeight(min(280, self.view.count() * self.view.row_height + 14))
            self.view.hide()
            self._column.addWidget(self.view)
        self.view.setVisible(self.view.isHidden())
        self.toggle.set_icon("chevron-right" if self.view.isHidden() else "chevron-down")


def _widget_for(message: Message) -> QWidget:
    if message.role == "assistant":
        return Answer()
    if message.role == "tool":
        return ToolCard(message)
    if message.role == "error":
        banner = Banner()
        banner.say(message.text, "danger")
        return banner
    rest = len(message.text) - _LONGEST_SHOWN_PROMPT
    text = TextBlock(
        message.text[:_LONGEST_SHOWN_PROMPT] + (f"\n… and {rest:,} more characters" if rest > 0 else "")
    )
    text.setFont(font(14))
    return laid_out(frame("bubble"), column(text, margins=(14, 10, 14, 10)))


class Transcript(QWidget):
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
        self.waiting = ElidedLabel("Waiting for the model…")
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
            if known is None or (len(message.text), message.whole) > (len(known.text), known.whole):
                self._messages[message.id] = message
        self._is_answering = is_answering
        self._build()

    def scroll_to_end(self) -> None:
        self._from_bottom = 0
        self._hold_position()

    def _build(self) -> None:
        shown = sorted(message_id for message_id in self._messages if message_id >= self._first_shown)
        for position, message_id in enumerate(shown):
            message = self._messages[message_id]
            if message_id not in self.widgets:
                self.widgets[message_id] = _widget_for(message)
                self._column.insertWidget(position, self.widgets[message_id])
            if isinstance(answer := self.widgets[message_id], Answer):
                answer.show_message(message, self._is_answering and message_id == shown[-1])
        self.earlier.setVisible(len(shown) < len(self._messages))
        self.waiting.setVisible(
            self._is_answering and bool(shown) and self._messages[shown[-1]].role in ("user", "tool")
        )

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
