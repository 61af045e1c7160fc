"""LM Studio's own API, which also lists the models that are not loaded."""

from typing import Any

from picker.catalog.facts import Facts
from picker.providers import rows
from picker.providers.failure import ProviderError
from picker.providers.listers import Reading, compatible
from picker.providers.rows import at


async def read(reading: Reading) -> dict[str, Facts]:
    try:
        listed = rows.rows_in(await reading.client.json(f"{reading.client.root}/api/v1/models"), "models")
    except ProviderError as error:
        if error.kind != "not a model list":
            raise
        return await compatible.read(reading)  # before version 0.4
    return {name: _facts(row) for row in listed if (name := rows.model_id(at(row, "key")))}


def _facts(row: dict[str, Any]) -> Facts:
    instances = rows.items(row.get("loaded_instances"))
    return Facts(
        name=rows.text(row.get("display_name")),
        context=rows.count(*(at(instance, "config.context_length") for instance in instances)),
        tools=rows.flag(at(row, "capabilities.trained_for_tool_use")),
        vision=rows.flag(at(row, "capabilities.vision")),
        levels=rows.levels(rows.items(at(row, "capabilities.reasoning.allowed_options"))),
        chat=row.get("type") != "embedding",
    )
