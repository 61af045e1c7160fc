"""Asking before a session is deleted: what goes with it, and which worktrees stay."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import Chip, frame
from picker.gui.threads import in_background
from picker.sessions.delete import delete_session, deletion_of
from picker.state.context import Context
from picker.system.worktrees import KeptWorktree
from picker.text import counted


async def ask_to_delete(page: QWidget, context: Context, session_id: str) -> None:
    tasks, kept = await in_background(deletion_of, context, session_id)
    with_tasks = f", and so do those of its {counted(tasks, 'task')}" if tasks else ""
    text = f"Its messages go for good{with_tasks}. What it cost stays in the usage totals."
    if kept:
        text += (
            "\n\nThis worktree holds work, and stays:"
            if len(kept) == 1
            else "\n\nThese worktrees hold work, and stay:"
        )
    delete = partial(in_background, delete_session, context, session_id)
    if isValid(page):
        confirm(page, "Delete this session?", text, "Delete", delete, *map(_card, kept))


def _card(worktree: KeptWorktree) -> QWidget:
    folder = worktree.folder
    parts = row(
        (Fields([("Branch", worktree.branch or "unknown"), ("Folder", folder)], 56), 1),
        Chip("Copy the folder’s path", "copy", lambda: QGuiApplication.clipboard().setText(folder)),
        Chip("Open the folder", "folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))),
        spacing=2,
    )
    return laid_out(frame("card"), column(parts, margins=(14, 8, 8, 8)))
