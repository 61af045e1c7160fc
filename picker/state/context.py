"""Everything that a door needs: the files, the environment, and the snapshot that they make.

The database, HTTP and the settings' editor are imported on first use: a list is shown without them.
"""

import os
import threading
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from picker.agents.detection import cached_agents, detect_agents
from picker.agents.registry import AGENT_NAMES, AGENTS
from picker.catalog.facts import Facts
from picker.catalog.offer import Inventory
from picker.config.keys import store_key, stored_keys
from picker.config.paths import Paths
from picker.config.policy import BLOCKED, AdminPolicy, read_policy
from picker.config.settings import Settings
from picker.config.settings_file import locating, parse_settings
from picker.config.text_files import decode, read_bytes
from picker.errors import FileError, PickerError, StoreError
from picker.providers.addresses import origin_of
from picker.providers.cache import ListCache, Listing, is_due
from picker.providers.models_dev import ModelsDev
from picker.providers.pairings import AgentSettings, find_pairings
from picker.providers.provider import Provider
from picker.providers.registry import resolve_providers
from picker.providers.twins import without_twins
from picker.state.policy_names import without_borrowed_names
from picker.state.snapshot import (
    VENDORS,
    InventoryInputs,
    Snapshot,
    build_inventory,
    check_references,
    may_ask,
    usable_logins,
)
from picker.validation import did_you_mean

if TYPE_CHECKING:
    from picker.config.edits import Change
    from picker.store.store import Store

# With no good settings to fall back on, nothing that they might have turned off is tried.
_NO_SETTINGS = Settings(detect_local=False, fetch_facts=False, route_priority=[])
_AGENT_SETTINGS = {
    name: AgentSettings(agent.user_servers, agent.user_variables)
    for name, agent in AGENTS.items()
    if agent.pairs_keys
}


