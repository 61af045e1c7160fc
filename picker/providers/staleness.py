"""Which lists are due to be read. It loads no HTTP library, because usually none is."""

import time
from urllib.parse import urlsplit

from picker.providers.addresses import is_loopback
from picker.providers.lists import Listing
from picker.providers.provider import Provider

# How long another program on a local server's port is left in peace.
_STRANGER_SECONDS = 600
# How long a provider that hangs is spared, since each try costs whoever asks the whole time limit.
_HANGING_SECONDS = 60


def is_due(provider: Provider, listing: Listing) -> bool:
    if listing.is_fresh or not provider.discovers:
        return False
    failure = listing.failure
    if not provider.is_detected:
        is_hanging = failure is not None and failure.kind == "timed out"
        return not is_hanging or time.time() - listing.checked_at > _HANGING_SECONDS
    is_stranger = failure is not None and failure.kind in ("not a model list", "key rejected", "timed out")
    if is_stranger and time.time() - listing.checked_at < _STRANGER_SECONDS:
        return False
    return _may_be_there(provider)


def _may_be_there(provider: Provider) -> bool:
    """False when nothing listens on its loopback port."""
    import socket

    if not is_loopback(provider.root):
        return True
    parts = urlsplit(provider.root)
    try:
        socket.create_connection((parts.hostname, parts.port or 80), timeout=0.1).close()
    except OSError:
        return False
    return True
