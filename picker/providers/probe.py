"""Trying a provider before it is saved: what it is, which models it lists, which wires it serves."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from picker.catalog.facts import WIRE_LABELS, Facts
from picker.config.redaction import redact
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.addresses import ENDPOINTS
from picker.providers.client import Client
from picker.providers.discovery import locate, read_list, too_slow
from picker.providers.failures import failure_in, failure_in_success
from picker.providers.limits import TOTAL_SECONDS
from picker.providers.listers import ListRequest
from picker.providers.listers.compatible import list_url
from picker.providers.listers.paging import rows_in
from picker.providers.presets import COMPATIBLE, GENERATED, PRESETS
from picker.providers.provider import Provider
from picker.providers.unlisted import is_unconfirmed
from picker.system.threads import wait_for_worker_loop
from picker.wires.encoding import object_in
from picker.wires.failures import cause_of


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
    except ProviderError as error:
        raise ProviderError(error.kind, redact(error.cause, key, provider.settings.headers)) from None


async def _probe(provider: Provider, key: str | None) -> Findings:
    async with Client(provider.root, provider.request_headers(key), provider.extras) as client:
        provider = await locate(client, provider)
        if provider.preset.id == COMPATIBLE and provider.discovers:
            with suppress(ProviderError):  # reading its list reports it
                provider = provider._replace(preset=PRESETS[await _recognise(client, provider)])
        models = await read_list(ListRequest(client, provider))
    is_generated = provider.preset.id in GENERATED
    if is_generated or is_unconfirmed(models):
        await _try_key(provider, key)
    served = [] if provider.is_vendor or is_generated else await _served_wires(provider, key)
    return Findings(provider.preset.id, models, served or list(provider.bases))


async def _try_key(provider: Provider, key: str | None) -> None:
    """A list that is public, or missing, proves nothing about a key. An empty request is refused for that first."""
    wire = next(iter(provider.bases))
    async with Client(provider.root, provider.request_headers(key, wire), provider.extras) as client:
        status, body = await client.request(provider.bases[wire] + ENDPOINTS[wire], {})
    failure = failure_in(status, body) or failure_in_success(object_in(body))
    # Some answer 401 for the model that the request does not name.
    if (
        failure
        and failure.kind == "key rejected"
        and not re.search(r"\bmodel\b", cause_of(body), re.IGNORECASE)
    ):
        raise failure


async def _recognise(client: Client, provider: Provider) -> str:
    """Servers with an API of their own tell more through it."""
    listed = await client.json(list_url(provider))
    owners = [json_fields.at(row, "owned_by") for row in rows_in(listed, "data")]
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
    bases = provider.bases_for(dict.fromkeys([*provider.preset.bases, *WIRE_LABELS]))

    async def is_served(wire: str) -> bool:
        async with Client(provider.root, provider.request_headers(key, wire), provider.extras) as client:
            try:
                status, _ = await client.request(bases[wire] + ENDPOINTS[wire], {})
                status_of_nothing, _ = await client.request(f"{bases[wire]}/picker-test", {})
            except ProviderError:
                return False
        return status != status_of_nothing and status not in (404, 405, 501)

    answers = await asyncio.gather(*map(is_served, bases))
    return [wire for wire, is_so in zip(bases, answers, strict=True) if is_so]
