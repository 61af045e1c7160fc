"""The built-in model table, from `resources/models.json`.

A row of `models` has the fields of `Facts`. `older` has such rows for models that are offered only when a provider
lists them. `login_only` models are never served with a key. Each of `families` is an alias and a pattern whose first
group is the version; Grok's takes one decimal only, because 4.20 came before 4.3. `newest` is each family's
in this table, stated so that a start compiles no pattern for a vendor that is not in use.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping

from picker.catalog.facts import Facts
from picker.system.resources import RESOURCES

_TABLE = json.loads((RESOURCES / "models.json").read_bytes())
BUILTINS = {model_id: Facts.from_json(row) for model_id, row in _TABLE["models"].items()}
OLDER_MODELS = {model_id: Facts.from_json(row) for model_id, row in _TABLE["older"].items()}
FAMILIES: dict[str, str] = _TABLE["families"]


def models_of(provider: str, model_ids: Collection[str] = BUILTINS) -> list[str]:
    return [model_id.partition(":")[2] for model_id in model_ids if model_id.startswith(f"{provider}:")]


def login_only_models(provider: str) -> list[str]:
    return models_of(provider, _TABLE["login_only"])


def builtin_aliases(served: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Each family's newest among the models that its vendor is known to serve, else in the table."""
    aliases = {}
    for alias, family in FAMILIES.items():
        provider, _, pattern = family.partition(":")
        newest = (models := served.get(provider)) and newest_of_family(pattern, models)
        aliases[alias] = f"{provider}:{newest}" if newest else _TABLE["newest"][alias]
    return aliases


def newest_of_family(pattern: str, models: Iterable[str]) -> str | None:
    """The model with the highest version. The pattern's first group is the version, as `4-7` or `5.5`."""
    family = re.compile(pattern)
    members = [
        # Of one version, the shorter id is the plain name, without a date or "-preview".
        ([int(number) for number in re.findall(r"\d+", found[1])], -len(model), model)
        for model in models
        if (found := family.fullmatch(model))
    ]
    return max(members)[2] if members else None
