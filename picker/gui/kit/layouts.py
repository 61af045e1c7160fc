"""Rows, columns, and a row that wraps."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from picker.gui.kit.theme import scaled

W = TypeVar("W", bound=QWidget)
B = TypeVar("B", bound=QBoxLayout)
# A widget or a layout; one paired with how much it stretches; or None for stretching space.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margins = int | tuple[int, int, int, int]


def row(*items: Item, margins: Margins = 0, spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: Margins = 0, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def _filled(box: B, items: Iterable[Item], margins: Margins, spacing: int) -> B:
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    box.setSpacing(spacing)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part, stretch)
        else:
            box.addWidget(part, stretch)
    return box


def laid_out(widget: W, layout: QLayout) -> W:
    widget.setLayout(layout)
    return widget


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setObjectName("bare")
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content = laid_out(QWidget(), layout)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    return area


def readable(name: str, layout: QLayout) -> QScrollArea:
    """A scrolling area of text alone, which takes the focus so that the keys can scroll it."""
    area = scrolling(layout)
    area.setObjectName("readable")
    area.setAccessibleName(name)
    area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return area


def set_tab_order(whole: QWidget) -> None:
    """As the layouts read. Qt's own is the order in which widgets were given a parent."""
    stops = [part for part in _in_reading_order(whole) if part.focusPolicy() & Qt.FocusPolicy.TabFocus]
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)


def _in_reading_order(whole: QWidget | QLayout | None) -> Iterator[QWidget]:
    inner: list[QWidget | QLayout | None] = []
    if isinstance(whole, QLayout):
        items = filter(None, map(whole.itemAt, range(whole.count())))
        inner = [item.widget() or item.layout() for item in items]
    elif isinstance(whole, QScrollArea):
        inner = [whole.widget()]
    elif isinstance(whole, QSplitter):
        inner = [*map(whole.widget, range(whole.count()))]
    elif isinstance(whole, Flow):
        inner = [*whole.parts]
    elif whole:
        inner = [whole.layout()]
    for part in inner:
        if isinstance(part, QWidget):
            yield part
        yield from _in_reading_order(part)


class Flow(QWidget):
    """Widgets side by side, going on to another line where they do not fit. Call `arrange` after a change."""

    _ELASTIC = 120

    def __init__(
        self, *parts: QWidget, gap: int = 6, elastic: QWidget | None = None, last_at_right: bool = False
    ) -> None:
        super().__init__()
        self._gap = gap
        self._elastic = elastic
        self._last_at_right = last_at_right
        self.parts: list[QWidget] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_parts(parts)

    def set_parts(self, parts: Iterable[QWidget]) -> None:
        for part in self.parts:
            part.hide()
            part.deleteLater()
        self.parts = list(parts)
        for part in self.parts:
            part.setParent(self)
            part.show()
        self.arrange()

    def arrange(self) -> None:
        sizes = {part: part.sizeHint() for part in self.parts if not part.isHidden()}
        height = max((size.height() for size in sizes.values()), default=0)
        # The elastic part counts as one width whatever it shows, so that a new value never moves a line.
        widths = {
            part: scaled(self._ELASTIC) if part is self._elastic else size.width()
            for part, size in sizes.items()
        }
        lines: list[list[QWidget]] = []
        must_wrap = sum(widths.values()) + self._gap * (len(widths) - 1) > self.width()
        for part in sizes:
            taken = sum(widths[other] + self._gap for other in lines[-1]) if lines else math.inf
            if taken + widths[part] > self.width() or (must_wrap and part is self._elastic):
                lines.append([])
            lines[-1].append(part)
        for number, line in enumerate(lines):
            x, spare = 0, self.width() + self._gap - sum(widths[part] + self._gap for part in line)
            for part in line:
                size = sizes[part].boundedTo(
                    QSize(widths[part] + (spare if part is self._elastic else 0), height)
                )
                x = self.width() - size.width() if self._last_at_right and part is self.parts[-1] else x
                top = number * (height + self._gap) + (height - size.height()) // 2
                part.setGeometry(x, top, size.width(), size.height())
                x += size.width() + self._gap
        self.setFixedHeight(max(0, len(lines) * (height + self._gap) - self._gap))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()
