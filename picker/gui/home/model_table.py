"""The rows that a search leaves: a chosen model that has gone, the matches, and the text as it was typed."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter, QResizeEvent, QShowEvent

from picker.catalog.enrichment import Entry
from picker.catalog.names import read_model_string
from picker.gate.preview import reason_left_out
from picker.gui.data.choice import Choice
from picker.gui.home import row_painter
from picker.gui.home.model_rows import Rows
from picker.gui.home.row_painter import ACTION_WIDTH, ROW_HEIGHT, RowContent
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.painted_list import PaintedList
from picker.state.explanations import Explanation, explain

PAGE = 40
CURE_LABELS = {
    "add_key": "Add key",
    "enable": "Enable",
    "unhide": "Unhide",
    "declare": "Declare",
    "retry": "Retry",
}


class RowAction(NamedTuple):
    name: str
    subject: str  # a model's id, or for a cure, its provider
    text: str
    icon: str = ""


class ModelTable(PaintedList):
    acted = Signal(str, str)  # a RowAction's name and subject

    def __init__(self, choice: Choice, rows: Rows) -> None:
        super().__init__("Models", ROW_HEIGHT)
        self.rows = rows
        self.query = ""
        self._choice = choice
        self._pinned: list[Entry] = []
        self._found: list[Entry] = []
        self._more: Iterator[Entry] | None = None
        self._offers_typed = False
        self.verticalScrollBar().valueChanged.connect(self._fetch_near_end)

    def search(self, query: str) -> None:
        """Goes to the best match. With no query, to the model that is chosen."""
        self.query = query.strip()
        self._find()
        if self.query:
            self.set_count(self._total(), 0, top=0)
        else:
            self._pin_choice()
            self.set_count(self._total(), self._row_of_choice(), top=0)
            self.scrollTo(self.currentIndex())

    def replace_rows(self, rows: Rows) -> None:
        """Keeps the selection by id, and in view if it was; otherwise the same model at the top edge."""
        was_in_view = self._shows_current(self.viewport().height())
        scrolled = self.verticalScrollBar().value()
        anchor = self.entry_at(scrolled // self.row_height) if scrolled else None
        loaded, self.rows = len(self._found), rows
        self._find()
        if self._more:
            self._fetch(loaded - len(self._found))
        self._pin_choice()
        anchor_row = self._row_of(anchor.id) if anchor else -1
        top = anchor_row * self.row_height + scrolled % self.row_height if anchor_row >= 0 else scrolled
        self.set_count(self._total(), self._row_of_choice(), top)
        if was_in_view:
            self.scrollTo(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        was_in_view = self._shows_current(event.oldSize().height())
        super().resizeEvent(event)
        if was_in_view:
            self.scrollTo(self.currentIndex())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.scrollTo(self.currentIndex())

    def _shows_current(self, height: int) -> bool:
        return self.current() < 0 or -self.row_height < self.row_rect(self.current()).top() < height

    def follow_choice(self) -> None:
        if self.model_at(self.current()) not in (self._choice.request.model, self._choice.model_id or ""):
            if self._row_of_choice() < 0:
                self.replace_rows(self.rows)
            self.place_on(self._row_of_choice())

    def entry_at(self, row: int) -> Entry | None:
        if 0 <= row < len(self._pinned):
            return self._pinned[row]
        row -= len(self._pinned)
        return self._found[row] if 0 <= row < len(self._found) else None

    def model_at(self, row: int) -> str | None:
        entry = self.entry_at(row)
        return entry.id if entry else self.query if 0 <= row < self.count() else None

    def content_at(self, row: int) -> RowContent:
        entry = self.entry_at(row)
        if entry is None:
            return RowContent(
                f"Launch “{self.query}” as typed",
                "It is checked first, and refused with choices if it cannot run",
            )
        snapshot = self._choice.live.snapshot
        content = row_painter.row_content(snapshot, entry)._replace(
            is_favorite=entry.id in snapshot.settings.favorite_models
        )
        if self._is_default(entry):
            content = content._replace(badge="default")
        if obstacle := self._obstacle(row, entry):
            content = content._replace(
                problem=obstacle.why if obstacle.cure else str(obstacle),
                cure=CURE_LABELS.get(obstacle.cure or "", ""),
                is_alarming=row < len(self._pinned) and not self._choice.live.reading and not self.query,
            )
        return content

    def row_text(self, row: int) -> str:
        return self.content_at(row).spoken()

    def row_tip(self, row: int, x: int) -> str:
        action = self._action_at(row, x)
        return action.text if action else self.row_text(row)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        icons = tuple(action.icon for action in self._actions(row)) if row == self.hovered else ()
        row_painter.paint_content(painter, rect, self.content_at(row), self.query, icons)

    def click_inside(self, row: int, x: int) -> bool:
        if action := self._action_at(row, x):
            self.acted.emit(action.name, action.subject)
        return action is not None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if actions := [*filter(None, [self._cure(self.current())]), *self._actions(self.current())]:
            items = [
                Item(action.text, partial(self.acted.emit, action.name, action.subject)) for action in actions
            ]
            open_menu(self, items, event.globalPos())

    def _actions(self, row: int) -> list[RowAction]:
        entry = self.entry_at(row)
        if entry is None or self._obstacle(row, entry):
            return []
        is_favorite = entry.id in self._choice.live.snapshot.settings.favorite_models
        return [
            RowAction(
                "favorite", entry.id, "Remove from favourites" if is_favorite else "Add to favourites", "star"
            ),
            RowAction("default", entry.id, "Set as default", "pin"),
            RowAction("hide", entry.id, "Hide", "eye-off"),
        ]

    def _cure(self, row: int) -> RowAction | None:
        entry = self.entry_at(row)
        obstacle = self._obstacle(row, entry) if entry else None
        if not (entry and obstacle and obstacle.cure):
            return None
        subject = entry.id if obstacle.cure == "unhide" else obstacle.provider
        return RowAction(obstacle.cure, subject, CURE_LABELS[obstacle.cure])

    def _action_at(self, row: int, x: int) -> RowAction | None:
        width, actions = self.viewport().width(), self._actions(row)
        if row_painter.is_on_cure(width, x):
            return self._cure(row)
        edge = row_painter.right_edge_of_actions(width, self.content_at(row))
        position = (x - edge) // ACTION_WIDTH + len(actions) if edge else -1
        return actions[position] if 0 <= position < len(actions) else None

    def _is_default(self, entry: Entry) -> bool:
        default = self._choice.live.snapshot.settings.default_model
        return default in (entry.id, *entry.aliases)

    def _obstacle(self, row: int, entry: Entry) -> Explanation | None:
        snapshot, view = self._choice.live.snapshot, self.rows.view
        reason = self.rows.reasons.get(entry.id)
        if row < len(self._pinned) and entry.id not in self.rows.positions:
            reason = reason_left_out(self.rows.inventory, self.rows.scope, entry.id, view.agent, view.payer)
        return explain(snapshot, entry.id, reason, view.project) if reason else None

    def _find(self) -> None:
        self._pinned, self._offers_typed = [], False
        if not self.query:
            self._found, self._more = self.rows.entries, None
            return
        named = read_model_string(self.query, self.rows.inventory)
        # With an agent's prefix, only the text as it was typed says all that is meant.
        exact = (
            named.model_id
            if named.agent is None and self.rows.inventory.is_known(named.model_id or "")
            else None
        )
        self._found, self._more = [], self.rows.search(self.query)
        self._offers_typed = exact is None
        if exact:
            position = self.rows.positions.get(exact)
            self._more = (entry for entry in self._more if entry.id != exact)
            if position is None:
                self._pinned = [self.rows.inventory.described(exact)]
            else:
                self._found = [self.rows.entries[position]]
        self._fetch(PAGE)

    def _fetch(self, count: int) -> None:
        if self._more and count > 0:
            page = list(islice(self._more, count))
            self._found += page
            self._more = self._more if len(page) == count else None

    def _fetch_near_end(self, scrolled: int) -> None:
        if self._more and scrolled > self.verticalScrollBar().maximum() - 5 * ROW_HEIGHT:
            was_on_typed = self.current() == self.count() - 1 and self._offers_typed
            if not was_on_typed:
                current = self.current()
                self._fetch(max(PAGE, len(self._found)))
                self.set_count(self._total(), current)

    def _pin_choice(self) -> None:
        """A chosen model that is no longer on offer is marked, never swapped."""
        entry = self._choice.preview.entry
        is_typed = self._choice.request.model == self.query
        if entry and entry.id not in self.rows.positions and not is_typed and entry not in self._pinned:
            self._pinned.insert(0, entry)

    def _total(self) -> int:
        return len(self._pinned) + len(self._found) + self._offers_typed

    def _row_of_choice(self) -> int:
        if self._offers_typed and self._choice.request.model == self.query:
            return self._total() - 1
        return self._row_of(self._choice.model_id)

    def _row_of(self, model_id: str | None) -> int:
        listed = self._pinned + self._found if self.query else self._pinned
        row = next((row for row, entry in enumerate(listed) if entry.id == model_id), -1)
        if row < 0 and not self.query and model_id in self.rows.positions:
            return len(self._pinned) + self.rows.positions[model_id]
        return row
