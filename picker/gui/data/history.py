"""The stored sessions, what they are doing and have cost, and waiting proposals: reread after any Picker's write."""

from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import CoalescedJob, in_background

if TYPE_CHECKING:
    from picker.events import ActivityState
    from picker.state.context import Context
    from picker.store.activities import SessionActivity
    from picker.store.proposals import StoredProposal
    from picker.store.requests import Totals
    from picker.store.sessions import Session

_LIVE_MILLISECONDS = 30_000

Nested = tuple["Session", int]  # with its depth: tasks follow their parent


class SessionIndex(NamedTuple):
    """Every session, the last used first. It is long, so it is read again only when a session has changed."""

    changes: int
    rows: list[Nested]
    by_id: "dict[str, Session]"
    by_place: dict[str, list[Nested]]
    places: dict[str, str]  # by id
    states: "dict[str, ActivityState]"


class History(QObject):
    changed = Signal()
    proposed = Signal(str)  # the headline of a proposal that was not there before
    needed = Signal()  # one more session waits for the person

    def __init__(self, live: LiveSnapshot, parent: QObject) -> None:
        super().__init__(parent)
        self.live = live
        self.index = SessionIndex(-1, [], {}, {}, {}, {})
        self.activities: dict[str, SessionActivity] = {}  # of the live sessions
        self.waiting: list[Session] = []  # for the person, the longest first
        self.totals: dict[str, Totals] = {}  # by session
        self.today: Totals | None = None
        self.pending: list[StoredProposal] = []
        self.headlines: list[str] = []
        self._context = live.context
        self._last_request = 0
        self.reload = CoalescedJob(self._read)
        self.clock = QTimer(self, singleShot=True)
        self.clock.timeout.connect(self.reload)
        live.store_changed.connect(self.reload)

    @property
    def rows(self) -> list[Nested]:
        return self.index.rows

    def state_of(self, session: "Session") -> "ActivityState":
        activity = self.activities.get(session.id)
        return activity.state if activity else self.index.states[session.id]

    async def _read(self) -> None:
        context = self.live.context
        if context is not self._context:  # the login shell has named another home
            self._context, self.totals, self._last_request = context, {}, 0
            self.index = self.index._replace(changes=-1)
        index, activities, (pending, headlines) = await in_background(
            lambda: (*_sessions(context, self.index), _proposals(context))
        )
        known, waited = {proposal.id for proposal in self.pending}, {s.id for s in self.waiting}
        self.index, self.activities, self.pending, self.headlines = index, activities, pending, headlines
        asking = sorted((a.since or "", key) for key, a in activities.items() if a.state == "needs_you")
        self.waiting = [index.by_id[key] for _, key in asking]
        self.changed.emit()
        for proposal, headline in zip(pending, headlines, strict=True):
            if proposal.id not in known:
                self.proposed.emit(headline)
        if any(session.id not in waited for session in self.waiting):
            self.needed.emit()
        await self._read_costs(context)
        # Ages count up only while something is live. Otherwise nothing changes by itself before "today" does.
        midnight = datetime.combine(date.today() + timedelta(1), time()).timestamp()
        until_midnight = round((midnight - datetime.now().timestamp() + 1) * 1000)
        self.clock.start(_LIVE_MILLISECONDS if activities else until_midnight)

    async def _read_costs(self, context: "Context") -> None:
        """Apart, because the first reading goes through every request."""
        requests = context.store.requests
        (totals, self._last_request), days = await in_background(
            lambda: (requests.by_session(self._last_request), requests.totals_by("day", date.today()))
        )
        today = days.get(date.today().isoformat())
        if totals or today != self.today:
            self.totals.update(totals)
            self.today = today
            self.changed.emit()


def _sessions(context: "Context", index: SessionIndex) -> "tuple[SessionIndex, dict[str, SessionActivity]]":
    store = context.store
    live = store.sessions.live()  # first, since it marks those that have crashed
    if (changes := store.sessions.changes()) != index.changes:
        index = _indexed(context, changes)
        live = [session for session in index.by_id.values() if session.is_live]
    return index, store.activities.of_live(live)


def _indexed(context: "Context", changes: int) -> SessionIndex:
    from picker.sessions.places import places_of_sessions

    sessions = context.store.sessions.newest_first()
    by_id, places = {session.id: session for session in sessions}, places_of_sessions(context.paths, sessions)
    children: dict[str | None, list[Session]] = {}
    for session in reversed(sessions):
        children.setdefault(session.parent_id if session.parent_id in by_id else None, []).append(session)
    index = SessionIndex(changes, [], by_id, {}, places, context.store.activities.states(sessions))
    roots = sorted(children.get(None, []), key=lambda session: session.last_used)
    for root in reversed(roots):
        of_place, unplaced = index.by_place.setdefault(places[root.id], []), [(root, 0)]
        while unplaced:
            session, depth = nested = unplaced.pop()
            index.rows.append(nested)
            of_place.append(nested)
            if session.id in children:
                unplaced += [(child, depth + 1) for child in reversed(children[session.id])]
    return index


def _proposals(context: "Context") -> "tuple[list[StoredProposal], list[str]]":
    pending = context.store.proposals.in_state("pending")
    if not pending:
        return [], []
    from picker.tasks.approvals import headline

    return pending, [headline(context, proposal) for proposal in pending]
