"""Deleting a session, with its tasks."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from picker.gate.command import session_folder
from picker.sessions.resume import plan_of
from picker.sessions.stop import stop_session
from picker.state.context import Context
from picker.store.sessions import Session
from picker.system.git import remove_folder
from picker.system.worktrees import (
    KeptWorktree,
    forget_if_removed,
    remove_if_unused,
    work_in,
    worktree_around,
)


class Deletion(NamedTuple):
    tasks: int  # that go with the session
    kept_worktrees: list[KeptWorktree]


def deletion_of(context: Context, session_id: str) -> Deletion:
    """What `delete_session` would do. It blocks while git is asked."""
    tree = context.store.sessions.tree(session_id)
    kept = (work_in(worktree, context.env) for worktree in _worktrees(context, tree) if worktree.exists())
    return Deletion(len(tree) - 1, [worktree for worktree in kept if worktree])


def delete_session(context: Context, session_id: str) -> None:
    """Its history and its generated files go. A worktree that holds work stays, and `doctor` names it."""
    sessions = context.store.sessions
    stop_session(context, session_id)
    tree = sessions.tree(session_id)
    worktrees = _worktrees(context, tree)
    sessions.delete(
        session_id
    )  # first, so that a runner which is still writing knows to clear up after itself
    for session in tree:
        with suppress(OSError):
            remove_folder(session_folder(context.paths, session.id))
    in_use = {worktree_around(context.paths.data, Path(other.folder)) for other in sessions.newest_first()}
    for worktree in set(worktrees) - in_use:
        remove_if_unused(context.paths.data, worktree, context.env)
        forget_if_removed(worktree)


def _worktrees(context: Context, tree: list[Session]) -> list[Path]:
    folders = (Path(session.folder) for session in tree if plan_of(context, session.id).worktree)
    worktrees = (worktree_around(context.paths.data, folder) for folder in folders)
    return [worktree for worktree in worktrees if worktree]
