"""`GET /v1/models`, as OpenAI and Anthropic answer it, with the fields that their imitators add."""

import re
from typing import Any

from picker.catalog.facts import Facts
from picker.catalog.levels import DEFAULT_LEVELS, LEVELS
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.json_fields import at
from picker.providers.listers import ListRequest
from picker.providers.listers.paging import all_rows
from picker.providers.provider import Provider

_OTHER_KINDS = (
    "embedding",
    "embeddings",
    "image",
    "video",
    "audio",
    "speech",
    "transcription",
    "rerank",
    "reranking",
)
_WIRES = {"openai": "chat", "openai-response": "responses", "anthropic": "messages", "gemini": "gemini"}
_UNITS = {"": 1, "1": 1} | dict.fromkeys(("k", "1k", "1000", "thousand"), 1000)
_UNITS |= dict.fromkeys(("m", "1m", "mtok", "1000000", "million", "1million"), 1_000_000)
# All that a row has when it says nothing about its model.
_BARE_FIELDS = frozenset({"id", "object", "created", "owned_by"})


async def read(request: ListRequest) -> dict[str, Facts]:
    return models_in(await listed_rows(request))


def list_url(provider: Provider) -> str:
    if provider.preset.list_path:
        return provider.root + provider.preset.list_path
    return provider.bases_for(["chat"])["chat"] + "/models"


async def listed_rows(request: ListRequest, url: str | None = None) -> list[Any]:
    return await all_rows(request.client, url or list_url(request.provider), "data", _next_page)


def _next_page(reply: Any) -> dict[str, str] | None:
    if at(reply, "has_more") is not True:
        return None
    last_row = next(reversed(json_fields.items(reply.get("data"))), None)
    return {"after_id": str(reply.get("last_id") or at(last_row, "id"))}


def models_in(listed: list[Any]) -> dict[str, Facts]:
    models: dict[str, Facts] = {}
    for row in listed:
        model = json_fields.model_id(row.get("id")) if isinstance(row, dict) else None
        is_gone = model is None or row.get("active") is False or row.get("lifecycle") == "retired"
        if model and not is_gone and model not in models:
            models[model] = _facts(model, row)
    if listed and not models:
        raise ProviderError("not a model list", "none of its rows names a model")
    return models


def _facts(model: str, row: dict[str, Any]) -> Facts:
    if row.keys() <= _BARE_FIELDS:
        return Facts(released=json_fields.date(row.get("created")), chat=json_fields.is_chat(model))
    get = row.get
    able, pricing, shape = (
        value if isinstance(value, dict) else {}
        for value in map(get, ("capabilities", "pricing", "architecture"))
    )
    input_price, output_price, cache_read_price, cache_write_price = _prices(pricing)
    tags = json_fields.items(get("tags"))
    inputs = shape.get("input_modalities")
    levels, thinking_style = _thinking(row, able)
    is_other_kind = get("type") in _OTHER_KINDS or able.get("completion_chat") is False
    is_ending = any(map(get, ("deprecation", "deprecated_at", "expiration_date", "shutdown_date")))
    wires = tuple(
        wire for name, wire in _WIRES.items() if name in json_fields.items(get("supported_endpoint_types"))
    )
    return Facts(
        name=json_fields.text(get("display_name") or get("name")),
        context=json_fields.count(
            *map(
                get,
                (
                    "max_input_tokens",
                    "context_length",
                    "context_window",
                    "max_context_length",
                    "max_model_len",
                ),
            )
        ),
        max_output=json_fields.count(
            get("max_tokens"), get("max_completion_tokens"), at(row, "top_provider.max_completion_tokens")
        ),
        input_price=input_price,
        output_price=output_price,
        cache_read_price=cache_read_price,
        cache_write_price=cache_write_price,
        tools=json_fields.flag(
            able.get("function_calling"),
            json_fields.holds(get("supported_parameters"), "tools"),
            "tool-use" in tags or None,
        ),
        vision=json_fields.flag(
            able.get("vision"),
            at(able, "image_input.supported"),
            json_fields.holds(inputs, "image"),
            "vision" in tags or None,
        ),
        levels=levels,
        thinking_style=thinking_style,
        released=json_fields.date(get("created_at") or get("released") or get("created")),
        deprecated=is_ending or None,
        chat=False if is_other_kind else json_fields.is_chat(model, inputs, shape.get("output_modalities")),
        wires=wires or None,
    )


def _prices(pricing: dict[str, Any]) -> list[float | None]:
    """For input, output, and reading and writing the cache. None where they may not be dollars for tokens."""
    get = pricing.get
    stated = (
        get("prompt", get("input")),
        get("completion", get("output")),
        get("input_cache_read"),
        get("input_cache_write"),
    )
    tokens = _tokens_in(str(pricing["unit"])) if get("unit") else 1
    # Tokens that cost nothing are not free where the hour or the request is billed.
    is_billed_otherwise = "hourly" in pricing or (
        json_fields.price(get("request")) and not json_fields.price(stated[0])
    )
    if tokens is None or is_billed_otherwise or str(get("currency") or "usd").lower() != "usd":
        return [None] * 4
    return json_fields.believable([json_fields.price(value, tokens) for value in stated])


def _tokens_in(unit: str) -> int | None:
    """Of a unit such as "per_1m_tokens" or "USD / 1K tokens"."""
    size = re.sub(r"[\W_]|usd|per|tokens?", "", unit.lower())
    return _UNITS.get(size) if size or "token" in unit.lower() else 1


def _thinking(row: dict[str, Any], able: dict[str, Any]) -> tuple[tuple[str, ...] | None, str | None]:
    if isinstance(able.get("thinking"), dict):  # Anthropic
        if not able["thinking"].get("supported"):
            return (), None
        if not at(able, "thinking.types.adaptive.supported"):
            return DEFAULT_LEVELS, "budget"
        efforts = [level for level in LEVELS if at(able, f"effort.{level}.supported")]
        return json_fields.levels(
            [*efforts, at(able, "thinking.types.disabled.supported") and "off"]
        ), "effort"
    if isinstance(
        row.get("reasoning_efforts"), list
    ):  # Mistral, where an empty list means that it takes none
        return json_fields.levels(row["reasoning_efforts"]), "effort"
    reasoning = row.get("reasoning")
    if isinstance(reasoning, dict):  # OpenRouter, where no list of efforts means any
        efforts = json_fields.items(reasoning.get("supported_efforts")) or list(LEVELS)
        thinking = json_fields.levels(effort for effort in efforts if effort not in ("none", "off"))
        return (thinking if reasoning.get("mandatory") else ("off", *thinking)), None
    can_think = json_fields.flag(
        json_fields.holds(row.get("supported_parameters"), "reasoning"), able.get("reasoning")
    )
    return (() if can_think is False else None), None
