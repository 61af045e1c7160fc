"""How each kind of message looks in a transcript."""

import json
import re
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QScrollArea, QSizePolicy, QWidget

from picker.gui.home.attachment_tray import FileTile
from picker.gui.kit.banner import Banner
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.json_view import JsonView, result_summary
from picker.gui.kit.layouts import Flow, column, laid_out, row
from picker.gui.kit.markdown import Markdown
from picker.gui.kit.matches import count_matches, mark_matches, match_spans, scroll_to_match
from picker.gui.kit.painting import outline, text_painter
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import font, scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, button, frame, on_click
from picker.sessions.export import bill_in_words
from picker.store.messages import Message

_LONGEST_SHOWN_PROMPT = 4000
_LONGEST_SHOWN_UNSENT = 600
_GLIMPSE = 200  # characters of a folded message


class PromptText(QWidget):
    """The person's words as they were typed, under their files. Of a long prompt only a stretch is drawn."""

    def __init__(self, message: Message, area: QScrollArea, longest: int = _LONGEST_SHOWN_PROMPT) -> None:
        super().__init__()
        self._prompt, self._area, self._longest = message.text, area, longest
        self._start = 0
        self._block = TextBlock(self._stretch())
        self._block.setFont(font(14))
        files = [Flow(*map(FileTile, message.attachments))] if message.attachments else []
        self.setLayout(column(*files, self._block))

    def mark(self, words: str, current: int | None) -> None:
        start = 0
        if current is not None and (spans := match_spans(self._prompt, words)):
            first, end = spans[min(current, len(spans) - 1)]
            start = 0 if end <= self._longest else max(0, first - _GLIMPSE)
            current = count_matches(self._prompt[start:first], words)
        if start != self._start:
            self._start = start
            self._block.setPlainText(self._stretch())
        match = mark_matches(self._block, words, current)
        if current is not None:
            scroll_to_match(self._area, self._block, match)

    def _stretch(self) -> str:
        end = self._start + self._longest
        more = f"\n… and {len(self._prompt) - end:,} more characters" if len(self._prompt) > end else ""
        return ("… " if self._start else "") + self._prompt[self._start : end] + more


class PromptView(QFrame):
    acted = Signal(str, object)  # "edit", and the Message

    def __init__(self, message: Message, area: QScrollArea) -> None:
        super().__init__()
        self.setObjectName("bubble")
        self.edit = Chip("Edit the message", "edit", partial(self.acted.emit, "edit", message))
        self.edit.hide()
        # The text keeps its width as the button comes and goes.
        corner = laid_out(QWidget(), column(self.edit, None, margins=(0, 5, 0, 0), spacing=0))
        corner.setFixedWidth(self.edit.sizeHint().width())
        text = column(PromptText(message, area), margins=(0, 10, 0, 10))
        self.setLayout(row((text, 1), corner, margins=(14, 0, 5, 0), spacing=2))


class AnswerView(QWidget):
    retry_asked = Signal(QWidget)  # the button, for a menu to open under

    def __init__(self, area: QScrollArea) -> None:
        super().__init__()
        self.message: Message | None = None
        self._markdown = Markdown(area)
        self.caption = ElidedLabel(size=11, fits_text=True)
        self.bill = ElidedLabel(size=11, fits_text=True)
        self.retry: Chip = Chip("Retry", "refresh", lambda: self.retry_asked.emit(self.retry))
        self.retry.hide()
        copy = Chip("Copy the answer", "copy", self._copy)
        self.bill.setSizePolicy(
            QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed
        )  # the model's name gives way
        facts = row(self.caption, self.bill, None, spacing=10)
        self.setLayout(column(self._markdown, row((facts, 1), self.retry, copy, spacing=0), spacing=0))

    def show_message(self, message: Message, is_arriving: bool) -> None:
        self._markdown.show_text(message.text)
        self.message = message
        note = "" if message.whole else " · answering…" if is_arriving else " · cut short"
        self.caption.set_text(f"{message.label or ''}{note}")
        self.bill.set_text(bill_in_words(message.bill) if message.bill else "")

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.message.text if self.message else "")


