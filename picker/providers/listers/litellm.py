"""A LiteLLM proxy, which keeps its facts under `/model_group/info`, and its cache prices under `/model/info`."""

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
    deployed: dict[str | None, list[Any]] = {}
    info = await request.client.optional_json(f"{request.client.root}/model/info")
    for row in json_fields.items(info.get("data")):
        deployed.setdefault(json_fields.model_id(at(row, "model_name")), []).append(at(row, "model_info"))
    # Every row carries the same made-up date.
    return {
        name: _facts(groups.get(name) or {}, deployed.get(name, [])).over(facts._replace(released=None))
        for name, facts in listed.items()
    }


def _facts(group: dict[str, Any], deployments: list[Any]) -> Facts:
    mode, efforts = group.get("mode"), group.get("supported_reasoning_efforts")
    prices = [json_fields.price(group.get(f"{side}_cost_per_token")) or None for side in ("input", "output")]
    prices += [_highest_price(deployments, f"cache_{use}_input_token_cost") for use in ("read", "creation")]
    input_price, output_price, cache_read_price, cache_write_price = json_fields.believable(prices)
    # It says false, and a price of 0, for a model that it merely does not know.
    return Facts(
        context=json_fields.count(group.get("max_input_tokens")),
        max_output=json_fields.count(group.get("max_output_tokens")),
        input_price=input_price,
        output_price=output_price,
        cache_read_price=cache_read_price,
        cache_write_price=cache_write_price,
        levels=json_fields.levels(json_fields.items(efforts)) or None,
        tools=json_fields.flag(group.get("supports_function_calling")) or None,
        vision=json_fields.flag(group.get("supports_vision")) or None,
        chat=mode in ("chat", "responses") if mode else None,
    )


def _highest_price(deployments: list[Any], name: str) -> float | None:
    """As it prices a group's input and output."""
    return max((json_fields.price(at(row, name)) or 0 for row in deployments), default=0) or None
