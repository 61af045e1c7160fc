"""The one event that each start, resume and refusal leaves."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from picker.errors import Refusal, StoppedError, StoreError
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.state.context import Context

_LONGEST_EVENT_FIELD = 500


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


def log_launch(
    context: Context, caller: Caller, plan: Plan, session_id: str | None, error: BaseException | None = None
) -> None:
    """For a plan that the gate has agreed to. The error is what kept it from starting."""
    reason = "stopped" if isinstance(error, StoppedError) else "launch_failed" if error else None
    _log(
        context, caller, "error" if error else "ok", plan.agent, plan.project, plan.model, session_id, reason
    )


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
