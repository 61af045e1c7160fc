"""Saving a session as Markdown."""

import re
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from picker.errors import FileError
from picker.gui.threads import in_background, spawn
from picker.sessions.export import markdown_of
from picker.state.context import Context
from picker.system.files import write_atomically


async def export_session(parent: QWidget, context: Context, session_id: str) -> None:
    window = parent.window()
    session = await in_background(context.store.sessions.require, session_id)
    name = "-".join(re.findall(r"\w+", session.title.lower())) or session.id
    dialog = QFileDialog(window, "Export as Markdown", str(Path.home() / f"{name}.md"), "Markdown (*.md)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("md")
    dialog.fileSelected.connect(lambda path: spawn(in_background(_write, context, session_id, Path(path))))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _write(context: Context, session_id: str, path: Path) -> None:
    try:
        write_atomically(path, markdown_of(context.store, session_id).encode())
    except OSError as error:
        raise FileError(path, f"it cannot be written: {error.strerror}") from None
