"""The log of starts, refusals and approvals. It never holds a prompt."""

import json

from picker.store.database import Database, now


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, event: str, status: str, **fields: object) -> None:
        line = json.dumps({"ts": now(), "event": event, "status": status, **fields})
        self._database.write("INSERT INTO events (line) VALUES (?)", line)

    def lines(self) -> list[str]:
        return [line for (line,) in self._database.read("SELECT line FROM events ORDER BY id")]
