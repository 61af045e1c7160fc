"""The selectable list with each model's facts, aliases and thinking levels."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picker.catalog.abilities import Login
from picker.catalog.facts import UNKNOWN, Facts
from picker.catalog.levels import DEFAULT_LEVELS
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.tables import Tables, is_well_formed

# Where a fact can come from, most trusted first.
SOURCES = ("settings", "its list", "an agent's settings", "models.dev", "built in")
DECLARED, LISTED, IN_AGENT, MODELS_DEV, BUILT_IN = SOURCES
_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
_PRICES = ("input_price", "output_price", "cache_read_price", "cache_write_price", "price_tiers")

# A source and what it says.
Statement = tuple[str, Facts]


class Entry(NamedTuple):
    id: str
    route: Route
    facts: Facts
    aliases: tuple[str, ...]
    levels: tuple[str, ...]
    login: Login | None = None  # None: the route's key pays, if it has one


class Enricher:
    def __init__(self, tables: Tables, login: Login | None = None) -> None:
        self._tables = tables
        self._providers = tables.providers
        self._login = login
        self._aliases: dict[str, tuple[str, ...]] = {}
        for alias, model_id in tables.aliases.items():
            self._aliases[model_id] = (*self._aliases.get(model_id, ()), alias)
        self._base_models = _BaseModels((*tables.described, (BUILT_IN, tables.builtins)))

    def enrich(self, routes: Mapping[str, Route]) -> tuple[dict[str, Entry], dict[str, Reason]]:
        """The entries in list order, and the ids that had to be skipped."""
        entries: dict[str, Entry] = {}
        skipped: dict[str, Reason] = {}
        for model_id, route in routes.items():
            if is_well_formed(model_id):
                entries[model_id] = self.entry(model_id, route)
            else:
                skipped[model_id] = Reason("malformed")
        return entries, skipped

    def entry(self, model_id: str, route: Route) -> Entry:
        facts = UNKNOWN
        for _, stated in self.sources(model_id, route):
            facts = stated if facts is UNKNOWN else facts.over(stated)
        levels = DEFAULT_LEVELS if facts.levels is None else facts.levels
        return Entry(model_id, route, facts, self._aliases.get(model_id, ()), levels, self._login)

    def sources(self, model_id: str, route: Route) -> list[Statement]:
        """All that is said about the model on this route, most trusted first."""
        tables = self._tables
        provider, _, model = model_id.partition(":")
        found = self._stated(route.provider, route.model)
        state = self._providers.get(provider)
        mapping = state.mappings.get(model) if state else None
        if mapping:
            provider, _, model = tables.aliases.get(mapping, mapping).partition(":")
            provider, model = (provider, model) if model else ("", provider)
        origin, name = tables.canonical(provider, model)
        is_elsewhere = origin != route.provider or name != route.model
        related = self._stated(origin, name) if is_elsewhere else ()
        inherited = self._base_models.find(name)
        if related or inherited:
            is_local = any(facts.local for _, facts in found)
            for vendor, source, facts in (*((origin, *said) for said in related), *inherited):
                is_own = vendor == route.provider and not mapping
                found.append((source, facts if is_own else _borrowed(facts, bool(mapping), is_local)))
            found.sort(key=lambda said: SOURCES.index(said[0]))
        return _within_input_limit(found) if len(found) > 1 else found

    def _stated(self, provider: str, model: str) -> list[Statement]:
        stated = []
        if state := self._providers.get(provider):
            for source, table in state.facts:
                if model in table:
                    stated.append((source, table[model]))
        return stated


class _BaseModels:
    """The vendors' models, found by an id that may add a prefix or a date, or have dots for dashes."""

    def __init__(self, tables: tuple[tuple[str, Mapping[str, Facts]], ...]) -> None:
        self._by_name: dict[str, list[tuple[str, str, Facts]]] = {}
        for source, table in tables:
            for model_id, facts in table.items():
                vendor, _, model = model_id.partition(":")
                self._by_name.setdefault(_plain(model), []).append((vendor, source, facts))
        # Some models are described only under their date.
        for name, said in list(self._by_name.items()):
            self._by_name.setdefault(_DATE.sub("", name), said)

    def find(self, model: str) -> Sequence[tuple[str, str, Facts]]:
        """Each vendor that describes it, with the source and the facts."""
        name = _plain(model)
        exact = self._by_name.get(name, ())
        if "20" not in name or (undated := _DATE.sub("", name)) == name:
            return exact
        # A snapshot keeps its id as its name, so that it can be told from its base model in a list.
        base = self._by_name.get(undated, ())
        return [
            *exact,
            *((vendor, source, f._replace(name=None, released=None)) for vendor, source, f in base),
        ]


def _plain(model: str) -> str:
    return model.rpartition("/")[2].lower().replace(".", "-")


def _borrowed(facts: Facts, is_mapped: bool, is_local: bool) -> Facts:
    """What still holds of a model's facts when another provider serves it."""
    # A mapped model has a name of its own, and the user vouches for its price.
    lost = ["local", "wires", "unconfirmed", *(["name"] if is_mapped else _PRICES)]
    lost += ["context", "max_input", "max_output"] if is_local else []
    return facts._replace(**dict.fromkeys(lost))


def _within_input_limit(said: list[Statement]) -> list[Statement]:
    """A context that counts the answer's share too would let an agent fill it past what can be sent."""
    for _, stated in said:
        if limit := stated.max_input:
            return [
                (source, f._replace(context=None) if (f.context or 0) > limit else f) for source, f in said
            ]
    return said
