"""Two to four pinned models: the strip under the list, and their facts side by side."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from picker.catalog.enrichment import Entry
from picker.catalog.filters import price_of
from picker.gui.data.choice import Choice
from picker.gui.home.maker_marks import MakerMark
from picker.gui.home.row_painter import model_name, row_content
from picker.gui.kit.layouts import Flow, column, laid_out, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Action, Chip, button, label, rule
from picker.text import dollars, sentence, tokens


class _Line(NamedTuple):
    name: str
    value: Callable[[Entry], Any]  # None: unknown
    words: Callable[[Any], str]
    best: Callable[[list[Any]], Any] | None = None


def _price(name: str) -> Callable[[Entry], float | None]:
    """A login has no price by the token."""
    return lambda e: None if e.login else 0 if price_of(e.facts) == (0, 0) else getattr(e.facts, name)


def _dollars(amount: float) -> str:
    return dollars(amount) if amount else "Free"


def _yes_or_no(value: bool) -> str:
    return "Yes" if value else "No"


def _span(levels: Sequence[str]) -> str:
    return sentence(" to ".join(dict.fromkeys([levels[0], levels[-1]]))) if levels else "No"


_LINES = (
    _Line("Context", lambda entry: entry.facts.context, tokens, max),
    _Line("Answer limit", lambda entry: entry.facts.max_output, tokens, max),
    _Line("1M tokens in", _price("input_price"), _dollars, min),
    _Line("1M tokens out", _price("output_price"), _dollars, min),
    _Line("1M cached tokens", _price("cache_read_price"), _dollars, min),
    _Line("Calls tools", lambda entry: entry.facts.tools, _yes_or_no),
    _Line("Reads images", lambda entry: entry.facts.vision, _yes_or_no),
    _Line("Thinking", lambda entry: entry.facts.levels, _span),
    _Line("Release date", lambda entry: entry.facts.released and entry.facts.released[:7], str, max),
)


class Comparison(Sheet):
    def __init__(self, parent: QWidget, choice: Choice, entries: Sequence[Entry]) -> None:
        super().__init__(parent, "Side by side", 200 + 170 * len(entries))
        self._choice = choice
        self._is_narrow = parent.window().width() < scaled(180 + 120 * len(entries))
        self.grid = QGridLayout()
        self.grid.setHorizontalSpacing(8 if self._is_narrow else 14)
        self.grid.setVerticalSpacing(4 if self._is_narrow else 6)
        contents = [row_content(choice.live.snapshot, entry) for entry in entries]
        self._add("", [laid_out(QWidget(), row(MakerMark(content.maker), None)) for content in contents])
        self._add("", [label(content.title, "strong", wrap=True) for content in contents])
        self._add("Runs on", [label(c.runs_on.label if c.runs_on else "", wrap=True) for c in contents])
        for line in _LINES:
            values = list(map(line.value, entries))
            known = [value for value in values if value is not None]
            # By their words, so that two cells that read alike are marked alike.
            differ = len(set(map(line.words, known))) > 1
            best = line.words(line.best(known)) if line.best and differ else None
            cells = [
                label("—", "dim")
                if v is None
                else label(line.words(v), "best" if line.words(v) == best else "", wrap=True)
                for v in values
            ]
            if known:
                self._add(line.name, cells)
        self._add("", [self._use_button(entry) for entry in entries])
        self.body.addLayout(self.grid)
        self.add_button("Done", self.accept, primary=True)
        self.present()
        self.setFocus()

    def _add(self, name: str, cells: Sequence[QWidget]) -> None:
        """In a narrow window the name stands above its values."""
        grid, first = self.grid, 0 if self._is_narrow else 1
        if name:
            grid.addWidget(rule(), grid.rowCount(), 0, 1, first + len(cells))
            span = len(cells) if self._is_narrow else 1
            grid.addWidget(label(name, "small" if self._is_narrow else "dim"), grid.rowCount(), 0, 1, span)
        line = grid.rowCount() - bool(name and not self._is_narrow)
        for position, cell in enumerate(cells, first):
            grid.addWidget(cell, line, position, Qt.AlignmentFlag.AlignTop)
            grid.setColumnStretch(position, 1)

    def _use_button(self, entry: Entry) -> QWidget:
        def use() -> None:
            self._choice.update(model=entry.id)
            self.accept()

        made = button("Use", use)
        made.setAccessibleName(f"Use {model_name(entry)}")
        return laid_out(QWidget(), row(made, None, margins=(0, 6, 0, 0)))


class PinnedStrip(QFrame):
    def __init__(self, unpin: Callable[[str], object], compare: Action, try_all: Action) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._unpin, self._compare, self._try_all = unpin, compare, try_all
        self._parts = Flow(last_at_right=True)
        self.setLayout(column(rule(), column(self._parts, margins=(16, 7, 12, 7)), spacing=0))

    def show_models(self, entries: Sequence[Entry]) -> None:
        chips = [Chip("Unpin", "close", partial(self._unpin, e.id), plain=True, widest=200) for e in entries]
        for chip, entry in zip(chips, entries, strict=True):
            chip.set_value(model_name(entry))
        compare = button("Compare" if entries[1:] else "Pin one more", self._compare)
        compare.setEnabled(len(entries) > 1)
        self._parts.set_parts([*chips, compare, button("Try side by side…", self._try_all)])
        self.setVisible(bool(entries))
