"""The body of a coding agent's page: what it asks, what it has used, and what it has said and changed."""

from functools import cached_property, partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from picker.gui.changes.view import ChangesView
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column, readable, row
from picker.gui.kit.tabs import tab_bar
from picker.gui.kit.text import Fields
from picker.gui.kit.theme import scaled
from picker.gui.kit.tiles import Tiles
from picker.gui.kit.widgets import frame, rule
from picker.gui.sessions.agent_figures import agent_fields, agent_figures
from picker.gui.sessions.last_answer import LastAnswer, QuestionCard
from picker.gui.sessions.session_actions import raise_terminal
from picker.gui.sessions.stored import StoredSession
from picker.gui.sessions.transcript import Transcript

_TABS = ("Answer", "Changes", "Messages", "Details")
_ROOM_FOR_BOTH = 900


class AgentView(QWidget):
    """The page keeps its `transcript` filled. Where there is room, the changes stand beside the answer."""

    changes: ChangesView  # from the first `show_stored` on, which says whose they are

    def __init__(self, live: LiveSnapshot) -> None:
        super().__init__()
        self._live = live
        self._stored: StoredSession | None = None
        self.question = QuestionCard(self._show_terminal)
        self.tiles, self.answer, self.transcript = Tiles(one_line=True), LastAnswer(), Transcript(None)
        self._details = QWidget()
        self._divider = frame("rule")
        self._divider.setFixedWidth(1)
        self.tabs = tab_bar(_TABS)
        self.tabs.setAccessibleName("What it did")
        self.tabs.currentChanged.connect(self._arrange)
        top = column(self.question, self.tiles, row(self.tabs, None), margins=(16, 12, 16, 8), spacing=10)
        self._panes = row(
            (self.answer, 4), self._divider, (self.transcript, 1), (self._details, 1), spacing=0
        )
        self.setLayout(column(top, rule(), (self._panes, 1), spacing=0))
        self.setFocusProxy(self.tabs)

    @cached_property
    def details(self) -> Fields:
        """Made when it is first looked at."""
        fields = Fields(agent_fields(self._stored) if self._stored else (), name_width=96)
        self._details.setLayout(column(readable("Details", column(fields, None, margins=(20, 14, 20, 8)))))
        return fields

    def show_stored(self, stored: StoredSession) -> None:
        is_first, self._stored = self._stored is None, stored
        if is_first:
            self.changes = ChangesView(self._live, stored.session.id)
            self.changes.changed.connect(self._arrange)
            self._panes.insertWidget(2, self.changes, 5)
            self._arrange()
            # An answer takes about as long to lay out as the page does to build, so it gets a turn of its own.
            QTimer.singleShot(0, self, partial(self.answer.show_stored, stored))
        else:
            self.answer.show_stored(stored)
        self.question.show_stored(stored)
        self.tiles.show_figures(agent_figures(stored))
        if self._details.layout():
            self.details.set_fields(agent_fields(stored))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show_terminal(self) -> None:
        if self._stored:
            raise_terminal(self._live.context, self._stored.session)

    def _arrange(self) -> None:
        count, tab = len(self.changes.work.changes.files), _TABS[self.tabs.currentIndex()]
        self.tabs.setTabText(_TABS.index("Changes"), f"Changes ({count:,})" if count else "Changes")
        shows_both = tab == "Answer" and count > 0 and self.width() >= scaled(_ROOM_FOR_BOTH)
        self._divider.setVisible(shows_both)
        if tab == "Details":
            self.details.show()
        for name, pane in zip(
            _TABS, (self.answer, self.changes, self.transcript, self._details), strict=True
        ):
            pane.setVisible(name == tab or (name == "Changes" and shows_both))
