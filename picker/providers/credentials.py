"""Fetching all that a provider's requests carry: its key, and the headers from an agent's settings."""

from collections.abc import Mapping
from dataclasses import replace

from picker.config.keys import read_key
from picker.providers.provider import Provider


def unlocked(provider: Provider, env: Mapping[str, str]) -> tuple[Provider, str | None]:
    """The provider with all its headers, and its key. Blocks, and raises KeyNotFoundError."""
    key = read_key(provider.key, env) if provider.key else None
    own = {name.lower(): value for name, value in provider.settings.headers.items()}
    beside = {
        name: read_key(source, env) for name, source in provider.extras.headers.items() if name not in own
    }
    return provider._replace(
        settings=replace(provider.settings, headers=beside | own)
    ) if beside else provider, key
