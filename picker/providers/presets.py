"""The providers that Picker knows: those in `resources/providers.toml`, and those generated from models.dev."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from picker.system.resources import RESOURCES
from picker.wires.quirks import Quirks

COMPATIBLE = "openai-compatible"
GENERATED_FOLDER = RESOURCES / "models_dev"
BLANK = re.compile(r"\$\{(\w+)\}")


class ProviderType(NamedTuple):
    """`resources/providers.toml` explains the fields."""

    id: str
    label: str
    bases: Mapping[str, str]
    address: str | None = None
    template: str | None = None
    key_variables: Sequence[str] = ()
    shared_variables: Sequence[str] = ()
    account_variables: Sequence[str] = ()
    url_variables: Sequence[str] = ()
    needs_key: bool = True
    auth: Literal["bearer", "native"] = "bearer"
    discover: bool = True
    lister: str = "compatible"
    list_path: str | None = None
    key_test_path: str | None = None
    wrong_key_status: int | None = None
    spelling: str | None = None
    variants: Sequence[str] = ()
    model_wires: Mapping[str, str] = {}
    facts: str | None = None
    resells: Mapping[str, str] = {}
    quirks: Quirks = Quirks()
    local: bool = False
    loads_on_demand: bool = False
    detect: bool = False
    context_remedy: str = "serve it with a larger context, or choose another model"
    manual: str | None = None

    @property
    def variables(self) -> Sequence[str]:
        """All that may hold its key, whether or not they are enough to turn it on."""
        return (*self.key_variables, *self.shared_variables, *self.account_variables)

    @property
    def blanks(self) -> list[str]:
        """What its address lacks, each named after the variable that usually holds it."""
        return BLANK.findall(self.template or "")

    @property
    def usual_base(self) -> str | None:
        """Its address as its manual gives it, blanks included."""
        root = self.address or self.template
        return root and root + next(iter(self.bases.values()))


def _read_presets() -> dict[str, ProviderType]:
    lines = (RESOURCES / "providers.toml").read_text("utf-8").splitlines()
    # tomllib reads a comment letter by letter, at every start.
    rows = tomllib.loads("\n".join(line for line in lines if not line.startswith("#")))
    makers = [row.pop("model_quirks") for row in rows.values() if "model_quirks" in row]
    by_model = {quirks.pop("models"): quirks for quirks in makers}
    return {
        name: ProviderType(name, **row | {"quirks": Quirks(**row.get("quirks", {}), by_model=by_model)})
        for name, row in rows.items()
    }


def _read_generated() -> dict[str, ProviderType]:
    usual = PRESETS[COMPATIBLE].quirks._replace(plain_tools=True)

    def preset(name: str, row: dict[str, Any]) -> ProviderType:
        quirks = PRESETS[row.pop("quirks_of")].quirks if "quirks_of" in row else usual
        return ProviderType(name, facts=name, quirks=quirks, **row)

    rows = json.loads((GENERATED_FOLDER / "presets.json").read_bytes())["presets"]
    return {name: preset(name, row) for name, row in rows.items()}


PRESETS = _read_presets()  # each is in every snapshot, and its name always means it
GENERATED = (
    _read_generated()
)  # each is in a snapshot only while it is in use, and its name is free for others


def all_presets() -> dict[str, ProviderType]:
    return PRESETS | GENERATED


def model_key_variables() -> set[str]:
    """Those that hold a key for models and nothing else, so that no other tool of an agent's needs them."""
    return {name for p in all_presets().values() for name in (*p.key_variables, *p.shared_variables)}


def generated_at(base: str) -> ProviderType | None:
    """The one whose usual address this is. What is on a loopback port is anyone's guess."""
    return next((p for p in GENERATED.values() if p.needs_key and p.usual_base == base), None)
