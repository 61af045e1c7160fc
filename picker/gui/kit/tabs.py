"""A row of tabs, and pages that are built when first opened."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from picker.gui.kit.layouts import Flow, column, laid_out
from picker.gui.kit.widgets import button


class Tabs(QObject):
    opened = Signal(int)

    def __init__(self, makers: Mapping[str, Callable[[], QWidget]]) -> None:
        super().__init__()
        self._makers = list(makers.values())
        self._made: dict[int, QWidget] = {}
        self.buttons = [button(name, partial(self.open, n), "quiet") for n, name in enumerate(makers)]
        for tab in self.buttons:
            tab.setCheckable(True)
        self.bar = Flow(*self.buttons, gap=0)
        self._column = column()
        self.pages = laid_out(QWidget(), self._column)

    def open(self, position: int) -> None:
        if position not in self._made:
            self._made[position] = self._makers[position]()
            self._column.addWidget(self._made[position])
        self.page = self._made[position]
        for page in self._made.values():
            page.setVisible(page is self.page)
        for n, tab in enumerate(self.buttons):
            tab.setChecked(n == position)
        self.opened.emit(position)
