"""An address in the environment or in an agent's settings, and the key beside it: a provider of their own."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple
from urllib.parse import urlsplit

from picker.catalog.facts import Wire
from picker.config.agent_servers import AgentServer, Extras, extras_among, network_among
from picker.config.keys import KeySource, named_key, variable_key, written_key
from picker.config.settings import DeclaredModel, ProviderSettings
from picker.providers import json_fields
from picker.providers.addresses import ENDPOINTS, is_loopback, root_of
from picker.providers.presets import COMPATIBLE, GENERATED, PRESETS
from picker.providers.twins import host_of

# Most servers behind OPENAI_BASE_URL speak only chat completions.
USUAL_WIRES: dict[str, Wire] = {"anthropic": "messages", "google": "gemini", "openai": "chat"}
_TYPES = {"messages": "anthropic", "gemini": "google"}
# Claude Code's ways to a gateway that speaks a cloud's API, which is none of the four wires.
_CLOUD_ADDRESSES = ("ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL")
_CLOUD_KEY = "ANTHROPIC_AUTH_TOKEN"


class AgentSettings(NamedTuple):
    """An agent's own settings, as a place where an address can stand."""

    servers: Callable[[Mapping[str, str]], Sequence[AgentServer]]
    variables: Callable[[Mapping[str, str]], Mapping[str, str]]


class Pairing(NamedTuple):
    server: AgentServer
    settings: ProviderSettings  # as the user would have written them
    root: str | None  # None for an address that cannot be used; its key still goes nowhere else
    key: KeySource | None
    missing_key: str | None
    variables: Collection[str]  # the environment's keys that stand beside it
    problem: str | None  # why its address cannot be used

    def under(self, own: ProviderSettings) -> ProviderSettings:
        """What the user has written for it comes first."""
        found = self.settings
        return replace(
            own,
            type=own.type or found.type,
            base_url=found.base_url,
            wires=own.wires or (None if own.type and found.type != COMPATIBLE else found.wires),
            discover=found.discover if own.discover is None else own.discover,
            models=own.models or found.models,
        )

    def keeps_keys_from(self, root: str) -> bool:
        """Its keys are for its own host, under any name and path."""
        with suppress(ValueError):
            return host_of(self.root or self.server.address) != host_of(root)
        return True


def find_pairings(env: Mapping[str, str], agents: Mapping[str, AgentSettings]) -> dict[str, Pairing]:
    """By the id of the provider that each one makes."""
    servers = list(_among_variables(env, "env", env))
    for place, agent in agents.items():
        own = agent.servers(env)
        names = {server.name for server in own}
        servers += [
            *own,
            *(s for s in _among_variables(agent.variables(env), place, env) if s.name not in names),
        ]
    pairings: dict[str, Pairing] = {}
    for server in servers:
        if pairing := _pairing(server, env):
            pairings[next(name for name in _ids(server) if name not in pairings)] = pairing
    return pairings


def _among_variables(
    variables: Mapping[str, str], place: str, env: Mapping[str, str]
) -> Iterator[AgentServer]:
    for preset in PRESETS.values():
        if address := next(
            (variables[n] for n in preset.url_variables if variables.get(n, "").strip()), None
        ):
            extras, key = extras_among(variables, place, preset.id), None
            if variables is not env:
                keys = (written_key(place, name, variables.get(name, "")) for name in _key_names(preset.id))
                key, extras = (
                    next(filter(None, keys), None),
                    extras._replace(network=network_among(variables)),
                )
            yield AgentServer(preset.id, address, USUAL_WIRES.get(preset.id, "chat"), key, extras)
    if address := next(filter(None, map(variables.get, _CLOUD_ADDRESSES)), None):
        written = None if variables is env else written_key(place, _CLOUD_KEY, variables.get(_CLOUD_KEY, ""))
        yield AgentServer("cloud", address, None, written or named_key(_CLOUD_KEY, env), Extras(place))


def _ids(server: AgentServer) -> Iterator[str]:
    """The first that is free counts. A server that has a vendor's key variable has that vendor's name."""
    place, key = server.extras.place, server.key
    if key and key.kind == "variable":
        yield from (
            f"{name}-{place}" for name in USUAL_WIRES if key.place[0] == PRESETS[name].key_variables[0]
        )
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", server.name).strip("-_.") or "server"
    yield f"{name}-{place}"
    yield from (f"{name}{number}-{place}" for number in count(2))


def _pairing(server: AgentServer, env: Mapping[str, str]) -> Pairing | None:
    """None for a vendor at its own address."""
    settings, root, problem = _settings(server), None, None
    try:
        root = root_of(settings.base_url or "", PRESETS[settings.type or COMPATIBLE])
    except ValueError as error:
        problem = f"its address {error}" if server.wire else None
    if server.name in PRESETS and root == PRESETS[server.name].address and PRESETS[server.name].url_variables:
        return None
    usual = [key for name in _key_names(server.name) if (key := variable_key(name, env))]
    key, missing_key = server.key, None
    if key is None:
        # An agent sends the environment's key to the address in its settings, unless they hold one too.
        beside = usual if server.takes_usual_key else []
        key = next(iter(beside), None)
    elif key.helper:
        # Claude Code sends the environment's key to that address in preference to its helper's.
        beside = [*usual] if server.extras.place == "claude" else []
        beside += [named_key(printed, env)] if (printed := key.helper.printed_variable) else []
    else:
        # Nor does a copy of that key in the environment go anywhere else.
        vendors = (variable_key(name, env) for vendor in USUAL_WIRES for name in _key_names(vendor))
        beside = [copy for copy in (*usual, *vendors) if copy and copy.fingerprint == key.fingerprint]
        if key.kind == "variable":
            beside.append(key)
            if not variable_key(name := key.place[0], env):
                key, missing_key = None, None if root and is_loopback(root) else f"set {name}"
    variables = {source.place[0] for source in beside} | server.extras.variables(env)
    models = {
        name: facts for name, facts in server.extras.models.items() if json_fields.model_id(name) == name
    }
    is_plain_and_local = root and root.startswith("http:") and is_loopback(root)
    network = {} if is_plain_and_local else server.extras.network
    server = server._replace(extras=server.extras._replace(models=models, network=network))
    # Azure lists what could be deployed, under names that do not run.
    if root and (urlsplit(root).hostname or "").endswith(".azure.com"):
        settings = replace(settings, discover=False, models=[DeclaredModel(name) for name in models])
    return Pairing(server, settings, root if server.wire else None, key, missing_key, variables, problem)


def _settings(server: AgentServer) -> ProviderSettings:
    address, wire = server.address.strip().rstrip("/"), server.wire or "chat"
    kind = _TYPES.get(wire, COMPATIBLE)
    if server.name == kind or (server.name == "litellm" and kind == COMPATIBLE):
        return ProviderSettings(type=server.name, base_url=address)
    # With its endpoint, an address is used as typed, as the agent uses it. A bare host leaves room for /v1.
    has_path = "/" in address.split("://")[-1]
    if kind == COMPATIBLE and has_path and not address.endswith(("/completions", "/responses", "/models")):
        address += ENDPOINTS["chat"]
    return ProviderSettings(type=kind, base_url=address, wires=[wire])


def _key_names(vendor: str) -> Sequence[str]:
    """Beside a base URL, Anthropic's token comes before its key."""
    preset = PRESETS.get(vendor) or GENERATED.get(vendor)
    names = list(preset.key_variables) if preset else []
    return names[::-1] if vendor == "anthropic" else names
