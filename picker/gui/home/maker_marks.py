"""A small tile for each maker: a plain shape and a colour of Picker's own choosing, never a logo."""

import zlib
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from picker.gui.kit.icons import blank_pixmap, icon_pixmap
from picker.gui.kit.theme import colours, font, scaled

# Maker: (hue, shape). Makers whose hues are close have shapes that are far apart.
MARKS = {
    "anthropic": (20, "M3 13.5V8a5 5 0 0 1 10 0v5.5M6.2 13.5V8.3a1.8 1.8 0 0 1 3.6 0v5.2"),
    "openai": (160, "M2.4 8a5.6 5.6 0 1 0 11.2 0A5.6 5.6 0 1 0 2.4 8M6 8a2 2 0 1 0 4 0 2 2 0 1 0-4 0"),
    "google": (212, "M8 2.5 14 13H2ZM8 2.5V13"),
    "xai": (345, "M3 3.5 7.5 8 3 12.5M8.5 3.5 13 8l-4.5 4.5"),
    "deepseek": (238, "M2 5.5q3-3.5 6 0t6 0M2 10.5q3-3.5 6 0t6 0"),
    "moonshotai": (52, "M2 11.5h12M4 11.5a4 4 0 0 1 8 0M8 3v1.5M3 5.2l1.1 1.1M13 5.2l-1.1 1.1"),
    "mistral": (36, "M2 6.3h7.5a1.9 1.9 0 1 0-1.9-1.9M2 9.5h10a1.9 1.9 0 1 1-1.9 1.9"),
    "meta": (196, "M1.8 12.5 6 4l3 6 2-3 3.2 5.5Z"),
    "qwen": (270, "M8 2l6 6-6 6-6-6ZM8 7.9v.2"),
    "zai": (180, "M2.5 13.5v-3.7h3.7V6.2h3.6V2.5h3.7v11Z"),
    "minimax": (322, "M4 2.8h8L4 13.2h8Z"),
    "nvidia": (92, "M4.5 4.5h7v7h-7ZM8 2v2.5M8 11.5V14M2 8h2.5M11.5 8H14"),
    "microsoft": (222, "M8 2.2l5 2.9v5.8l-5 2.9-5-2.9V5.1Z"),
    "amazon": (128, "M3.5 12.5Q3 3 13 3q0 10-9.5 9.5ZM2.5 13.5l6-6"),
    "cohere": (296, "M2.5 2.5h7v7h-7ZM6.5 6.5h7v7h-7Z"),
    "perplexity": (70, "M4 11.9v.2M4 7.5A4.5 4.5 0 0 1 8.5 12M4 3a9 9 0 0 1 9 9"),
    "ibm": (2, "M3 3h10M3 13h10M5.8 3v10M10.2 3v10"),
}
TILE = 26


def draw_maker(painter: QPainter, maker: str, x: int, y: int, *, is_faded: bool = False) -> None:
    """With its left edge at x and its middle at y."""
    is_dark = colours["background"].lightness() < 128
    tile = _tile(maker, is_dark, is_faded, painter.device().devicePixelRatio())
    painter.drawPixmap(x, y - scaled(TILE) // 2, tile)


class MakerMark(QWidget):
    def __init__(self, maker: str = "") -> None:
        super().__init__()
        self._maker = maker
        self.setFixedSize(scaled(TILE), scaled(TILE))

    def set_maker(self, maker: str) -> None:
        self._maker = maker
        self.setVisible(bool(maker))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_maker(painter, self._maker, 0, self.height() // 2)


@lru_cache(256)
def _tile(maker: str, is_dark: bool, is_faded: bool, density: float) -> QPixmap:
    """A maker with no shape gets its first letters, on a colour that follows from its name."""
    hue, shape = MARKS.get(maker) or (zlib.crc32(maker.encode(errors="replace")) % 360, "")
    strength = 0 if is_faded else 170
    ink = QColor.fromHsl(hue, strength, (120 if is_faded else 175) if is_dark else (150 if is_faded else 88))
    side, inner = scaled(TILE), scaled(16)
    tile = blank_pixmap(side, density)
    with QPainter(tile) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor.fromHsl(hue, strength, 140, 48 if is_dark else 40))
        painter.drawRoundedRect(QRectF(0, 0, side, side), scaled(7), scaled(7))
        if shape:
            inset = (side - inner) // 2
            painter.drawPixmap(inset, inset, icon_pixmap(shape, ink.name(), False, density))
        else:
            painter.setPen(ink)
            painter.setFont(font(11, 600))
            painter.drawText(QRectF(0, 0, side, side), Qt.AlignmentFlag.AlignCenter, maker[:2].capitalize())
    return tile
