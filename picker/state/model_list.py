"""The list that a person chooses from: an offer with one row a model, in order and searchable."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import compress, islice
from operator import and_
from typing import Literal, NamedTuple, Self

from picker.catalog.enrichment import Entry
from picker.catalog.filters import FILTERS, FactIndex, Filter, Query, read_query
from picker.catalog.folding import Folding
from picker.catalog.makers import maker_of
from picker.catalog.ordering import Sort, best_first, sorted_positions, without_sort
from picker.catalog.reasons import Reason
from picker.catalog.row_sets import RowSet
from picker.catalog.search import NameIndex, Words, whole_name, whole_names
from picker.config.paths import Paths
from picker.errors import PickerError
from picker.state.projects import Project
from picker.state.snapshot import Snapshot
from picker.text import truncate_name

RouteKind = Literal["local", "login", "direct", "gateway"]
_RECENTS_ABOVE_FAVOURITES = 3
_FILTERS_IN_NAMES = ("thinking", "vision")  # as in "Kimi K2 Thinking"


class ListView(NamedTuple):
    """How the list is looked at."""

    project: Project | None = None
    agent: str | None = None
    payer: str | None = None
    recents: tuple[str, ...] = ()
    sort: Sort = "best"
    reverse: bool = False


class ModelRow(NamedTuple):
    entry: Entry  # on the route that the settings choose, unless the query asks for what only another has
    identity: str
    copies: Sequence[Entry]  # every id of the model in the offer, with the settings' choice first
    reason: Reason | None = None  # for a model that is left out

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def maker(self) -> str:
        return maker_of(self.identity)


@dataclass(frozen=True)
class Matches:
    """What a search has found. The rows are put in order only as far as they are read, and only once."""

    count: int
    rows: Iterator[ModelRow]

    def __iter__(self) -> Iterator[ModelRow]:
        return self.rows


class FoldedList:
    def __init__(self, snapshot: Snapshot, view: ListView, left_out: Mapping[str, Reason] = {}) -> None:
        """The models in `left_out` follow the others. Their copies share a row where one cure fits them all."""
        self.snapshot, self.view, self._left_out = snapshot, view, left_out
        self.folding = folding_of(snapshot)
        offered = snapshot.offer(view.agent, view.project, view.payer).models
        models = folded_best_first(snapshot, self.folding, offered, view.recents)
        # A row for each copy, so that a copy that a filter picks is sorted by its own facts.
        self._candidates = [
            ModelRow(entry, identity, copies) for identity, copies in models.items() for entry in copies
        ]
        if view.sort != "best":
            positions = sorted_positions([row.entry for row in self._candidates], view.sort, view.reverse)
            self._candidates = [self._candidates[position] for position in positions]
        by_reason: dict[Reason, list[Entry]] = {}
        for model_id, reason in left_out.items():
            by_reason.setdefault(reason, []).append(snapshot.inventory.described(model_id))
        for reason, entries in by_reason.items():
            for identity, copies in folded_best_first(
                snapshot, self.folding, {entry.id: entry for entry in entries}
            ).items():
                self._candidates += [ModelRow(entry, identity, copies, reason) for entry in copies]
        self._is_chosen = bytes([row.entry is row.copies[0] for row in self._candidates])
        self.rows = list(compress(self._candidates, self._is_chosen))
        self.offered_count = len(models)

    def prepare_rows(self) -> Self:
        """Does now what showing them would otherwise wait for."""
        _ = self._positions, self.providers
        return self

    def prepare_search(self) -> Self:
        """Does now what the first keystroke would otherwise wait for."""
        _ = self._names, self._named_with_a_filter, self._models
        for word in (*FILTERS, "ctx>0", "price>0", *self.providers):
            for fact, _accepts in self.read(word).filters.values():
                self._facts.column(fact)
        return self.prepare_rows()

    @cached_property
    def providers(self) -> list[str]:
        """Those that some row can run on, in the list's order. Each is a filter."""
        return list(dict.fromkeys(row.entry.route.provider for row in self._candidates if not row.reason))

    def read(self, query: str) -> Query:
        return read_query(query, [provider.lower() for provider in self.providers])

    def search(self, query: str, *more: Filter) -> Matches:
        """A row stands on the first of its routes that passes every filter."""
        text, named_filters, _ = self.read(query)
        filters = [*named_filters.values(), *more]
        found = reduce(and_, map(self._facts.passing, filters)) if filters else self._chosen
        positions = iter(found)
        if text:
            found, positions = self._names.search(text, found, in_order=self.view.sort != "best")
        rows = (
            row
            for row in map(self._candidates.__getitem__, positions)
            if len(row.copies) == 1 or row.entry is next(_passing(row.copies, filters))
        )
        leaders = []
        if text and (named := self.row_of(text)) and any(_passing([named.entry], filters)):
            leaders = [named]  # a whole id means that very copy
        elif text and not named_filters.keys().isdisjoint(_FILTERS_IN_NAMES):
            leaders = self._wholly_named(query, named_filters, more)
        return Matches(self._count(found, leaders), _led_by(leaders, rows))

    def _count(self, found: RowSet, leaders: Sequence[ModelRow]) -> int:
        """Of models: several copies of one may have been found, and a leader need not have been."""
        if not (leaders or found - self._chosen):
            return len(found)
        return len({*compress(self._models, found.flags()), *(id(row.copies) for row in leaders)})

    def _wholly_named(self, query: str, filters: dict[str, Filter], more: Sequence[Filter]) -> list[ModelRow]:
        """The rows that the query names, if the filters that occur in names are read as text."""
        others = {word: wanted for word, wanted in filters.items() if word not in _FILTERS_IN_NAMES}
        name = whole_name(" ".join(word for word in query.lower().split() if word not in others))
        return [
            row._replace(entry=entry)
            for row in self._named_with_a_filter.get(name, ())
            for entry in islice(_passing(row.copies, [*others.values(), *more]), 1)
        ]

    def checked_search(self, query: str, *more: Filter) -> list[ModelRow]:
        """For a query that is not still being typed, so that a filter that cannot be read is an error."""
        query, sort = without_sort(query)
        if sort:
            view = self.view._replace(sort=sort, reverse=False)
            return FoldedList(self.snapshot, view, self._left_out).checked_search(query, *more)
        for mistake in self.read(query).mistakes:
            raise PickerError(f'"{truncate_name(mistake)}" is no filter; write it as ctx>=200k or price<1')
        return list(self.search(query, *more))

    def entries(self, query: str, *more: Filter) -> list[Entry]:
        """As `checked_search`, but with every id of a row that passes the filters."""
        filters, entries = [*self.read(query).filters.values(), *more], []
        for entry, _, copies, _ in self.checked_search(query, *more):
            entries.append(entry)
            if len(copies) > 1:
                entries += [copy for copy in _passing(copies, filters) if copy is not entry]
        return entries

    def position_of(self, model_id: str | None) -> int | None:
        """In `rows`, of the row that holds the id."""
        return self._positions.get(model_id or "")

    def row_of(self, model_id: str | None) -> ModelRow | None:
        """The row that holds the id, standing on that id's route."""
        position = self.position_of(model_id)
        if position is None:
            return None
        row = self.rows[position]
        return row._replace(entry=next(entry for entry in row.copies if entry.id == model_id))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {entry.id: position for position, row in enumerate(self.rows) for entry in row.copies}

    @cached_property
    def _names(self) -> NameIndex:
        return NameIndex([row.copies for row in self._candidates])

    @cached_property
    def _chosen(self) -> RowSet:
        return RowSet.of_flags(self._is_chosen)

    @cached_property
    def _models(self) -> list[int]:
        """For each candidate, what it shares with the other copies of its row."""
        return [id(row.copies) for row in self._candidates]

    @cached_property
    def _named_with_a_filter(self) -> dict[Words, list[ModelRow]]:
        named: dict[Words, list[ModelRow]] = {}
        positions = {n for word in _FILTERS_IN_NAMES for n in self._names.rows_with(word) & self._chosen}
        for row in map(self._candidates.__getitem__, sorted(positions)):
            for name in {name for entry in row.copies for name in whole_names(entry)}:
                named.setdefault(name, []).append(row)
        return named

    @cached_property
    def _facts(self) -> FactIndex:
        return FactIndex([row.entry for row in self._candidates])


