"""Which ids are the same model. Only a provider's own naming rules and `mapped_to` say so, never a likeness."""

from collections.abc import Iterable, Mapping
from itertools import chain

from picker.catalog.abilities import Login
from picker.catalog.enrichment import Entry
from picker.catalog.routes import mapped_model
from picker.catalog.tables import DIRECT, Tables, respelled


class Folding:
    def __init__(self, tables: Tables, spellings: Mapping[str, str], logins: Iterable[Login] = ()) -> None:
        """`spellings` has each provider's habit, by its name in `SPELLINGS`."""
        self._tables = tables
        self._plain_ids: dict[str, dict[str, str]] = {}
        for provider, habit in spellings.items():
            on_logins = (login.models for login in logins if login.provider == provider)
            meant = respelled(chain(tables.providers[provider].models, *on_logins), habit)
            self._plain_ids[provider] = {model: plain for plain, model in meant.items()}
        self._mappings = {name: state.mappings for name, state in tables.providers.items() if state.mappings}
        self._places = {step: place for place, step in enumerate(dict.fromkeys(tables.route_priority))}
        self.overrides = {self.identity_of(name): step for name, step in tables.route_overrides.items()}

    def fold(self, entries: Iterable[Entry]) -> dict[str, list[Entry]]:
        """Identity -> its copies, with the one on the route that the settings choose first."""
        models: dict[str, list[Entry]] = {}
        for entry in entries:
            models.setdefault(self.identity(entry.route.provider, entry.route.model), []).append(entry)
        for identity, copies in models.items():
            if len(copies) > 1:
                copies.sort(key=lambda entry: self._preference(identity, entry))
        return models

    def identity(self, provider: str, model: str) -> str:
        """A name that all copies share: the maker's id, or else the `maker/name` that gateways have for it."""
        if provider in self._mappings and (mapping := self._mappings[provider].get(model)):
            provider, model = mapped_model(self._tables, provider, mapping)
        model = self.plain(provider, model)
        if gateway := self._tables.gateways.get(provider):
            if origin := gateway.origin_of(model):
                provider, model = origin[0], self.plain(*origin)
            # A gateway's routers, such as `openrouter/auto`, are its own.
            elif "/" in model and not model.startswith(f"{provider}/"):
                return model
        return f"{provider}:{model}"

    def identity_of(self, model_id: str) -> str:
        provider, _, model = model_id.partition(":")
        return self.identity(provider, model) if provider in self._tables.providers else model_id

    def plain(self, provider: str, model: str) -> str:
        return self._plain_ids[provider].get(model, model) if provider in self._plain_ids else model

    def _preference(self, identity: str, entry: Entry) -> tuple[bool, int, bool, bool, bool]:
        provider, maker = entry.route.provider, identity.partition(":")[0]
        step = DIRECT if provider == maker else provider
        return (
            self.overrides.get(identity) not in (step, provider),
            self._places.get(step, len(self._places)),
            entry.login is None,  # where both are on offer, the settings have not put the key first
            not entry.id.startswith(f"{maker}:"),  # the maker's id follows the settings when they change
            entry.id != identity,
        )
