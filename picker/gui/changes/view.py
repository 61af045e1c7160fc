"""A session's changed files beside their diff, under its worktree's Open, Merge and Discard."""

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from picker.gui.changes.diff_view import DiffView
from picker.gui.changes.file_list import FileList
from picker.gui.changes.finishing import ask_to_discard, ask_to_merge
from picker.gui.changes.reader import Work, WorkReader
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import ElidedLabel, button, frame, label, restyle, rule
from picker.gui.threads import spawn
from picker.text import counted

_ROOM_FOR_THE_LIST = 680
_LIST_WIDTH = 240


class ChangesView(QWidget):
    """It keeps itself up to date. Without its bar, it is only the files and the diff."""

    changed = Signal()

    def __init__(self, live: LiveSnapshot, session_id: str, *, has_bar: bool = True) -> None:
        super().__init__()
        self.setAccessibleName("Changes")
        self._has_bar = has_bar
        self.reader = WorkReader(live, session_id, self)
        self.reader.changed.connect(self._show)

    def _make_parts(self) -> None:
        """With the first reading, so that they and the page around them are not built in one frame."""
        self.files, self.diff = FileList(), DiffView()
        self.files.setFixedWidth(scaled(_LIST_WIDTH))
        divider = frame("rule")
        divider.setFixedWidth(1)
        self._list = laid_out(QWidget(), row(column(self.files, margins=(0, 4, 0, 0)), divider, spacing=0))
        self.placeholder = label("", "dim", wrap=True)
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setMargin(20)
        self.total, self.branch = ElidedLabel(colour="text", size=13, weight=600), ElidedLabel()
        self.buttons = [
            button("Open", self.open_worktree, "quiet"),
            button("Discard…", self.discard, "quiet"),
            button("Merge…", self.merge, "primary"),
        ]
        words = column(self.total, self.branch, spacing=0)
        line = row((words, 1), *self.buttons, margins=(20, 8, 16, 8), spacing=6)
        self._bar = laid_out(QWidget(), column(line, rule(), spacing=0))
        body = row(self._list, (self.diff, 1), (self.placeholder, 1), spacing=0)
        self.setLayout(column(self._bar, (body, 1), spacing=0))

        self.files.moved.connect(self.diff.go_to_file)
        self.files.picked.connect(self.diff.go_to_file)
        self.files.entered.connect(lambda _: self.diff.setFocus())
        self.diff.scrolled_to.connect(self.files.place_on)
        self.diff.fold_asked.connect(self.reader.toggle_fold)

    @property
    def work(self) -> Work:
        return self.reader.work

    def open_worktree(self) -> None:
        if self.work.worktree:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.work.worktree.folder))

    def merge(self) -> None:
        spawn(ask_to_merge(self, self.reader.context, self.reader.session_id, self.reader.read_now))

    def discard(self) -> None:
        spawn(ask_to_discard(self, self.reader.context, [self.reader.session_id], self.reader.read_now))

    def showEvent(self, event: QShowEvent) -> None:
        if self.work.progress:
            self.reader.read_now()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:  # the person may have been in the folder
            self.reader.read_now()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.layout():
            self._fit()

    def _fit(self) -> None:
        self._list.setVisible(self.width() >= scaled(_ROOM_FOR_THE_LIST) and len(self.work.changes.files) > 1)

    def _show(self) -> None:
        if self.layout() is None:
            self._make_parts()
        work, (files, unknown) = self.work, self.work.changes
        if work.diff is not self.diff.diff:
            self.files.show_files(files)
            self.diff.show_diff(work.diff)
            self.files.place_on(self.diff.top_file())
        self.total.set_text(total_of(work))
        self.branch.set_text(fate_of(work), "good" if work.is_merged else "dim")
        restyle(self.buttons[-1], "kind", "primary" if files and not work.is_merged else "quiet")
        self.branch.setVisible(work.worktree is not None)
        for part in self.buttons:
            part.setVisible(work.is_open)
        self._bar.setVisible(self._has_bar and bool(files or work.worktree))
        nothing = (
            f"Its changes are unknown: {unknown}." if unknown else "No file has changed since the launch."
        )
        self.placeholder.setText(nothing)
        self.placeholder.setVisible(not files)
        self.diff.setVisible(bool(files))
        self._fit()
        self.changed.emit()


def total_of(work: Work) -> str:
    files, unknown = work.changes
    if not files:
        return "Changes unknown" if unknown else "No changes"
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{counted(len(files), 'file')} · +{added:,} −{removed:,}"


def fate_of(work: Work) -> str:
    """Where its worktree is headed, or what has become of it."""
    if not (worktree := work.worktree):
        return ""
    if not work.is_open:
        fates = {
            "merged": "Merged",
            "discarded": "Discarded",
            "unused": "Its worktree held no work, and has gone",
        }
        return fates.get(worktree.outcome, f"Its folder has gone. Any commits are on {worktree.branch}")
    if work.is_merged:
        return "Merged. The worktree stays for what only it has, such as ignored files"
    return " → ".join(filter(None, [worktree.branch, worktree.base]))
