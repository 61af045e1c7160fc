"""The providers that Picker knows, from `resources/providers.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from picker.system.resources import RESOURCES
from picker.wires.quirks import Quirks

COMPATIBLE = "openai-compatible"


class ProviderType(NamedTuple):
    id: str
    label: str
    bases: Mapping[str, str]
    address: str | None = None
    key_variables: Sequence[str] = ()
    url_variables: Sequence[str] = ()
    needs_key: bool = True
    auth: Literal["bearer", "native"] = "bearer"
    discover: bool = True
    lister: str = "compatible"
    list_path: str | None = None
    key_test_path: str | None = None
    wrong_key_status: int = 401
    spelling: str | None = None
    facts: str | None = None
    resells: Mapping[str, str] = {}
    quirks: Quirks = Quirks()
    local: bool = False
    loads_on_demand: bool = False
    detect: bool = False
    context_remedy: str = "serve it with a larger context, or choose another model"


def _read_presets() -> dict[str, ProviderType]:
    rows = tomllib.loads((RESOURCES / "providers.toml").read_text("utf-8"))
    makers = [row.pop("model_quirks") for row in rows.values() if "model_quirks" in row]
    by_model = {quirks.pop("models"): quirks for quirks in makers}
    return {
        name: ProviderType(name, **row | {"quirks": Quirks(**row.get("quirks", {}), by_model=by_model)})
        for name, row in rows.items()
    }


PRESETS = _read_presets()
