"""A few figures side by side, each under its name, and some with a meter."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from picker.gui.kit.painting import fill, outline, text_painter
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import tip

_GAP, _NARROWEST, _HEIGHT, _SMALL_HEIGHT = 8, 136, 72, 52
_NEARLY_FULL = 0.8


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""
    share: float | None = None  # of a limit, from 0 to 1
    short_name: str = ""  # for a small tile


class Tile(QLabel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText)
        self.figure = Figure("", "")

    def show_figure(self, figure: Figure) -> None:
        if figure != self.figure:
            self.figure = figure
            self.setText(f"{figure.name}: {', '.join(filter(None, [figure.value, figure.note]))}")
            self.setToolTip(tip(self.text()))

    def paintEvent(self, event: QPaintEvent) -> None:
        name, value, note, share, short_name = self.figure
        is_small = self.height() < scaled(_HEIGHT)
        margin = 9 if is_small else 12
        room = self.width() - 2 * margin
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill(painter, self.rect(), "raised", 10)
            outline(painter, self.rect(), "border", 10)
            text_painter(11).draw(painter, (is_small and short_name) or name, margin, scaled(16), room, "dim")
            end = text_painter(14 if is_small else 17, 600).draw(painter, value, margin, scaled(36), room)
            if not is_small:
                text_painter(11).draw(painter, note, margin, scaled(56), room, "dim")
            if share is not None:
                track = QRect(end + 8, scaled(34), max(margin + room - end - 8, 0), 5)
                fill(painter, track, "border", 2)
                track.setWidth(math.ceil(track.width() * min(max(share, 0), 1)))
                colour = "danger" if share >= 1 else "warning" if share >= _NEARLY_FULL else "accent_fill"
                fill(painter, track, colour, 2)


class Tiles(QWidget):
    """They share the width, on as few lines as have room for them. On `one_line` they drop their notes instead."""

    def __init__(self, *, one_line: bool = False) -> None:
        super().__init__()
        self._one_line = one_line
        self.tiles: list[Tile] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_figures(self, figures: Sequence[Figure]) -> None:
        while len(self.tiles) > len(figures):
            self.tiles.pop().deleteLater()
        self.tiles += [Tile(self) for _ in figures[len(self.tiles) :]]
        for tile, figure in zip(self.tiles, figures, strict=True):
            tile.show_figure(figure)
            tile.show()
        self.setVisible(bool(figures))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        count, whole, height = len(self.tiles), self.width() + _GAP, scaled(_HEIGHT) + _GAP
        lines = math.ceil(count / max(whole // (scaled(_NARROWEST) + _GAP), 1))
        if self._one_line and lines > 1:
            lines, height = 1, scaled(_SMALL_HEIGHT) + _GAP
        for number, tile in enumerate(self.tiles):
            across = math.ceil(count / lines)
            line, place = divmod(number, across)
            across = min(across, count - line * across)  # the last line may have fewer
            left, right = (whole * edge // across for edge in (place, place + 1))
            tile.setGeometry(left, line * height, right - left - _GAP, height - _GAP)
        self.setFixedHeight(max(lines * height - _GAP, 0))
