"""The filter chips beside the search box, and the column heads under it."""

from functools import partial
from typing import Protocol

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QWidget

from picker.catalog.filters import toggled
from picker.catalog.ordering import Sort
from picker.gui.home.model_table import ModelTable
from picker.gui.home.row_painter import columns
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.layouts import row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.painting import fill, outline, text_painter
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Action, Chip, on_click, tip

# A chip's filters: (chip, icon, in the menu). The chips that have no room are dropped from the end.
_FILTERS = {
    "tools 200k+": ("Coding", "terminal", "For coding: calls tools, with a context of 200k or more"),
    "tools": ("Tools", "tools", "Calls tools"),
    "200k+": ("200k+", "", "Context of 200k or more"),
    "vision": ("Vision", "vision", "Reads images"),
    "local": ("Local", "local", "Runs on this computer"),
    "thinking": ("Thinking", "thinking", "Thinks"),
    "free": ("Free", "", "Free"),
    "price<1": ("Under $1", "", "Under $1 for a million tokens in"),
}
_SAME_AS = {"200k": "200k+", "ctx>=200k": "200k+", "context>=200k": "200k+", "price<$1": "price<1"}
SORTS: dict[Sort, str] = {
    "best": "Best first",
    "price": "Cheapest first",
    "context": "Largest context first",
    "date": "Newest first",
}
_SEARCH_ROOM = 285


class Controlled(Protocol):
    """The list, as its controls see it."""

    table: ModelTable
    shows_all: bool

    @property
    def search(self) -> QLineEdit: ...
    @property
    def order(self) -> tuple[Sort, bool]: ...
    def sort_by(self, sort: Sort, *, reverse: bool = False) -> None: ...
    def toggle_all(self) -> None: ...


