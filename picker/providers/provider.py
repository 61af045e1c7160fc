"""A provider as its preset, the settings, the policy and the environment together make it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from picker.config.agent_servers import NO_EXTRAS, Extras
from picker.config.keys import KeySource, fingerprint
from picker.config.settings import ProviderSettings
from picker.providers.addresses import bases_under
from picker.providers.presets import ProviderType


class Provider(NamedTuple):
    id: str
    preset: ProviderType
    settings: ProviderSettings
    root: str  # its address, without any wire's path
    chosen_root: str  # the same, unless the policy forces another
    key: KeySource | None = None
    missing_key: str | None = None  # what to do, when it needs a key and has none
    is_wanted: bool = True  # the user set it up; otherwise it is only a preset
    is_detected: bool = False  # looked for at its usual address, and silent until found
    has_own_address: bool = False  # a base_url was set or forced, which turns logins off
    is_forced: bool = False
    typed_path: str = ""  # what its address had after the root
    is_exact: bool = False  # that path is known to be the one of the OpenAI wires
    extras: Extras = NO_EXTRAS  # what stands beside its address in an agent's settings

    @property
    def label(self) -> str:
        return self.preset.label if self.id == self.preset.id else self.id

    @property
    def bases(self) -> Mapping[str, str]:
        """Wire -> base, preferred first. The OpenAI wires include their version; the others do not."""
        return self.bases_for(self.settings.wires or self.preset.bases)

    def bases_for(self, wires: Iterable[str]) -> dict[str, str]:
        return bases_under(self.root, self.preset, wires, self.typed_path if self.is_exact else None)

    @property
    def address(self) -> str:
        """The base of its preferred wire."""
        return next(iter(self.bases.values()))

    @property
    def is_path_guessed(self) -> bool:
        """A path was added to its address, as most servers need. Only the server can tell if it does."""
        is_known = self.is_exact or self.root == self.preset.address or not self.has_own_address
        if is_known or self.preset.lister != "compatible" or not self.bases.keys() & {"chat", "responses"}:
            return False
        return self.bases_for(["chat"])["chat"] != self.root + self.typed_path

    @property
    def is_vendor(self) -> bool:
        return self.root == self.preset.address and self.preset.needs_key

    @property
    def is_usable(self) -> bool:
        return self.settings.enabled and self.missing_key is None and (self.is_wanted or self.is_detected)

    @property
    def paid_by(self) -> str:
        return f"key from {self.key}" if self.key else "no key"

    @property
    def discovers(self) -> bool:
        return self.preset.discover if self.settings.discover is None else self.settings.discover

    @property
    def cache_name(self) -> str:
        """A list belongs to one provider, address and credential."""
        key = self.key.fingerprint if self.key else None
        beside = (*self.extras.request_parts, *(self.extras.models if self.extras.place else ()))
        return f"{self.id}-{fingerprint(self.preset.id, self.root, key, self.settings.headers, *beside)}"

    def request_headers(self, key: str | None, wire: str | None = None) -> dict[str, str]:
        """The headers for one wire, or for listing models when none is given."""
        wires = [wire] if wire else list(self.bases)
        headers = {"anthropic-version": "2023-06-01"} if "messages" in wires else {}
        if key:
            is_token = self.key is not None and self.key.place[-1].endswith("_AUTH_TOKEN")
            native = {"messages": "x-api-key", "gemini": "x-goog-api-key"}.get(wires[0])
            if native and not is_token:
                headers[native] = key
            # Anthropic and Google take a bearer for an OAuth token, but gateways that imitate them want it.
            if not native or is_token or not (self.is_vendor and self.preset.auth == "native"):
                headers["authorization"] = f"Bearer {key}"
        return headers | {name.lower(): value for name, value in self.settings.headers.items()}
