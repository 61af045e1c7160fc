"""Asking for a folder."""

from collections.abc import Callable

from PySide6.QtWidgets import QFileDialog, QWidget


def choose_folder(parent: QWidget, start: str, then: Callable[[str], object]) -> None:
    dialog = QFileDialog(parent, "Choose a folder", start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(then)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
