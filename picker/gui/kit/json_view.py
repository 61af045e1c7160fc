"""Coloured JSON that folds."""

from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QResizeEvent

from picker.gui.kit.icons import draw_icon
from picker.gui.kit.json_lines import JsonLines
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import text_painter
from picker.text import counted

_COLOURS = {"key": "accent", "string": "good", "literal": "warning", "mark": "dim", "note": "dim"}
_INDENT = 10


def result_summary(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"error · {result['error']}"
    return (
        f"ok · {counted(len(result['models']), 'model')}"
        if "models" in result
        else str(result.get("status", "ok"))
    )


class JsonView(PaintedList):
    def __init__(self) -> None:
        super().__init__("Tool result", 19)
        self.lines = JsonLines({})
        self._widest = 0
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.horizontalHeader().setStretchLastSection(False)
        self.setAutoScroll(False)
        self.moved.connect(self._keep_in_view)
        self.entered.connect(self._fold)

    def show_value(self, value: Any) -> None:
        self.show_lines(JsonLines(value))

    def show_lines(self, lines: JsonLines) -> None:
        self.lines, self._widest = lines, 0
        self.set_count(lines.count)
        self._fit_width()

    def row_text(self, row: int) -> str:
        return "".join(text for text, _ in self.lines.line(row).tokens)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        line, scrolled = self.lines.line(row), self.horizontalScrollBar().value()
        x, middle = 24 + line.depth * _INDENT - scrolled, rect.center().y() + 1
        if line.path is not None:
            draw_icon(painter, "chevron-right" if line.is_folded else "chevron-down", x - 17, middle, "faint")
        for text, kind in line.tokens:
            x = text_painter(11, mono=True).draw(painter, text, x, middle, 1 << 16, _COLOURS[kind])
        if x + scrolled > self._widest:
            self._widest = x + scrolled
            self._fit_width()

    def click_inside(self, row: int, x: int) -> bool:
        return self._fold(row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_width()

    def _fold(self, row: int) -> bool:
        if (path := self.lines.line(row).path) is not None:
            self.lines.toggle(path)
            self.set_count(self.lines.count, row)
        return path is not None

    def _fit_width(self) -> None:
        self.setColumnWidth(0, max(self._widest + 8, self.viewport().width()))

    def _keep_in_view(self, row: int) -> None:
        bar, top = self.verticalScrollBar(), row * self.row_height
        bar.setValue(min(top, max(bar.value(), top + self.row_height - self.viewport().height())))
