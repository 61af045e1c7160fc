"""Deleting a session."""

import shutil
from pathlib import Path

from picker.gate.command import session_folder
from picker.sessions.resume import plan_of
from picker.state.context import Context
from picker.system.worktrees import remove_if_unused


def delete_session(context: Context, session_id: str) -> None:
    """Its history and its generated files go; a worktree only if it holds no work."""
    plan = plan_of(context, session_id)
    context.store.sessions.delete(session_id)
    shutil.rmtree(session_folder(context.paths, session_id), ignore_errors=True)
    if plan.worktree:
        remove_if_unused(context.paths.data, Path(plan.folder), context.env)
