"""Drawing the text of rows and chips."""

from collections.abc import Callable, Container
from functools import cache
from itertools import groupby

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from picker.gui.kit.theme import colours, font

_ELIDE_MIDDLE, _ELIDE_END = Qt.TextElideMode.ElideMiddle, Qt.TextElideMode.ElideRight


class Pen:
    """A font, with the measurements that each row would otherwise repeat."""

    def __init__(self, face: QFont) -> None:
        self.face = face
        self._metrics = QFontMetrics(face)
        self.width = self._metrics.horizontalAdvance
        self._drop = round(self._metrics.capHeight() / 2)

    def draw(
        self,
        painter: QPainter,
        text: str,
        x: int,
        y: int,
        room: int,
        colour: str = "text",
        *,
        is_id: bool = False,
        marks: Callable[[str], Container[int]] | None = None,
    ) -> int:
        """With its middle at y, cut to the room (an id in its middle). Returns where it ends."""
        width = self.width(text)
        if width > room:
            text = self._metrics.elidedText(text, _ELIDE_MIDDLE if is_id else _ELIDE_END, max(room, 0))
            width = self.width(text)
        marked = marks(text) if marks else ()
        painter.setFont(self.face)
        if not marked:
            painter.setPen(colours[colour])
            painter.drawText(x, y + self._drop, text)
            return x + width
        bold = pen(self.face.pixelSize(), 600)
        for is_marked, letters in groupby(enumerate(text), lambda letter: letter[0] in marked):
            run = "".join(letter for _, letter in letters)
            x = (bold if is_marked else self).draw(
                painter, run, x, y, 1 << 16, "accent" if is_marked else colour
            )
        return x

    def draw_right(self, painter: QPainter, text: str, right: int, y: int, colour: str = "dim") -> int:
        """Returns where it begins."""
        width = self.width(text)
        self.draw(painter, text, right - width, y, width, colour)
        return right - width


@cache
def pen(size: int = 13, weight: int = 400, *, mono: bool = False) -> Pen:
    return Pen(font(size, weight, mono=mono))


def fill(painter: QPainter, rect: QRect, colour: str, radius: int = 7) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colours[colour])
    painter.drawRoundedRect(rect, radius, radius)


def outline(painter: QPainter, rect: QRect, colour: str, radius: int = 7) -> None:
    painter.setPen(colours[colour])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
