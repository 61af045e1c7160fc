"""The providers that Picker knows, from `resources/providers.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from picker.system.resources import RESOURCES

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
    reasoning_object: bool = False
    thinking_off: Mapping[str, object] = {}
    local: bool = False
    loads_on_demand: bool = False
    detect: bool = False
    context_remedy: str = "serve it with a larger context, or choose another model"


PRESETS = {
    name: ProviderType(name, **row)
    for name, row in tomllib.loads((RESOURCES / "providers.toml").read_text("utf-8")).items()
}
