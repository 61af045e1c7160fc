"""The selectable list with each model's facts, aliases and thinking levels."""

from collections.abc import Mapping
from typing import NamedTuple

from picker.catalog.abilities import Login
from picker.catalog.facts import UNKNOWN, Facts
from picker.catalog.levels import DEFAULT_LEVELS
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.tables import Tables, is_well_formed

# Where a fact can come from, most trusted first.
DECLARED, LISTED, MODELS_DEV, BUILT_IN = SOURCES = ("settings", "its list", "models.dev", "built in")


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
        self._builtins_by_name = {
            model_id.partition(":")[2]: model_id for model_id in reversed(list(tables.builtins))
        }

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

    def sources(self, model_id: str, route: Route) -> list[tuple[str, Facts]]:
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
        related = self._stated(origin, name) if is_elsewhere else []
        name = name.lower()
        if builtin := self._builtins_by_name.get(name.partition("/")[2] or name):
            related.append((BUILT_IN, tables.builtins[builtin]))
            is_elsewhere = is_elsewhere or builtin != model_id
        if not related:
            return found
        if is_elsewhere:
            is_local = any(facts.local for _, facts in found)
            related = [(source, _borrowed(facts, bool(mapping), is_local)) for source, facts in related]
        return sorted(found + related, key=lambda said: SOURCES.index(said[0]))

    def _stated(self, provider: str, model: str) -> list[tuple[str, Facts]]:
        stated = []
        if state := self._providers.get(provider):
            for source, table in state.facts:
                if model in table:
                    stated.append((source, table[model]))
        return stated


def _borrowed(facts: Facts, is_mapped: bool, is_local: bool) -> Facts:
    """What still holds of a model's facts when another provider serves it."""
    # A mapped model has a name of its own, and the user vouches for its price.
    lost = ["local", "wires", *(["name"] if is_mapped else ["input_price", "output_price"])]
    lost += ["context", "max_output"] if is_local else []
    return Facts.from_json(facts._asdict() | dict.fromkeys(lost))
