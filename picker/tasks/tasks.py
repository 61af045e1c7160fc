"""Work that one agent hands to another, within the caller's project and within bounds."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from picker.errors import ConsentNeeded, PickerError, Refusal
from picker.gate.authorize import authorize
from picker.gate.request import Caller, Request
from picker.sessions.start import ChatRunner, PendingSession, logging_refusals, open_session
from picker.state.context import Context
from picker.system.files import locked
from picker.system.worktrees import remove_if_unused
from picker.tasks.proposals import ask_for_consent

DEEPEST = 2
MOST_PER_CALLER = 4
MOST_AT_ONCE = 12
LONGEST_SECONDS = 25 * 60


async def run_task(
    context: Context, request: Request, caller: Caller, chat: ChatRunner, on_progress: Callable[[str], None]
) -> dict[str, Any]:
    """Raises a Refusal. A task that starts and then fails says so in its result."""
    beginning = asyncio.ensure_future(asyncio.to_thread(_begin, context, request, caller))
    try:
        start = await asyncio.shield(beginning)
    except asyncio.CancelledError:
        beginning.add_done_callback(partial(_abandon, context))
        raise
    result = {"task_id": start.session.id, "status": "completed", "model": start.plan.model}
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            result["answer"] = await start.headless(chat, on_progress)
    except TimeoutError:
        result |= {"status": "timed_out", "answer": f"It was stopped at the limit of {LONGEST_SECONDS:g} s."}
    except PickerError as error:
        result |= {"status": "failed", "answer": str(error)}
    finally:
        holds_work = _keeps_worktree(context, start)
    return result | ({"worktree": start.plan.folder} if holds_work else {})


def _begin(context: Context, request: Request, caller: Caller) -> PendingSession:
    with logging_refusals(context, request, caller):
        _check_bounds(context, caller)
        try:
            plan = authorize(context, request, caller)
        except ConsentNeeded as needed:
            ask_for_consent(context, caller.parent_id or "", needed.consent)
            raise
        # Counted again under a lock, since callers in other processes race for the same places.
        with locked(context.paths.data / "tasks.lock"):
            _check_bounds(context, caller)
            return open_session(context, request, caller, plan)


def _check_bounds(context: Context, caller: Caller) -> None:
    sessions = context.store.sessions
    depth, ancestor = 1, sessions.get(caller.parent_id or "")
    while ancestor and ancestor.parent_id is not None and depth <= DEEPEST:
        depth, ancestor = depth + 1, sessions.get(ancestor.parent_id)
    if depth > DEEPEST:
        raise Refusal("task_limit", f"tasks nest at most {DEEPEST} deep; do this one yourself")
    parents = [session.parent_id for session in sessions.live() if session.parent_id is not None]
    if len(parents) >= MOST_AT_ONCE or parents.count(caller.parent_id or "") >= MOST_PER_CALLER:
        limits = f"{MOST_PER_CALLER} for one caller and {MOST_AT_ONCE} in all"
        raise Refusal("task_limit", f"too many tasks are running ({limits}); wait for one to end")


def _abandon(context: Context, beginning: asyncio.Future[PendingSession]) -> None:
    """For a task that was cancelled while the gate was still deciding."""
    if beginning.cancelled() or beginning.exception():
        return
    start = beginning.result()
    start.started()
    with suppress(PickerError):
        context.store.sessions.update(start.session.id, state="stopped")
        _keeps_worktree(context, start)


def _keeps_worktree(context: Context, start: PendingSession) -> bool:
    return start.plan.worktree and not remove_if_unused(
        context.paths.data, Path(start.plan.folder), context.env
    )
