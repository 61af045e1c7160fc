"""Each provider's last good list, and how its last reading went."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from picker.catalog.facts import Facts
from picker.errors import ProviderError
from picker.providers.addresses import is_loopback
from picker.providers.fact_files import decode_table, encode_tables, read_lines
from picker.providers.provider import Provider
from picker.system.files import stamp, write_atomically

FRESH_SECONDS = 24 * 60 * 60


class Listing(NamedTuple):
    models: Mapping[str, Facts] | None = None  # None until a list has been read whole
    read_at: float = 0
    checked_at: float = 0
    failure: ProviderError | None = None  # of the last check
    digests: Mapping[str, str] = {}  # of the answers that the list was read from
    is_exact: bool = False  # the provider answers at its address as typed, and not under the usual path

    @property
    def is_key_rejected(self) -> bool:
        return self.failure is not None and self.failure.kind == "key rejected"

    @property
    def is_fresh(self) -> bool:
        return self.models is not None and 0 <= time.time() - self.read_at < FRESH_SECONDS


class ListCache:
    """Shared between processes through files; where those cannot be written, this one still remembers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._held: dict[Path, tuple[object, Any]] = {}

    def load(self, provider: Provider) -> Listing:
        models_file, status_file = self._files(provider)
        for path, read in ((models_file, _read_models), (status_file, _read_status)):
            current = stamp(path)
            if path not in self._held or self._held[path][0] != current:
                self._held[path] = (current, read(path))
        (models_stamp, models), (status, noted_stamp) = self._held[models_file], self._held[status_file][1]
        listing: Listing = status._replace(models=models if provider.discovers else None)
        # Two processes may each have written one of the files.
        return listing if noted_stamp == models_stamp is not None else listing._replace(digests={})

    def located(self, provider: Provider) -> Provider:
        """With what its last reading showed of where it answers."""
        is_moved = provider.is_path_guessed and self.load(provider).is_exact
        return provider._replace(is_exact=True) if is_moved else provider

    def record(self, provider: Provider, read: Listing) -> Listing:
        """A failure leaves the last list as it is."""
        models_file, status_file = self._files(provider)
        before, now = self.load(provider), time.time()
        # An unchanged list stays the same object, so nothing that was derived from it is redone.
        if read.models is not None and not _is_same(read.models, before.models):
            self._keep(models_file, read.models, encode_tables({"": read.models}))
        kept = before if read.failure else read._replace(read_at=now)
        status = Listing(None, kept.read_at, now, read.failure, read.digests, kept.is_exact)
        failure = read.failure and (read.failure.kind, read.failure.cause)
        noted = [status.read_at, now, failure, read.digests, status.is_exact, stamp(models_file)]
        self._keep(status_file, (status, noted[-1]), json.dumps(noted).encode())
        return self.load(provider)

    def _files(self, provider: Provider) -> tuple[Path, Path]:
        name = provider.cache_name
        return self.folder / f"{name}.models", self.folder / f"{name}.status"

    def _keep(self, path: Path, value: object, content: bytes) -> None:
        try:
            write_atomically(path, content)
        except OSError as error:
            import logging

            logging.getLogger(__name__).warning("%s could not be cached: %s", path, error.strerror)
        self._held[path] = (stamp(path), value)


def _is_same(new: Mapping[str, Facts], old: Mapping[str, Facts] | None) -> bool:
    if old is None or new is old:
        return new is old
    return list(new) == list(old) and all(old[model] == facts for model, facts in new.items())


def _read_models(path: Path) -> dict[str, Facts] | None:
    lines = read_lines(path).get("")
    return None if lines is None else decode_table(lines)


def _read_status(path: Path) -> tuple[Listing, object]:
    """With the stamp of the list's file that it speaks of."""
    with suppress(OSError, ValueError, TypeError):
        read_at, checked_at, failure, digests, is_exact, noted = json.loads(path.read_bytes())
        failure = failure and ProviderError(*failure)
        status = Listing(None, float(read_at), float(checked_at), failure, dict(digests), bool(is_exact))
        return status, noted and tuple(noted)
    return Listing(), None


# How long another program on a local server's port is left in peace.
_STRANGER_SECONDS = 600
_STRANGER_FAILURES = ("not a model list", "key rejected", "refused", "timed out")
# How long a provider that hangs is spared, since each try costs whoever asks the whole time limit.
_HANGING_SECONDS = 60


def is_due(provider: Provider, listing: Listing) -> bool:
    if listing.is_fresh or not provider.discovers:
        return False
    failure = listing.failure
    if not provider.is_detected:
        is_hanging = failure is not None and failure.kind == "timed out"
        return not is_hanging or time.time() - listing.checked_at > _HANGING_SECONDS
    is_stranger = failure is not None and failure.kind in _STRANGER_FAILURES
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
