"""The selectable list: every declared, discovered and built-in model that has a route."""

from collections.abc import Iterator
from typing import NamedTuple

from picker.catalog.reasons import Reason
from picker.catalog.routes import Route, Router
from picker.catalog.tables import Tables


class Selection(NamedTuple):
    routes: dict[str, Route]  # in list order
    hidden: dict[str, Route]  # in no list, but they start when named
    left_out: dict[str, Reason]


def select(tables: Tables) -> Selection:
    place = Router(tables).place
    routes, hidden, left_out = selection = Selection({}, {}, {})
    for provider, model in _candidates(tables):
        model_id = f"{provider}:{model}"
        placed = place(provider, model)
        if isinstance(placed, Reason):
            left_out[model_id] = placed
        elif model_id in tables.hidden:
            hidden[model_id] = placed
        else:
            routes[model_id] = placed  # a repeat keeps its first position
    # A disabled provider's models are no candidates, even where a gateway could serve them.
    for provider, state in tables.providers.items():
        for model in () if state.enabled else state.models:
            if (model_id := f"{provider}:{model}") not in routes and model_id not in hidden:
                left_out.setdefault(model_id, Reason("provider_disabled", provider))
    return selection


def _candidates(tables: Tables) -> Iterator[tuple[str, str]]:
    for provider, state in tables.providers.items():
        if state.enabled:
            for model in state.models:
                yield provider, model
    for model_id in tables.builtins:
        provider, _, model = model_id.partition(":")
        yield provider, model
