"""What a session's page reads from the store, all at once and off the UI thread."""

from typing import NamedTuple

from picker.gate.plan import Plan
from picker.sessions.places import place_of
from picker.sessions.receipt import Receipt, receipt_of
from picker.sessions.resume import plan_of
from picker.sessions.show_terminal import has_terminal
from picker.state.context import Context
from picker.store.activities import SessionActivity
from picker.store.messages import Message
from picker.store.sessions import Session


class StoredSession(NamedTuple):
    session: Session
    plan: Plan
    messages: list[Message]  # only those that the page has not yet seen in their final form
    receipt: Receipt
    activity: SessionActivity
    place: str
    has_terminal: bool
    left_out: frozenset[int]  # of all its messages, as `Messages.left_out`


def load_session(context: Context, session_id: str, after: int = 0) -> StoredSession:
    session = context.store.sessions.require(session_id)
    left_out = context.store.messages.left_out(session_id)  # first, so that the messages are no older
    return StoredSession(
        session,
        plan_of(context, session_id),
        context.store.messages.of(session_id, after),
        receipt_of(context, session_id),
        context.store.activities.of(session),
        place_of(context.paths, session),
        has_terminal(context, session),
        left_out,
    )
