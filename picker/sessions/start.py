"""A start from beginning to end: the gate, the session, the runner, and its one event."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from picker.catalog.abilities import CHAT
from picker.errors import PickerError, Refusal, StoreError
from picker.gate.authorize import authorize
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.sessions.headless import run_headless
from picker.sessions.new_terminal import open_in_terminal
from picker.sessions.terminal import run_here
from picker.state.context import Context
from picker.store.messages import Message
from picker.store.sessions import LIVE_STATES, Session
from picker.system.worktrees import create_worktree, remove_if_unused

_LONGEST_TITLE = 60
_LONGEST_EVENT_FIELD = 500


class ChatRunner(Protocol):
    """Answers a chat's last message. `on_message` gets each message again as it grows."""

    def __call__(
        self, context: Context, session_id: str, on_message: Callable[[Message], None]
    ) -> Awaitable[str]: ...


class PendingSession:
    """A session that the gate has agreed to. Exactly one of its methods then runs it."""

    def __init__(
        self, context: Context, caller: Caller, plan: Plan, session: Session, prompt: str | None
    ) -> None:
        self.plan = plan
        self.session = session
        self.prompt = prompt
        self._context = context
        self._caller = caller
        self._has_event = False

    def report(self) -> dict[str, Any]:
        shown = ("agent", "model", "thinking", "provider", "endpoint", "payer", "project", "folder")
        return {"session_id": self.session.id} | {name: getattr(self.plan, name) for name in shown}

    def started(self) -> None:
        self._end_event("ok")

    def idle(self) -> None:
        """For a chat that will be answered later, perhaps by another process."""
        self._context.store.sessions.update(self.session.id, state="ended")
        self.started()

    def here(self) -> int:
        with self._watched():
            return run_here(self._context, self.session.id, self.prompt, self.started)

    def in_terminal(self) -> None:
        with self._watched():
            terminal = self._context.snapshot().settings.terminal
            open_in_terminal(self._context, self.session.id, terminal, self.prompt)
            self.started()

    async def headless(self, chat: ChatRunner, on_progress: Callable[[str], None] = lambda text: None) -> str:
        with self._watched():
            if self.plan.agent != CHAT:
                answer = await run_headless(
                    self._context, self.session.id, self.prompt or "", self.started, on_progress
                )
                self._context.store.messages.add(self.session.id, "assistant", answer, self.plan.model)
                return answer
            self.started()
            return await chat(
                self._context, self.session.id, lambda message: on_progress(message.text[-200:])
            )

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not self._has_event:
                self._end_event("error")
                detail = str(error) if isinstance(error, PickerError) else None
                self._context.store.sessions.update(
                    self.session.id, LIVE_STATES, state="failed", detail=detail
                )
                if self.plan.worktree and not self.session.native_id:
                    remove_if_unused(self._context.paths.data, Path(self.plan.folder), self._context.env)
            raise

    def _end_event(self, status: str) -> None:
        if not self._has_event:
            self._has_event = True
            _log_plan(self._context, self._caller, status, self.plan, self.session.id)


def begin(context: Context, request: Request, caller: Caller) -> PendingSession:
    """Raises a Refusal, which leaves nothing but its event."""
    with logging_refusals(context, request, caller):
        plan = authorize(context, request, caller)
    return open_session(context, request, caller, plan)


def open_session(context: Context, request: Request, caller: Caller, plan: Plan) -> PendingSession:
    prompt = request.prompt if request.prompt and request.prompt.strip() else None
    try:
        if plan.worktree:
            plan = replace(
                plan, folder=str(create_worktree(context.paths.data, Path(plan.folder), context.env))
            )
        parent_id = (caller.parent_id or "") if caller.door == "task" else None
        session = context.store.sessions.create(
            _title(caller.title or prompt, plan), plan.to_json(), parent_id
        )
        if prompt:
            context.store.messages.add(session.id, "user", prompt)
    except PickerError:
        _log_plan(context, caller, "error", plan, None)
        if plan.worktree:
            remove_if_unused(context.paths.data, Path(plan.folder), context.env)
        raise
    return PendingSession(context, caller, plan, session, prompt)


@contextmanager
def logging_refusals(context: Context, request: Request, caller: Caller) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not request.dry_run:
            agent, project = refusal.agent or request.agent, refusal.project or caller.project
            _log(
                context, caller, "denied", agent, project, request.model or refusal.model, None, refusal.code
            )
        raise


def _title(text: str | None, plan: Plan) -> str:
    line = " ".join((text or "").strip().partition("\n")[0][: 4 * _LONGEST_TITLE].split())
    line = "".join(filter(str.isprintable, line)) or f"{plan.agent} in {Path(plan.folder).name}"
    return line if len(line) <= _LONGEST_TITLE else f"{line[: _LONGEST_TITLE - 1]}…"


def _log_plan(context: Context, caller: Caller, status: str, plan: Plan, session_id: str | None) -> None:
    reason = None if status == "ok" else "launch_failed"
    _log(context, caller, status, plan.agent, plan.project, plan.model, session_id, reason)


def _log(
    context: Context,
    caller: Caller,
    status: str,
    agent: str | None,
    project: str | None,
    model: str | None,
    session_id: str | None,
    reason: str | None,
) -> None:
    named = {"agent": agent, "project": project, "model": model, "session_id": session_id}
    fields = {name: value and value[:_LONGEST_EVENT_FIELD] for name, value in named.items()}
    fields |= {"reason": reason} if reason else {}
    try:
        for event in ("session.launch", "task.start") if caller.door == "task" else ("session.launch",):
            context.store.events.add(event, status, door=caller.door, **fields)
    except StoreError as error:
        # The person still needs the refusal, or the session, more than its record.
        logging.getLogger(__name__).warning("the event was not recorded: %s", error)
