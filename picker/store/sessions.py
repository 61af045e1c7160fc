"""Sessions, and the process that each one lives in."""

import json
import os
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from picker.errors import UnknownSessionError
from picker.store.database import Database, now

State = Literal["starting", "running", "ended", "failed", "stopped", "interrupted"]
LIVE_STATES = ("starting", "running")
_IS_LIVE = f"state IN {LIVE_STATES}"


class Session(NamedTuple):
    id: str  # also the task id that its agent knows
    started: str
    title: str
    agent: str
    model: str | None
    project: str | None
    folder: str
    state: State
    parent_id: str | None = (
        None  # for a task, the session that asked for it; empty if Picker did not start that
    )
    pid: int | None = None  # the Picker process that runs it
    pid_started: float | None = None
    native_id: str | None = None  # the agent's own id for it, which resume needs
    exit_code: int | None = None
    detail: str | None = None  # why it failed

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES


_COLUMNS = ", ".join(Session._fields)


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, title: str, plan: dict[str, Any], parent_id: str | None = None) -> Session:
        """A session that is starting, and that this process answers for until another claims it."""
        session = Session(
            os.urandom(6).hex(), now(), title, **_summary(plan), state="starting", parent_id=parent_id
        )._replace(**_this_process())
        marks = ", ".join("?" * len(session))
        self._database.write(
            f"INSERT INTO sessions ({_COLUMNS}, plan) VALUES ({marks}, ?)", *session, json.dumps(plan)
        )
        return session

    def claim(self, session_id: str, state: State = "running", *, only_from: Collection[State] = ()) -> bool:
        """Make this process the session's own. False if its state was not among `only_from`."""
        return self.update(session_id, only_from, state=state, exit_code=None, detail=None, **_this_process())

    def update(self, session_id: str, only_from: Collection[str] = (), **fields: object) -> bool:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        condition = f" AND state IN ({', '.join('?' * len(only_from))})" if only_from else ""
        sql = f"UPDATE sessions SET {assignments} WHERE id = ?{condition}"
        return self._database.write(sql, *fields.values(), session_id, *only_from).rowcount == 1

    def set_plan(self, session_id: str, plan: dict[str, Any]) -> None:
        self.update(session_id, plan=json.dumps(plan), **_summary(plan))

    def plan(self, session_id: str) -> dict[str, Any]:
        for (stored,) in self._database.read("SELECT plan FROM sessions WHERE id = ?", session_id):
            return dict(json.loads(stored))
        raise UnknownSessionError(session_id)

    def require(self, session_id: str) -> Session:
        if session := self.get(session_id):
            return session
        raise UnknownSessionError(session_id)

    def get(self, session_id: str) -> Session | None:
        return next(iter(self._select("WHERE id = ?", session_id)), None)

    def newest_first(self) -> list[Session]:
        return self._select("ORDER BY rowid DESC")

    def live(self) -> list[Session]:
        return [session for session in self._select(f"WHERE {_IS_LIVE}") if session.is_live]

    def delete(self, session_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM messages WHERE session_id = ?", (session_id,))
            connection.execute("DELETE FROM sessions WHERE id = ?", (session_id,))

    def _select(self, clause: str, *values: object) -> list[Session]:
        rows = self._database.read(f"SELECT {_COLUMNS} FROM sessions {clause}", *values)
        return [self._settled(s) if s.state in LIVE_STATES else s for s in map(Session._make, rows)]

    def _settled(self, session: Session) -> Session:
        """A crash or a reboot leaves a session marked live, so its process has the last word."""
        if is_alive(session):
            return session
        self._database.write(
            f"UPDATE sessions SET state = 'interrupted' WHERE id = ? AND pid IS ? AND {_IS_LIVE}",
            session.id,
            session.pid,
        )
        # It may have ended properly, or passed to another process, since it was read.
        return self.get(session.id) or session._replace(state="interrupted")


def is_alive(session: Session) -> bool:
    import psutil

    if session.pid is None or session.pid_started is None:
        return False
    try:
        process = psutil.Process(session.pid)
        # A pid is used again sooner or later; its start time is not. Clock changes shift that a little.
        is_same = abs(process.create_time() - session.pid_started) < 5
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _this_process() -> dict[str, Any]:
    import psutil

    return {"pid": os.getpid(), "pid_started": psutil.Process().create_time()}


def _summary(plan: dict[str, Any]) -> dict[str, Any]:
    return {name: plan[name] for name in ("agent", "model", "project", "folder")}
