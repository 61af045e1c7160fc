"""The pane on the right. Each tab is built when it is first shown."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from picker.gui.data.choice import Choice
from picker.gui.data.saved_state import SavedState
from picker.gui.kit.layouts import column
from picker.gui.kit.tabs import Tabs
from picker.gui.kit.widgets import rule

if TYPE_CHECKING:
    from picker.gui.panel.details import Details
    from picker.gui.panel.tool_results import ToolResults


class SidePanel(QFrame):
    def __init__(self, choice: Choice, saved_state: SavedState) -> None:
        super().__init__()
        self.setObjectName("side")
        self._home_choice = self._choice = choice
        self._saved_state = saved_state
        self._is_started = False
        self.details: Details | None = None
        self.tool_results: ToolResults | None = None
        self.tabs = Tabs({"Details": self._make_details, "Tool result": self._make_tool_results})
        self.tabs.opened.connect(lambda position: setattr(saved_state, "panel_tab", position))
        self.setLayout(
            column(column(self.tabs.bar, margins=(10, 12, 10, 8)), rule(), (self.tabs.pages, 1), spacing=0)
        )

    def start(self) -> None:
        """After the first paint, which this pane does not hold up."""
        self._is_started = True
        self._open_tab()

    def follow(self, choice: Choice) -> None:
        self._choice = choice
        if self.details:
            self.details.follow(choice)

    def showEvent(self, event: QShowEvent) -> None:
        self._open_tab()

    def _open_tab(self) -> None:
        if self._is_started and self.isVisible():
            self.tabs.open(self._saved_state.panel_tab % 2)

    def _make_details(self) -> "Details":
        from picker.gui.panel.details import Details

        self.details = Details(self._choice)
        return self.details

    def _make_tool_results(self) -> "ToolResults":
        from picker.gui.panel.tool_results import ToolResults

        self.tool_results = ToolResults(self._home_choice)
        return self.tool_results
