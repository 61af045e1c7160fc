"""Trying a provider before it is saved: what it is, which models it lists, which wires it serves."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from picker.catalog.facts import WIRE_LABELS, Facts
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.addresses import bases_under
from picker.providers.client import Client
from picker.providers.discovery import read_list, too_slow
from picker.providers.limits import TOTAL_SECONDS
from picker.providers.listers import ListRequest
from picker.providers.listers.compatible import list_url
from picker.providers.presets import COMPATIBLE, PRESETS
from picker.providers.provider import Provider
from picker.system.threads import wait_for_worker_loop

_PATHS = {
    "chat": "/chat/completions",
    "responses": "/responses",
    "messages": "/v1/messages",
    "gemini": "/v1beta/models/picker-test:generateContent",
}


class Findings(NamedTuple):
    kind: str  # the preset that it turned out to be
    models: Mapping[str, Facts] | None  # None when they are declared
    wires: list[str]


def probe(provider: Provider, key: str | None) -> Findings:
    """Blocks, and raises ProviderError. No request names a model that exists, so nothing is billed."""
    try:
        return wait_for_worker_loop(asyncio.wait_for(_probe(provider, key), TOTAL_SECONDS))
    except TimeoutError:
        raise too_slow(TOTAL_SECONDS) from None


async def _probe(provider: Provider, key: str | None) -> Findings:
    async with Client(provider.root, provider.request_headers(key)) as client:
        if provider.preset.id == COMPATIBLE and provider.discovers:
            provider = provider._replace(preset=PRESETS[await _recognise(client, provider)])
        models = await read_list(ListRequest(client, provider))
    served = [] if provider.is_vendor else await _served_wires(provider, key)
    return Findings(provider.preset.id, models, served or list(provider.bases))


async def _recognise(client: Client, provider: Provider) -> str:
    """Servers with an API of their own tell more through it."""
    listed = await client.json(list_url(provider))
    owners = [json_fields.at(row, "owned_by") for row in json_fields.rows_in(listed, "data")]
    if owner := next((name for name in ("llamacpp", "vllm") if name in owners), None):
        return owner
    marks = {
        "ollama": ("/api/tags", "models"),
        "lmstudio": ("/api/v1/models", "models"),
        "litellm": ("/model_group/info", "data"),
    }
    replies = await asyncio.gather(
        *(client.optional_json(provider.root + path) for path, _ in marks.values())
    )
    found = (
        kind
        for (kind, (_, key)), reply in zip(marks.items(), replies, strict=True)
        if isinstance(reply.get(key), list)
    )
    return next(found, COMPATIBLE)


async def _served_wires(provider: Provider, key: str | None) -> list[str]:
    """A wire is served if an empty request to it is answered otherwise than one to a path that cannot exist."""
    bases = bases_under(provider.root, provider.preset, dict.fromkeys([*provider.preset.bases, *WIRE_LABELS]))

    async def is_served(wire: str) -> bool:
        async with Client(provider.root, provider.request_headers(key, wire)) as client:
            try:
                status, _ = await client.request(bases[wire] + _PATHS[wire], {})
                status_of_nothing, _ = await client.request(f"{bases[wire]}/picker-test", {})
            except ProviderError:
                return False
        return status != status_of_nothing and status not in (404, 405, 501)

    answers = await asyncio.gather(*map(is_served, bases))
    return [wire for wire, is_so in zip(bases, answers, strict=True) if is_so]
