"""The pane on the left: what waits for the person, every session, and the search among them."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from picker.gui.data.history import History
from picker.gui.data.saved_state import SavedState
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.layouts import column, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, label
from picker.gui.threads import CoalescedJob, in_background

_MOST_APPROVALS_SHOWN = 4
_MOST_FOUND = 100


class SessionSearch(QLineEdit):
    """It keeps the focus, and passes the arrows on to the list."""

    stepped = Signal(int)
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__(placeholderText="Search sessions")
        self.setObjectName("quiet")
        self.setAccessibleName("Search sessions")
        self.setTextMargins(scaled(19), 0, 0, 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.text():
            self.clear()
        else:
            self.dismissed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            draw_icon(painter, "search", 8, self.height() // 2)


class Sidebar(QFrame):
    asked = Signal(str)  # the name of one of the window's commands
    session_opened = Signal(str)
    left = Signal()  # the person has made their choice, and is done here
    proposal_opened = Signal(object)

    def __init__(self, history: History, saved_state: SavedState) -> None:
        super().__init__()
        self.setObjectName("side")
        self._history, self._saved_state = history, saved_state
        self._shown: str | None = None
        self._seen: set[str] = set()  # once opened, a session stays in its folded group
        self._unfolded: Counter[str] = Counter()
        self.query = ""  # the one whose results are listed
        self._found: dict[str, str] = {}
        self._is_enter_waiting = False  # for the results of what has been typed
        self._find = CoalescedJob(self._read_found)
        self.new = Chip("New session", "plus", partial(self.asked.emit, "new"), plain=True)
        self.new.set_value("New session")
        self.grouping = Chip("Arrange the sessions", "filter", self._open_grouping)
        self.search = SessionSearch()
        top = column(row(self.new, None, self.grouping, spacing=0), self.search, margins=(10, 14, 10, 2))
        self._column = column(top, None, spacing=0)
        self.setLayout(self._column)

    def start(self) -> None:
        """After the first paint, before which the lists have nothing to show."""
        from picker.gui.sessions.approval_list import ApprovalList
        from picker.gui.sessions.session_list import SessionList

        self.approvals, self.sessions = ApprovalList(), SessionList(self._history)
        self._approvals_heading, self.empty = label("", "heading"), label("", "small", wrap=True)
        for text in (self._approvals_heading, self.empty):
            text.setContentsMargins(15, 10, 12, 4)
        self._column.takeAt(1)
        for part in (self._approvals_heading, self.approvals, self.empty):
            self._column.addWidget(part)
            part.hide()
        self._column.addWidget(self.sessions, 1)
        self._connect()

    def mark(self, session_id: str | None) -> None:
        self._shown = session_id
        if session_id and session_id not in self._seen:
            self._seen.add(session_id)
            self._show_sessions()
        self.sessions.place_on(self.sessions.row_of(session_id))

    def found_word(self, session_id: str) -> str:
        """What the search has matched in one of its messages, as it is written there."""
        from picker.store.words import places_of

        excerpt = self._found.get(session_id, "")
        return max((excerpt[start:end] for start, end in places_of(self.query, excerpt)), key=len, default="")

    def step(self, rows: int) -> None:
        self.sessions.step(rows)
        if self.sessions.current() >= 0 and not self.sessions.session_at(self.sessions.current()):
            self.sessions.step(rows)

    def toggle_grouping(self) -> None:
        self._saved_state.groups_by_project = not self._saved_state.groups_by_project
        self._show_sessions()

    def _connect(self) -> None:
        history, sessions = self._history, self.sessions
        sessions.moved.connect(self._open)
        for signal in (sessions.picked, sessions.entered):
            signal.connect(self._choose)
        for signal in (self.approvals.picked, self.approvals.entered):
            signal.connect(lambda row: self.proposal_opened.emit(history.pending[row]))
        sessions.menu_asked.connect(self._open_menu)
        self.search.textChanged.connect(self._find)
        self.search.stepped.connect(self.step)
        self.search.dismissed.connect(self.left)
        self.search.returnPressed.connect(self._enter)
        history.changed.connect(self._refresh)

    def _enter(self) -> None:
        self._is_enter_waiting = self.search.text().strip() != self.query
        if not self._is_enter_waiting:
            self._choose(max(self.sessions.current(), 0))

    def _open(self, row: int) -> None:
        if session := self.sessions.session_at(row):
            self.session_opened.emit(session.id)

    def _choose(self, row: int) -> None:
        if self.sessions.session_at(row):
            self._open(row)
            self.left.emit()
        elif row < self.sessions.count():
            self._unfolded[self.sessions.rows[row].group] += 1
            self._show_sessions()

    def _open_grouping(self) -> None:
        open_menu(
            self.grouping,
            [Item("Group by project", self.toggle_grouping, self._saved_state.groups_by_project)],
        )

    def _open_menu(self, at: QPoint) -> None:
        from picker.gui.sessions.session_actions import session_items

        sessions = self.sessions
        if session := sessions.session_at(sessions.current()):
            open_menu(sessions, session_items(self, self._history.live.context, session), at)

    async def _read_found(self) -> None:
        query, index = self.search.text().strip(), self._history.live.context.store.search
        self._found = await in_background(index.find, query, _MOST_FOUND) if query else {}
        self.query = query
        self._show_sessions()
        if self._is_enter_waiting:
            self._enter()

    def _refresh(self) -> None:
        history = self._history
        self._show_sessions()
        if self.query:
            self._find()
        self.approvals.headlines = history.headlines
        self.approvals.set_count(
            len(history.pending), min(self.approvals.current(), len(history.pending) - 1)
        )
        self.approvals.setFixedHeight(
            self.approvals.row_height * min(len(history.pending), _MOST_APPROVALS_SHOWN)
        )
        self._approvals_heading.setText(f"APPROVALS  {len(history.pending)}")
        for part in (self.approvals, self._approvals_heading):
            part.setVisible(bool(history.pending))

    def _show_sessions(self) -> None:
        from picker.gui.sessions.session_rows import found_rows, grouped_rows

        history, by_project = self._history, self._saved_state.groups_by_project
        if self.query:
            rows = found_rows(history, self._found)
        else:
            rows = grouped_rows(history, by_project=by_project, unfolded=self._unfolded, kept=self._seen)
        self.sessions.show_rows(rows, self._shown, self.query, self._found)
        self.empty.setText(
            "No title or message has all those words." if self.query else "What you launch appears here."
        )
        self.empty.setVisible(not rows)
