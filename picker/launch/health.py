"""How each provider is doing, in words."""

import time
from typing import Literal, NamedTuple

from picker.launch.explaining import sentence
from picker.launch.snapshot import Snapshot
from picker.providers.failure import CURES
from picker.providers.provider import Provider

State = Literal["live", "cached", "declared", "failed", "unread", "no key", "disabled", "denied"]
# A list that was read this recently is called live.
_LIVE_SECONDS = 15 * 60


class Health(NamedTuple):
    provider: Provider
    state: State
    text: str
    cure: str | None = None


def provider_health(snapshot: Snapshot) -> list[Health]:
    """Of the providers that the user set up, and the local servers that have been found."""
    return [
        _health(snapshot, provider)
        for name, provider in snapshot.providers.items()
        if provider.is_wanted or (name in snapshot.listings and snapshot.listings[name].models is not None)
    ]


def _health(snapshot: Snapshot, provider: Provider) -> Health:
    if not provider.settings.enabled:
        return Health(provider, "disabled", "disabled")
    if provider.missing_key:
        return Health(provider, "no key", "needs a key", f"{sentence(provider.missing_key)}.")
    listing = snapshot.listings.get(provider.id)
    if listing is None:
        return Health(provider, "denied", "denied by the policy", "Ask your administrator.")
    models, old = counted(len(listing.models or ()), "model"), age(listing.read_at)
    if listing.failure:
        kept = f"; {models} cached {old}" if listing.models else ""
        return Health(provider, "failed", f"{listing.failure}{kept}", CURES.get(listing.failure.kind))
    if not provider.discovers:
        return Health(provider, "declared", f"{counted(len(provider.settings.models), 'model')} declared")
    if listing.models is None:
        return Health(provider, "unread", "not read yet")
    if time.time() - listing.read_at < _LIVE_SECONDS:
        return Health(provider, "live", f"live, {models}")
    return Health(provider, "cached", f"{models}, cached {old}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def age(moment: float) -> str:
    seconds = time.time() - moment
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"
