"""Drawing the text of rows and chips."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QStaticText, QTransform

from picker.gui.kit.theme import colours, font

_ELIDE_MIDDLE, _ELIDE_END = Qt.TextElideMode.ElideMiddle, Qt.TextElideMode.ElideRight
_PLAIN, _IDENTITY = Qt.TextFormat.PlainText, QTransform()
_TEXTS_KEPT = 200


class TextPainter:
    """A font, with the measurements that each row would otherwise repeat."""

    def __init__(self, face: QFont, size: int) -> None:
        self.face = face
        self._size = size
        self._metrics = metrics = QFontMetrics(face)
        self._rise = metrics.ascent() - (metrics.capHeight() + 1) // 2
        # Shaping is most of the cost of drawing text, and rows repeat theirs from frame to frame.
        self._shaped = lru_cache(_TEXTS_KEPT)(self._shape)

    def _shape(self, text: str) -> tuple[QStaticText, int]:
        shaped = QStaticText(text)
        shaped.setTextFormat(_PLAIN)
        shaped.prepare(_IDENTITY, self.face)
        return shaped, round(shaped.size().width())

    def width(self, text: str) -> int:
        return self._shaped(text)[1]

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
        marks: Callable[[str], Iterable[tuple[int, int]]] | None = None,
    ) -> int:
        """With its middle at y, cut to the room (an id in its middle). Returns where it ends."""
        if self.width(text) > room:
            text = self._metrics.elidedText(text, _ELIDE_MIDDLE if is_id else _ELIDE_END, max(room, 0))
        start = 0
        for first, end in marks(text) if marks else ():
            x = self._draw_run(painter, text[start:first], x, y, colour)
            x = text_painter(self._size, 600)._draw_run(painter, text[first:end], x, y, "accent")
            start = end
        return self._draw_run(painter, text[start:], x, y, colour)

    def _draw_run(self, painter: QPainter, text: str, x: int, y: int, colour: str) -> int:
        if not text:
            return x
        shaped, width = self._shaped(text)
        painter.setFont(self.face)
        painter.setPen(colours[colour])
        painter.drawStaticText(x, y - self._rise, shaped)
        return x + width

    def draw_right(self, painter: QPainter, text: str, right: int, y: int, colour: str = "dim") -> int:
        """Returns where it begins."""
        width = self.width(text)
        self.draw(painter, text, right - width, y, width, colour)
        return right - width


@cache
def text_painter(size: int = 13, weight: int = 400, *, mono: bool = False) -> TextPainter:
    return TextPainter(font(size, weight, mono=mono), size)


def fill(painter: QPainter, rect: QRect, colour: str, radius: int = 7) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colours[colour])
    painter.drawRoundedRect(rect, radius, radius)


def outline(painter: QPainter, rect: QRect, colour: str, radius: int = 7) -> None:
    painter.setPen(colours[colour])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
