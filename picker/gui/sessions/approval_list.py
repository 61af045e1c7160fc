"""The sidebar's list of what agents have proposed."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import fill, text_painter
from picker.gui.kit.theme import scaled


class ApprovalList(PaintedList):
    def __init__(self) -> None:
        super().__init__("Approvals", 32)
        self.headlines: list[str] = []

    def row_text(self, row: int) -> str:
        return self.headlines[row]

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        fill(painter, rect.adjusted(6, 1, -6, -1), "selected" if row == self.hovered else "accent_wash")
        draw_icon(painter, "bolt", 14, rect.center().y() + 1, "accent")
        left = 14 + scaled(24)
        text_painter().draw(
            painter, self.headlines[row], left, rect.center().y() + 1, rect.width() - left - 14, is_id=True
        )
