"""Proposals as they are stored. Anything may have written these rows, so `launch` verifies them."""

import os
from typing import Literal, NamedTuple

from picker.store.database import Database

State = Literal["pending", "approved", "applied", "rejected", "superseded", "invalid"]


class StoredProposal(NamedTuple):
    id: str
    task_id: str
    state: State
    record: str  # JSON
    approval: str | None = None


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, task_id: str, record: str) -> StoredProposal:
        proposal = StoredProposal(os.urandom(8).hex(), task_id, "pending", record)
        self._database.write("INSERT INTO proposals VALUES (?, ?, ?, ?, ?)", *proposal)
        return proposal

    def in_state(self, state: State) -> list[StoredProposal]:
        """Oldest first."""
        rows = self._database.read("SELECT * FROM proposals WHERE state = ? ORDER BY rowid", state)
        return [StoredProposal._make(row) for row in rows]

    def move(self, proposal: StoredProposal, state: State, approval: str | None = None) -> bool:
        """False if the row is no longer as it was read."""
        sql = """UPDATE proposals SET state = ?, approval = coalesce(?, approval)
                 WHERE id = ? AND task_id = ? AND state = ? AND record = ?"""
        return self._database.write(sql, state, approval, *proposal[:4]).rowcount == 1
