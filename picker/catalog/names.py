"""Reading a model string, `[agent/]name`. A launch never matches loosely."""

from typing import NamedTuple

from picker.catalog.abilities import EXEC
from picker.catalog.offer import Inventory
from picker.catalog.tables import is_well_formed


class Named(NamedTuple):
    agent: str | None  # the prefix
    name: str  # without the prefix
    model_id: str | None = None  # None when the name resolves to nothing
    matches: tuple[str, ...] = ()  # the models that share it as their bare id


def read_model_string(text: str, inventory: Inventory) -> Named:
    text = text.strip()
    readings = [Named(None, text)]
    prefix, slash, rest = text.partition("/")
    if slash and prefix in inventory.agents and prefix != EXEC:
        readings.append(Named(prefix, rest.strip()))
    for reading in readings:
        if matches := _known_models(reading.name, inventory):
            is_single = len(matches) == 1
            return reading._replace(model_id=matches[0]) if is_single else reading._replace(matches=matches)
    return readings[-1]._replace(model_id=_unlisted_model(readings[-1].name, inventory))


def _known_models(name: str, inventory: Inventory) -> tuple[str, ...]:
    if model_id := _as_listed(name, inventory):
        return (model_id,)
    if target := inventory.tables.aliases.get(name):
        return (_as_listed(target, inventory) or target,)
    bare = [found for p in inventory.provider_ids if (found := _as_listed(f"{p}:{name}", inventory))]
    # A model that has no route does not make the one that has ambiguous.
    return tuple([model_id for model_id in bare if inventory.routed(model_id)] or bare)


def _as_listed(model_id: str, inventory: Inventory) -> str | None:
    """The known model with this id, allowing for its provider's own spellings."""
    if inventory.is_known(model_id):
        return model_id
    provider, _, model = model_id.partition(":")
    state = inventory.tables.providers.get(provider)
    listed = state.catalog.find(model) if state and state.catalog else None
    return f"{provider}:{listed}" if listed else None


def _unlisted_model(name: str, inventory: Inventory) -> str | None:
    """An id that no list has, but whose provider is clear, so that it has a route to check."""
    if is_well_formed(name) and name.partition(":")[0] in inventory.provider_ids:
        return name
    for login in inventory.logins:
        if login.unlisted_prefix and name.startswith(login.unlisted_prefix):
            return f"{login.provider}:{name}"
    return None
