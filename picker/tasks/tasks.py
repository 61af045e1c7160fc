"""Work that one agent hands to another, within the caller's project and within bounds."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from picker.catalog.abilities import CHAT
from picker.errors import ConsentNeeded, PickerError, Refusal
from picker.events import Event, ToolCall
from picker.gate.authorize import authorize
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.runner import BuiltIns
from picker.sessions.start import open_session
from picker.state.context import Context
from picker.system.files import locked
from picker.system.threads import in_thread
from picker.system.worktrees import remove_if_unused
from picker.tasks.proposals import ask_for_consent, consent_question, is_alike
from picker.tasks.trees import Pass, Tree, tree_of, use_pass, waiting_passes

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
    return result | pending.receipt() | ({"worktree": pending.plan.folder} if holds_work else {})


def _begin(context: Context, request: Request, caller: Caller) -> PendingSession:
    with logging_refusals(context, request, caller):
        while True:
            tree = _within_bounds(context, caller)
            plan, once = _authorized(context, request, caller, tree)
            # Counted again under a lock, since callers in other processes race for the same places.
            with locked(context.paths.data / "tasks.lock"):
                if _within_bounds(context, caller) == tree and (once is None or use_pass(context, once)):
                    return open_session(context, request, caller, plan)


def _authorized(context: Context, request: Request, caller: Caller, tree: Tree) -> tuple[Plan, Pass | None]:
    """The plan, and the person's "Once" if it takes one. Without their consent, they are asked."""
    standing, once = tree.standing, None
    while True:
        try:
            return authorize(context, request, caller, standing), once
        except ConsentNeeded as needed:
            question = consent_question(
                needed.consent, caller.parent_id or "", tree.name, request.prompt or ""
            )
            passes = [given for given in waiting_passes(context) if is_alike(given.question, question)]
            once = next((given for given in passes if given.question == question), None)
            if once is None:
                with locked(context.paths.data / "tasks.lock"):
                    ask_for_consent(context, question)
                needed.detail = _reminder(passes[0], caller) if passes else None
                raise
            standing = standing._replace(once=needed.consent, once_access=once.access)


def _reminder(waiting: Pass, caller: Caller) -> str:
    # A chat's model is not sent the tool calls of its earlier turns.
    is_chat = caller.parent is not None and caller.parent.agent == CHAT
    prompt = f"this prompt: {waiting.question['prompt']}" if is_chat else "the prompt that you sent before"
    return f"The person has allowed one such task, with exactly {prompt}"


def _within_bounds(context: Context, caller: Caller) -> Tree:
    sessions, tree = context.store.sessions, tree_of(context, caller.parent_id)
    if tree.depth > DEEPEST:
        raise Refusal("task_limit", f"tasks nest at most {DEEPEST} deep; do this one yourself")
    parents = [session.parent_id for session in sessions.live() if session.parent_id is not None]
    if len(parents) >= MOST_AT_ONCE or parents.count(caller.parent_id or "") >= MOST_PER_CALLER:
        limits = f"{MOST_PER_CALLER} for one caller and {MOST_AT_ONCE} in all"
        raise Refusal("task_limit", f"too many tasks are running ({limits}); wait for one to end")
    return tree


def _abandon(beginning: Future[PendingSession]) -> None:
    """For a task that was cancelled while the gate was still deciding."""
    if not (beginning.cancelled() or beginning.exception()):
        beginning.result().abandon()


def _keeps_worktree(context: Context, folder: Path) -> bool:
    return folder.exists() and not remove_if_unused(context.paths.data, folder, context.env)
