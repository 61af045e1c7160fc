"""The tables that the pipeline reads. A model id is `provider:model`, split at the first colon."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from picker.catalog.facts import Facts

DIRECT = "direct"

# How a provider's listed id may also be written, by the name that presets give the habit.
SPELLINGS: dict[str, Callable[[str], str]] = {
    "undated": lambda model: re.sub(r"-\d{8}$", "", model),
    "untagged": lambda model: model.removesuffix(":latest"),
    "dotted": lambda model: model.replace(".", "-") if "claude-" in model else model,
}


def is_well_formed(model_id: str) -> bool:
    provider, _, model = model_id.partition(":")
    return bool(provider and model) and model[0] != ":"


class ListedIds:
    """A provider's whole list, which rules out every id that is not in it."""

    def __init__(self, ids: Collection[str], spelling: str | None = None) -> None:
        self._ids = ids
        self._spelling = spelling

    def find(self, model: str) -> str | None:
        """The model's id as the provider lists it, or None if it has no such model."""
        return model if model in self._ids else self._respelled.get(model)

    def plain(self, model: str) -> str:
        """A listed id as other providers know it. Of several snapshots, only the newest has the undated id."""
        plain = SPELLINGS[self._spelling](model) if self._spelling else model
        return plain if self._respelled.get(plain) == model else model

    @cached_property
    def _respelled(self) -> dict[str, str]:
        return respelled(self._ids, self._spelling) if self._spelling else {}


def respelled(listed: Iterable[str], habit: str) -> dict[str, str]:
    """Plain spelling -> the listed id that differs from it. Of several snapshots, that is the newest."""
    respell = SPELLINGS[habit]
    return dict(sorted([(plain, model) for model in listed if (plain := respell(model)) != model]))


class Gateway:
    """A provider that resells other vendors' models, under ids such as `x-ai/grok-4`."""

    def __init__(self, vendors: Mapping[str, str]) -> None:
        self._names = vendors  # vendor -> its name at the gateway ("xai" -> "x-ai")
        self._vendors = {name: vendor for vendor, name in vendors.items()}

    def id_for(self, vendor: str, model: str) -> str | None:
        """None if it does not resell the vendor."""
        return f"{self._names[vendor]}/{model}" if vendor in self._names else None

    def origin_of(self, model: str) -> tuple[str, str] | None:
        """The vendor and model that one of its ids stands for."""
        name, slash, rest = model.partition("/")
        return (self._vendors[name], rest) if slash and name in self._vendors else None


class ProviderState(NamedTuple):
    enabled: bool = True
    configured: bool = True
    models: Collection[str] = ()  # declared, then discovered
    mappings: Mapping[str, str] = {}  # model -> the model that it stands for
    catalog: ListedIds | None = None  # None while the list is not known whole
    login_only_models: Container[str] = ()  # when a key pays: those that it does not buy
    login_models: Container[str] | None = None  # when a login pays: all that it serves
    facts: tuple[tuple[str, Mapping[str, Facts]], ...] = ()  # (source, model -> facts), most trusted first
    wires: tuple[str, ...] = ("chat",)  # preferred first
    is_key_rejected: bool = False
    variants: Container[str] = ()  # what it takes after any listed id and a colon, as in `:nitro`


class Policy(NamedTuple):
    """Provider -> the models allowed on it, or None for all. A provider that is absent is denied."""

    access: Mapping[str, Container[str] | None]

    def allows(self, provider: str, model: str) -> bool:
        models = self.access.get(provider, ())
        return models is None or model in models


@dataclass(frozen=True)
class Tables:
    providers: Mapping[str, ProviderState]
    gateways: Mapping[str, Gateway] = field(default_factory=dict)
    builtins: Mapping[str, Facts] = field(default_factory=dict)
    # More that is known of the vendors' models, which lists nothing: (source, id -> facts)
    described: tuple[tuple[str, Mapping[str, Facts]], ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    hidden: Container[str] = frozenset()
    route_priority: tuple[str, ...] = (DIRECT,)
    route_overrides: Mapping[str, str] = field(default_factory=dict)
    policy: Policy | None = None

    def canonical(self, provider: str, model: str) -> tuple[str, str]:
        """The vendor and model that a gateway's id stands for. Any other id stands for itself."""
        gateway = self.gateways.get(provider)
        return (gateway and gateway.origin_of(model)) or (provider, model)
