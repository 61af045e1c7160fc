"""A session's changes and worktree, read again whenever they may differ."""

import time
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from shiboken6 import isValid

from picker.errors import UnknownSessionError
from picker.gui.changes.rows import DiffRows
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import CoalescedJob, in_background
from picker.sessions.changes import changes_of
from picker.sessions.finish import worktree_of
from picker.system.baselines import Changes
from picker.system.worktrees import Worktree

_SHORTEST_REST_MILLISECONDS = 500
_REST = 5  # after a reading, it leaves git alone for this many times as long as that took


class Work(NamedTuple):
    changes: Changes
    diff: DiffRows
    worktree: Worktree | None = None
    is_open: bool = False  # the worktree is still there
    progress: object = None  # of the session, when the changes were read

    @property
    def is_merged(self) -> bool:
        return self.worktree is not None and self.worktree.outcome == "merged"


class WorkReader(QObject):
    """No clock drives it: an agent that writes a file also writes to the store."""

    changed = Signal()

    def __init__(self, live: LiveSnapshot, session_id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.context, self.session_id = live.context, session_id
        self.work = Work(Changes([]), DiffRows())
        self._folded: frozenset[str] = frozenset()
        self._is_due = self._is_forced = False
        self._job = CoalescedJob(self._read)
        self._resting = QTimer(self, singleShot=True)
        self._resting.timeout.connect(self._catch_up)
        live.store_changed.connect(self._store_changed)
        self._job()

    def read_now(self) -> None:
        self._is_forced = True
        self._job()

    def toggle_fold(self, path: str) -> None:
        self._folded ^= {path}
        self._job()

    def _store_changed(self) -> None:
        self._is_due = True
        if not self._resting.isActive():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._is_due:
            self._is_due = False
            self._resting.start(_SHORTEST_REST_MILLISECONDS)
            self._job()

    async def _read(self) -> None:
        began, is_forced, self._is_forced = time.monotonic(), self._is_forced, False
        try:
            work = await in_background(self._fresh, self.work, self._folded, is_forced)
        except UnknownSessionError:
            return
        if isValid(self):
            self.work = work
            if (rest := round((time.monotonic() - began) * 1000 * _REST)) > _SHORTEST_REST_MILLISECONDS:
                self._resting.start(rest)
            self.changed.emit()

    def _fresh(self, known: Work, folded: frozenset[str], is_forced: bool) -> Work:
        store, changes, diff = self.context.store, known.changes, known.diff
        session = store.sessions.require(self.session_id)
        progress = session, (activity := store.activities.of(session))
        if is_forced or progress != known.progress or activity.state not in ("done", "error"):
            changes = changes_of(self.context, self.session_id)
        if changes != known.changes or folded != diff.folded:
            diff = DiffRows(changes.files, folded)
        worktree = worktree_of(self.context, self.session_id)
        return Work(changes, diff, worktree, bool(worktree and worktree.folder.exists()), progress)
