"""A LiteLLM proxy, which keeps its facts under `/model_group/info`."""

from typing import Any

from picker.catalog.facts import Facts
from picker.providers import json_fields
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest, compatible


async def read(request: ListRequest) -> dict[str, Facts]:
    listed = await compatible.read(request)
    info = await request.client.optional_json(f"{request.client.root}/model_group/info")
    groups = {
        json_fields.model_id(at(row, "model_group")): row for row in json_fields.items(info.get("data"))
    }
    # Every row carries the same made-up date.
    return {
        name: _facts(groups.get(name) or {}).over(facts._replace(released=None))
        for name, facts in listed.items()
    }


def _facts(group: dict[str, Any]) -> Facts:
    mode = group.get("mode")
    # It says false, and a price of 0, for a model that it merely does not know.
    return Facts(
        context=json_fields.count(group.get("max_input_tokens")),
        max_output=json_fields.count(group.get("max_output_tokens")),
        input_price=json_fields.price(group.get("input_cost_per_token")) or None,
        output_price=json_fields.price(group.get("output_cost_per_token")) or None,
        tools=json_fields.flag(group.get("supports_function_calling")) or None,
        vision=json_fields.flag(group.get("supports_vision")) or None,
        chat=mode in ("chat", "responses") if mode else None,
    )
