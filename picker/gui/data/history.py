"""The stored sessions and waiting proposals, reread whenever any Picker writes to the database."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import CoalescedJob, in_background

if TYPE_CHECKING:
    from picker.store.proposals import StoredProposal
    from picker.store.sessions import Session


class History(QObject):
    changed = Signal()
    proposed = Signal(str)  # the headline of a proposal that was not there before

    def __init__(self, live: LiveSnapshot, parent: QObject) -> None:
        super().__init__(parent)
        self._live = live
        self.rows: list[tuple[Session, int]] = []  # each with its depth: tasks follow their parent
        self.positions: dict[str, int] = {}
        self.pending: list[StoredProposal] = []
        self.headlines: list[str] = []
        self.reload = CoalescedJob(self._read)
        live.store_changed.connect(self.reload)

    async def _read(self) -> None:
        rows, positions = await in_background(
            lambda: _as_tree(self._live.context.store.sessions.newest_first())
        )
        pending, headlines = await in_background(self._waiting)
        known = {proposal.id for proposal in self.pending}
        self.rows, self.positions, self.pending, self.headlines = rows, positions, pending, headlines
        self.changed.emit()
        for proposal, headline in zip(pending, headlines, strict=True):
            if proposal.id not in known:
                self.proposed.emit(headline)

    def _waiting(self) -> "tuple[list[StoredProposal], list[str]]":
        context = self._live.context
        pending = context.store.proposals.in_state("pending")
        if not pending:
            return [], []
        from picker.tasks.approvals import headline

        return pending, [headline(context, proposal) for proposal in pending]


def _as_tree(sessions: "list[Session]") -> "tuple[list[tuple[Session, int]], dict[str, int]]":
    ids = {session.id for session in sessions}
    children: dict[str | None, list[Session]] = {}
    for session in reversed(sessions):
        children.setdefault(session.parent_id if session.parent_id in ids else None, []).append(session)
    rows, waiting = [], [(session, 0) for session in children.get(None, ())]
    while waiting:
        session, depth = waiting.pop()
        rows.append((session, depth))
        if session.id in children:
            waiting += [(child, depth + 1) for child in reversed(children[session.id])]
    return rows, {session.id: row for row, (session, _) in enumerate(rows)}
