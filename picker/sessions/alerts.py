"""Notifying the person of an agent in a terminal.

Its runner does this, and the window never does, so it happens once, whether or not a window is open.
"""

import time
from contextlib import suppress

from picker.errors import PickerError
from picker.events import ActivityState
from picker.sessions.places import place_of
from picker.sessions.show_terminal import show_terminal
from picker.state.context import Context
from picker.state.snapshot import ALL_ABILITIES
from picker.store.activities import SessionActivity
from picker.store.sessions import Session
from picker.system.notifications import Notification
from picker.text import one_line

_GRACE_SECONDS = 0.5  # in which the user's own hook may answer a question
_LONG_TURN_SECONDS = 20  # after which the person has probably looked away
_LONGEST_TEXT = 200


class Alerts:
    def __init__(self, context: Context, session_id: str) -> None:
        self._context, self._session_id = context, session_id
        self._told: tuple[ActivityState, str | None, bool] = ("starting", None, False)
        self._working_since: float | None = None
        self._earlier_answer: str | None = None
        self._shown: Notification | None = None

    def tell(self, activity: SessionActivity) -> None:
        """Of any change. It reads the store, and raises nothing."""
        state, before = activity.state, self._told
        retried = activity.stall if state == "working" else None
        self._told = state, activity.question, retried is not None
        if self._told == before:
            return
        self.close()
        if retried:
            self._show("gets no answers", retried.cause, _LONG_TURN_SECONDS)
        if state == before[0] == "working":
            return
        worked = 0 if self._working_since is None else time.monotonic() - self._working_since
        self._working_since = time.monotonic() if state == "working" else None
        if state == "working":
            self._earlier_answer = activity.answer
        if state == "needs_you":
            self._show("needs you", activity.question)
        elif state == "error":
            self._show("has hit an error", activity.stall and activity.stall.cause)
        # A turn with no new answer is one that the person has interrupted.
        elif state == "done" and worked >= _LONG_TURN_SECONDS and activity.answer != self._earlier_answer:
            self._show("is done", activity.answer)

    def close(self) -> None:
        """Takes back what is no longer true."""
        if self._shown:
            self._shown.withdraw()
            self._shown = None

    def _show(self, news: str, detail: str | None, delay: float = _GRACE_SECONDS) -> None:
        context = self._context
        with suppress(PickerError):
            if context.settings().notifications:
                session = context.store.sessions.require(self._session_id)
                title = f"{ALL_ABILITIES[session.agent].label} {news} in {place_of(context.paths, session)}"
                text = f"{session.title}\n{one_line(detail or '')[:_LONGEST_TEXT]}".strip()
                self._shown = Notification(title, text, context.env, lambda: self._raise(session), delay)

    def _raise(self, session: Session) -> None:
        with suppress(PickerError):
            if advice := show_terminal(self._context, session):
                self._shown = Notification(session.title, advice, self._context.env, lambda: None)