class Context:
    """Any thread may use it. With `keep_last_good`, a file that breaks is reported and its last state holds."""

    def __init__(self, env: Mapping[str, str] = os.environ, *, keep_last_good: bool = False) -> None:
        self.env = env
        self.paths = Paths.from_environment(env)
        self.lists = ListCache(self.paths.cache / "lists")
        self.models_dev = ModelsDev(self.paths.cache / "models.dev.facts")
        self._keep_last_good = keep_last_good
        self._lock = threading.Lock()
        self._parsed: tuple[str, Settings] | None = None
        self._good_settings = _NO_SETTINGS
        self._good_policy: AdminPolicy | None = None
        self._built: tuple[InventoryInputs, Inventory] | None = None
        self._with_sessions: dict[str, bool] = {}

    @cached_property
    def store(self) -> "Store":
        from picker.store.store import Store

        return Store(self.paths.database)

    def snapshot(self) -> Snapshot:
        """Reads the files anew and asks no provider. Raises FileError for settings that cannot be used."""
        with self._lock:
            problems: list[FileError] = []
            policy = self._policy(problems)
            settings, providers = self._settings(policy, problems)
            # A policy allows providers by name, so under one each keeps its own.
            providers = without_twins(
                providers,
                lambda name: policy.access is not None or name in repr(settings) or self._has_sessions(name),
            )
            providers = {name: self.lists.located(p) for name, p in providers.items()}
            policy = without_borrowed_names(policy, providers.values())
            listings = {p.id: self.lists.load(p) for p in providers.values() if may_ask(p, policy)}
            agents = cached_agents(self.paths, self.env)
            logins = usable_logins(agents, providers)
            in_use = (
                {*listings, *VENDORS, *(login.provider for login in logins)} if settings.fetch_facts else ()
            )
            inputs = InventoryInputs(
                tuple(providers.values()),
                {p.id: self.lists.load(p).models for p in providers.values() if p.is_wanted or p.is_detected},
                {p.id: self.models_dev.facts_for(p) for p in providers.values() if p.id in in_use},
                logins,
                tuple(agents),
                policy,
                settings.hidden_models,
                settings.route_priority,
                settings.route_overrides,
                settings.aliases,
                [name for name, of in listings.items() if of.models is None and of.is_key_rejected],
            )
            if self._built is None or self._built[0] != inputs:
                self._built = (inputs, build_inventory(inputs))
            return Snapshot(settings, policy, providers, listings, agents, self._built[1], tuple(problems))

    def _has_sessions(self, provider_id: str) -> bool:
        """They are resumed under its id. Asked once, and only of a provider that would join another."""
        if provider_id not in self._with_sessions:
            try:
                found = self.paths.database.exists() and self.store.sessions.any_on(provider_id)
            except StoreError as error:
                import logging

                logging.getLogger(__name__).warning("%s", error)
                found = True
            self._with_sessions[provider_id] = found
        return self._with_sessions[provider_id]

    def settings(self) -> Settings:
        """Alone, for less than a snapshot costs."""
        path = self.paths.settings
        return parse_settings(decode(path, read_bytes(path) or b""), self.paths, AGENT_NAMES)

    def unusable_addresses(self) -> dict[str, str]:
        """Those in a variable or an agent's settings, by the id that their provider would have."""
        pairings = find_pairings(self.env, _AGENT_SETTINGS)
        return {name: pairing.problem for name, pairing in pairings.items() if pairing.problem}

    def read_lists(self, providers: Collection[Provider], **options: Any) -> dict[str, Listing]:
        """Blocks. A coroutine on the worker loop awaits `read_list`, or calls this on a thread."""
        if not providers:
            return {}
        from picker.providers.discovery import refresh_lists

        return refresh_lists(providers, self.lists, self.env, describe=self._described, **options)

    async def read_list(self, provider: Provider) -> Listing:
        from picker.providers.discovery import refresh_list

        return await refresh_list(provider, self.lists, self.env, describe=self._described)

    def _described(self, provider: Provider) -> Mapping[str, Facts]:
        with self._lock:
            return self.models_dev.facts_for(provider) if self._good_settings.fetch_facts else {}

    def refresh(self, *, force: bool = False) -> Snapshot:
        """Reads the lists that are missing or old, providers' and agents' side by side; with `force`, all."""
        snapshot = self.snapshot()
        providers = [
            snapshot.providers[name]
            for name, listing in snapshot.listings.items()
            if force or is_due(snapshot.providers[name], listing)
        ]
        if not (force or providers) and all(status.is_fresh for status in snapshot.agents.values()):
            return snapshot
        detection = threading.Thread(
            target=detect_agents, args=(self.paths, self.env, None, force), daemon=True
        )
        detection.start()
        self.read_lists(providers)
        detection.join()
        return self.snapshot()

    def refresh_facts(self) -> None:
        """Downloads models.dev if that is wanted and due. It only fills gaps, so a failure is just logged."""
        try:
            if self.snapshot().settings.fetch_facts and self.models_dev.is_due():
                self.models_dev.download()
        except (PickerError, OSError) as error:
            import logging

            logging.getLogger(__name__).info("models.dev was not fetched: %s", error)

    def edit_settings(self, change: "Change") -> None:
        from picker.config.edits import edit_settings

        edit_settings(self.paths, change, lambda text: self.resolved(text, {}))

    def store_key(self, provider_id: str, key: str) -> None:
        """Into the OS keyring, paired with the provider's address."""
        store_key(self.paths, provider_id, origin_of(self.provider_named(provider_id).chosen_root), key)

    def provider_named(self, provider_id: str) -> Provider:
        providers = self.snapshot().providers
        if provider_id not in providers:
            raise PickerError(
                f'there is no provider "{provider_id}"; {did_you_mean(provider_id, list(providers))}'
            )
        return providers[provider_id]

    def _policy(self, problems: list[FileError]) -> AdminPolicy:
        try:
            policy = read_policy(self.paths)
        except FileError as error:
            problems.append(error)
            return self._good_policy or BLOCKED
        self._good_policy = policy if self._keep_last_good and policy.state == "enforced" else None
        return policy

    def _settings(
        self, policy: AdminPolicy, problems: list[FileError]
    ) -> tuple[Settings, dict[str, Provider]]:
        path = self.paths.settings
        try:
            self._good_settings, providers = self.resolved(
                decode(path, read_bytes(path) or b""), policy.base_urls
            )
        except FileError as error:
            if not self._keep_last_good:
                raise
            problems.append(error)
            providers = resolve_providers(
                self._good_settings, policy.base_urls, self.env, stored_keys(self.paths), _AGENT_SETTINGS
            )
        return self._good_settings, {} if self._good_settings is _NO_SETTINGS else providers

    def resolved(self, text: str, forced_urls: Mapping[str, str]) -> tuple[Settings, dict[str, Provider]]:
        parsed = self._parsed
        if parsed is None or parsed[0] != text:
            parsed = self._parsed = (text, parse_settings(text, self.paths, AGENT_NAMES))
        with locating(self.paths.settings, text):
            providers = resolve_providers(
                parsed[1], forced_urls, self.env, stored_keys(self.paths), _AGENT_SETTINGS
            )
            check_references(parsed[1], providers)
        return parsed[1], providers
