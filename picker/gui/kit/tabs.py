"""A row of tabs, and pages that are built when first opened."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QTabBar, QWidget

from picker.gui.kit.layouts import column, laid_out


def tab_bar(names: Iterable[str]) -> QTabBar:
    bar = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
    bar.setElideMode(Qt.TextElideMode.ElideRight)
    for name in names:
        bar.addTab(name)
    return bar


class Tabs(QObject):
    opened = Signal(int)

    def __init__(self, makers: Mapping[str, Callable[[], QWidget]]) -> None:
        super().__init__()
        self._makers = list(makers.values())
        self._made: dict[int, QWidget] = {}
        self.bar = tab_bar(makers)
        self.bar.currentChanged.connect(self.open)
        self._column = column()
        self.pages = laid_out(QWidget(), self._column)

    def open(self, position: int) -> None:
        if position != self.bar.currentIndex():
            self.bar.setCurrentIndex(position)  # which comes back here
            return
        if position not in self._made:
            self._made[position] = self._makers[position]()
            self._column.addWidget(self._made[position])
        self.page = self._made[position]
        for page in self._made.values():
            page.setVisible(page is self.page)
        self.opened.emit(position)
