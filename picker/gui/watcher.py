"""Noticing that files change, however they are saved."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from picker.files import stamp


class Watcher(QObject):
    """A watch on a file ends when the file is replaced, so its folder is watched too, and a symlink's target."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._paths: list[Path] = []
        self._stamps: list[object] = []
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._file_changed)
        self._watcher.directoryChanged.connect(self._folder_changed)

    def watch(self, paths: Iterable[Path]) -> None:
        self._paths = list(paths)
        self._renew()

    def _file_changed(self) -> None:
        self._renew()
        self.changed.emit()

    def _folder_changed(self) -> None:
        if self._renew():
            self.changed.emit()

    def _renew(self) -> bool:
        """Whether any of the paths differs from when they were last looked at."""
        wanted: set[str] = set()
        for path in self._paths:
            for place in {path, path.resolve()}:
                folder = next(parent for parent in place.parents if stamp(parent))
                wanted |= {str(folder), *([str(place)] if stamp(place) else [])}
        # A file's name may by now be another file's, so those watches are always made anew.
        folders = set(self._watcher.directories())
        if stale := [*self._watcher.files(), *(folders - wanted)]:
            self._watcher.removePaths(stale)
        if missing := wanted - folders:
            self._watcher.addPaths(list(missing))
        before, self._stamps = self._stamps, [stamp(path) for path in self._paths]
        return before != self._stamps
