"""How each kind of message looks in a transcript."""

import json
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from picker.gui.kit.banner import Banner
from picker.gui.kit.json_view import JsonView, result_summary
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.markdown import Markdown
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import Chip, ElidedLabel, button, frame
from picker.store.messages import Message

_LONGEST_SHOWN_PROMPT = 4000
_LONGEST_SHOWN_UNSENT = 600


class AnswerView(QWidget):
    def __init__(self, area: QScrollArea) -> None:
        super().__init__()
        self.message: Message | None = None
        self._markdown = Markdown(area)
        self.caption = ElidedLabel(size=11)
        copy = Chip("Copy the answer", "copy", self._copy)
        self.setLayout(column(self._markdown, row((self.caption, 1), copy), spacing=0))

    def show_message(self, message: Message, is_arriving: bool) -> None:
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


class Unsent(QFrame):
    """A message of the person's that got no answer, and that no model sees unless it is sent again."""

    acted = Signal(str, object)  # "retry", "edit" or "remove", and the Message

    def __init__(self, message: Message) -> None:
        super().__init__()
        self.setObjectName("unsent")
        self.buttons = [
            button(action.title(), partial(self.acted.emit, action, message), "link")
            for action in ("retry", "edit", "remove")
        ]
        foot = row(
            (ElidedLabel("Unanswered, and not sent again", "warning", weight=600), 1),
            *self.buttons,
            spacing=0,
        )
        text = _prompt_text(message.text, _LONGEST_SHOWN_UNSENT)
        self.setLayout(column(text, foot, margins=(13, 9, 8, 6), spacing=6))


def widget_for(message: Message, area: QScrollArea) -> QWidget:
    match message.role:
        case "assistant":
            return AnswerView(area)
        case "tool":
            return ToolCard(message)
        case "unsent":
            return Unsent(message)
        case "error" | "notice":
            banner = Banner()
            banner.say(message.text, "danger" if message.role == "error" else "")
            return banner
    text = _prompt_text(message.text, _LONGEST_SHOWN_PROMPT)
    return laid_out(frame("bubble"), column(text, margins=(14, 10, 14, 10)))


def _prompt_text(prompt: str, longest: int) -> TextBlock:
    rest = len(prompt) - longest
    text = TextBlock(prompt[:longest] + (f"\n… and {rest:,} more characters" if rest > 0 else ""))
    text.setFont(font(14))
    return text
