"""The list of changed files, and the line that names one of them."""

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from picker.gui.changes.rows import visible
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import text_painter
from picker.gui.kit.theme import scaled
from picker.system.diffs import ChangedFile

_STATUS_COLOURS = {"added": "good", "modified": "warning", "deleted": "danger", "renamed": "accent"}


class FileList(PaintedList):
    def __init__(self) -> None:
        super().__init__("Changed files", 28)
        self.files: Sequence[ChangedFile] = ()

    def show_files(self, files: Sequence[ChangedFile]) -> None:
        self.files = files
        self.set_count(len(files))

    def row_text(self, row: int) -> str:
        return spoken(self.files[row])

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        paint_file(painter, rect.adjusted(16, 0, -14, 0), self.files[row])


def spoken(file: ChangedFile) -> str:
    was = f" from {visible(file.old_path)}" if file.old_path else ""
    counts = f", {file.added:,} added and {file.removed:,} removed" if file.patch else ""
    return f"{visible(file.path)}, {file.status}{was}{counts}"


def paint_file(painter: QPainter, rect: QRect, file: ChangedFile, weight: int = 400) -> None:
    """A letter for its status, its name, its folder or former name, and its counts of lines."""
    middle, right, small = rect.center().y() + 1, rect.right(), text_painter(11)
    for count, sign, colour in ((file.removed, "−", "danger"), (file.added, "+", "good")):
        if count:
            right = small.draw_right(painter, f"{sign}{count:,}", right, middle, colour) - 6
    letter, colour = file.status[0].upper(), _STATUS_COLOURS[file.status]
    text_painter(11, 600, mono=True).draw(painter, letter, rect.left(), middle, scaled(16), colour)
    folder, _, name = visible(file.path).rpartition("/")
    x = rect.left() + scaled(17)
    x = text_painter(12, weight).draw(painter, name, x, middle, right - x, is_id=True) + 8
    was = file.old_path and f"← {visible(file.old_path).removeprefix(f'{folder}/')}"
    where = " ".join(filter(None, [folder, was]))
    if right - x > scaled(24):
        small.draw(painter, where, x, middle, right - x, "dim", is_id=True)
