"""The snapshot that the window shows, kept in step with the files and the providers."""

import os
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from picker.agents.detection import detect_agents
from picker.config.paths import Paths
from picker.gui.data.watcher import Watcher
from picker.gui.threads import CoalescedJob, in_background, on_worker, spawn
from picker.providers.addresses import is_loopback
from picker.providers.cache import Listing, is_due
from picker.providers.provider import Provider
from picker.state.context import Context
from picker.state.snapshot import Snapshot
from picker.system.files import stamp
from picker.system.shell import login_environment

if TYPE_CHECKING:
    from picker.config.edits import Change

# An editor may empty or remove a file before it writes it again.
_SAVING_MILLISECONDS = 300
_FOCUS_SECONDS = 2


class LiveSnapshot(QObject):
    changed = Signal()
    progressed = Signal()
    settings_reloaded = Signal()
    store_changed = Signal()
    shell_failed = Signal(str)

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self.context = context
        self.snapshot = context.snapshot()
        self.reading: set[str] = set()  # the providers that are being asked
        self.is_starting = True  # until the environment, the agents and the first lists are in
        self._environment: Awaitable[None] | None = None
        self._has_environment = False
        self.reload = CoalescedJob(self._reload)
        self._detect = CoalescedJob(self._detect_agents)
        self._asked: set[str] = set()
        self._taken_at = 0
        self._had_content = self._files_with_content()
        self._focused_at = time.monotonic()
        self._files, self._database = Watcher(self), Watcher(self)
        self._saving = QTimer(self, singleShot=True, interval=_SAVING_MILLISECONDS)
        self._saving.timeout.connect(self.reload)
        self._files.changed.connect(self._file_changed)
        self._database.changed.connect(self.store_changed)

    async def start(self, *, read_login_shell: bool) -> None:
        import asyncio

        self._watch()
        if read_login_shell:
            self._environment = asyncio.ensure_future(self._read_login_shell())
        await self.environment_read()
        self._has_environment = True
        await self.take_snapshot()
        spawn(self._fetch_facts())
        await asyncio.gather(self._read(_is_due_or_local), self._detect_agents())
        self.is_starting = False
        self.progressed.emit()

    async def environment_read(self) -> None:
        """Until then, keys and agents that only the login shell knows of are missing."""
        if self._environment:
            await self._environment

    async def _read_login_shell(self) -> None:
        # Not into the Context alone: folders, proxies, certificates and the keyring are looked up in os.environ.
        problems: list[str] = []
        os.environ.update(await in_background(login_environment, dict(os.environ), problems.append))
        for problem in problems:
            self.shell_failed.emit(problem)
        if Paths.from_environment(os.environ) != self.context.paths:
            self.context = Context(keep_last_good=True)
            self._watch()
            self.store_changed.emit()

    async def edit(self, change: "Change") -> None:
        await in_background(self.context.edit_settings, change)
        await self._reload()

    async def reread(self, *names: str) -> None:
        """These providers' lists, or all, whether or not they are due."""
        await self.take_snapshot()
        if not names:
            self._detect()
        await self._read(lambda provider, listing: not names or provider.id in names)

    def focus_gained(self) -> None:
        """The person may have pulled a model, or signed in to an agent, while they were away."""
        if self._has_environment and time.monotonic() - self._focused_at > _FOCUS_SECONDS:
            self._focused_at = time.monotonic()
            spawn(self._read(_is_due_or_local))
            spawn(self._fetch_facts())
            self._detect()
            self.store_changed.emit()  # a session's process can end without a word

    def _watch(self) -> None:
        paths, context = self.context.paths, self.context
        caches = (context.lists.folder, paths.cache / "agents", context.models_dev.path)
        self._files.watch([paths.settings, *paths.policy_places, paths.stored_keys, *caches])
        self._database.watch([paths.database])
        self._had_content = self._files_with_content()

    def _files_with_content(self) -> set[object]:
        files = (self.context.paths.settings, self.context.paths.policy)
        return {path for path in files if (found := stamp(path)) and found[1]}

    def _file_changed(self) -> None:
        before, self._had_content = self._had_content, self._files_with_content()
        if before - self._had_content:
            self._saving.start()
        elif self._had_content - before or not self._saving.isActive():
            self._saving.stop()
            self.reload()

    async def _reload(self) -> None:
        await self.take_snapshot()
        # Only what is new: a provider that fails stays due, and would be asked for ever.
        unasked = {p.id for p in self._askable() if p.cache_name not in self._asked}
        if unasked and self._has_environment:
            spawn(self._read(lambda provider, listing: provider.id in unasked and is_due(provider, listing)))

    async def take_snapshot(self) -> None:
        def take() -> tuple[int, Snapshot]:
            return time.monotonic_ns(), self.context.snapshot()

        taken_at, snapshot = await in_background(take)
        # A file caught empty in mid-save is not news yet.
        if (
            taken_at < self._taken_at
            or self._saving.isActive()
            or self._had_content - self._files_with_content()
        ):
            return
        before, self.snapshot, self._taken_at = self.snapshot, snapshot, taken_at
        self.changed.emit()
        if (before.settings, before.policy) != (snapshot.settings, snapshot.policy):
            self.settings_reloaded.emit()

    def _askable(self) -> list[Provider]:
        return [self.snapshot.providers[name] for name in self.snapshot.listings]

    async def _read(self, is_wanted: Callable[[Provider, Listing], bool]) -> None:
        import asyncio

        listings, askable = self.snapshot.listings, self._askable()
        self._asked.update(provider.cache_name for provider in askable)
        chosen = await in_background(lambda: [p for p in askable if is_wanted(p, listings[p.id])])
        self.reading.update(provider.id for provider in chosen)
        self.progressed.emit()
        await asyncio.gather(*map(self._read_one, chosen))

    async def _read_one(self, provider: Provider) -> None:
        try:
            await on_worker(self.context.read_list(provider))
            await self.take_snapshot()
        finally:
            self.reading.discard(provider.id)
            self.progressed.emit()

    async def _detect_agents(self) -> None:
        await in_background(detect_agents, self.context.paths, self.context.env)
        await self.take_snapshot()

    async def _fetch_facts(self) -> None:
        await in_background(self.context.refresh_facts)


def _is_due_or_local(provider: Provider, listing: Listing) -> bool:
    if provider.is_detected and listing.models is None:
        return is_due(provider, listing)
    # Asking a key command or a keyring unbidden could put a password prompt in the person's way.
    is_quiet = provider.key is None or provider.key.kind in ("variable", "agent", "memory")
    is_local = provider.preset.local or is_loopback(provider.root)
    return is_due(provider, listing) or (is_local and is_quiet)
