"""What becomes of a session's worktree: it is merged, discarded, or removed because it holds nothing."""

import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from picker.errors import PickerError
from picker.sessions.changes import baseline_of
from picker.sessions.stop import stop_session
from picker.state.context import Context
from picker.store.sessions import Session
from picker.system import worktrees
from picker.system.files import locked
from picker.system.losses import Losses
from picker.system.merges import Merge, merge, preview_merge
from picker.system.worktrees import Worktree

_TIDY_SECONDS = 3600


class Merged(NamedTuple):
    merge: Merge
    left: Losses  # for which the worktree stays


def worktree_of(context: Context, session_id: str) -> Worktree | None:
    """The session's own, even once it has been removed."""
    plan = context.store.sessions.plan(session_id)
    if not plan["worktree"]:
        return None
    return worktrees.find_worktree(context.paths.data, Path(plan["folder"]), context.env)


def require_worktree(context: Context, session_id: str) -> Worktree:
    worktree = worktree_of(context, session_id)
    if worktree is None:
        raise PickerError(f"session {session_id} has no worktree")
    if not worktree.folder.exists():
        how = {"merged": "has been merged", "discarded": "has been discarded", "unused": "held no work"}
        by_hand = (
            f"is gone; what was committed there is on {worktree.branch}, and a resume checks that out again"
        )
        raise PickerError(f"the worktree of session {session_id} {how.get(worktree.outcome, by_hand)}")
    return worktree


def running_in(context: Context, folder: Path) -> list[Session]:
    """The live sessions in a worktree, whoever's it is."""
    return [session for session in context.store.sessions.live() if _is_in(session, folder)]


def merge_session(
    context: Context, session_id: str, into: str | None = None, *, stop: bool = False
) -> Merged:
    """With `stop`, an agent that is still open is stopped, but only for a merge that can be made."""
    worktree, title = require_worktree(context, session_id), context.store.sessions.require(session_id).title
    if stop and running_in(context, worktree.folder):
        preview_merge(worktree, context.env, into)
        _stop_all(context, worktree)
    with _locked(context):
        _check_idle(context, worktree)
        merged = merge(worktree := require_worktree(context, session_id), context.env, title, into)
        worktree._replace(outcome="merged").save()
        if (left := worktrees.losses_of(worktree, context.env)).is_nothing:
            _end_records(context, worktree)
            worktrees.remove_if_unused(context.paths.data, worktree.folder, context.env)
    return Merged(merged, left)


def discard_session(context: Context, session_id: str, named: Losses, *, stop: bool = False) -> None:
    """Removes its worktree and branch, unless more would be lost than the person has been told."""
    worktree = require_worktree(context, session_id)
    if stop:
        _stop_all(context, worktree)
    with _locked(context):
        _check_idle(context, worktree)
        if not worktree.folder.exists():  # its agent has ended, and left nothing
            return
        if not worktrees.losses_of(worktree, context.env).is_within(named):
            raise PickerError("the worktree has gained work since that was listed, so nothing was discarded")
        _end_records(context, worktree)
        worktrees.remove_worktree(worktree, context.env, worktree.outcome or "discarded")


def reopen_worktree(context: Context, folder: Path) -> None:
    """For a session that is starting there, and so keeps it from being removed."""
    with _locked(context):
        if worktree := worktrees.find_worktree(context.paths.data, folder, context.env):
            worktrees.restore_worktree(worktree, folder, context.env)


def tidy_worktree(context: Context, folder: Path, ending: str | None = None) -> None:
    """Removes it if it holds no work, and no session runs there but one that is `ending` in this process."""
    top = worktrees.worktree_around(context.paths.data, folder)
    with _locked(context):
        own = ending if ending and context.store.sessions.is_ours(ending) else None
        if top and all(session.id == own for session in running_in(context, top)):
            worktrees.remove_if_unused(context.paths.data, top, context.env)


def tidy_worktrees(context: Context) -> None:
    """All of them, once an hour at most. One that no session names may be just about to get its first."""
    mark = context.paths.data / "worktrees.tidied"
    if mark.exists() and abs(time.time() - mark.stat().st_mtime) < _TIDY_SECONDS:
        return
    mark.touch()
    ended = {session.folder for session in context.store.sessions.newest_first() if not session.is_live}
    for folder in worktrees.all_worktrees(context.paths.data):
        is_named = any(Path(named).is_relative_to(folder) for named in ended if folder.name in named)
        if is_named and not worktrees.work_in(folder, context.env):
            tidy_worktree(context, folder)


def _stop_all(context: Context, worktree: Worktree) -> None:
    for session in running_in(context, worktree.folder):
        stop_session(context, session.id)


def _check_idle(context: Context, worktree: Worktree) -> None:
    if running := running_in(context, worktree.folder):
        raise PickerError(f"session {running[0].id} is still running in the worktree; stop it first")


def _end_records(context: Context, worktree: Worktree) -> None:
    """A runner that has just been stopped, or was killed, has not yet noted what its agent changed."""
    for session in context.store.sessions.newest_first():
        if _is_in(session, worktree.folder):
            baseline_of(context, session.id, session.folder).end()


def _is_in(session: Session, worktree: Path) -> bool:
    return worktree.name in session.folder and Path(session.folder).is_relative_to(worktree)


def _locked(context: Context) -> AbstractContextManager[None]:
    return locked(context.paths.data / "worktrees.lock")
