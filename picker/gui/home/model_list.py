"""The search box and the list under it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from picker.catalog.filters import LONGEST_QUERY
from picker.gui.data.choice import Choice
from picker.gui.data.saved_state import SavedState
from picker.gui.home.model_rows import SORTS, SUGGESTED, Rows, View
from picker.gui.home.model_table import ModelTable
from picker.gui.kit.layouts import column, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import Chip, button, rule
from picker.gui.threads import CoalescedJob, in_background
from picker.text import counted

_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -8, Qt.Key.Key_PageDown: 8}


class SearchBox(QLineEdit):
    """The search box, which keeps the focus and passes the arrows on to the list."""

    stepped = Signal(int)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self.stepped.emit(step)
        elif event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        else:
            super().keyPressEvent(event)


class ModelList(QWidget):
    entered = Signal()
    rows_changed = Signal()

    def __init__(self, choice: Choice, saved_state: SavedState, rows: Rows | None = None) -> None:
        super().__init__()
        self._choice = choice
        self._saved_state = saved_state
        self._sort = SUGGESTED
        self._has_been_shown = False
        self._before_search: str | None = None
        self.rebuild = CoalescedJob(self._rebuild)
        self.search = SearchBox(maxLength=LONGEST_QUERY + 100)
        self.search.setObjectName("bare")
        self.search.setAccessibleName("Search models")
        self.search.setFont(font(14))
        self.show_all = button("Show all", self.rebuild, "quiet")
        self.show_all.setCheckable(True)
        self.sort = Chip("Sort", "sort", self._open_sorts)
        self.table = ModelTable(choice, rows or Rows(choice.live.snapshot, self._view()))
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        magnifier = Chip("Search", "search", self.search.setFocus)
        magnifier.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        header = row(magnifier, (self.search, 1), self.sort, self.show_all, margins=(16, 6, 12, 6), spacing=4)
        header.insertSpacing(1, 5)
        self._body = column(self.table, margins=(0, 5, 0, 0))
        self.setLayout(column(header, rule(), (self._body, 1), spacing=0))

        self.search.textChanged.connect(self._search)
        self.search.stepped.connect(self.table.step)
        self.search.returnPressed.connect(self.entered)
        self.table.moved.connect(self._pick)
        self.table.picked.connect(self._pick)
        self.table.entered.connect(self.entered)
        choice.changed.connect(self.table.follow_choice)
        choice.scope_changed.connect(self._rescope)
        self._show_rows()
        self.table.search("")

    def add_placeholder(self, widget: QWidget) -> None:
        """For the table's place, while that is hidden."""
        self._body.addWidget(widget)

    def _view(self) -> View:
        choice = self._choice
        first = (
            *self._saved_state.recent_models[:3],
            *choice.live.snapshot.settings.favorite_models,
            *self._saved_state.recent_models,
        )
        return View(
            choice.project,
            choice.request.agent,
            choice.request.payer,
            first,
            self._sort,
            self.show_all.isChecked(),
        )

    def showEvent(self, event: QShowEvent) -> None:
        if self._has_been_shown:
            self.rebuild()
        self._has_been_shown = True

    def _rescope(self) -> None:
        self.rebuild()

    async def _rebuild(self) -> None:
        if not isValid(self):
            return
        snapshot, view = self._choice.live.snapshot, self._view()
        if self.table.rows.is_for(snapshot, view):
            self.table.viewport().update()
            return
        is_resorted = view.sort != self.table.rows.view.sort
        rows = await in_background(Rows, snapshot, view)
        if not isValid(self):  # a popover that has closed meanwhile
            return
        self.table.replace_rows(rows)
        if is_resorted:
            self.table.scrollToTop()
        self._show_rows()

    def _show_rows(self) -> None:
        offered = self.table.rows.offered
        self.search.setPlaceholderText(f"Search {counted(len(offered), 'model')}")
        if offered and not (self._choice.request.model or self._choice.request.preset):
            self._choice.update(model=offered[0].id)
        self.rows_changed.emit()

    def _search(self, query: str) -> None:
        """The best match is the choice while the text stands. Clearing the text takes that back."""
        if not self.table.query:
            self._before_search = self._choice.request.model or self._choice.model_id
        self.table.search(query)
        if self.table.query:
            self._choose(self.table.model_at(0))
        else:
            self._choose(self._before_search or self.table.model_at(0))

    def _pick(self, row: int) -> None:
        if entry := self.table.entry_at(row):
            self._before_search = entry.id
        self._choose(self.table.model_at(row))

    def _choose(self, model: str | None) -> None:
        if model is None or model != self._choice.model_id:
            self._choice.update(model=model)

    def _open_sorts(self) -> None:
        open_menu(self.sort, [Item(name, partial(self._sort_by, name), name == self._sort) for name in SORTS])

    def _sort_by(self, name: str) -> None:
        self._sort = name
        self.sort.set_value("", "text" if name == SUGGESTED else "accent")
        self.rebuild()
