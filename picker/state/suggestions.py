"""Presets whose key may be in the environment, but which only the person can say is meant for them."""

from collections.abc import Mapping
from typing import NamedTuple

from picker.providers.presets import PRESETS, ProviderType, all_presets
from picker.state.snapshot import Snapshot


class Suggestion(NamedTuple):
    preset: ProviderType
    variable: str


def suggestions(snapshot: Snapshot, env: Mapping[str, str]) -> list[Suggestion]:
    """A variable that is at work already suggests nothing more, unless its key was rejected there."""
    in_use = {name for name, provider in snapshot.providers.items() if provider.is_wanted}
    rejected = {n for n, of in snapshot.listings.items() if of.is_key_rejected}
    keys = [key for name in in_use - rejected if (key := snapshot.providers[name].key)]
    at_work = {key.place[0] for key in keys if key.kind == "variable"}
    at_work.update(filter(None, (key.helper.printed_variable for key in keys if key.helper)))
    # These are on as soon as their variable is set, unless it belongs to another address.
    settled = in_use | (PRESETS.keys() & snapshot.providers.keys())
    policy = snapshot.policy.access
    found = [
        Suggestion(preset, variable)
        for preset in all_presets().values()
        if preset.id not in settled and (policy is None or preset.id in policy.access)
        if (variable := variable_set_for(preset, env)) and variable not in at_work
    ]
    # A key that is only for models says more of what the person wants than a token for something else.
    return sorted(found, key=lambda suggestion: suggestion.variable in suggestion.preset.account_variables)


def variable_set_for(preset: ProviderType, env: Mapping[str, str]) -> str | None:
    return next((name for name in preset.variables if env.get(name, "").strip()), None)
