"""The usage page's groups, which are also the key to its chart's colours."""

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from picker.gui.kit.figures import money, short_count
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import fill, text_painter
from picker.gui.kit.theme import scaled
from picker.gui.usage.chart import usage_in_words
from picker.gui.usage.report import UsageGroup
from picker.store.requests import Totals

# From the right. Name: (its width, the narrowest table that has it).
_COLUMNS = {
    "COST": (84, 0),
    "TOKENS": (72, 0),
    "CACHED": (72, 640),
    "UNPRICED": (84, 440),
    "REQUESTS": (84, 540),
}


def _right_edges(width: int) -> tuple[dict[str, int], int]:
    """Of the columns that have room, and of the name."""
    edges, right = {}, width - 14
    for name, (own, narrowest) in _COLUMNS.items():
        if width >= scaled(narrowest):
            edges[name], right = right, right - scaled(own)
    return edges, right


def _cells(totals: Totals) -> dict[str, str]:
    is_priced = totals.requests > totals.unpriced_requests
    return {
        "COST": money(totals.known_cost) if is_priced else "unknown",
        "UNPRICED": f"{totals.unpriced_requests:,}" if totals.unpriced_requests else "",
        "TOKENS": short_count(totals.tokens),
        "REQUESTS": f"{totals.requests:,}",
        "CACHED": f"{totals.cached_tokens / max(totals.input_tokens, 1):.0%}" if totals.cached_tokens else "",
    }


class UsageTable(PaintedList):
    resized = Signal()  # also when its scroll bar comes or goes

    def __init__(self) -> None:
        super().__init__("Usage by group", 32)
        self.groups: list[UsageGroup] = []

    def show_groups(self, groups: list[UsageGroup]) -> None:
        is_same, self.groups = len(groups) == len(self.groups), groups
        if not is_same:
            self.set_count(len(groups), top=0)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()

    def row_text(self, row: int) -> str:
        return f"{self.groups[row].name}: {usage_in_words(self.groups[row].totals)}"

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        group, middle = self.groups[row], rect.center().y() + 1
        (edges, end), cells = _right_edges(rect.width()), _cells(group.totals)
        if "UNPRICED" not in edges and group.totals.unpriced_requests and cells["COST"] != "unknown":
            cells["COST"] += "+"
        fill(painter, QRect(14, middle - 5, 10, 10), group.colour, 3)
        text_painter().draw(painter, group.name[:300], 34, middle, end - 38, is_id=True)
        for name, right in edges.items():
            colour = "text" if name == "COST" and cells[name] != "unknown" else "dim"
            text_painter(12).draw_right(painter, cells[name], right, middle, colour)


class UsageHeads(QWidget):
    def __init__(self, table: UsageTable) -> None:
        super().__init__()
        self._table = table
        self.grouping = ""
        self.setFixedHeight(scaled(24))
        table.resized.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        heading, middle = text_painter(11, 600), self.height() // 2
        with QPainter(self) as painter:
            heading.draw(painter, self.grouping.upper(), 14, middle, self.width(), "dim")
            for name, right in _right_edges(self._table.viewport().width())[0].items():
                heading.draw_right(painter, name, right, middle)
