"""Which providers there are, where each one is, and which key belongs to it."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from picker.catalog.tables import DIRECT
from picker.config.agent_servers import NO_EXTRAS
from picker.config.keys import HeldKey, KeySource, StoredKey, fingerprint, variable_key
from picker.config.settings import ProviderSettings, Settings
from picker.errors import InvalidValueError
from picker.providers.addresses import Address, ollama_address, origin_of, read_address, root_of, shown_host
from picker.providers.pairings import USUAL_WIRES, AgentSettings, Pairing, find_pairings
from picker.providers.presets import (
    COMPATIBLE,
    GENERATED,
    PRESETS,
    ProviderType,
    all_presets,
    model_key_variables,
)
from picker.providers.provider import Provider
from picker.validation import did_you_mean

_UNSET = ProviderSettings()
_ADDRESS_ENDINGS = ("BASE_URL", "API_BASE", "API_BASE_URL", "API_URL")
_VARIANTS = {preset.address: preset.variants for preset in all_presets().values() if preset.variants}


def resolve_providers(
    settings: Settings,
    forced_urls: Mapping[str, str],
    env: Mapping[str, str],
    stored: Mapping[str, StoredKey | HeldKey],
    agents: Mapping[str, AgentSettings],
) -> dict[str, Provider]:
    """The user's providers in file order, every preset of providers.toml, and the generated ones in use.

    Raises InvalidValueError.
    """
    pairings = find_pairings(env, agents)
    names = [
        *settings.providers,
        *(name for name, pairing in pairings.items() if pairing.root),
        *(name for name, preset in PRESETS.items() if preset.address),
    ]
    resolver = _Resolver(settings, forced_urls, env, stored, pairings, ("env", *agents))
    providers = {name: provider for name in dict.fromkeys(names) if (provider := resolver.provider(name))}
    # MOONSHOT_API_KEY, once it is said to be for moonshotai-cn, no longer turns moonshotai on.
    if claimed := {_variable_of(p) for p in providers.values() if p.preset.id in GENERATED} - {None}:
        for name in providers.keys() & PRESETS.keys() - settings.providers.keys():
            providers[name] = resolver._replace(variables_in_use=claimed).provider(name) or providers[name]
    # A route may name one whose variable is not set just now.
    named = {*stored, *(settings.route_priority or ()), *settings.route_overrides.values()}
    set_variables = set(env)
    for name, preset in GENERATED.items():
        is_candidate = name in named or not set_variables.isdisjoint(preset.key_variables)
        if is_candidate and name not in providers and preset.address:
            provider = resolver.beside(providers.values()).provider(name)
            if provider and (provider.key or name in named):
                providers[name] = provider
    return providers


def _variable_of(provider: Provider) -> str | None:
    return provider.key.place[0] if provider.key and provider.key.kind == "variable" else None


class _Resolver(NamedTuple):
    settings: Settings
    forced_urls: Mapping[str, str]
    env: Mapping[str, str]
    stored: Mapping[str, StoredKey | HeldKey]
    pairings: Mapping[str, Pairing]
    places: Collection[str]  # where a pairing can come from
    hosts_in_use: Collection[str] = ()
    variables_in_use: Collection[str | None] = ()

    def beside(self, others: Collection[Provider]) -> "_Resolver":
        """For a preset that only a variable would turn on: that must not double or divert what is set up."""
        return self._replace(
            hosts_in_use={
                origin_of(p.root) for p in others if p.has_own_address or p.id in self.settings.providers
            },
            variables_in_use={p.settings.api_key_env for p in others},
        )

    def provider(self, name: str) -> Provider | None:
        own = self.settings.providers.get(name, _UNSET)
        _check(name, own)
        pairing = self.pairings.get(name)
        kind, _, place = name.rpartition("-")
        if pairing and pairing.root and not own.base_url:
            own = pairing.under(own)
        elif not (own.base_url or own.type) and kind and place in self.places and name not in GENERATED:
            return None  # settings for a pairing whose variable is not set just now
        preset = _preset(name, own)
        address = self._address(name, own, preset)
        chosen_root = address.root
        if name == "ollama" and origin_of(chosen_root) == "https://ollama.com":
            preset = preset._replace(local=False, loads_on_demand=False, key_variables=["OLLAMA_API_KEY"])
        if chosen_root in _VARIANTS:  # under any name and type
            preset = preset._replace(variants=_VARIANTS[chosen_root])
        bad_policy = None
        if forced := self.forced_urls.get(name):
            try:
                address = read_address(forced, preset)
            except ValueError as error:
                bad_policy = f"the policy's base_url for it {error}"
        key, missing_key = self._key(name, own, preset, chosen_root, address.root)
        is_wanted = name in self.settings.providers or pairing is not None or key is not None
        return Provider(
            name,
            preset,
            own,
            address.root,
            chosen_root,
            key,
            bad_policy or missing_key,
            is_wanted=is_wanted,
            is_detected=preset.detect and self.settings.detect_local and not is_wanted,
            has_own_address=bool(own.base_url or forced),
            is_forced=bool(forced),
            typed_path=address.typed_path,
            is_exact=address.is_exact,
            extras=pairing.server.extras if pairing and pairing.root == chosen_root else NO_EXTRAS,
        )

    def _address(self, name: str, own: ProviderSettings, preset: ProviderType) -> Address:
        try:
            if own.base_url:
                return read_address(own.base_url, preset)
        except ValueError as error:
            raise InvalidValueError(("providers", name, "base_url"), str(error)) from None
        if preset.address is None:
            like = f', such as "{preset.usual_base}", beside type = "{preset.id}"' if preset.template else ""
            raise InvalidValueError(("providers", name), f"needs a base_url{like}")
        if name == "ollama" and (host := self.env.get("OLLAMA_HOST")):
            with suppress(ValueError):
                return Address(root_of(ollama_address(host), preset))
        return Address(preset.address)

    def _key(
        self, name: str, own: ProviderSettings, preset: ProviderType, root: str, sent_to: str
    ) -> tuple[KeySource | None, str | None]:
        """The key's source, or what to do about a key that is needed and missing."""
        store_it = f"run `picker keys set {name}`"
        if own.api_key_command:
            return KeySource("command", tuple(own.api_key_command), fingerprint(own.api_key_command)), None
        taken = {
            variable: owner
            for owner, p in self.pairings.items()
            if p.variables and p.keeps_keys_from(sent_to)
            for variable in p.variables
        }
        # Naming a variable pairs it with the provider, but a gateway's key still never goes to the vendor.
        is_for_a_gateway = own.api_key_env in taken and sent_to == preset.address
        if own.api_key_env and not is_for_a_gateway and (source := variable_key(own.api_key_env, self.env)):
            return source, None
        stored = self.stored.get(name)
        if stored and stored.origin == origin_of(root):
            return KeySource(
                "memory" if isinstance(stored, HeldKey) else "keyring",
                (name, stored.origin),
                stored.fingerprint,
            ), None
        if own.api_key_env and not is_for_a_gateway:
            return None, f"set {own.api_key_env}, or {store_it}"
        if (pairing := self.pairings.get(name)) and pairing.root == root:
            return pairing.key, pairing.missing_key and f"{pairing.missing_key}, or {store_it}"
        usual = [own.api_key_env] if own.api_key_env else self._usual_variables(name, preset)
        for variable in usual:
            if variable not in taken and (source := variable_key(variable, self.env)):
                return source, None
        if stored:
            return None, f"its stored key is for {stored.origin}; {store_it} to pair one with the new address"
        if not preset.needs_key or (own.base_url and name != preset.id and root != preset.address):
            return None, None
        if usual and usual[0] in taken:
            return (
                None,
                f"{usual[0]} belongs to {taken[usual[0]]}, whose address stands beside it; {store_it}",
            )
        return None, f"set {usual[0]}, or {store_it}" if usual else store_it

    def _usual_variables(self, name: str, preset: ProviderType) -> Sequence[str]:
        # A second instance of a preset is another account, so they are not its own.
        if name != preset.id or (self.hosts_in_use and origin_of(preset.address or "") in self.hosts_in_use):
            return []
        # Only to name the preset in the settings says that a shared or general variable is meant for it.
        own = self.settings.providers.get(name)
        is_named = own and own.enabled and own.api_key_env is None
        variables = preset.variables if is_named else preset.key_variables
        if own is None and preset.needs_key and name not in USUAL_WIRES:  # whose addresses are pairings
            variables = [variable for variable in variables if not self._is_moved(variable, preset)]
        return [variable for variable in variables if variable not in self.variables_in_use]

    def _is_moved(self, variable: str, preset: ProviderType) -> bool:
        """Beside CEREBRAS_BASE_URL, CEREBRAS_API_KEY may be a gateway's."""
        vendor = re.sub(r"(_API)?_(KEY|TOKEN)$", "", variable)
        addresses = (self.env.get(f"{vendor}_{ending}", "").strip() for ending in _ADDRESS_ENDINGS)
        return any(a and shown_host(a).lower() != shown_host(preset.address or "") for a in addresses)


