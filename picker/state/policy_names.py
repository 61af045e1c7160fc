"""A policy names providers, and anyone can name a provider. Here a name is held to what it stands for."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from picker.catalog.tables import Policy
from picker.config.policy import AdminPolicy
from picker.providers.addresses import is_loopback
from picker.providers.presets import PRESETS
from picker.providers.provider import Provider


def without_borrowed_names(policy: AdminPolicy, providers: Iterable[Provider]) -> AdminPolicy:
    """The policy, less the entries whose name the settings have given to something else."""
    if policy.access is None:
        return policy
    listed = policy.access.access
    borrowed = {p.id: cause for p in providers if p.id in listed and (cause := borrowing(p))}
    allowed = {name: models for name, models in listed.items() if name not in borrowed}
    return policy._replace(access=Policy(allowed), borrowed=borrowed) if borrowed else policy


def borrowing(provider: Provider) -> str | None:
    """How the provider differs from what its name means to an administrator."""
    name, host = provider.id, _host(provider.root)
    if name in PRESETS and provider.preset.id != name:
        return f'it is named {name}, but its type is "{provider.preset.id}"'
    if provider.is_forced:
        return None
    hosted = {p.id: _host(p.address) for p in PRESETS.values() if p.address and not is_loopback(p.address)}
    if name in hosted:
        return None if host == hosted[name] else f"it is named {name}, but its address is not {hosted[name]}"
    owner = next((preset for preset, theirs in hosted.items() if theirs == host), None)
    return owner and f"it is named {name}, but its address is {owner}'s"


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")
