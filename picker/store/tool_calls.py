"""The latest calls that agents made to Picker's tools."""

from typing import NamedTuple

from picker.store.database import Database, now

KEPT_CALLS = 30


class LoggedCall(NamedTuple):
    ts: str
    tool: str
    caller: str
    arguments: str  # JSON
    result: str  # JSON


class ToolCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, tool: str, caller: str, arguments: str, result: str) -> None:
        with self._database.transaction() as connection:
            sql = "INSERT INTO tool_calls (ts, tool, caller, arguments, result) VALUES (?, ?, ?, ?, ?)"
            newest = connection.execute(sql, (now(), tool, caller, arguments, result)).lastrowid or 0
            connection.execute("DELETE FROM tool_calls WHERE id <= ?", (newest - KEPT_CALLS,))

    def newest_first(self) -> list[LoggedCall]:
        sql = "SELECT ts, tool, caller, arguments, result FROM tool_calls ORDER BY id DESC"
        return [LoggedCall._make(row) for row in self._database.read(sql)]
