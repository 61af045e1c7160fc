"""Work that one agent hands to another, within the caller's project and within bounds."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from picker.errors import ConsentNeeded, PickerError, Refusal
from picker.events import Event, ToolCall
from picker.gate.authorize import authorize
from picker.gate.request import Caller, Request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.runner import BuiltIns
from picker.sessions.start import open_session
from picker.state.context import Context
from picker.system.files import locked
from picker.system.threads import in_thread
from picker.system.worktrees import remove_if_unused
from picker.tasks.proposals import ask_for_consent

DEEPEST = 2
MOST_PER_CALLER = 4
MOST_AT_ONCE = 12
LONGEST_SECONDS = 25 * 60


async def run_task(
    context: Context,
    request: Request,
    caller: Caller,
    built_ins: BuiltIns,
    on_progress: Callable[[str], None],
) -> dict[str, Any]:
    """Raises a Refusal. A task that starts and then fails says so in its result."""
    # Not a daemon's thread: even a process that is ending must settle the session that it has opened.
    beginning = ThreadPoolExecutor(1).submit(_begin, context, request, caller)
    try:
        pending = await asyncio.wrap_future(beginning)
    except asyncio.CancelledError:
        beginning.add_done_callback(_abandon)
        raise

    def on_event(event: Event) -> None:
        if isinstance(event, ToolCall):
            on_progress(f"using {event.name}")

    result = {"task_id": pending.id, "status": "completed", "model": pending.plan.model}
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            result["answer"] = await pending.run(
                built_ins, on_event, lambda message: on_progress(message.text[-200:])
            )
    except TimeoutError:
        result |= {"status": "timed_out", "answer": f"It was stopped at the limit of {LONGEST_SECONDS:g} s."}
    except PickerError as error:
        result |= {"status": "failed", "answer": str(error)}
    finally:
        holds_work = pending.plan.worktree and await in_thread(
            _keeps_worktree, context, Path(pending.plan.folder)
        )
    return result | ({"worktree": pending.plan.folder} if holds_work else {})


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


def _abandon(beginning: Future[PendingSession]) -> None:
    """For a task that was cancelled while the gate was still deciding."""
    if not (beginning.cancelled() or beginning.exception()):
        beginning.result().abandon()


def _keeps_worktree(context: Context, folder: Path) -> bool:
    return folder.exists() and not remove_if_unused(context.paths.data, folder, context.env)
