"""The chosen model's routes, each with its price and who pays."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFocusEvent, QPainter

from picker.gui.data.choice import Choice
from picker.gui.home.row_painter import ROUTE_KINDS
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import fill, text_painter
from picker.gui.kit.theme import scaled
from picker.state.model_list import trouble_of
from picker.state.route_options import RouteOption
from picker.text import sentence

_LAUNCH_WIDTH = 62


class RouteList(PaintedList):
    """A click uses a route for the next launch. Its button, a double click or Enter launches on it."""

    def __init__(self, choice: Choice) -> None:
        super().__init__("Routes", 46)
        self.choice = choice
        self.options: list[RouteOption] = []
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.moved.connect(lambda row: self.choice.use_route(self.options[row]))
        self.entered.connect(self._launch)

    def show_options(self, options: list[RouteOption]) -> None:
        self.options = options
        self.setFixedHeight(self.row_height * len(options))
        self.set_count(len(options), next((n for n, o in enumerate(options) if self.choice.is_on(o)), -1))

    def row_text(self, row: int) -> str:
        option = self.options[row]
        return f"{option.label}, {option.price or 'price unknown'}, {self._about(option)}"

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        option, middle = self.options[row], rect.center().y() + 1
        upper, lower, left, right = middle - scaled(9), middle + scaled(9), 16 + scaled(26), rect.width() - 16
        trouble = trouble_of(self.choice.live.snapshot, option.entry)
        tint = "warning" if trouble else "accent" if row == self.current() else "dim"
        draw_icon(painter, "alert" if trouble else option.kind, 16, middle, tint)
        small = text_painter(12)
        if row == self.hovered and self.choice.is_new:
            box = QRect(right - scaled(_LAUNCH_WIDTH), middle - scaled(12), scaled(_LAUNCH_WIDTH), scaled(24))
            fill(painter, box, "accent_fill", 6)
            x = box.center().x() + 1 - small.width("Launch") // 2
            small.draw(painter, "Launch", x, middle, box.width(), "on_accent")
            right = box.left() - 10
        edge = small.draw_right(painter, option.price or "—", right, upper) - 8
        text_painter(13, 500).draw(painter, option.label, left, upper, edge - left)
        small.draw(painter, self._about(option), left, lower, right - left, "warning" if trouble else "dim")

    def click_inside(self, row: int, x: int) -> bool:
        is_on_button = self.choice.is_new and x >= self.viewport().width() - 16 - scaled(_LAUNCH_WIDTH)
        if is_on_button:
            self._launch(row)
        return is_on_button

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt's own would go to the first row, and so change who pays."""
        self.viewport().update()

    def _launch(self, row: int) -> None:
        self.choice.use_route(self.options[row])
        self.choice.confirmed.emit()

    def _about(self, option: RouteOption) -> str:
        parts = [
            "usual" if option.is_default and len(self.options) > 1 else "",
            trouble_of(self.choice.live.snapshot, option.entry) or ROUTE_KINDS[option.kind],
            "" if option.kind == "login" else option.paid_by,
        ]
        return sentence(" · ".join(filter(None, parts)))
