"""Google's `GET /v1beta/models`."""

from typing import Any

from picker.catalog.facts import Facts
from picker.providers import json_fields
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest
from picker.providers.listers.paging import all_rows


async def read(request: ListRequest) -> dict[str, Facts]:
    url = f"{request.provider.root}/v1beta/models?pageSize=1000"
    listed = await all_rows(request.client, url, "models", _next_page)
    named = ((json_fields.model_id(at(row, "name")), row) for row in listed)
    return {name.removeprefix("models/"): _facts(name, row) for name, row in named if name}


def _next_page(reply: Any) -> dict[str, str] | None:
    token = at(reply, "nextPageToken")
    return {"pageToken": str(token)} if token else None


def _facts(model: str, row: dict[str, Any]) -> Facts:
    can_generate = json_fields.holds(row.get("supportedGenerationMethods"), "generateContent")
    return Facts(
        name=json_fields.text(row.get("displayName")),
        context=json_fields.count(row.get("inputTokenLimit")),
        max_output=json_fields.count(row.get("outputTokenLimit")),
        levels=() if row.get("thinking") is False else None,
        chat=False if can_generate is False else json_fields.is_chat(model),
    )