def _passing(entries: Iterable[Entry], filters: Sequence[Filter]) -> Iterator[Entry]:
    return (entry for entry in entries if all(wanted.passes(entry) for wanted in filters))


def _led_by(leaders: Sequence[ModelRow], rows: Iterable[ModelRow]) -> Iterator[ModelRow]:
    yield from leaders
    given = {id(row.copies) for row in leaders}
    yield from (row for row in rows if id(row.copies) not in given)


def folding_of(snapshot: Snapshot) -> Folding:
    spellings = {name: p.preset.spelling for name, p in snapshot.providers.items() if p.preset.spelling}
    return Folding(snapshot.inventory.tables, spellings, snapshot.inventory.logins)


def folded_best_first(
    snapshot: Snapshot, folding: Folding, offered: Mapping[str, Entry], recents: Sequence[str] = ()
) -> dict[str, list[Entry]]:
    """Identity -> copies."""
    aliases = snapshot.inventory.tables.aliases
    favourites = [aliases.get(name, name) for name in snapshot.settings.favorite_models]
    first = [
        folding.identity(*offered[name].route[:2]) if name in offered else folding.identity_of(name)
        for name in (*recents[:_RECENTS_ABOVE_FAVOURITES], *favourites, *recents)
    ]
    models = folding.fold(offered.values())
    order = best_first(models, first, _gateways(snapshot), folding.overrides)
    return {identity: models[identity] for identity in order}


def _gateways(snapshot: Snapshot) -> set[str]:
    return {name for name, p in snapshot.providers.items() if p.preset.resells or p.preset.id == "litellm"}


def route_kind(snapshot: Snapshot, entry: Entry) -> RouteKind:
    if entry.login:
        return "login"
    if entry.facts.local:
        return "local"
    return "gateway" if entry.route.provider in _gateways(snapshot) else "direct"


def is_down(snapshot: Snapshot, entry: Entry) -> bool:
    """Its provider's list could not be read. A login does not go through that provider's key or address."""
    listing = snapshot.listings.get(entry.route.provider)
    return bool(listing and listing.failure and not entry.login)


def trouble_of(snapshot: Snapshot, entry: Entry) -> Literal["down", "key rejected"] | None:
    """A provider that rejects its key has answered, so it is not called down."""
    failure = snapshot.listings[entry.route.provider].failure if is_down(snapshot, entry) else None
    return None if failure is None else "key rejected" if failure.kind == "key rejected" else "down"


def recent_models(paths: Paths) -> tuple[str, ...]:
    """As the window saved them. They only order the list, so a damaged file counts as none."""
    try:
        saved = json.loads((paths.data / "window.json").read_bytes())["recent_models"]
        return tuple(model_id for model_id in saved if isinstance(model_id, str))
    except (OSError, ValueError, LookupError, TypeError):
        return ()
