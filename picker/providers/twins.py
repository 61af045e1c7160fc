"""One server under several names: localhost and 127.0.0.1, with and without /v1, or in two agents' settings."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import cast
from urllib.parse import urlsplit

from picker.catalog.facts import Facts, Wire
from picker.config.redaction import is_placeholder
from picker.providers.presets import GENERATED, PRESETS, ProviderType
from picker.providers.provider import Provider

_THIS_COMPUTER = ("127.0.0.1", "::1", "0.0.0.0")


def host_of(url: str) -> str:
    """Its origin, spelled one way. Raises ValueError."""
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{'localhost' if host in _THIS_COMPUTER else host}:{port}"


def without_twins(providers: Mapping[str, Provider], is_named: Callable[[str], bool]) -> dict[str, Provider]:
    """A pairing becomes part of a provider that reaches the same server on the same account.

    One stays if the settings, the policy or a session name it.
    """
    pairings = [provider for provider in providers.values() if provider.extras.place]
    kept = {name: provider for name, provider in providers.items() if not provider.extras.place}
    for pairing in sorted(pairings, key=lambda provider: provider.key is None):
        joined = (_joined(other, pairing) for other in kept.values() if other.is_usable)
        twin = next(filter(None, joined), None)
        provider = twin if twin and not is_named(pairing.id) else _as_its_host(pairing)
        kept[provider.id] = provider
    return {name: kept[name] for name in providers if name in kept}


def twins_among(providers: Iterable[Provider]) -> dict[str, list[Provider]]:
    """For each that shares its server, all that do. Those that ask the server for more facts come first."""
    servers: dict[str, list[Provider]] = {}
    for provider in providers:
        if provider.is_usable:
            servers.setdefault(_server_at(provider.root), []).append(provider)
    return {
        provider.id: sorted(group, key=lambda twin: twin.preset.lister == "compatible")
        for group in servers.values()
        if len(group) > 1
        for provider in group
    }


def pooled(models: Collection[str], tables: Collection[Mapping[str, Facts] | None]) -> dict[str, Facts]:
    """What the tables say of these models, the first to state a fact winning."""
    facts: dict[str, Facts] = {}
    for table in filter(None, tables):
        for model in filter(table.__contains__, models):
            if (known := facts.setdefault(model, table[model])) != table[model]:
                facts[model] = known.over(table[model])
    return facts


def _server_at(base: str) -> str:
    return host_of(base) + re.sub(r"/v1(beta)?$", "", urlsplit(base).path)


def _joined(provider: Provider, pairing: Provider) -> Provider | None:
    """The provider with what the pairing adds, if it can take the pairing's place."""
    if host_of(provider.root) != host_of(pairing.root) or not _is_on_account_of(provider, pairing):
        return None
    # Until it has answered, what is on llama.cpp's port may be any program.
    if provider.is_detected and provider.preset.id == "llamacpp":
        return None
    if provider.extras.place and provider.settings.wires != pairing.settings.wires:
        wires = cast(list[Wire], list({**provider.bases, **pairing.bases}))
        provider = provider._replace(settings=replace(provider.settings, wires=wires))
    bases = provider.bases
    if not any(
        _server_at(bases[wire]) == _server_at(base) for wire, base in pairing.bases.items() if wire in bases
    ):
        return None
    tables = (provider.extras.models, pairing.extras.models)
    return provider._replace(
        extras=provider.extras._replace(models=pooled({**tables[0], **tables[1]}, tables))
    )


def _is_on_account_of(provider: Provider, pairing: Provider) -> bool:
    if pairing.extras.request_parts not in ((), provider.extras.request_parts):
        return False
    if pairing.key is None or (provider.preset.local and not provider.preset.key_variables):
        return True
    if provider.key is None:
        return pairing.key.secret is not None and is_placeholder(pairing.key.secret)
    return provider.key.fingerprint == pairing.key.fingerprint


def _as_its_host(pairing: Provider) -> Provider:
    """At a hosted preset's address it has that one's facts and quirks, whichever vendor it imitates."""
    host, server = urlsplit(pairing.root).netloc, _server_at(pairing.root)

    def serves_it(preset: ProviderType) -> bool:
        if not (preset.address and preset.address.startswith("https:") and host in preset.address):
            return False
        return any(_server_at(preset.address + path) == server for path in ("", *preset.bases.values()))

    known = next(filter(serves_it, (*PRESETS.values(), *GENERATED.values())), None)
    if known is None:
        return pairing
    return pairing._replace(preset=pairing.preset._replace(facts=known.facts, quirks=known.quirks))
