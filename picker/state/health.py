"""How each provider is doing, in words."""

import time
from typing import Literal, NamedTuple

from picker.providers.provider import Provider
from picker.providers.unlisted import is_unconfirmed
from picker.state.snapshot import Snapshot
from picker.text import age, counted, sentence

State = Literal[
    "live", "cached", "declared", "unconfirmed", "failed", "unread", "no key", "disabled", "denied"
]
# A list that was read this recently is called live.
_LIVE_SECONDS = 15 * 60

CURES: dict[str, str] = {
    "name lookup failed": "Check the address for a typo, and your network or VPN.",
    "TLS failed": "Add the issuing certificate to the system's trust store, or check that the address uses https.",
    "proxy failed": "Check that proxy, or list the host in NO_PROXY.",
    "unreachable": "Start the server, or correct its address.",
    "timed out": "Check that the server is healthy, then retry.",
    "no key": "Check where the key comes from.",
    "key rejected": "Replace the key.",
    "rate limited": "Wait a little, then retry.",
    "refused": "Check your account with the provider, and whether it serves your network and location.",
    "not a model list": "Correct the address, or declare the models if it cannot list them.",
    "too large": "Declare the models that you need, and turn discovery off.",
    "redirected": "Set the address to where it leads, if you trust that with the key.",
    "server error": "Retry later.",
}


class Health(NamedTuple):
    provider: Provider
    state: State
    text: str
    cure: str | None = None

    @property
    def told(self) -> str:
        """For a line that has no cure under it, and so must say where a missing key is looked for."""
        return f"{self.text}: {self.provider.missing_key}" if self.state == "no key" else self.text


def provider_health(snapshot: Snapshot) -> list[Health]:
    """Of the providers that the user set up, and the local servers that have been found."""
    return [
        _health(snapshot, provider)
        for name, provider in snapshot.providers.items()
        if provider.is_wanted or (name in snapshot.listings and snapshot.listings[name].models is not None)
    ]


def lacking_key(snapshot: Snapshot) -> Provider | None:
    """The first that the user set up and that has no key that works, as when a pasted one is gone."""
    for health in provider_health(snapshot):
        listing = snapshot.listings.get(health.provider.id)
        if health.state == "no key" or (health.state == "failed" and listing and listing.is_key_rejected):
            return health.provider
    return None


def _health(snapshot: Snapshot, provider: Provider) -> Health:
    if not provider.settings.enabled:
        return Health(provider, "disabled", "disabled")
    if provider.missing_key:
        return Health(provider, "no key", "needs a key", f"{sentence(provider.missing_key)}.")
    listing = snapshot.listings.get(provider.id)
    if listing is None:
        text = ": ".join(filter(None, ("denied by the policy", snapshot.policy.borrowed.get(provider.id))))
        return Health(provider, "denied", text, "Ask your administrator.")
    models, old = counted(len(listing.models or ()), "model"), age(listing.read_at)
    if listing.failure:
        kept = f"; {models} cached {old}" if listing.models else ""
        return Health(provider, "failed", f"{listing.failure}{kept}", CURES.get(listing.failure.kind))
    if not provider.discovers:
        return Health(provider, "declared", f"{counted(len(provider.settings.models), 'model')} declared")
    if listing.models is None:
        return Health(provider, "unread", "not read yet")
    if is_unconfirmed(listing.models):
        return Health(provider, "unconfirmed", f"no list; {models}, not confirmed")
    if time.time() - listing.read_at < _LIVE_SECONDS:
        return Health(provider, "live", f"live, {models}")
    return Health(provider, "cached", f"{models}, cached {old}")
