"""What a refusal offers instead."""

from collections.abc import Collection

from picker.agents.registry import ABILITIES
from picker.catalog.lookup import nearest_first
from picker.catalog.offer import Scope
from picker.state.snapshot import Snapshot

MOST_CHOICES = 50


def choices_for(
    snapshot: Snapshot, agent: str, scope: Scope, name: str, payer: str | None, first: Collection[str] = ()
) -> list[str]:
    """The agent's offer, nearest to the name first, each spelled so that it starts when sent back."""
    inventory = snapshot.inventory
    if agent not in inventory.installed:
        return []
    down = {provider for provider, listing in snapshot.listings.items() if listing.failure}
    offered = inventory.offer(agent, scope, payer).models.values()
    entries = [entry for entry in offered if entry.login or entry.route.provider not in down]
    return [
        entry.id if inventory.choose_agent(entry.id, scope, payer=payer) == agent else f"{agent}/{entry.id}"
        for entry in nearest_first(name, entries, MOST_CHOICES, first)
    ]


def hint_for(model: str) -> str:
    """People type an agent's name where a model's belongs."""
    if model not in ABILITIES:
        return ""
    return f"; for a {model} session use {ABILITIES[model].model_hint or f'{model}/<model>'}"
