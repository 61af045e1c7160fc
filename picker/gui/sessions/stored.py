"""What a session's page reads from the store, all at once and off the UI thread."""

from typing import NamedTuple

from picker.gate.plan import Plan
from picker.sessions.receipt import Receipt, receipt_of
from picker.sessions.resume import plan_of
from picker.state.context import Context
from picker.store.messages import Message
from picker.store.sessions import Session


class StoredSession(NamedTuple):
    session: Session
    plan: Plan
    messages: list[Message]  # only those that the page has not yet seen in their final form
    receipt: Receipt


def load_session(context: Context, session_id: str, after: int = 0) -> StoredSession:
    return StoredSession(
        context.store.sessions.require(session_id),
        plan_of(context, session_id),
        context.store.messages.of(session_id, after),
        receipt_of(context, session_id),
    )
