"""Ollama's own API, which alone tells whether a model calls tools and what context it is served with."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from picker.catalog.facts import Facts
from picker.catalog.levels import DEFAULT_LEVELS
from picker.providers import json_fields
from picker.providers.client import Client
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest
from picker.providers.listers.paging import rows_in

_AT_ONCE = 8
# Facts are a bonus: whatever has not arrived by then stays unknown, and the list still counts.
_FACTS_SECONDS = 7


async def read(request: ListRequest) -> dict[str, Facts]:
    client = request.client
    listed = rows_in(await client.json(f"{client.root}/api/tags"), "models")
    elsewhere = {} if request.provider.preset.local else {"remote_host": client.root}
    by_name = {name: row | elsewhere for row in listed if (name := json_fields.model_id(at(row, "name")))}
    models = {
        name: _facts(name, row).over(request.previous.get(name, Facts())) for name, row in by_name.items()
    }
    turns = asyncio.Semaphore(_AT_ONCE)

    async def show(name: str) -> None:
        async with turns:
            shown = await client.optional_json(f"{client.root}/api/show", {"model": name})
        if shown:
            models[name] = _facts(name, by_name[name] | shown)

    with suppress(TimeoutError):
        async with asyncio.timeout(_FACTS_SECONDS):
            wanted = request.about_to_run
            await asyncio.gather(
                *(show(n) for n in models if wanted in (None, n) or n not in request.previous)
            )
            loaded = await _loaded(client)
            _note_contexts(models, loaded)
            facts = models.get(wanted or "")
            if wanted and facts and facts.tools and facts.local and wanted not in loaded:
                _note_contexts(models, await _load(client, wanted, loaded))
    return models


async def _loaded(client: Client) -> dict[str, Any]:
    running = await client.optional_json(f"{client.root}/api/ps")
    return {str(at(row, "name")): row for row in json_fields.items(running.get("models"))}


async def _load(client: Client, model: str, before: dict[str, Any]) -> dict[str, Any]:
    """Only a loaded model tells its context, and this one is about to be loaded anyway."""
    if not await client.optional_json(f"{client.root}/api/generate", {"model": model}):
        return {}
    after = await _loaded(client)
    # Models with the same weights share a runner, under the first one's name. Its expiry has just moved.
    touched = [row for name, row in after.items() if row != before.get(name)]
    return after | ({model: touched[0]} if model not in after and len(touched) == 1 else {})


def _note_contexts(models: dict[str, Facts], loaded: dict[str, Any]) -> None:
    for name, row in loaded.items():
        if name in models and (context := json_fields.count(at(row, "context_length"))):
            models[name] = models[name]._replace(context=context)


def _facts(name: str, row: dict[str, Any]) -> Facts:
    able = row.get("capabilities")
    is_local = not row.get("remote_host")
    info = row["model_info"] if isinstance(row.get("model_info"), dict) else {}
    trained = json_fields.count(
        at(row, "details.context_length"), info.get(f"{info.get('general.architecture')}.context_length")
    )
    pinned = re.search(r"^num_ctx\s+(\d{1,9})", str(row.get("parameters")), re.MULTILINE)
    served = min(int(pinned[1]), trained or int(pinned[1])) if pinned else None
    can_think = json_fields.holds(able, "thinking")
    return Facts(
        context=served if is_local else trained,
        tools=json_fields.holds(able, "tools"),
        vision=json_fields.holds(able, "vision"),
        levels=None if can_think is None else DEFAULT_LEVELS if can_think else (),
        chat=json_fields.flag(json_fields.is_chat(name), json_fields.holds(able, "completion")),
        local=is_local,
    )
