"""Carrying a session on with its history, on the same model or another."""

import time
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
from picker.sessions.stop import stop_session
from picker.state.context import Context
from picker.store.attachment import Attachment
from picker.store.messages import Message, Messages
from picker.store.sessions import Session, is_alive
from picker.system.worktrees import main_checkout

_CLEARING_UP_SECONDS = 5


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
    session = find_session(context, session_id)
    replaced = _replaced(context, session, request)
    pending = _reopen(context, session, request, door, shown)
    if request.prompt:
        _put_in_history(context.store.messages, session, request.prompt, request.attachments, replaced)
    return pending


def sending_again(message: Message) -> Request:
    return Request(prompt=message.text, attachments=message.attachments, replaces=message.id)


def retrying(context: Context, session_id: str, request: Request) -> Request:
    """The request, sending the chat's last message again, or its own prompt in that one's place."""
    last = context.store.messages.last_prompt(session_id)
    if find_session(context, session_id).agent != CHAT or last is None:
        raise Refusal("invalid_request", f"session {session_id} is no chat with a message to send again")
    attachments = request.attachments or last.attachments
    return replace(request, prompt=request.prompt or last.text, attachments=attachments, replaces=last.id)


def _replaced(context: Context, session: Session, request: Request) -> Message | None:
    """An unanswered message can be replaced wherever it stands, and an answered one only if it is the last."""
    if request.replaces is None:
        return None
    messages = context.store.messages
    message = messages.get(session.id, request.replaces)
    if message and (message.role == "unsent" or message == messages.last_prompt(session.id)):
        return message
    raise Refusal("invalid_request", "that message is no longer the chat's last; send it as a new one")


def _put_in_history(
    messages: Messages,
    session: Session,
    prompt: str,
    attachments: tuple[Attachment, ...],
    replaced: Message | None,
) -> None:
    if replaced and replaced.role == "user":
        if (replaced.text, replaced.attachments) == (prompt, attachments):
            messages.set_answer_aside(session.id, replaced.id)
            return
        messages.set_aside(session.id, replaced.id)
    if session.agent == CHAT:
        messages.mark_unsent(session.id)  # one that a crash left without an answer
    messages.add(session.id, "user", prompt, attachments=attachments)
    if replaced and replaced.role == "unsent":
        messages.remove_unsent(session.id, replaced.id)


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
    attached = context.store.messages.attachments_in_history(session.id, request.replaces)
    caller = Caller.resuming(plan_of(context, session.id), door, shown, attached)
    with logging_refusals(
        context, replace(request, model=request.model or session.model, agent=session.agent), caller
    ):
        if session.agent != CHAT and not session.native_id and not session.is_live:
            raise Refusal(
                "invalid_request", f"session {session.id} has no history to resume; launch it again"
            )
        plan = authorize(context, request, caller)
        check_unspent(context, lineage_of(context, session.id), plan.budget)
        if request.stop_first and session.is_live and session.agent != CHAT and session.native_id:
            _stop_and_wait(context, session)
        if not context.store.sessions.reopen(session.id, plan.to_json()):
            raise Refusal("invalid_request", f"session {session.id} is still running")
    run = Run(context, session.id, plan, request.prompt)
    return PendingSession(run, caller, in_window=request.window, is_logged=is_logged)


def _stop_and_wait(context: Context, session: Session) -> None:
    """Its runner clears up after the agent, by the session's id, and must not take the new one for the old."""
    stop_session(context, session.id)
    deadline = time.monotonic() + _CLEARING_UP_SECONDS
    while is_alive(session) and time.monotonic() < deadline:
        time.sleep(0.02)


def request_like(plan: Plan, prompt: str | None, attachments: tuple[Attachment, ...] = ()) -> Request:
    """To launch a session again, afresh."""
    return Request(
        model=None if plan.preset else plan.model,
        agent=plan.agent,
        thinking=plan.thinking,
        project=str((plan.worktree and main_checkout(Path(plan.folder))) or plan.folder),
        preset=plan.preset,
        prompt=prompt,
        attachments=attachments,
        worktree=plan.worktree,
        read_only=plan.read_only and plan.agent != CHAT,
        payer=plan.account,
        budget=plan.budget,
    )
