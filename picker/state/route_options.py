"""The routes that a row's model can take, and how to choose one for a launch or for good."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from picker.catalog.enrichment import Entry
from picker.config.settings import Payer
from picker.state.explanations import entry_price
from picker.state.model_list import FoldedList, ModelRow, RouteKind, is_down, route_kind

SettingValues = dict[tuple[str, ...], str | None]


class RouteOption(NamedTuple):
    entry: Entry
    label: str
    kind: RouteKind
    price: str | None
    paid_by: str
    is_down: bool
    is_default: bool  # the one that the settings choose
    once: dict[str, Any]  # the fields of a request that launches on it
    always: SettingValues | None  # for `config.edits.setting`; None if no setting can say it


def route_options(models: FoldedList, row: ModelRow) -> list[RouteOption]:
    """The settings' choice comes first."""
    snapshot = models.snapshot
    options: dict[object, RouteOption] = {}
    for entry, payer in () if row.reason else _ways(models, row):
        provider, login = entry.route.provider, entry.login
        key = (provider, login.label if login else models.folding.plain(provider, entry.route.model))
        if key not in options:
            options[key] = RouteOption(
                entry,
                label=login.label if login else snapshot.label(provider),
                kind=route_kind(snapshot, entry),
                price=entry_price(entry),
                paid_by=login.label if login else snapshot.providers[provider].paid_by,
                is_down=is_down(snapshot, entry),
                is_default=not options,
                once={"model": entry.id, "payer": payer},
                always=_always(models, row, entry),
            )
    return list(options.values())


def _ways(models: FoldedList, row: ModelRow) -> Iterator[tuple[Entry, str | None]]:
    snapshot, view = models.snapshot, models.view
    inventory, scope = snapshot.inventory, snapshot.scope(view.project)
    yield from ((entry, view.payer) for entry in row.copies)
    payers: tuple[Payer, ...] = () if view.payer else ("login", "key")
    for entry in row.copies:
        for payer in payers if inventory.login_agents(entry.id, "login") else ():
            agent = view.agent or inventory.choose_agent(entry.id, scope, payer=payer)
            if isinstance(found := inventory.find(entry.id, agent, scope, payer), Entry):
                yield found, payer


def _always(models: FoldedList, row: ModelRow, entry: Entry) -> SettingValues | None:
    return {("route_overrides", row.identity): entry.route.provider}
