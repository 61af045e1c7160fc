"""Carrying a session on with its history, on the same model or another."""

from dataclasses import replace
from pathlib import Path

from picker.catalog.abilities import CHAT
from picker.errors import Refusal, UnknownSessionError
from picker.gate.authorize import authorize
from picker.gate.budget import check_unspent, lineage_of
from picker.gate.plan import Plan
from picker.gate.request import Caller, Door, Request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.runner import Run
from picker.state.context import Context
from picker.store.sessions import Session
from picker.system.worktrees import main_checkout


def find_session(context: Context, session_id: str) -> Session:
    try:
        return context.store.sessions.require(session_id)
    except UnknownSessionError as error:
        raise Refusal("invalid_request", str(error)) from None


def plan_of(context: Context, session_id: str) -> Plan:
    return Plan.from_json(context.store.sessions.plan(session_id))


def resume(
    context: Context, session_id: str, request: Request, door: Door, shown: Plan | None = None
) -> PendingSession:
    """A reply to a chat is one too. The request's model, level and payer replace the session's."""
    if not (request.prompt or "").strip():
        request = replace(request, prompt=None)
    pending = _reopen(context, find_session(context, session_id), request, door, shown)
    if request.prompt:
        if pending.plan.agent == CHAT:
            context.store.messages.mark_unsent(session_id)  # one that a crash left without an answer
        context.store.messages.add(session_id, "user", request.prompt)
    return pending


def pick_up(context: Context, session_id: str) -> PendingSession | None:
    """For the window: the answer to a chat's last message, if another door has left that to it."""
    session, prompt = find_session(context, session_id), context.store.messages.unanswered(session_id)
    # A chat that was stopped before its first word ends on the person's message too.
    if session.agent != CHAT or session.state != "ended" or prompt is None:
        return None
    agreed = plan_of(context, session_id)
    return _reopen(context, session, Request(prompt=prompt), "window", agreed, is_logged=True)


def _reopen(
    context: Context,
    session: Session,
    request: Request,
    door: Door,
    shown: Plan | None,
    *,
    is_logged: bool = False,
) -> PendingSession:
    caller = Caller.resuming(plan_of(context, session.id), door, shown)
    with logging_refusals(
        context, replace(request, model=request.model or session.model, agent=session.agent), caller
    ):
        if session.agent != CHAT and not session.native_id and not session.is_live:
            raise Refusal(
                "invalid_request", f"session {session.id} has no history to resume; launch it again"
            )
        plan = authorize(context, request, caller)
        check_unspent(context, lineage_of(context, session.id), plan.budget)
        if not context.store.sessions.reopen(session.id, plan.to_json()):
            raise Refusal("invalid_request", f"session {session.id} is still running")
    run = Run(context, session.id, plan, request.prompt)
    return PendingSession(run, caller, in_window=request.window, is_logged=is_logged)


def request_like(plan: Plan, prompt: str | None) -> Request:
    """To launch a session again, afresh."""
    return Request(
        model=None if plan.preset else plan.model,
        agent=plan.agent,
        thinking=plan.thinking,
        project=str((plan.worktree and main_checkout(Path(plan.folder))) or plan.folder),
        preset=plan.preset,
        prompt=prompt,
        worktree=plan.worktree,
        read_only=plan.read_only and plan.agent != CHAT,
        payer=plan.account,
        budget=plan.budget,
    )
