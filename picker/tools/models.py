"""What the three read-only tools return. It loads nothing heavy, because `picker models` prints it too."""

from collections.abc import Collection
from typing import Any

from picker.catalog.enrichment import Entry
from picker.catalog.filters import Filter
from picker.catalog.lookup import matching
from picker.errors import PickerError
from picker.state.model_list import FoldedList, ListView
from picker.state.projects import Project
from picker.state.snapshot import Snapshot

UNAVAILABLE = {"success": False, "error": "Model catalog unavailable in this context"}
FAILED = {"success": False, "error": "Failed to compute the model catalog"}
MOST_CANDIDATES = 50


def models_list(snapshot: Snapshot, project: Project | None, agent: str | None = None) -> dict[str, Any]:
    if snapshot.policy.state == "blocked":
        return UNAVAILABLE
    return catalog_of(snapshot.offer(agent, project).models.values())


def catalog_of(entries: Collection[Entry]) -> dict[str, Any]:
    """Ids, aliases and levels only: nothing here can hold an address or a secret."""
    models = [
        {"model": entry.id, "aliases": entry.aliases, "thinkingLevels": entry.levels} for entry in entries
    ]
    return {"success": True, "models": models}


def on_provider(provider: str | None) -> list[Filter]:
    """The filter for a provider's own ids and for those routed to it, if one is named."""
    return (
        [Filter(lambda entry: provider in (entry.id.partition(":")[0], entry.route.provider))]
        if provider
        else []
    )


def list_models(
    snapshot: Snapshot,
    project: Project,
    provider: str | None = None,
    query: str | None = None,
    limit: int | None = None,
    offset: int | None = None,
) -> dict[str, Any]:
    start = offset or 0
    if start < 0 or (limit is not None and limit < 1):
        raise PickerError("limit must be 1 or more, and offset 0 or more")
    entries = FoldedList(snapshot, ListView(project)).entries(query or "", *on_provider(provider))
    page = entries[start:][:limit]
    end = start + len(page)
    # Ahead of the models, where an agent that cuts a long result still shows it.
    result: dict[str, Any] = {"total": len(entries)}
    if end < len(entries):
        result |= {"next_offset": end, "hint": f"{len(entries) - end} more. Ask again with offset {end}."}
    return result | {"models": [_described(entry) for entry in page]}


def resolve_model(snapshot: Snapshot, project: Project, query: str, index: int | None) -> dict[str, Any]:
    if not query.strip():
        raise PickerError("query is empty")
    found = matching(query, snapshot.offer(None, project).models.values())
    if not found:
        return {"status": "not_found", "query": query}
    if index is not None and not 0 <= index < len(found):
        raise PickerError(f"index {index} is out of range; use 0 to {len(found) - 1}")
    if index is not None or len(found) == 1:
        return {"status": "exact", "model": _described(found[index or 0])}
    cut = f" These are the first {MOST_CANDIDATES} of {len(found)}." if len(found) > MOST_CANDIDATES else ""
    return {
        "status": "ambiguous",
        "candidates": [_described(entry) for entry in found[:MOST_CANDIDATES]],
        "hint": f"Ask again with a full_string, or with the same query and an index, counted from 0.{cut}",
    }


def _described(entry: Entry) -> dict[str, Any]:
    provider, _, model = entry.id.partition(":")
    return {
        "provider": provider,
        "id": model,
        "full_string": entry.id,
        "display_name": entry.facts.name or model,
        "context_window": entry.facts.context or 0,
    }
