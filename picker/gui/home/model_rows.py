"""The list's rows, put in order and indexed away from the UI thread."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.reasons import Reason
from picker.catalog.search import SearchIndex
from picker.gate.preview import left_out
from picker.state.projects import Project
from picker.state.snapshot import Snapshot


def _price(entry: Entry) -> float:
    if entry.facts.input_price is None:
        return 0 if entry.facts.local else math.inf
    return entry.facts.input_price + (entry.facts.output_price or 0)


SUGGESTED = "Recents and favourites first"
# Name -> (key, largest first). Whatever is unknown comes last.
SORTS: dict[str, tuple[Callable[[Entry], Any], bool] | None] = {
    SUGGESTED: None,
    "Cheapest first": (_price, False),
    "Largest context first": (lambda entry: entry.facts.context or 0, True),
    "Newest first": (lambda entry: entry.facts.released or "", True),
}


class View(NamedTuple):
    """How the list is looked at."""

    project: Project
    agent: str | None
    payer: str | None
    first: tuple[str, ...]  # recents and favourites
    sort: str = SUGGESTED
    show_all: bool = False


class Rows:
    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self.inventory = snapshot.inventory
        self.scope = snapshot.scope(view.project)
        self.view = view
        offered = snapshot.offer(view.agent, view.project, view.payer).models
        self.reasons: Mapping[str, Reason] = (
            left_out(snapshot, view.project, view.agent, view.payer) if view.show_all else {}
        )
        self.offered = _ordered(offered, view)
        self.entries = self.offered + [self.inventory.described(model_id) for model_id in self.reasons]
        self._index = SearchIndex(self.entries)
        self.positions = {entry.id: position for position, entry in enumerate(self.entries)}

    def is_for(self, snapshot: Snapshot, view: View) -> bool:
        return self.inventory is snapshot.inventory and (self.scope, self.view) == (
            snapshot.scope(view.project),
            view,
        )

    def search(self, query: str) -> Iterator[Entry]:
        return map(self.entries.__getitem__, self._index.search(query))


def _ordered(offered: Mapping[str, Entry], view: View) -> list[Entry]:
    if sort := SORTS[view.sort]:
        return sorted(offered.values(), key=sort[0], reverse=sort[1])
    first: Sequence[str] = [model_id for model_id in view.first if model_id in offered]
    return list(({model_id: offered[model_id] for model_id in first} | dict(offered)).values())
