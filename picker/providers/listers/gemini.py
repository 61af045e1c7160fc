"""Google's `GET /v1beta/models`."""

from typing import Any

from picker.catalog.facts import Facts
from picker.providers import rows
from picker.providers.listers import Reading
from picker.providers.listers.paging import all_rows
from picker.providers.rows import at


async def read(reading: Reading) -> dict[str, Facts]:
    url = f"{reading.provider.root}/v1beta/models?pageSize=1000"
    listed = await all_rows(reading.client, url, "models", _next_page)
    named = ((rows.model_id(at(row, "name")), row) for row in listed)
    return {name.removeprefix("models/"): _facts(name, row) for name, row in named if name}


def _next_page(reply: Any) -> dict[str, str] | None:
    token = at(reply, "nextPageToken")
    return {"pageToken": str(token)} if token else None


def _facts(model: str, row: dict[str, Any]) -> Facts:
    can_generate = rows.holds(row.get("supportedGenerationMethods"), "generateContent")
    return Facts(
        name=rows.text(row.get("displayName")),
        context=rows.count(row.get("inputTokenLimit")),
        max_output=rows.count(row.get("outputTokenLimit")),
        levels=() if row.get("thinking") is False else None,
        chat=False if can_generate is False else rows.is_chat(model),
    )
