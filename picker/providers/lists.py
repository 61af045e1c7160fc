"""Each provider's last good list, and how its last reading went."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from picker.catalog.facts import Facts
from picker.files import stamp, write_atomically
from picker.providers.fact_files import decode_table, encode_tables, read_lines
from picker.providers.failure import ProviderError
from picker.providers.provider import Provider

FRESH_SECONDS = 24 * 60 * 60


class Listing(NamedTuple):
    models: Mapping[str, Facts] | None = None  # None until a list has been read whole
    read_at: float = 0
    checked_at: float = 0
    failure: ProviderError | None = None  # of the last check

    @property
    def is_fresh(self) -> bool:
        return self.models is not None and 0 <= time.time() - self.read_at < FRESH_SECONDS


class Lists:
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
        status: Listing = self._held[status_file][1]
        return status._replace(models=self._held[models_file][1] if provider.discovers else None)

    def record(self, provider: Provider, outcome: Mapping[str, Facts] | ProviderError | None) -> Listing:
        """A list, a failure (which leaves the last list as it is), or None for a server that merely answered."""
        models_file, status_file = self._files(provider)
        before, now = self.load(provider), time.time()
        if isinstance(outcome, ProviderError):
            status = Listing(None, before.read_at, now, outcome)
        else:
            status = Listing(None, now, now)
            # An unchanged list stays the same object, so nothing that was derived from it is redone.
            if outcome is not None and not _is_same(outcome, before.models):
                self._keep(models_file, outcome, encode_tables({"": outcome}))
        failure = status.failure and (status.failure.kind, status.failure.cause)
        self._keep(status_file, status, json.dumps([status.read_at, now, failure]).encode())
        return self.load(provider)

    def _files(self, provider: Provider) -> tuple[Path, Path]:
        name = provider.cache_name
        return self.folder / f"{name}.models", self.folder / f"{name}.status"

    def _keep(self, path: Path, value: object, content: bytes) -> None:
        try:
            write_atomically(path, content)
        except OSError as error:
            logging.getLogger(__name__).warning("%s could not be cached: %s", path, error.strerror)
        self._held[path] = (stamp(path), value)


def _is_same(new: Mapping[str, Facts], old: Mapping[str, Facts] | None) -> bool:
    return (
        old is not None
        and list(new) == list(old)
        and all(old[model] == facts for model, facts in new.items())
    )


def _read_models(path: Path) -> dict[str, Facts] | None:
    lines = read_lines(path).get("")
    return None if lines is None else decode_table(lines)


def _read_status(path: Path) -> Listing:
    with suppress(OSError, ValueError, TypeError):
        read_at, checked_at, failure = json.loads(path.read_bytes())
        return Listing(None, float(read_at), float(checked_at), ProviderError(*failure) if failure else None)
    return Listing()
