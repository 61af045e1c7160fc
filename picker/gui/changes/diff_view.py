"""A coloured diff. Only the lines in sight are painted, so its length costs nothing."""

from functools import partial

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)

from picker.gui.changes.file_list import paint_file, spoken
from picker.gui.changes.rows import DiffRow, DiffRows, visible
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import outline, text_painter
from picker.gui.kit.theme import colours, scaled
from picker.system.diffs import DiffLine

_INKS = {"added": "good", "removed": "danger"}
_SIGNS = {"added": "+", "removed": "-"}
_LINE_ALPHA, _WORD_ALPHA = 24, 58
_ROOM_FOR_BOTH_NUMBERS = 520
_ANY_WIDTH = 1 << 20


class DiffView(PaintedList):
    scrolled_to = Signal(int)  # the file at the top
    fold_asked = Signal(str)  # a file's path

    def __init__(self) -> None:
        super().__init__("Diff", 22)
        self.diff = DiffRows()
        self._code, self._figures = text_painter(12, mono=True), text_painter(11, mono=True)
        self._letter = self._code.width("0" * 100) / 100
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.horizontalHeader().setStretchLastSection(False)
        self.setAutoScroll(False)
        self.moved.connect(self._keep_in_view)
        self.entered.connect(self._fold)

    def show_diff(self, diff: DiffRows) -> None:
        """The file at the top stays there, whatever has come or gone above it."""
        top, file, current = self.verticalScrollBar().value(), self.top_file(), self.current()
        before, self.diff = self.diff, diff
        paths = [each.path for each in diff.files]
        if top and before.files[file].path in paths:
            position = paths.index(before.files[file].path)
            shift = diff.headings[position] - before.headings[file]
            is_folded = paths[position] in diff.folded
            top = diff.headings[position] * self.row_height if is_folded else top + shift * self.row_height
            current += shift * (current >= 0)
        self.set_count(len(diff.rows), current, top)
        self._fit_width()

    def top_file(self) -> int:
        top = self.verticalScrollBar().value() // self.row_height
        return self.diff.rows[min(top, len(self.diff.rows) - 1)].file if self.diff.rows else -1

    def go_to_file(self, file: int) -> None:
        self.place_on(self.diff.headings[file])
        self.blockSignals(True)  # the last files cannot reach the top, and would lose the list's mark
        self.verticalScrollBar().setValue(self.diff.headings[file] * self.row_height)
        self.blockSignals(False)

    def row_text(self, row: int) -> str:
        file, line, _ = self.diff.rows[row]
        if line is None:
            return spoken(self.diff.files[file])
        number = f"{line.kind} {line.new_number or line.old_number}: " if line.kind in _INKS else ""
        return number + visible(line.text.removesuffix("\r"))

    def row_tip(self, row: int, x: int) -> str:
        return "" if self.diff.rows[row].line else self.row_text(row)

    def click_inside(self, row: int, x: int) -> bool:
        return self._fold(row)

    def paintEvent(self, event: QPaintEvent) -> None:
        top, height = self.verticalScrollBar().value(), self.row_height
        rows = range(top // height, min(self.count(), (top + self.viewport().height()) // height + 1))
        with QPainter(self.viewport()) as painter:
            for row in rows:
                self.paint_row(painter, self.row_rect(row), row)
            if rows:  # the heading of the file at the top stays in sight, until the next pushes it out
                file = self.top_file()
                following = self.diff.headings[file + 1 : file + 2]
                y = min([0, *(self.row_rect(row).top() - height for row in following)])
                self._paint_heading(painter, QRect(0, y, self.viewport().width(), height), file)
            if self.hasFocus() and self.current() in rows:
                outline(painter, self.row_rect(self.current()), "accent_line", 0)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        entry = self.diff.rows[row]
        if entry.line is None:
            self._paint_heading(painter, rect, entry.file)
        elif entry.line.kind in ("hunk", "note"):
            x, text = self._gutter(), visible(entry.line.text.strip())
            self._figures.draw(painter, text, x, rect.center().y() + 1, rect.width() - x - 8, "dim")
        else:
            self._paint_line(painter, rect, entry, entry.line)

    def _paint_heading(self, painter: QPainter, rect: QRect, position: int) -> None:
        file = self.diff.files[position]
        painter.fillRect(rect, colours["side"])
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), colours["border"])
        painter.fillRect(rect.adjusted(0, -1, 0, -rect.height()), colours["border"])
        chevron = "chevron-right" if file.path in self.diff.folded else "chevron-down"
        draw_icon(painter, chevron, 8, rect.center().y() + 1, "faint")
        paint_file(painter, rect.adjusted(scaled(30), 0, -12, 0), file, 600)

    def _paint_line(self, painter: QPainter, rect: QRect, entry: DiffRow, line: DiffLine) -> None:
        ink, middle, gutter = _INKS.get(line.kind), rect.center().y() + 1, self._gutter()
        if ink:
            painter.fillRect(rect, _wash(ink, _LINE_ALPHA))
            self._code.draw(painter, _SIGNS[line.kind], gutter - scaled(14), middle, _ANY_WIDTH, ink)
        numbers = (line.old_number, line.new_number)
        for place, number in enumerate(
            numbers if self._has_both_numbers() else [numbers[1] or numbers[0]], 1
        ):
            if number:
                self._figures.draw_right(
                    painter, str(number), place * self._number_width(), middle, ink or "dim"
                )
        scrolled = self.horizontalScrollBar().value()
        x, in_sight = gutter - scrolled, int((scrolled + rect.width()) / self._letter) + 1
        painter.setClipRect(rect.adjusted(gutter, 0, 0, 0))
        for position, part in enumerate(entry.parts()):
            part, in_sight = part[:in_sight], max(0, in_sight - len(part))
            if ink and part and position == 1:
                painter.fillRect(
                    x, rect.top() + 2, self._code.width(part), rect.height() - 4, _wash(ink, _WORD_ALPHA)
                )
            x = self._code.draw(painter, part, x, middle, _ANY_WIDTH)
        painter.setClipping(False)

    def scrollContentsBy(self, across: int, down: int) -> None:
        super().scrollContentsBy(across, down)
        self.viewport().update()  # the heading and the numbers stay where they are
        if down:
            self.scrolled_to.emit(self.top_file())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_width()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            self.count()
            and event.position().y() < self.row_height
            and event.button() == Qt.MouseButton.LeftButton
        ):
            self._fold(self.diff.headings[self.top_file()])
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        across = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if across:
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() + round(across * 8 * self._letter))
        elif event.matches(QKeySequence.StandardKey.Copy) and self.current() >= 0:
            file, line, _ = self.diff.rows[self.current()]
            _copy(line.text if line else self.diff.files[file].path)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.current() >= 0:
            position, line, _ = self.diff.rows[self.current()]
            file = self.diff.files[position]
            texts = {"line": line and line.text, "file’s path": file.path, "file’s diff": file.patch}
            items = [Item(f"Copy the {name}", partial(_copy, text)) for name, text in texts.items() if text]
            open_menu(self, items, event.globalPos())

    def _fold(self, row: int) -> bool:
        file, line, _ = self.diff.rows[row]
        if line is None:
            self.fold_asked.emit(self.diff.files[file].path)
        return line is None

    def _has_both_numbers(self) -> bool:
        return self.width() >= scaled(_ROOM_FOR_BOTH_NUMBERS)

    def _number_width(self) -> int:
        return self._figures.width("0" * max(3, len(str(self.diff.highest_number)))) + 10

    def _gutter(self) -> int:
        return self._number_width() * (1 + self._has_both_numbers()) + scaled(24)

    def _fit_width(self) -> None:
        widest = self._gutter() + round((self.diff.longest + 2) * self._letter)
        self.setColumnWidth(0, max(widest, self.viewport().width()))

    def _keep_in_view(self, row: int) -> None:
        bar, height = self.verticalScrollBar(), self.row_height
        bar.setValue(min((row - 1) * height, max(bar.value(), (row + 1) * height - self.viewport().height())))


def _wash(ink: str, alpha: int) -> QColor:
    wash = QColor(colours[ink])
    wash.setAlpha(alpha)
    return wash


def _copy(text: str | bytes) -> None:
    QGuiApplication.clipboard().setText(text if isinstance(text, str) else text.decode(errors="replace"))
