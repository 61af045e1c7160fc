"""Noticing that files change, however they are saved."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from picker.system.files import stamp


class Watcher(QObject):
    """A watch on files, their folders and symlinks' targets, since one on a file alone ends when it is replaced."""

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
        self._watch_folders()
        self._watch_files()

    def _file_changed(self) -> None:
        self.watch(self._paths)
        self.changed.emit()

    def _folder_changed(self) -> None:
        self._watch_folders()
        if self._stamps != [stamp(path) for path in self._paths]:
            self._watch_files()
            self.changed.emit()

    def _places(self) -> set[Path]:
        return {place for path in self._paths for place in (path, path.resolve())}

    def _watch_folders(self) -> None:
        """For a file whose folder does not exist yet, the nearest that does."""
        wanted = {str(next(filter(stamp, place.parents))) for place in self._places()}
        wanted |= {str(path) for path in self._paths if stamp(path) and path.is_dir()}
        watched = set(self._watcher.directories())
        if watched - wanted:
            self._watcher.removePaths(list(watched - wanted))
        if wanted - watched:
            self._watcher.addPaths(list(wanted - watched))

    def _watch_files(self) -> None:
        """Always anew, since a name may by now be another file's."""
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        if files := [str(place) for place in self._places() if stamp(place) and not place.is_dir()]:
            self._watcher.addPaths(files)
        self._stamps = [stamp(path) for path in self._paths]
