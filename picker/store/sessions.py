"""Sessions, and the process that each one lives in."""

import json
import os
from typing import Any, Literal, NamedTuple

from picker.errors import PickerError, UnknownSessionError
from picker.store.database import Database, now
from picker.store.messages import join_parts

State = Literal["starting", "running", "ended", "failed", "stopped", "interrupted"]
LIVE_STATES = ("starting", "running")
LONGEST_TITLE = 200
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
    pid_started: float | None = None  # its `start_mark`
    native_id: str | None = None  # the agent's own id for it, which resume needs
    exit_code: int | None = None
    detail: str | None = None  # why it failed
    reopened: str | None = None  # when it was last resumed, or replied to

    @property
    def last_used(self) -> str:
        return self.reopened or self.started

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name not in _PRIVATE}


_PRIVATE = ("pid", "pid_started", "reopened")
_COLUMNS = ", ".join(Session._fields)
_TREES = """WITH RECURSIVE tree (id) AS
    ({roots} UNION SELECT task.id FROM sessions AS task JOIN tree ON task.parent_id = tree.id)
    SELECT id FROM tree"""
_TREE = _TREES.format(roots="SELECT ?1")


class Sessions:
    """The table. A state changes only through a named transition, which says whether it took place."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, title: str, plan: dict[str, Any], parent_id: str | None = None) -> Session:
        """A session that is starting, and that this process answers for until another takes it over."""
        session = Session(
            os.urandom(6).hex(), now(), title, **_summary(plan), state="starting", parent_id=parent_id
        )._replace(**this_process())
        marks = ", ".join("?" * len(session))
        self._database.write(
            f"INSERT INTO sessions ({_COLUMNS}, plan) VALUES ({marks}, ?)", *session, json.dumps(plan)
        )
        return session

    def reopen(self, session_id: str, plan: dict[str, Any]) -> bool:
        """Ended, however -> starting, in this process and on this plan."""
        fresh = {"state": "starting", "exit_code": None, "detail": None, "reopened": now(), **this_process()}
        return self._update(session_id, f"NOT {_IS_LIVE}", **fresh, **_plan_columns(plan))

    def take_over(self, session_id: str) -> bool:
        """Starting in another process -> starting in this one."""
        return self._update(session_id, "state = 'starting'", **this_process())

    def mark_running(self, session_id: str) -> bool:
        """Live in this process -> running. False, like the next two, once it has been stopped."""
        return self._update(session_id, _is_ours(), state="running")

    def finish(self, session_id: str, exit_code: int | None = None) -> bool:
        """Live in this process -> ended."""
        return self._update(session_id, _is_ours(), state="ended", exit_code=exit_code)

    def fail(self, session_id: str, cause: str, exit_code: int | None = None) -> bool:
        """Live in this process -> failed."""
        return self._update(session_id, _is_ours(), state="failed", detail=cause, exit_code=exit_code)

    def stop(self, session_id: str) -> None:
        """Live in any process -> stopped."""
        self._update(session_id, _IS_LIVE, state="stopped")

    def forget_failure(self, session_id: str) -> bool:
        """Failed -> ended, once what failed has been taken back."""
        return self._update(session_id, "state = 'failed'", state="ended", detail=None)

    def is_ours(self, session_id: str) -> bool:
        """Whether it is live in this process."""
        return bool(self._database.read(f"SELECT 1 FROM sessions WHERE id = ? AND {_is_ours()}", session_id))

    def set_native_id(self, session_id: str, native_id: str) -> None:
        self._update(session_id, "TRUE", native_id=native_id)

    def rename(self, session_id: str, title: str) -> None:
        line = "".join(filter(str.isprintable, " ".join(title.split())))
        if not line.strip() or len(line) > LONGEST_TITLE:
            raise PickerError(f"a title has 1 to {LONGEST_TITLE} characters")
        self._update(self.require(session_id).id, "TRUE", title=line)

    def set_plan(self, session_id: str, plan: dict[str, Any]) -> None:
        self._update(session_id, "TRUE", **_plan_columns(plan))

    def plan(self, session_id: str) -> dict[str, Any]:
        for (stored,) in self._database.read("SELECT plan FROM sessions WHERE id = ?", session_id):
            return dict(json.loads(stored))
        raise UnknownSessionError(session_id)

    def require(self, session_id: str) -> Session:
        if session := self.get(session_id):
            return session
        raise UnknownSessionError(session_id)

    def get(self, session_id: str) -> Session | None:
        # SQLite takes no text that is not UTF-8, which an argument may be.
        return next(iter(self._select("WHERE id = ?", session_id)), None) if session_id.isascii() else None

    def whole_id(self, typed: str) -> str:
        """The one id that starts so; else what was typed, for its reader to refuse."""
        sql = "SELECT id FROM sessions WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id LIMIT 5"
        found = [name for (name,) in self._database.read(sql, typed)] if typed and typed.isascii() else []
        if len(found) > 1 and typed not in found:
            raise PickerError(f"several sessions' ids start with {typed!r}, such as {', '.join(found)}")
        return found[0] if found else typed

    def newest_first(self) -> list[Session]:
        return self._select("ORDER BY rowid DESC")

    def any_on(self, provider_id: str) -> bool:
        """Whether one has a model of that provider's."""
        sql = "SELECT 1 FROM sessions WHERE instr(model, ?) = 1 LIMIT 1"
        return bool(self._database.read(sql, f"{provider_id}:"))

    def changes(self) -> int:
        """A number that differs after any change to any session."""
        return sum(count for (count,) in self._database.read("SELECT sessions FROM summed_changes"))

    def live(self) -> list[Session]:
        return [session for session in self._select(f"WHERE {_IS_LIVE}") if session.is_live]

    def tree(self, session_id: str) -> list[Session]:
        """The session, then its tasks and theirs, oldest first."""
        self.require(session_id)
        return self._select(f"WHERE id IN ({_TREE}) ORDER BY rowid", session_id)

    def count_hosted_tasks(self, pid: int | None, pid_started: float | None) -> int:
        """Those that a process has run for a caller that Picker did not start, with their own tasks."""
        roots = "SELECT id FROM sessions WHERE parent_id = '' AND pid = ? AND pid_started = ?"
        return len(self._database.read(_TREES.format(roots=roots), pid, pid_started))

    def delete(self, session_id: str) -> None:
        """With its tasks, and all that any of them said, proposed or was answered."""
        is_named = (
            f"EXISTS (SELECT 1 FROM ({_TREE}) AS own WHERE instr(caller || arguments || result, own.id))"
        )
        is_its_question = f"""CASE WHEN json_valid(record) THEN json_extract(record, '$.prompt') END
            IN (SELECT text FROM messages WHERE session_id IN ({_TREE}))"""
        with self._database.transaction() as connection:
            for rows in (
                f"proposals WHERE task_id IN ({_TREE}) OR {is_its_question}",
                f"messages WHERE session_id IN ({_TREE})",
                f"tool_calls WHERE {is_named}",
                f"sessions WHERE id IN ({_TREE})",
            ):
                connection.execute(f"DELETE FROM {rows}", (session_id,))
        self._database.scrub()

    def _update(self, session_id: str, condition: str, **columns: object) -> bool:
        sql = (
            f"UPDATE sessions SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ? AND {condition}"
        )
        return self._database.write(sql, *columns.values(), session_id).rowcount == 1

    def _select(self, clause: str, *values: object) -> list[Session]:
        rows = self._database.read(f"SELECT {_COLUMNS} FROM sessions {clause}", *values)
        return [self._settled(s) if s.state in LIVE_STATES else s for s in map(Session._make, rows)]

    def _settled(self, session: Session) -> Session:
        """A crash or a reboot leaves a session marked live, so its process has the last word."""
        if is_alive(session):
            return session
        sql = f"UPDATE sessions SET state = 'interrupted' WHERE id = ? AND pid IS ? AND {_IS_LIVE}"
        with self._database.transaction() as connection:
            if connection.execute(sql, (session.id, session.pid)).rowcount:
                join_parts(connection, session.id)
        # It may have ended properly, or passed to another process, since it was read.
        return self.get(session.id) or session._replace(state="interrupted")


def is_alive(session: Session) -> bool:
    from picker.system.processes import is_still

    pid, mark = session.pid, session.pid_started
    return pid is not None and mark is not None and is_still(pid, mark)


def _is_ours() -> str:
    return f"{_IS_LIVE} AND pid = {os.getpid()}"


def this_process() -> dict[str, Any]:
    import psutil

    from picker.system.processes import start_mark

    return {"pid": os.getpid(), "pid_started": start_mark(psutil.Process())}


def _plan_columns(plan: dict[str, Any]) -> dict[str, Any]:
    return {"plan": json.dumps(plan), **_summary(plan)}


def _summary(plan: dict[str, Any]) -> dict[str, Any]:
    return {name: plan[name] for name in ("agent", "model", "project", "folder")}
