"""Addresses in an agent's own settings. The key beside one is that server's, and never the vendor's."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

# For each vendor: its host, and the variables by which Picker pairs an address with a key.
_VENDORS = {
    "anthropic": ("api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "openai": ("api.openai.com", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "google": ("generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}


class Relay(NamedTuple):
    address: str
    variable: str | None  # from which the agent takes the key for it
    key: str | None = None  # one that the agent has stored, and uses first


def usual_variable(provider: str) -> str | None:
    return _VENDORS[provider][2] if provider in _VENDORS else None


def is_relay(address: str | None, provider: str) -> bool:
    if not address:
        return False
    try:
        return provider not in _VENDORS or urlsplit(address).hostname != _VENDORS[provider][0]
    except ValueError:
        return True


def paired_variables(relays: Iterable[Relay]) -> dict[str, str]:
    """Each vendor's variables, as the first relay that takes the place of its key would set them."""
    variables: dict[str, str] = {}
    for relay in relays:
        for vendor, (_, for_address, for_key) in _VENDORS.items():
            if relay.variable == for_key and for_address not in variables and is_relay(relay.address, vendor):
                variables |= {for_address: relay.address} | ({for_key: relay.key} if relay.key else {})
    return variables
