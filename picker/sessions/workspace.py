"""What happens to a session's folder around each run."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from picker.agents.registry import AGENTS
from picker.errors import PickerError
from picker.events import OnEvent
from picker.gate.command import session_folder
from picker.sessions.changes import baseline_of
from picker.sessions.finish import reopen_worktree, tidy_worktree, tidy_worktrees
from picker.sessions.runner import Ending, Run, Runner
from picker.system.git import remove_folder
from picker.system.threads import in_thread
from picker.system.worktrees import worktree_around

# How long a launch waits for its baseline. In a larger folder the rest is read while the agent starts.
_BASELINE_SECONDS = 0.1


async def run_in_workspace(runner: Runner, run: Run, emit: OnEvent) -> Ending:
    """For a runner that works in this process. It has its worktree, and a coding agent's changes are recorded."""
    context, folder = run.context, Path(run.plan.folder)
    is_in_worktree = worktree_around(context.paths.data, folder) is not None
    if is_in_worktree:
        await in_thread(reopen_worktree, context, folder)
    if run.plan.agent not in AGENTS:
        return await runner(run, emit)
    if not is_in_worktree:
        return await _recording_changes(runner, run, emit)
    # For those that a crash has left, or whose work has been merged by hand.
    tidying = asyncio.ensure_future(_aside(partial(tidy_worktrees, context)))
    try:
        return await _recording_changes(runner, run, emit)
    finally:
        await tidying
        await _aside(partial(tidy_worktree, context, folder, run.session_id))


async def _recording_changes(runner: Runner, run: Run, emit: OnEvent) -> Ending:
    baseline, moment = (
        baseline_of(run.context, run.session_id, run.plan.folder),
        time.time() + _BASELINE_SECONDS,
    )
    noting = asyncio.ensure_future(_aside(partial(baseline.begin, moment)))
    try:
        await asyncio.wait([noting], timeout=_BASELINE_SECONDS)
        return await runner(run, emit)
    finally:
        await noting
        await _aside(partial(baseline.end, moment))
        await _aside(partial(_clear_if_deleted, run))


def _clear_if_deleted(run: Run) -> None:
    """Its changes may have been written after its folder was removed."""
    if run.context.store.sessions.get(run.session_id) is None:
        remove_folder(session_folder(run.context.paths, run.session_id))


async def _aside(work: Callable[[], object]) -> None:
    """Its failure is not the session's."""
    try:
        await in_thread(work)
    except (PickerError, OSError) as error:
        logging.getLogger(__name__).warning("a session's folder was not looked after: %s", error)
