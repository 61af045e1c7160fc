"""The rows that a search leaves: a chosen model that has gone, the matches, and the text as it was typed."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent

from picker.catalog.enrichment import Entry
from picker.catalog.names import read_model_string
from picker.gate.preview import reason_left_out
from picker.gui.data.choice import Choice
from picker.gui.home import row_painter
from picker.gui.home.cures import CURE_LABELS, advice_of, cure_of, subject_of
from picker.gui.home.model_rows import Rows
from picker.gui.home.row_painter import ACTION_WIDTH, ROW_HEIGHT, RowContent, columns
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import text_painter
from picker.gui.kit.theme import scaled
from picker.state.explanations import Explanation, explain
from picker.state.model_list import ModelRow, trouble_of
from picker.state.route_options import route_options

_FEWEST_FETCHED = 12


class RowAction(NamedTuple):
    name: str
    subject: str  # a model's id, or for a cure, what it changes
    text: str
    icon: str = ""


class ModelTable(PaintedList):
    acted = Signal(str, str)  # a RowAction's name and subject
    compare_toggled = Signal(str)

    def __init__(self, choice: Choice, rows: Rows) -> None:
        super().__init__("Models", ROW_HEIGHT)
        self.rows = rows
        self.query = ""
        self.matches = 0  # how many models the query finds
        self._names = ""  # the query without its filters
        self.compared: list[str] | None = None  # None where there is nowhere to compare them
        self._choice = choice
        self._unlisted: list[ModelRow] = []
        self._found: list[ModelRow] = []
        self._more: Iterator[ModelRow] | None = None
        self._offers_typed = False
        self._route_counts: dict[str, int] = {}
        self.verticalScrollBar().valueChanged.connect(self._fetch_near_end)

    def search(self, query: str) -> None:
        """Goes to the best match. With no query, to the model that is chosen."""
        self.query = query.strip()
        self._find()
        if self.query:
            self.set_count(self._total(), 0, top=0)
        else:
            self._add_unlisted_choice()
            self.set_count(self._total(), self._row_of_choice(), top=0)
            self.scrollTo(self.currentIndex())

    def replace_rows(self, rows: Rows) -> None:
        """Keeps the selection by id, and in view if it was; otherwise the same model at the top edge."""
        was_in_view = self._shows_current(self.viewport().height())
        scrolled = self.verticalScrollBar().value()
        anchor = self.entry_at(scrolled // self.row_height) if scrolled else None
        loaded, self.rows, self._route_counts = len(self._found), rows, {}
        self._find()
        if self._more:
            self._fetch(loaded - len(self._found))
        self._add_unlisted_choice()
        anchor_row = self._row_of(anchor.id) if anchor else -1
        top = anchor_row * self.row_height + scrolled % self.row_height if anchor_row >= 0 else scrolled
        self.set_count(self._total(), self._row_of_choice(), top)
        if was_in_view:
            self.scrollTo(self.currentIndex())

    def follow_choice(self) -> None:
        row = self._row_of_choice()
        if row < 0 and self._choice.request.model:
            self.replace_rows(self.rows)
            row = self._row_of_choice()
        if row != self.current():
            self.place_on(row)
        self.viewport().update()

    @property
    def first_listed(self) -> int:
        return len(self._unlisted)

    def holds_choice(self, row: int) -> bool:
        return row == self._row_of_choice() or not 0 <= row < self.count()

    def entry_at(self, row: int) -> Entry | None:
        found = self._at(row)
        return found.entry if found else None

    def model_at(self, row: int) -> str | None:
        entry = self.entry_at(row)
        return entry.id if entry else self.query if 0 <= row < self.count() else None

    def content_at(self, row: int) -> RowContent:
        found, choice = self._at(row), self._choice
        if found is None:
            return RowContent(
                f"Launch “{self.query}” as typed",
                "If it cannot run, you get choices",
            )
        snapshot, ids = choice.live.snapshot, [entry.id for entry in found.copies]
        # The chosen row stands on the route that a launch would take.
        chosen = choice.preview.entry if choice.preview.plan and choice.model_id in ids else None
        content = row_painter.row_content(snapshot, chosen or found.entry, self._other_routes(found))
        aliases = tuple(alias for entry in found.copies for alias in entry.aliases)
        content = content._replace(
            aliases=aliases,
            is_favorite=any(name in snapshot.settings.favorite_models for name in (*ids, *aliases)),
            is_compared=any(model_id in ids for model_id in self.compared or ()),
            badge="default" if snapshot.settings.default_model in (*ids, *aliases) else content.badge,
        )
        if obstacle := self._obstacle(row):
            cure = self._cure(row)
            content = content._replace(
                problem="; ".join(filter(None, (obstacle.why, advice_of(obstacle)))),
                cure=cure.text if cure else "",
                is_alarming=row < len(self._unlisted) and not choice.live.reading and not self.query,
            )
        return content

    def row_text(self, row: int) -> str:
        return self.content_at(row).spoken()

    def row_tip(self, row: int, x: int) -> str:
        action = self._action_at(row, x)
        return action.text if action else self.row_text(row)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        icons = tuple(action.icon for action in self._actions(row)) if row == self.hovered else ()
        row_painter.paint_content(painter, rect, self.content_at(row), self._names, icons)

    def click_inside(self, row: int, x: int) -> bool:
        if action := self._action_at(row, x):
            self._act(action)
            return True
        at, found = columns(self.viewport().width()), self._at(row)
        if found and not at.is_narrow and at.route <= x < at.route_end and self._other_routes(found):
            corner = QPoint(at.route - 8, self.row_rect(row).bottom())
            open_menu(self, self._route_items(found), self.viewport().mapToGlobal(corner))
            return True
        return False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        row, found = self.current(), self._at(self.current())
        actions = [*filter(None, [self._cure(row)]), *self._actions(row)]
        items: list[Item | None] = [Item(action.text, partial(self._act, action)) for action in actions]
        if found and self._other_routes(found):
            items += [None, *self._route_items(found)]
        if items:
            open_menu(self, items, event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.query and not self.count():
            words, text, width = "No model matches all of that", text_painter(), self.viewport().width()
            with QPainter(self.viewport()) as painter:
                text.draw(painter, words, max(16, (width - text.width(words)) // 2), 48, width - 32, "dim")

    def resizeEvent(self, event: QResizeEvent) -> None:
        was_in_view = self._shows_current(event.oldSize().height())
        super().resizeEvent(event)
        self._fetch_near_end(self.verticalScrollBar().value())
        if was_in_view:
            self.scrollTo(self.currentIndex())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.scrollTo(self.currentIndex())

    def _shows_current(self, height: int) -> bool:
        return self.current() < 0 or -self.row_height < self.row_rect(self.current()).top() < height

    def _at(self, row: int) -> ModelRow | None:
        if 0 <= row < len(self._unlisted):
            return self._unlisted[row]
        row -= len(self._unlisted)
        return self._found[row] if 0 <= row < len(self._found) else None

    def _other_routes(self, found: ModelRow) -> int:
        if found.id not in self._route_counts:
            is_listed = self.rows.position_of(found.id) is not None
            self._route_counts[found.id] = len(route_options(self.rows, found)[1:]) if is_listed else 0
        return self._route_counts[found.id]

    def _route_items(self, found: ModelRow) -> list[Item]:
        choice, snapshot = self._choice, self._choice.live.snapshot
        return [
            Item(
                " · ".join(filter(None, (option.label, option.price, trouble_of(snapshot, option.entry)))),
                partial(choice.use_route, option),
                choice.is_on(option),
            )
            for option in route_options(self.rows, found)
        ]

    def _act(self, action: RowAction) -> None:
        if action.name == "compare":
            self.compare_toggled.emit(action.subject)
        else:
            self.acted.emit(action.name, action.subject)

    def _actions(self, row: int) -> list[RowAction]:
        entry = self.entry_at(row)
        if entry is None or self._obstacle(row):
            return []
        content = self.content_at(row)
        favourite = "Remove from favourites" if content.is_favorite else "Add to favourites"
        compare = RowAction("compare", entry.id, "Unpin" if content.is_compared else "Pin to compare", "pin")
        return [
            RowAction("favorite", entry.id, favourite, "star"),
            *([] if self.compared is None else [compare]),
            RowAction("default", entry.id, "Set as default", "home"),
            RowAction("hide", entry.id, "Hide", "eye-off"),
        ]

    def _cure(self, row: int) -> RowAction | None:
        entry, obstacle = self.entry_at(row), self._obstacle(row)
        if not (entry and obstacle and (cure := cure_of(obstacle, is_new=self._choice.is_new))):
            return None
        return RowAction(cure, subject_of(cure, entry.id, obstacle.provider), CURE_LABELS[cure])

    def _action_at(self, row: int, x: int) -> RowAction | None:
        at = columns(self.viewport().width())
        if x >= at.cure:
            return self._cure(row)
        actions = [] if at.is_narrow else self._actions(row)
        position = (x - at.abilities + 6) // scaled(ACTION_WIDTH) + len(actions)
        return actions[position] if 0 <= position < len(actions) else None

    def _obstacle(self, row: int) -> Explanation | None:
        found, snapshot, view = self._at(row), self._choice.live.snapshot, self.rows.view
        if found is None:
            return None
        reason, built_from = found.reason, self.rows.snapshot
        if row < len(self._unlisted):
            scope = built_from.scope(view.project)
            reason = reason_left_out(built_from.inventory, scope, found.id, view.agent, view.payer)
        return explain(snapshot, found.id, reason, view.project) if reason else None

    def _find(self) -> None:
        self._unlisted, self._offers_typed = [], False
        self._names, filters, _ = self.rows.read(self.query)
        if not self.query:
            self._found, self._more = self.rows.rows, None
            return
        inventory = self.rows.snapshot.inventory
        named = read_model_string(self.query, inventory)
        # With an agent's prefix, only the text as it was typed says all that is meant.
        exact = named.model_id if named.agent is None and inventory.is_known(named.model_id or "") else None
        matches = self.rows.search(self.query)
        self._found, self._more, self.matches = [], matches.rows, matches.count
        self._offers_typed = exact is None and not filters
        if exact and (found := self.rows.row_of(exact)):
            self._found, self.matches = [found], max(1, matches.count)
            self._more = (row for row in matches if row.copies is not found.copies)
        elif exact:
            self._unlisted = [_alone(inventory.described(exact))]
        self._fetch(self._page)

    @property
    def _page(self) -> int:
        """Enough to scroll."""
        return max(_FEWEST_FETCHED, self.viewport().height() // self.row_height + 7)

    def _fetch(self, count: int) -> None:
        if self._more and count > 0:
            page = list(islice(self._more, count))
            self._found += page
            self._more = self._more if len(page) == count else None

    def _fetch_near_end(self, scrolled: int) -> None:
        if self._more and scrolled > self.verticalScrollBar().maximum() - 5 * self.row_height:
            was_on_typed = self.current() == self.count() - 1 and self._offers_typed
            if not was_on_typed:
                current = self.current()
                self._fetch(2 * max(self._page, len(self._found)))
                self.set_count(self._total(), current)

    def _add_unlisted_choice(self) -> None:
        """A chosen model that can no longer run is marked, never swapped."""
        entry = self._choice.preview.entry
        is_typed = self._choice.request.model == self.query
        if entry and self.rows.position_of(entry.id) is None and not is_typed and self._row_of(entry.id) < 0:
            self._unlisted.insert(0, _alone(entry))

    def _total(self) -> int:
        return len(self._unlisted) + len(self._found) + self._offers_typed

    def _row_of_choice(self) -> int:
        if self._offers_typed and self._choice.request.model == self.query:
            return self._total() - 1
        return self._row_of(self._choice.model_id)

    def _row_of(self, model_id: str | None) -> int:
        for row, found in enumerate(self._unlisted + self._found if self.query else self._unlisted):
            if any(entry.id == model_id for entry in found.copies):
                return row
        position = None if self.query else self.rows.position_of(model_id)
        return -1 if position is None else len(self._unlisted) + position


def _alone(entry: Entry) -> ModelRow:
    return ModelRow(entry, entry.id, [entry])
