"""What is offered for a provider that has no list: the models that an agent or models.dev names, as unconfirmed."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from picker.catalog.facts import Facts
from picker.providers.presets import COMPATIBLE, GENERATED, GENERATED_FOLDER, generated_at

if TYPE_CHECKING:
    from picker.providers.listers import ListRequest

UNCONFIRMED = Facts(unconfirmed=True)


def is_unconfirmed(models: Mapping[str, Facts] | None) -> bool:
    """A list is so as a whole."""
    return bool(models and next(iter(models.values())).unconfirmed)


def stand_ins(request: "ListRequest") -> list[str]:
    """None for a provider that is known to have a list, or has given one: it has failed."""
    provider = request.provider
    if request.previous and not is_unconfirmed(request.previous):
        return []
    if provider.extras.models:
        return list(provider.extras.models)
    is_any_server = provider.preset.id == COMPATIBLE
    preset = generated_at(provider.address) if is_any_server else GENERATED.get(provider.preset.id)
    if preset is None:
        return []
    if described := request.describe(provider):
        return [model for model, facts in described.items() if not facts.deprecated]
    shipped: list[str] = json.loads((GENERATED_FOLDER / "models.json").read_bytes())["models"][preset.id]
    return shipped
