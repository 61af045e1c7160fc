"""The search box and the list under it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from picker.catalog.enrichment import Entry
from picker.catalog.filters import LONGEST_QUERY
from picker.catalog.ordering import Sort, without_sort
from picker.gui.data.choice import Choice
from picker.gui.data.saved_state import SavedState
from picker.gui.home.model_rows import Rows
from picker.gui.home.model_table import ModelTable
from picker.gui.kit.layouts import column, row
from picker.gui.kit.theme import font, scaled
from picker.gui.kit.widgets import Chip, rule
from picker.gui.threads import CoalescedJob, in_background, next_frame
from picker.state.model_list import ListView
from picker.text import counted

if TYPE_CHECKING:
    from picker.gui.home.comparison import PinnedStrip
    from picker.gui.home.list_controls import Filters, Heads


_HEADS_HEIGHT = 26
_MOST_COMPARED = 4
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
    tried = Signal(list)  # the ids of the pinned models, to run one prompt on

    def __init__(self, choice: Choice, saved_state: SavedState, rows: Rows | None = None) -> None:
        super().__init__()
        self._choice = choice
        self._saved_state = saved_state
        self._sort: tuple[Sort, bool] = ("best", False)
        self._typed_sort: Sort | None = None
        self._is_sort_for_query = False  # the head was clicked while this search stood
        self.shows_all = self._has_been_shown = False
        self._goes_to_top = self._is_enter_waiting = False  # both until the rows are in their new order
        self._guess: str | None = None  # a first row that nobody chose, while its list is unread
        self._before_search: str | None = None
        self.filters: Filters | None = None
        self.heads: Heads | None = None
        self.pinned: PinnedStrip | None = None
        self.rebuild = CoalescedJob(self._rebuild)
        self.search = SearchBox(maxLength=LONGEST_QUERY + 100)
        self.search.setObjectName("bare")
        self.search.setAccessibleName("Search models")
        self.search.setFont(font(14))
        self.table = ModelTable(choice, rows or Rows(choice.live.snapshot, self._view()))
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        magnifier = Chip("Search", "search", self.search.setFocus)
        magnifier.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._header = row(magnifier, (self.search, 1), margins=(15, 6, 12, 6), spacing=8)
        self._body = column(self.table, margins=(0, scaled(_HEADS_HEIGHT), 0, 0), spacing=0)
        self.setLayout(column(self._header, rule(), (self._body, 1), spacing=0))

        self.search.textChanged.connect(self._search)
        self.search.stepped.connect(self.table.step)
        self.search.returnPressed.connect(self._enter)
        self.table.moved.connect(self._pick)
        self.table.picked.connect(self._pick)
        self.table.entered.connect(self.entered)
        self.table.compare_toggled.connect(self.toggle_compared)
        choice.changed.connect(self.table.follow_choice)
        choice.scope_changed.connect(self._rescope)
        self._show_rows()
        self.table.search("")

    def start(self) -> None:
        """After the first paint, which has left room for all this."""
        from picker.gui.home.list_controls import Filters, Heads

        self.filters = Filters(self)
        self.heads = Heads(self, self.filters)
        self.heads.setFixedHeight(scaled(_HEADS_HEIGHT))
        self._header.addWidget(self.filters)
        self._body.setContentsMargins(0, 0, 0, 0)
        self._body.insertWidget(0, self.heads)
        self.filters.fit(self.width())
        self._show_rows()
        self.search.textChanged.connect(lambda: self._announce(with_count=True))
        self.search.stepped.connect(lambda: self._announce(with_count=False))
        self.rebuild()

    def add_placeholder(self, widget: QWidget) -> None:
        """For the table's place, while that is hidden."""
        self._body.addWidget(widget)

    @property
    def order(self) -> tuple[Sort, bool]:
        """The sort and whether it is reversed. A sort word, or a name typed since, comes before a column's head."""
        if self._typed_sort:
            return self._typed_sort, False
        is_earlier = self._sort[0] != "best" and not self._is_sort_for_query
        return ("best", False) if is_earlier and self.table.rows.read(self.table.query).text else self._sort

    def sort_by(self, sort: Sort, *, reverse: bool = False) -> None:
        if self._typed_sort:
            self.search.setText(without_sort(self.search.text())[0])
        self._sort, self._goes_to_top = (sort, reverse), True
        self._is_sort_for_query = True
        self._show_controls()
        self.rebuild()

    def end_launch(self) -> None:
        """The search is over. The model that it found stays the choice, whatever was launched in its place."""
        self._choice.end_launch()
        if self._choice.preview.plan or self.table.rows.position_of(self._choice.model_id) is not None:
            self._before_search = self._choice.model_id
        self.search.clear()

    def toggle_all(self) -> None:
        self.shows_all = not self.shows_all
        self.rebuild()

    def toggle_compared(self, model_id: str) -> None:
        """One more than there is room for takes the place of the first."""
        from picker.gui.home.comparison import PinnedStrip

        found, pins = self.table.rows.row_of(model_id), self.table.compared or []
        ids = [entry.id for entry in found.copies] if found else [model_id]
        others = [pin for pin in pins if pin not in ids]
        self.table.compared = (others if others != pins else [*pins, model_id])[-_MOST_COMPARED:]
        self.table.viewport().update()
        if self.pinned is None:
            self.pinned = PinnedStrip(self.toggle_compared, self.compare, self.try_pinned)
            self._body.addWidget(self.pinned)
        self.pinned.show_models(self._compared())

    def try_pinned(self) -> None:
        """With none pinned, the chosen model, which can be tried on other agents and levels."""
        if models := [entry.id for entry in self._compared()] or list(filter(None, [self._choice.model_id])):
            self.tried.emit(models)

    def compare(self) -> None:
        from picker.gui.home.comparison import Comparison

        if len(entries := self._compared()) > 1:
            Comparison(self, self._choice, entries)

    def showEvent(self, event: QShowEvent) -> None:
        if self._has_been_shown:
            self.rebuild()
        self._has_been_shown = True

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.filters:
            self.filters.fit(self.width())

    def _compared(self) -> list[Entry]:
        rows, inventory = self.table.rows, self._choice.live.snapshot.inventory
        found = {pin: rows.row_of(pin) for pin in self.table.compared or ()}
        return [listed.entry if listed else inventory.described(pin) for pin, listed in found.items()]

    def _view(self) -> ListView:
        choice, recents = self._choice, tuple(self._saved_state.recent_models)
        return ListView(choice.project, choice.request.agent, choice.listed_payer, recents, *self.order)

    def _rescope(self) -> None:
        self.rebuild()

    async def _rebuild(self) -> None:
        if not isValid(self):
            return
        snapshot, view, shows_all = self._choice.live.snapshot, self._view(), self.shows_all
        if not self.table.rows.is_for(snapshot, view, shows_all=shows_all):
            rows = await in_background(lambda: Rows(snapshot, view, shows_all=shows_all).prepare_rows())
            if self.table.query:
                await in_background(rows.prepare_search)
            if not isValid(self):  # a popover that has closed meanwhile
                return
            self.table.replace_rows(rows)
            self._show_rows()
        self.table.viewport().update()
        if self._goes_to_top and self._is_in_order:
            self._goes_to_top = False
            self._choose(self.table.model_at(self.table.first_listed) or self._choice.request.model)
            self.table.scrollToTop()
        if self._is_enter_waiting:
            self._enter()
        await next_frame()
        if isValid(self):
            await in_background(self.table.rows.prepare_search)

    @property
    def _is_in_order(self) -> bool:
        return (self.table.rows.view.sort, self.table.rows.view.reverse) == self.order

    def _show_rows(self) -> None:
        rows = self._choice.models = self.table.rows
        self.search.setPlaceholderText(f"Search {counted(rows.offered_count, 'model')}")
        request = self._choice.request
        is_guess_gone = request.model == self._guess and rows.position_of(self._guess) is None
        if rows.offered_count and not request.preset and (not request.model or is_guess_gone):
            self._guess = rows.rows[0].id
            self._choice.update(model=rows.rows[0].id)
            if request.model:
                self.table.replace_rows(rows)  # without the row that marked it
        if not rows.awaits_list(self._guess):
            self._guess = None
        self._show_controls()
        self.rows_changed.emit()

    def _show_controls(self) -> None:
        if self.filters and self.heads:
            self.filters.refresh()
            self.heads.refresh()
            for part in (self.filters, self.heads):
                part.setVisible(bool(self.table.rows.rows))

    def _search(self, text: str) -> None:
        """The best match is the choice while the text stands. Clearing the text takes that back."""
        if not (self.table.query or self._typed_sort):
            self._before_search = self._choice.request.model or self._choice.model_id
            self._is_sort_for_query = False
        query, self._typed_sort = without_sort(text)
        self._is_enter_waiting = False
        self.table.search(query)
        best = self.table.model_at(0)
        self._choose((best or self._before_search) if text.strip() else (self._before_search or best))
        self._show_controls()
        self._goes_to_top = bool(text.strip()) and not self._is_in_order
        if not self._is_in_order:
            self.rebuild()

    def _announce(self, *, with_count: bool) -> None:
        """The focus stays in the search box, so a screen reader would not notice the row that is chosen."""
        if QAccessible.isActive():
            table = self.table
            said = [f"{table.matches:,} found"] if with_count and table.query else []
            said += [table.row_text(table.current())] if table.current() >= 0 else []
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self.search, ". ".join(said)))

    def _enter(self) -> None:
        self._is_enter_waiting = self._goes_to_top
        if not self._goes_to_top and (self.table.count() or not self.table.query):
            self.entered.emit()

    def _pick(self, row: int) -> None:
        # The row that is chosen already keeps the route that it was given.
        if not self.table.holds_choice(row):
            self._choose(self.table.model_at(row))
        if self.table.entry_at(row):
            self._before_search, self._guess = self._choice.model_id, None

    def _choose(self, model: str | None) -> None:
        if model is None or model != self._choice.model_id:
            self._choice.update(model=model)
