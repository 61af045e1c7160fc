"""What a refusal offers instead."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import chain, islice
from operator import ne
from typing import NamedTuple

from picker.agents.registry import ABILITIES
from picker.catalog.abilities import EXEC
from picker.catalog.enrichment import Entry
from picker.catalog.lookup import nearest_first
from picker.catalog.offer import Scope
from picker.providers.addresses import is_loopback
from picker.state.model_list import folded_best_first, folding_of
from picker.state.snapshot import Snapshot

MOST_CHOICES = 50


class Whereabouts(NamedTuple):
    """Where a route's text goes, and who is paid for it."""

    machine: str  # empty for this computer
    payer: str


def whereabouts(snapshot: Snapshot, asked: Entry | str) -> Whereabouts | None:
    """Of a model on its route, or of a provider's id."""
    if isinstance(asked, Entry) and asked.login:
        return Whereabouts(asked.login.provider, asked.login.label)
    provider = snapshot.providers.get(asked.route.provider if isinstance(asked, Entry) else asked)
    if provider is None:
        return None
    is_passed_on = isinstance(asked, Entry) and asked.facts.local is False  # such as Ollama's cloud models
    if is_loopback(provider.root) and not is_passed_on:
        return Whereabouts("", provider.paid_by)
    return Whereabouts(provider.id if provider.is_vendor else provider.root, provider.paid_by)


def choices_for(
    snapshot: Snapshot,
    agent: str,
    scope: Scope,
    name: str,
    payer: str | None,
    first: Collection[str] = (),
    asked: Whereabouts | None = None,
    only: Callable[[Entry], bool] = lambda entry: True,
) -> list[str]:
    """The agent's offer, each spelled so that it starts when sent back.

    Those on the machine and the payer that were asked for come first, then the nearest to the name, and
    then the best.
    """
    inventory = snapshot.inventory
    if agent not in inventory.installed:
        return []
    down = {provider for provider, listing in snapshot.listings.items() if listing.failure}
    by_distance: dict[tuple[bool, ...], list[Entry]] = defaultdict(list)
    distances: dict[object, tuple[bool, ...]] = {}
    offered = inventory.offer(agent, scope, payer).models
    for entry in chain.from_iterable(folded_best_first(snapshot, folding_of(snapshot), offered).values()):
        if (entry.login or entry.route.provider not in down) and only(entry):
            kind = (entry.route.provider, entry.login and entry.login.label, entry.facts.local)
            if kind not in distances:
                distances[kind] = tuple(map(ne, asked or (), whereabouts(snapshot, entry) or ()))
            by_distance[distances[kind]].append(entry)
    ranked = (
        entry
        for distance in sorted(by_distance)
        for entry in nearest_first(name, by_distance[distance], MOST_CHOICES, first)
    )
    return [
        entry.id
        if agent in (EXEC, inventory.choose_agent(entry.id, scope, payer=payer))
        else f"{agent}/{entry.id}"
        for entry in islice(ranked, MOST_CHOICES)
    ]


def hint_for(model: str) -> str:
    """People type an agent's name where a model's belongs."""
    if model not in ABILITIES:
        return ""
    return f"; for a {model} session use {ABILITIES[model].model_hint or f'{model}/<model>'}"
