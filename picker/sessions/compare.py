"""One prompt on several choices, side by side. Each is an ordinary session, whose plan names the others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from picker.catalog.abilities import CHAT
from picker.errors import PickerError, Refusal, UnknownSessionError
from picker.gate.authorize import authorize
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.sessions.changes import changes_of
from picker.sessions.finish import worktree_of
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.receipt import Receipt, cost_in_words, receipt_of
from picker.sessions.resume import plan_of
from picker.sessions.start import open_session
from picker.state.context import Context
from picker.store.activities import SessionActivity
from picker.store.sessions import Session
from picker.system.worktrees import check_repository
from picker.text import dollars

FEWEST, MOST = 2, 4


class Contender(NamedTuple):
    """One session of a comparison, as far as it has got."""

    session: Session
    plan: Plan
    activity: SessionActivity
    answer: str | None
    receipt: Receipt
    finished: str | None  # when it gave its last answer, or failed

    @property
    def seconds(self) -> float:
        end = datetime.fromisoformat(self.finished) if self.finished else datetime.now(UTC)
        return max(0, (end - datetime.fromisoformat(self.session.started)).total_seconds())

    @property
    def duration(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        if minutes:
            return f"{minutes} min {seconds} s"
        return f"{self.seconds:.1f} s" if self.finished else f"{seconds} s"

    @property
    def cost(self) -> str:
        if self.plan.payer == "login":
            return "on your plan"
        return cost_in_words(self.receipt.usage) if self.receipt.usage.requests else dollars(0)

    @property
    def problem(self) -> str | None:
        return self.activity.stall.cause if self.activity.stall else None


def begin_comparison(
    context: Context, requests: Sequence[Request], caller: Caller, shown: Sequence[Plan | None] = ()
) -> list[PendingSession]:
    """A Refusal of any choice starts none. `shown` has what the window said of each."""
    with logging_refusals(context, Request(), caller):
        if not FEWEST <= len(requests) <= MOST:
            raise Refusal("invalid_request", f"a comparison takes {FEWEST} to {MOST} choices")
        if not all((request.prompt or "").strip() for request in requests):
            raise Refusal("invalid_request", "a comparison needs a prompt")
    callers = [caller._replace(shown=plan) for plan in shown or [None] * len(requests)]
    plans = [_authorized(context, *choice) for choice in zip(requests, callers, strict=True)]
    opened: list[PendingSession] = []
    try:
        for request, plan in zip(requests, plans, strict=True):
            # An agent asks for permission in a terminal, so each has its own.
            in_terminal = plan.agent != CHAT and not plan.headless
            opened.append(open_session(context, replace(request, window=in_terminal), caller, plan))
        compared = tuple(pending.id for pending in opened)
        for pending in opened:
            context.store.sessions.set_plan(pending.id, replace(pending.plan, compared=compared).to_json())
    except BaseException:
        for pending in opened:
            pending.abandon()
        raise
    return opened


def contenders_of(context: Context, session_ids: Sequence[str]) -> list[Contender]:
    """Without those that have been deleted."""
    found = []
    for session_id in session_ids:
        with suppress(UnknownSessionError):
            found.append(_contender(context, context.store.sessions.require(session_id)))
    return found


def spending_of(contenders: Sequence[Contender]) -> str:
    """By all of them and their tasks, in words. Empty while there is nothing to say."""
    receipts = [contender.receipt for contender in contenders]
    # A budget that has been raised in one session is what all may come to.
    if (widest := max(receipts, key=lambda receipt: receipt.budget or 0)).budget is not None:
        return f"{dollars(widest.spent)} of {dollars(widest.budget)} spent"
    is_partial = any(
        each.receipt.usage.unpriced_requests for each in contenders if each.plan.payer != "login"
    )
    spent = sum(receipt.spent for receipt in receipts)
    return f"{dollars(spent)}{' + unknown' if is_partial else ''} in all" if spent else ""


def contender_json(context: Context, contender: Contender) -> dict[str, Any]:
    session, plan, activity, answer, receipt, _ = contender
    changes, worktree = changes_of(context, session.id), worktree_of(context, session.id)
    return {
        "session_id": session.id,
        **{name: getattr(plan, name) for name in ("agent", "model", "thinking", "provider", "payer")},
        "state": session.state,
        "activity": activity.state,
        "answer": answer,
        "error": contender.problem,
        "seconds": round(contender.seconds, 2),
        **receipt.to_json(),
        "changed_files": None if changes.unknown else [file.path for file in changes.files],
        "worktree": plan.folder if worktree and worktree.folder.exists() else None,
    }


def _authorized(context: Context, request: Request, caller: Caller) -> Plan:
    """Only the gate knows whether a coding agent will run the model, and so needs a worktree."""
    with logging_refusals(context, request, caller):
        plan = authorize(context, replace(request, worktree=False), caller)
        if plan.agent == CHAT:
            return plan
        try:
            check_repository(Path(plan.folder), context.env)
        except PickerError as error:
            raise Refusal("invalid_request", f"each coding agent gets a worktree, but {error}") from error
        return replace(plan, worktree=True)


def _contender(context: Context, session: Session) -> Contender:
    store, finished = context.store, None
    activity = store.activities.of(session)
    if activity.state in ("done", "error"):
        # An agent's terminal may be closed long after its last request.
        requests = store.requests.of(session.id)
        finished = requests[-1].ts if requests else activity.since or session.started
    answer = activity.answer or store.messages.last_answer(session.id)
    return Contender(
        session, plan_of(context, session.id), activity, answer, receipt_of(context, session.id), finished
    )