class _FoldLine(QAbstractButton):
    glimpse = ""

    def __init__(self) -> None:
        super().__init__(checkable=True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedHeight(scaled(22))

    def sizeHint(self) -> QSize:
        return QSize(0, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, left, colour = self.height() // 2, scaled(16), "text" if self.underMouse() else "dim"
        with QPainter(self) as painter:
            if self.hasFocus():
                outline(painter, self.rect(), "accent_line", 5)
            draw_icon(painter, "chevron-down" if self.isChecked() else "chevron-right", -3, middle, colour)
            x = (
                text_painter(12, 600).draw(painter, self.text(), left, middle, self.width() - left, colour)
                + 8
            )
            if not self.isChecked():
                text_painter(12).draw(painter, self.glimpse, x, middle, self.width() - x, "dim")


class Fold(QWidget):
    """Thinking, or what an edit or a retry has replaced: one line, until it is opened."""

    def __init__(self, message: Message, area: QScrollArea) -> None:
        super().__init__()
        self._message, self._area = message, area
        self._content: Markdown | PromptText | None = None
        self.line = _FoldLine()
        self._inside, edge = column(spacing=4), frame("rule")
        edge.setFixedWidth(2)
        self._body = laid_out(frame("fold"), row(edge, (self._inside, 1), margins=(4, 2, 0, 2), spacing=10))
        self._body.hide()
        self.setLayout(column(self.line, self._body, spacing=2))
        on_click(self.line, self._show_body)

    def show_message(self, message: Message, is_arriving: bool) -> None:
        self._message = message
        titles = {"old_prompt": "Before your edit", "old_answer": f"Earlier answer, by {message.label}"}
        self.line.setText(titles.get(message.role, "Thinking…" if is_arriving else "Thinking"))
        # While it streams, the line that is being written shows that the model is at work.
        glimpse = (
            message.text[-_GLIMPSE:].strip().rpartition("\n")[2] if is_arriving else message.text[:_GLIMPSE]
        )
        self.line.glimpse = " ".join(re.sub(r"(?m)\*\*|`|^#+ ", "", glimpse).split())
        self.line.update()
        if isinstance(self._content, Markdown):
            self._content.show_text(message.text)

    def open(self) -> None:
        self.line.setChecked(True)
        self._show_body()

    def _show_body(self) -> None:
        message = self._message
        if self._content is None:
            is_prompt = message.role == "old_prompt"
            self._content = PromptText(message, self._area) if is_prompt else Markdown(self._area)
            self._inside.addWidget(self._content)
            if message.bill:
                self._inside.addWidget(ElidedLabel(bill_in_words(message.bill), size=11))
            if isinstance(self._content, Markdown):
                self._content.show_text(message.text)
        self._body.setVisible(self.line.isChecked())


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

    def __init__(self, message: Message, area: QScrollArea) -> None:
        super().__init__()
        self.setObjectName("unsent")
        self.buttons = [
            button(action.title(), partial(self.acted.emit, action, message), "link")
            for action in ("retry", "edit", "remove")
        ]
        foot = row(
            (ElidedLabel("Unanswered", "warning", weight=600), 1),
            *self.buttons,
            spacing=0,
        )
        text = PromptText(message, area, _LONGEST_SHOWN_UNSENT)
        self.setLayout(column(text, foot, margins=(13, 9, 8, 6), spacing=6))


def widget_for(message: Message, area: QScrollArea) -> QWidget:
    match message.role:
        case "assistant":
            return AnswerView(area)
        case "tool":
            return ToolCard(message)
        case "unsent":
            return Unsent(message, area)
        case "thinking" | "old_prompt" | "old_answer":
            return Fold(message, area)
        case "error" | "notice":
            banner = Banner()
            banner.say(message.text, "danger" if message.role == "error" else "")
            banner.setMinimumHeight(0)  # which would let the transcript squeeze a long one
            return banner
    return PromptView(message, area)


def mark_in(widget: QWidget, area: QScrollArea, words: str, current: int | None) -> None:
    """Marks the words in a message's widget, and scrolls to the match of that number."""
    if text := widget.findChild(Markdown) or widget.findChild(PromptText):
        text.mark(words, current)
    elif block := widget.findChild(TextBlock):
        match = mark_matches(block, words, current)
        if current is not None:
            scroll_to_match(area, block, match)
