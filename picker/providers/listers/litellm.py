"""A LiteLLM proxy, which keeps its facts under `/model_group/info`."""

from typing import Any

from picker.catalog.facts import Facts
from picker.providers import rows
from picker.providers.listers import Reading, compatible
from picker.providers.rows import at


async def read(reading: Reading) -> dict[str, Facts]:
    listed = await compatible.read(reading)
    info = await reading.client.optional_json(f"{reading.client.root}/model_group/info")
    groups = {rows.model_id(at(row, "model_group")): row for row in rows.items(info.get("data"))}
    # Every row carries the same made-up date.
    return {
        name: _facts(groups.get(name) or {}).over(facts._replace(released=None))
        for name, facts in listed.items()
    }


def _facts(group: dict[str, Any]) -> Facts:
    mode = group.get("mode")
    # It says false, and a price of 0, for a model that it merely does not know.
    return Facts(
        context=rows.count(group.get("max_input_tokens")),
        max_output=rows.count(group.get("max_output_tokens")),
        input_price=rows.price(group.get("input_cost_per_token")) or None,
        output_price=rows.price(group.get("output_cost_per_token")) or None,
        tools=rows.flag(group.get("supports_function_calling")) or None,
        vision=rows.flag(group.get("supports_vision")) or None,
        chat=mode in ("chat", "responses") if mode else None,
    )
