"""The gate's view of the world: lists read afresh, each once, within one time limit."""

import time
from collections.abc import Iterable

from picker.agents.detection import detect_agents
from picker.catalog.abilities import TRANSLATED_TO
from picker.providers.cache import is_due
from picker.providers.limits import TOTAL_SECONDS
from picker.state.context import Context
from picker.state.snapshot import ALL_ABILITIES

# A provider that has just failed is not asked again unless the request depends on it.
_RECENT_SECONDS = 60


class FreshLists:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._already_read: dict[str, str | None] = {}  # each with the model that it was asked to load
        self.snapshot = context.snapshot()

    @property
    def has_time_to_spare(self) -> bool:
        return self._deadline - time.monotonic() > TOTAL_SECONDS / 2

    def read(self, names: Iterable[str], about_to_run: str | None = None) -> bool:
        """False if there was nothing left to read."""
        unread = [self.snapshot.providers[name] for name in names if self._is_unread(name, about_to_run)]
        if unread:
            self._already_read.update((provider.id, about_to_run) for provider in unread)
            seconds = max(1, self._deadline - time.monotonic())
            self._context.read_lists(unread, about_to_run=about_to_run, seconds=seconds)
            self.snapshot = self._context.snapshot()
        return bool(unread)

    def detect_logins(self, agent: str | None) -> None:
        """Of this agent, or of all, where what is known of them is stale."""
        statuses = self.snapshot.agents
        if stale := [
            name for name, status in statuses.items() if not status.is_fresh and agent in (None, name)
        ]:
            self._detect(stale)

    def retry_if_broken(self, agent: str) -> bool:
        """It may have been mended in a way that shows in none of its files."""
        is_broken = agent in self.snapshot.agents and self.snapshot.agents[agent].breakage is not None
        if is_broken:
            self._detect([agent])
        return is_broken

    def _detect(self, agents: list[str]) -> None:
        detect_agents(self._context.paths, self._context.env, agents, force=True)
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self.snapshot = self._context.snapshot()

    def due(self) -> list[str]:
        return [
            name
            for name, listing in self.snapshot.listings.items()
            if time.time() - listing.checked_at > _RECENT_SECONDS
            and is_due(self.snapshot.providers[name], listing)
        ]

    def usable_by(self, agents: Iterable[str]) -> list[str]:
        wires = {wire for agent in agents for wire in (*ALL_ABILITIES[agent].wires, *TRANSLATED_TO)}
        return [name for name in self.snapshot.listings if wires & set(self.snapshot.providers[name].bases)]

    def _is_unread(self, name: str, about_to_run: str | None) -> bool:
        listing = self.snapshot.listings.get(name)
        if listing is None or name not in self._already_read:
            return listing is not None
        can_tell_more = self.snapshot.providers[name].preset.loads_on_demand and not listing.failure
        return can_tell_more and about_to_run is not None and self._already_read[name] is None