class _Toggle(QAbstractButton):
    """A painted button that leaves the focus in the search box when it is clicked."""

    def __init__(self, text: str, meaning: str, action: Action) -> None:
        super().__init__(checkable=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setText(text)
        self.setToolTip(tip(meaning))
        self.setAccessibleDescription(meaning)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        on_click(self, action)

    def nextCheckState(self) -> None:
        """It shows the list's state, and has none of its own."""


class FilterChip(_Toggle):
    def __init__(self, word: str, action: Action) -> None:
        text, self._icon, meaning = _FILTERS[word]
        super().__init__(text, meaning, action)
        self._indent = scaled(25) if self._icon else 9
        self.setFixedSize(QSize(self._indent + text_painter(12).width(text) + 9, scaled(24)))

    def paintEvent(self, event: QPaintEvent) -> None:
        is_on, middle = self.isChecked(), self.height() // 2
        colour = "accent" if is_on else "dim"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if is_on or self.underMouse():
                fill(painter, self.rect(), "accent_wash" if is_on else "hover")
            outline(
                painter, self.rect(), "accent" if self.hasFocus() else "accent_line" if is_on else "border"
            )
            if self._icon:
                draw_icon(painter, self._icon, 6, middle, colour)
            text_painter(12).draw(painter, self.text(), self._indent, middle, self.width(), colour)


class Filters(QWidget):
    """Each chip is a word in the search box, so the two cannot disagree."""

    def __init__(self, models: Controlled) -> None:
        super().__init__()
        self._models = models
        self._typed: dict[str, str] = {}  # the filters that are on, each as it is spelled in the box
        self.chips = {word: FilterChip(word, partial(self.toggle, word)) for word in _FILTERS}
        self.more = Chip("Filter and sort", "filter", self._open_menu)
        self.setLayout(row(*self.chips.values(), self.more, spacing=4))

    def toggle(self, words: str) -> None:
        """Takes them all out if they are all there, and otherwise adds those that are not."""
        search, is_on = self._models.search, self._is_on(words)
        query = search.text()
        for word in words.split():
            if is_on or word not in self._typed:
                query = toggled(query, self._typed.get(word, word))
        search.setText(f"{query} " if query else "")
        search.setFocus()

    def refresh(self) -> None:
        table = self._models.table
        self._typed = {_SAME_AS.get(word, word): word for word in table.rows.read(table.query).filters}
        for words, chip in self.chips.items():
            chip.setChecked(self._is_on(words))
        self.more.set_value("", "accent" if self._typed or self._models.shows_all else "text")

    def fit(self, width: int) -> None:
        room = width - scaled(_SEARCH_ROOM)
        for chip in self.chips.values():
            room -= chip.width() + 4
            chip.setVisible(room >= 0)

    def provider_items(self) -> list[Item]:
        rows = self._models.table.rows
        return [self._item(f"On {rows.snapshot.label(name)}", name.lower()) for name in rows.providers]

    def _is_on(self, words: str) -> bool:
        return self._typed.keys() >= {*words.split()}

    def _item(self, text: str, words: str) -> Item:
        return Item(text, partial(self.toggle, words), self._is_on(words))

    def _open_menu(self) -> None:
        models = self._models
        items = [
            *(self._item(meaning, word) for word, (_, _, meaning) in _FILTERS.items()),
            None,
            *self.provider_items(),
            None,
            *(
                Item(text, partial(models.sort_by, sort), (sort, False) == models.order)
                for sort, text in SORTS.items()
            ),
            None,
            Item("Show all, even what cannot run", models.toggle_all, models.shows_all),
        ]
        open_menu(self.more, items)


class Head(_Toggle):
    arrow = ""
    is_at_right = False

    def paintEvent(self, event: QPaintEvent) -> None:
        text, middle = text_painter(11, 600), self.height() // 2
        colour = "accent" if self.isChecked() else "text" if self.underMouse() else "dim"
        width = text.width(self.text())
        x = self.width() - 4 - width if self.is_at_right else 4
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                outline(painter, self.rect(), "accent_line", 5)
            text.draw(painter, self.text(), x, middle, width, colour)
            if self.arrow:
                beside = x - scaled(16) if self.is_at_right else x + width + 2
                draw_icon(painter, self.arrow, beside, middle, colour)


class Heads(QWidget):
    def __init__(self, models: Controlled, filters: Filters) -> None:
        super().__init__()
        self._models = models
        self.model = Head("MODEL", "Best first, or newest first", self._sort_by_model)
        self.route = Head(
            "RUNS ON", "Choose a provider", lambda: open_menu(self.route, filters.provider_items())
        )
        self.context = Head("CONTEXT", "Sort by context", partial(self._sort_by, "context"))
        self.price = Head(
            "IN / OUT", "Sort by price, in dollars a million tokens", partial(self._sort_by, "price")
        )
        self.route.arrow = "filter"
        self.route.setCheckable(False)
        self.context.is_at_right = self.price.is_at_right = True
        for head in (self.model, self.route, self.context, self.price):
            head.setParent(self)
        models.table.verticalScrollBar().rangeChanged.connect(self._place)

    def refresh(self) -> None:
        sort, is_reversed = self._models.order
        table = self._models.table
        found = {0: "NO MATCH", 1: "1 MATCH"}.get(table.matches, f"{table.matches:,} MATCHES")
        title = found if table.query else "MODEL"
        self.model.setText(f"{title}, NEWEST FIRST" if sort == "date" else title)
        self.model.setChecked(sort == "date")
        for head, own, is_rising in (
            (self.context, "context", is_reversed),
            (self.price, "price", not is_reversed),
        ):
            arrow = ("chevron-up" if is_rising else "chevron-down") if sort == own else ""
            head.setChecked(sort == own)
            if arrow != head.arrow:
                head.arrow = arrow
                head.update()
                self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        bar = self._models.table.verticalScrollBar()
        at = columns(self.width() - (bar.sizeHint().width() if bar.maximum() else 0))
        wide = scaled(78)
        self.model.setGeometry(at.name - 4, 0, scaled(190), self.height())
        self.route.setGeometry(at.route - 4, 0, wide + 4, self.height())
        self.route.setVisible(not at.is_narrow)
        # Narrow, the two figures stand in one column. It has the head of the one that sorts, or the price's.
        is_by_context = self.context.isChecked()
        self.context.setVisible(is_by_context or not at.is_narrow)
        self.price.setVisible(not (is_by_context and at.is_narrow))
        for head, right in ((self.context, at.price if at.is_narrow else at.context), (self.price, at.price)):
            head.setGeometry(right + 4 - wide, 0, wide, self.height())

    def _sort_by_model(self) -> None:
        self._models.sort_by("date" if self._models.order[0] == "best" else "best")

    def _sort_by(self, sort: Sort) -> None:
        """One way, then the other, then not at all."""
        order = self._models.order
        self._models.sort_by("best" if order == (sort, True) else sort, reverse=order == (sort, False))
