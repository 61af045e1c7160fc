"""What each session is doing, and the last that it said. Its runner writes this, and every door reads it."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from picker.events import ActivityState, PlanLimit, Stall
from picker.store.database import Database
from picker.store.sessions import LIVE_STATES, Session

_CRASH = "the process that ran it is gone"


class SessionActivity(NamedTuple):
    state: ActivityState = "unknown"
    since: str | None = None  # when it came into that state, in the form of `Session.started`
    question: str | None = None  # while it needs the person
    answer: str | None = None  # the last, of an agent in a terminal; all others have messages
    context_tokens: int | None = None  # that the conversation takes up
    context_window: int | None = None
    limits: tuple[PlanLimit, ...] = ()  # of a login
    stall: Stall | None = None  # also while it is `working`, since agents retry for minutes

    def of_session(self, session: Session) -> "SessionActivity":
        """The session's state has the last word, because a runner that has crashed writes nothing more."""
        state = _true_state(session, self.state)
        stall = self.stall
        if session.state in ("failed", "interrupted") and not stall:
            stall = Stall("other", session.detail or _CRASH)
        return self._replace(
            state=state,
            question=self.question if state == "needs_you" else None,
            stall=None if state == "starting" else stall,
        )

    def to_json(self) -> dict[str, Any]:
        used = {"tokens": self.context_tokens, "window": self.context_window}
        return {
            "activity": self.state,
            "question": self.question,
            "context": used if self.context_tokens else None,
            "limits": [limit._asdict() for limit in self.limits],
            "stall": self.stall and self.stall._asdict(),
        }


_COLUMNS = ", ".join(SessionActivity._fields)


class Activities:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, session_id: str, activity: SessionActivity) -> None:
        """Nothing, for a session that has been deleted meanwhile."""
        *plain, limits, stall = activity
        self._database.write(
            f"""INSERT OR REPLACE INTO activities (session_id, {_COLUMNS})
                SELECT id, {", ".join("?" * len(activity))} FROM sessions WHERE id = ?""",
            *plain,
            json.dumps(limits),
            json.dumps(stall),
            session_id,
        )

    def of(self, session: Session) -> SessionActivity:
        return self.stored(session.id).of_session(session)

    def stored(self, session_id: str) -> SessionActivity:
        """As its runner has left it."""
        return self._select("session_id = ?", session_id).get(session_id, SessionActivity())

    def of_live(self, sessions: Iterable[Session]) -> dict[str, SessionActivity]:
        """For those of the sessions that are live, by id, in one query."""
        stored = self._select(f"session_id IN (SELECT id FROM sessions WHERE state IN {LIVE_STATES})")
        return {s.id: stored.get(s.id, SessionActivity()).of_session(s) for s in sessions if s.is_live}

    def states(self, sessions: Iterable[Session]) -> dict[str, ActivityState]:
        """For any number of sessions, live or not, by id, in one query that reads no text."""
        stored = dict(self._database.read("SELECT session_id, state FROM activities"))
        return {session.id: _true_state(session, stored.get(session.id, "unknown")) for session in sessions}

    def _select(self, condition: str, *values: object) -> dict[str, SessionActivity]:
        rows = self._database.read(
            f"SELECT session_id, {_COLUMNS} FROM activities WHERE {condition}", *values
        )
        return {session_id: _decoded(*columns) for session_id, *columns in rows}


def _true_state(session: Session, stored: ActivityState) -> ActivityState:
    if session.is_live:
        return "starting" if session.state == "starting" else stored
    return "error" if session.state in ("failed", "interrupted") or stored == "error" else "done"


def _decoded(*columns: Any) -> SessionActivity:
    limits, stall = map(json.loads, columns[-2:])
    return SessionActivity(*columns[:-2])._replace(
        limits=tuple(map(PlanLimit._make, limits)), stall=stall and Stall(*stall)
    )
