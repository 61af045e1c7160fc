"""The body of a coding agent's page: what it asks, what it has used, and what it has said and changed."""

from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column, row, scrolling
from picker.gui.kit.tabs import tab_bar
from picker.gui.kit.text import Fields
from picker.gui.kit.tiles import Tiles
from picker.gui.kit.widgets import rule
from picker.gui.sessions.agent_figures import agent_fields, agent_figures
from picker.gui.sessions.last_answer import LastAnswer, Question
from picker.gui.sessions.session_actions import raise_terminal
from picker.gui.sessions.stored import StoredSession
from picker.gui.sessions.transcript import Transcript


class AgentView(QWidget):
    """The page keeps its `transcript` filled."""

    _stored: StoredSession

    def __init__(self, live: LiveSnapshot) -> None:
        super().__init__()
        self._live = live
        self.question = Question(lambda: raise_terminal(live.context, self._stored.session))
        self.tiles, self.answer, self.transcript = Tiles(one_line=True), LastAnswer(), Transcript(None)
        self.details = Fields(name_width=96)
        self._panes: dict[str, QWidget] = {
            "Answer": self.answer,
            "Messages": self.transcript,
            "Details": scrolling(column(self.details, None, margins=(20, 14, 20, 8))),
        }
        self.tabs = tab_bar(self._panes)
        self.tabs.setAccessibleName("What it did")
        self.tabs.currentChanged.connect(self._arrange)
        top = column(self.question, self.tiles, row(self.tabs, None), margins=(16, 12, 16, 8), spacing=10)
        self.setLayout(column(top, rule(), *((pane, 1) for pane in self._panes.values()), spacing=0))
        self.setFocusProxy(self.tabs)
        self._arrange()

    def show_stored(self, stored: StoredSession) -> None:
        self._stored = stored
        self.question.show_stored(stored)
        self.tiles.show_figures(agent_figures(stored))
        self.answer.show_stored(stored)
        self.details.set_fields(agent_fields(stored))

    def _arrange(self) -> None:
        for position, pane in enumerate(self._panes.values()):
            pane.setVisible(position == self.tabs.currentIndex())
