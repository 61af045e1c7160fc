"""The routes that a row's model can take, and how to choose one for a launch or for good."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.tables import DIRECT
from picker.state.explanations import entry_price
from picker.state.model_list import FoldedList, ModelRow, RouteKind, route_kind
from picker.state.overrides import find_on_route

SettingValues = dict[tuple[str, ...], str | None]


class RouteOption(NamedTuple):
    entry: Entry
    label: str
    kind: RouteKind
    price: str | None
    paid_by: str
    is_default: bool  # the one that the settings choose
    once: dict[str, Any]  # the fields of a request that launches on it
    always: SettingValues | None  # for `config.edits.setting`; None if no setting can say it

    @property
    def moves_provider(self) -> bool:
        """Whether to keep it changes who pays for the provider's other models too."""
        return any(key_path[0] == "providers" for key_path in self.always or ())


def route_options(models: FoldedList, row: ModelRow) -> list[RouteOption]:
    """The settings' choice comes first."""
    snapshot = models.snapshot
    options: dict[tuple[str, str], RouteOption] = {}
    for entry, request in () if row.reason else _ways(models, row):
        provider, login = entry.route.provider, entry.login
        key = (provider, login.label if login else models.folding.plain(provider, entry.route.model))
        if key not in options:
            has_twin = not login and any(
                o.entry.route.provider == provider and not o.entry.login for o in options.values()
            )
            options[key] = RouteOption(
                entry,
                label=login.label if login else snapshot.label(provider),
                kind=route_kind(snapshot, entry),
                price=entry_price(entry),
                paid_by=login.label if login else snapshot.providers[provider].paid_by,
                is_default=not options,
                once={"model": entry.id, "payer": models.view.payer, "route": None} | request,
                # An override names a provider, so it cannot tell two copies there apart.
                always=None if has_twin else _always(models, row, entry),
            )
    return list(options.values())


def _ways(models: FoldedList, row: ModelRow) -> Iterator[tuple[Entry, dict[str, str]]]:
    """Each copy as it is offered, then the maker's own logins and key, where the settings pass them over."""
    snapshot, view = models.snapshot, models.view
    inventory, scope = snapshot.inventory, snapshot.scope(view.project)
    yield from ((entry, {}) for entry in row.copies)
    for entry in row.copies:
        provider = entry.id.partition(":")[0]
        owners = inventory.login_agents(entry.id, "login")
        if provider in inventory.tables.gateways or (entry.route.provider == provider and not owners):
            continue
        payers = [("login", owner) for owner in owners if view.agent in (None, owner)]
        payers.append(("key", view.agent or inventory.choose_agent(entry.id, scope, payer="key")))
        for payer, agent in payers:
            found = find_on_route(inventory, entry.id, provider, agent, scope, payer)
            if isinstance(found, Entry) and view.payer in (None, payer):
                request = {"payer": payer}
                if found != inventory.find(entry.id, agent, scope, payer):
                    request["route"] = provider
                if not view.agent and agent != inventory.choose_agent(entry.id, scope, payer=payer):
                    request["agent"] = agent
                yield found, request


def _always(models: FoldedList, row: ModelRow, entry: Entry) -> SettingValues:
    snapshot, provider = models.snapshot, entry.route.provider
    inventory = snapshot.inventory
    values: SettingValues = {
        ("route_overrides", key): None
        for key in snapshot.settings.route_overrides
        if models.folding.identity_of(inventory.tables.aliases.get(key, key)) == row.identity
    }
    values["route_overrides", row.identity] = DIRECT if row.identity.startswith(f"{provider}:") else provider
    if inventory.login_agents(f"{provider}:{entry.route.model}", "login"):
        is_key_first = provider in snapshot.providers and snapshot.providers[provider].settings.payer == "key"
        if is_key_first == bool(entry.login):
            values["providers", provider, "payer"] = None if entry.login else "key"
    return values
