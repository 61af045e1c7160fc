"""The sidebar, the middle and the panel. Side panes fold away as the window narrows."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from picker.gui.data.saved_state import SavedState

_ROOM_FOR_SIDEBAR, _ROOM_FOR_PANEL = 720, 1060


class Panes(QSplitter):
    def __init__(self, sidebar: QWidget, middle: QWidget, panel: QWidget, saved_state: SavedState) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._sidebar, self._middle, self._panel = sidebar, middle, panel
        self._saved_state = saved_state
        self._alone: QWidget | None = None  # a side pane that has the whole of a window too narrow to share
        self._is_panel_folded = False  # for the page on screen, whatever the person's wish
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        for pane, narrowest in ((sidebar, 170), (middle, 360), (panel, 260)):
            pane.setMinimumWidth(narrowest)
            self.addWidget(pane)
        self.setStretchFactor(1, 1)
        self.splitterMoved.connect(self._remember_widths)

    def toggle_sidebar(self) -> None:
        self._toggle(self._sidebar, "shows_sidebar", _ROOM_FOR_SIDEBAR)

    def toggle_panel(self) -> None:
        self._is_panel_folded = False
        self._toggle(self._panel, "shows_panel", _ROOM_FOR_PANEL)

    def fold_panel(self, is_folded: bool) -> None:
        if is_folded != self._is_panel_folded:
            self._is_panel_folded = is_folded
            self._arrange()

    def show_sidebar(self) -> None:
        if self._sidebar.isHidden():
            self.toggle_sidebar()

    def show_middle(self) -> None:
        if self._alone:
            self._alone = None
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._alone = None
            self._arrange()

    def _toggle(self, pane: QWidget, wish: str, room: int) -> None:
        if self.width() >= room:
            setattr(self._saved_state, wish, pane.isHidden())
        self._alone = pane if self.width() < room and self._alone is not pane else None
        self._arrange()

    def _arrange(self) -> None:
        saved_state, width, alone = self._saved_state, self.width(), self._alone
        self._sidebar.setVisible(
            alone is self._sidebar or (saved_state.shows_sidebar and width >= _ROOM_FOR_SIDEBAR and not alone)
        )
        wants_panel = saved_state.shows_panel and not self._is_panel_folded
        self._panel.setVisible(alone is self._panel or (wants_panel and width >= _ROOM_FOR_PANEL))
        self._middle.setVisible(alone is None or (alone is self._panel and width >= _ROOM_FOR_SIDEBAR))
        left = 0 if self._sidebar.isHidden() else saved_state.sidebar_width
        right = 0 if self._panel.isHidden() else saved_state.panel_width
        self.setSizes([left, width - left - right, right])

    def _remember_widths(self) -> None:
        left, _, right = self.sizes()
        self._saved_state.sidebar_width = left or self._saved_state.sidebar_width
        self._saved_state.panel_width = right or self._saved_state.panel_width
