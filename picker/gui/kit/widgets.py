"""Labels and buttons. Whatever text they are given is drawn as text."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QPushButton, QSizePolicy, QWidget

from picker.gui.kit import icons
from picker.gui.kit.painting import fill, outline, text_painter
from picker.gui.kit.theme import scaled

Role = Literal["", "dim", "small", "heading", "strong", "title", "danger", "key", "best"]
Action = Callable[[], object]


def escaped(text: str) -> str:
    """For the inside of an element of Qt's rich text."""
    return text.replace("&", "&amp;").replace("<", "&lt;")


def tip(text: str) -> str:
    """Qt reads a tooltip as markup whenever it looks like some, and wraps it only then. Screen readers get it raw."""
    if len(text) < 80 and escaped(text) == text:
        return text
    return f"<span style='white-space:pre-wrap'>{escaped(text)}</span>"


def no_mnemonics(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")


def label(text: str = "", role: Role = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(1)
    return made


def button(
    text: str, action: Action | None = None, kind: Literal["", "primary", "quiet", "link", "status"] = ""
) -> QPushButton:
    made = QPushButton(no_mnemonics(text), autoDefault=False)
    made.setProperty("kind", kind)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    on_click(made, action)
    return made


def on_click(target: QAbstractButton, action: Action | None) -> None:
    if action:
        target.clicked.connect(lambda: action())


def frame(name: str) -> QFrame:
    made = QFrame()
    made.setObjectName(name)
    return made


def rule() -> QFrame:
    line = frame("rule")
    line.setFixedHeight(1)
    return line


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class ElidedLabel(QLabel):
    """One line of text that gives way, with an ellipsis, instead of widening the window."""

    def __init__(
        self,
        text: str = "",
        colour: str = "dim",
        size: int = 12,
        weight: int = 400,
        *,
        fits_text: bool = False,
    ) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._text_painter = text_painter(size, weight)
        self._text = self._colour = ""
        self.setFixedHeight(scaled(size + 6))
        self._fits_text = fits_text
        self.setSizePolicy(
            QSizePolicy.Policy.Preferred if fits_text else QSizePolicy.Policy.Ignored,
            QSizePolicy.Policy.Fixed,
        )
        self.set_text(text, colour)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, colour: str | None = None) -> None:
        shown = (" ".join(text[:2000].split()), colour or self._colour)
        if shown != (self._text, self._colour):
            self._text, self._colour = shown
            self.setAccessibleName(self._text)
            self.setToolTip(tip(self._text))
            self.update()
            if self._fits_text:
                self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(self._text_painter.width(self._text) if self._fits_text else 0, self.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._text_painter.draw(painter, self._text, 0, self.height() // 2, self.width(), self._colour)


class Chip(QAbstractButton):
    """An icon, a value, or both. With a value it is a choice that opens, unless it is `plain`."""

    def __init__(
        self, name: str, icon: str, action: Action | None = None, *, plain: bool = False, widest: int = 170
    ) -> None:
        super().__init__()
        self._name = name
        self._icon = icon
        self._plain = plain
        self._widest = scaled(widest)
        self._value = ""
        self._colour = "text"
        self.setAccessibleName(name)
        self.setToolTip(tip(name))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        on_click(self, action)

    def value(self) -> str:
        return self._value

    def is_marked(self) -> bool:
        return self._colour == "warning"

    def set_value(self, value: str, colour: str = "text") -> None:
        if (value, colour) != (self._value, self._colour):
            self._value, self._colour = value, colour
            self.setAccessibleName(f"{self._name}: {value}" if value not in ("", self._name) else self._name)
            self.updateGeometry()
            self.update()

    def set_icon(self, icon: str) -> None:
        self._icon = icon
        self.update()

    def sizeHint(self) -> QSize:
        height = scaled(28)
        width = (
            text_painter().width(self._value) + scaled(40 if self._plain else 54) if self._value else height
        )
        return QSize(min(width, self._widest), height)

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, is_hot = self.height() // 2, self.underMouse() or self.isDown() or self.isChecked()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if is_hot or self._value:
                fill(painter, self.rect(), "selected" if is_hot and self._value else "hover")
            if self.hasFocus() or self.isChecked():
                outline(painter, self.rect(), "accent" if self.hasFocus() else "accent_line")
            icon = "alert" if self.is_marked() else self._icon
            tint = "faint" if not self.isEnabled() else "dim" if self._colour == "text" else self._colour
            icons.draw_icon(painter, icon, scaled(8 if self._value else 6), middle, tint)
            if self._value:
                room = self.width() - scaled(38 if self._plain else 52)
                text_painter().draw(painter, self._value, scaled(30), middle, room, self._colour, is_id=True)
            if self._value and not self._plain:
                icons.draw_icon(painter, "chevron-down", self.width() - scaled(21), middle)
