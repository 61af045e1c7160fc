"""LM Studio's own API, which also lists the models that are not loaded."""

from typing import Any

from picker.catalog.facts import Facts
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest, compatible
from picker.providers.listers.paging import rows_in


async def read(request: ListRequest) -> dict[str, Facts]:
    try:
        listed = rows_in(await request.client.json(f"{request.client.root}/api/v1/models"), "models")
    except ProviderError as error:
        if error.kind != "not a model list":
            raise
        return await compatible.read(request)  # before version 0.4
    return {name: _facts(row) for row in listed if (name := json_fields.model_id(at(row, "key")))}


def _facts(row: dict[str, Any]) -> Facts:
    instances = json_fields.items(row.get("loaded_instances"))
    return Facts(
        name=json_fields.text(row.get("display_name")),
        context=json_fields.count(*(at(instance, "config.context_length") for instance in instances)),
        tools=json_fields.flag(at(row, "capabilities.trained_for_tool_use")),
        vision=json_fields.flag(at(row, "capabilities.vision")),
        levels=json_fields.levels(json_fields.items(at(row, "capabilities.reasoning.allowed_options"))),
        chat=row.get("type") != "embedding",
    )
