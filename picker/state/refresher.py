"""Keeping a server's lists fresh in the background, so that listing never has to ask a provider."""

import logging
import threading
import time

from picker.errors import PickerError
from picker.state.context import Context

# A provider that has just been set up gets this long to show in the very next answer.
_GRACE_SECONDS = 2
_RETRY_SECONDS = 30


class Refresher:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._lock = threading.Lock()
        self._seen: set[str] = set()
        self._round: threading.Thread | None = None
        self._round_started = self._wait_until = 0.0

    def refresh_due(self, *, wait: bool = True) -> None:
        """Starts reading whatever is due. Only a provider that is new to this server is waited for, briefly."""
        try:
            snapshot = self.context.snapshot()
        except PickerError:
            return  # the call itself reports broken settings
        unread = {
            snapshot.providers[n].cache_name
            for n, listing in snapshot.listings.items()
            if listing.models is None
        }
        unread |= {
            name for name, status in snapshot.agents.items() if not status.is_fresh and not status.version
        }
        with self._lock:
            now = time.monotonic()
            is_news = bool(unread - self._seen)
            if is_news or self._round is None or now - self._round_started > _RETRY_SECONDS:
                self._seen |= unread
                self._round, self._round_started = threading.Thread(target=self._refresh, daemon=True), now
                self._round.start()
                threading.Thread(target=self.context.refresh_facts, daemon=True).start()
                self._wait_until = now + _GRACE_SECONDS if is_news else self._wait_until
            current = self._round
        if wait:
            current.join(max(0, self._wait_until - now))

    def _refresh(self) -> None:
        try:
            self.context.refresh()
        except PickerError as error:
            logging.getLogger(__name__).warning("the lists were not refreshed: %s", error)