def _preset(name: str, own: ProviderSettings) -> ProviderType:
    # Anyone's server may bear a generated preset's name, as "llama" does, and more of those come with each release.
    is_preset = name in PRESETS or (name in GENERATED and not own.base_url)
    kind = own.type or (name if is_preset else COMPATIBLE)
    preset = PRESETS.get(kind) or GENERATED.get(kind)
    if preset is None:
        raise InvalidValueError(("providers", name, "type"), f"unknown; {nearest_preset(kind)}")
    if not (own.type or own.base_url or is_preset):
        raise InvalidValueError(
            ("providers", name), f"needs a base_url, or to be a preset; {nearest_preset(name)}"
        )
    return preset


def nearest_preset(typed: str) -> str:
    """A clause for an error. There are too many presets to name them all."""
    hint = did_you_mean(typed, list(all_presets()))
    return hint if hint.endswith("?") else "`picker providers --all` lists the presets"


def _check(name: str, own: ProviderSettings) -> None:
    if name == DIRECT or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise InvalidValueError(
            ("providers", name), 'use letters, digits, "-" and "_", and not the word "direct"'
        )
    variable = own.api_key_env or "_"
    looks_like_a_key = len(variable) > 24 and re.search("[a-z]", variable) and re.search(r"\d", variable)
    # 302AI_API_KEY is a preset's, though no shell's.
    is_name = re.fullmatch(r"[A-Za-z_]\w*", variable) or variable in model_key_variables()
    if looks_like_a_key or not is_name:
        raise InvalidValueError(
            ("providers", name, "api_key_env"), "must be the name of a variable, not a key"
        )
    for header, value in own.headers.items():
        if not (re.fullmatch(r"[A-Za-z0-9_-]+", header) and value.isascii() and value.isprintable()):
            raise InvalidValueError(("providers", name, "headers", header), "must be one line of plain ASCII")
