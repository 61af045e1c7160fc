"""A list whose rows are painted in one pass, so its length costs nothing."""

from collections.abc import Mapping

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QCursor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from picker.gui.kit.painting import fill, outline
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_SPOKEN = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)


class _Rows(QAbstractListModel):
    """The rows as Qt sees them, for selection and screen readers; painting does not go through it."""

    def __init__(self, view: "PaintedList") -> None:
        super().__init__(view)
        self._view = view
        self.count = 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        view, row = self._view, index.row()
        if not 0 <= row < self.count:
            return None
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(view.row_tip(row, view.viewport().mapFromGlobal(QCursor.pos()).x()))
        return view.row_text(row) if role in _SPOKEN else None


class PaintedList(QTableView):
    moved = Signal(int)  # the person has gone to a row
    picked = Signal(int)  # a click
    entered = Signal(int)  # Enter, or a double click

    def __init__(self, name: str, row_height: int) -> None:
        super().__init__()
        # To wrap a viewport of Qt's own making, PySide would first load every kind of widget.
        self.setViewport(QWidget())
        self.row_height = row_height = scaled(row_height)
        self.hovered = -1
        self._is_placing = False
        self._uneven: list[int] = []
        self._rows = _Rows(self)
        self.setObjectName("bare")
        self.setAccessibleName(name)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setModel(self._rows)

    def row_text(self, row: int) -> str:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        raise NotImplementedError

    def click_inside(self, row: int, x: int) -> bool:
        """Whether something within the row has taken the click."""
        return False

    def row_tip(self, row: int, x: int) -> str:
        return self.row_text(row)

    def count(self) -> int:
        return self._rows.count

    def current(self) -> int:
        return self.currentIndex().row()

    def set_count(
        self, count: int, current: int = -1, top: int | None = None, heights: Mapping[int, int] = {}
    ) -> None:
        """Shows other rows. The scroll position stays, unless `top` gives another.

        `heights` has the few rows that differ from the rest, for a list that has its own `row_rect`.
        """
        top = self.verticalScrollBar().value() if top is None else top
        self._is_placing = True
        for row in self._uneven:  # Qt would keep their heights
            self.setRowHeight(row, self.row_height)
        self._uneven = list(heights)
        self._rows.beginResetModel()
        self._rows.count = count
        self._rows.endResetModel()
        self.doItemsLayout()
        for row, height in heights.items():
            self.setRowHeight(row, height)
        if heights:
            self.updateGeometries()
        self.setCurrentIndex(self._rows.index(current))
        self.verticalScrollBar().setValue(top)
        self._is_placing = False

    def place_on(self, row: int) -> None:
        """Goes to a row without reporting it as the person's move."""
        self._is_placing = True
        self.setCurrentIndex(self._rows.index(row))
        self._is_placing = False

    def step(self, rows: int) -> None:
        """One step wraps round; a page stops at the end."""
        if count := self.count():
            target = self.current() + rows if self.current() >= 0 else min(rows, 0)
            self.setCurrentIndex(
                self._rows.index(target % count if abs(rows) == 1 else max(0, min(target, count - 1)))
            )

    def row_rect(self, row: int) -> QRect:
        top = row * self.row_height - self.verticalScrollBar().value()
        return QRect(0, top, self.viewport().width(), self.row_height)

    def row_at(self, y: int) -> int:
        return self.rowAt(y)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        if current.isValid() and not self._is_placing:
            self.moved.emit(current.row())

    def paintEvent(self, event: QPaintEvent) -> None:
        current, height = self.current(), self.row_height
        first, last = self.rowAt(event.rect().top()), self.rowAt(event.rect().bottom())
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row in range(first, last + 1 or self.count()) if first >= 0 else ():
                rect = self.row_rect(row)
                if row in (current, self.hovered):
                    inset = rect.adjusted(6, 1, -6, -1)
                    fill(painter, inset, "selected" if row == current else "hover", min(7, height // 5))
                    if row == current and self.hasFocus():
                        outline(painter, inset, "accent_line", min(7, height // 5))
                self.paint_row(painter, rect, row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.row_at(int(event.position().y())))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row, is_left = self.row_at(int(event.position().y())), event.button() == Qt.MouseButton.LeftButton
        if row >= 0 and not (is_left and self.click_inside(row, int(event.position().x()))):
            self.setCurrentIndex(self._rows.index(row))
            if is_left:
                self.picked.emit(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.row_at(int(event.position().y()))
        if row >= 0 and not self.click_inside(row, int(event.position().x())) and row == self.current():
            self.entered.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current() >= 0:
            self.entered.emit(self.current())
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.setCurrentIndex(self._rows.index(0 if event.key() == Qt.Key.Key_Home else self.count() - 1))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would read every row."""

    def _hover(self, row: int) -> None:
        if row != self.hovered:
            self.hovered = row
            self.viewport().update()
