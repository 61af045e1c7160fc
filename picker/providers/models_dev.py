"""Facts from models.dev (MIT), which describes models but never says what an account can use."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.catalog.facts import Facts, PriceTier
from picker.catalog.levels import DEFAULT_LEVELS
from picker.errors import ProviderError
from picker.providers import json_fields
from picker.providers.addresses import is_loopback
from picker.providers.cache import FRESH_SECONDS
from picker.providers.fact_files import decode_table, encode_tables, read_lines
from picker.providers.json_fields import at
from picker.providers.provider import Provider
from picker.system.files import stamp, write_atomically
from picker.system.threads import wait_for_worker_loop

URL = "https://models.dev/api.json"
_DOWNLOAD_SECONDS = 60
_NONE: Mapping[str, Facts] = {}


class ModelsDev:
    """The cached copy. Its tables are named `provider id<SPACE>address`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: object = None
        self._lines: dict[str, list[bytes]] = {}
        self._tables: dict[str, dict[str, Facts]] = {}

    def facts_for(self, provider: Provider) -> Mapping[str, Facts]:
        """By the preset's id there, or for any other server by its address."""
        self._reload()
        for name, lines in self._lines.items():
            their_id, _, address = name.partition(" ")
            is_same_address = address in (provider.root, *provider.bases.values()) and not is_loopback(
                address
            )
            if their_id == provider.preset.facts or (provider.preset.facts is None and is_same_address):
                if name not in self._tables:
                    self._tables[name] = decode_table(lines)
                return self._tables[name]
        return _NONE

    def is_due(self) -> bool:
        self._reload()
        return not self._lines or time.time() - self.path.stat().st_mtime > FRESH_SECONDS

    def download(self, url: str = URL) -> None:
        """Blocks. Raises ProviderError or OSError, and then the cached copy stays."""
        import asyncio

        from picker.providers.client import Client

        async def fetch() -> Any:
            async with asyncio.timeout(_DOWNLOAD_SECONDS), Client(url, {}) as client:
                return await client.json(url)

        tables = tables_in(wait_for_worker_loop(fetch()))
        if not tables:
            raise ProviderError("not a model list", "it names no provider")
        write_atomically(self.path, encode_tables(tables))

    def _reload(self) -> None:
        if (current := stamp(self.path)) != self._stamp:
            self._lines, self._tables, self._stamp = read_lines(self.path), {}, current


def tables_in(document: Any) -> dict[str, dict[str, Facts]]:
    tables = {}
    for provider_id, provider in document.items() if isinstance(document, dict) else ():
        models = at(provider, "models")
        if isinstance(models, dict) and json_fields.model_id(provider_id):
            name = f"{provider_id} {(json_fields.text(provider.get('api')) or '').rstrip('/')}"
            tables[name] = {
                model: _facts(model, row) for model, row in models.items() if isinstance(row, dict)
            }
    return tables


def _facts(model: str, row: dict[str, Any]) -> Facts:
    inputs = at(row, "modalities.input")
    options = {str(at(option, "type")): option for option in json_fields.items(row.get("reasoning_options"))}
    levels, thinking_style = _thinking(model, row, options)
    context, max_input = (json_fields.count(at(row, f"limit.{name}")) for name in ("context", "input"))
    max_input = max_input if max_input and (context is None or max_input < context) else None
    input_price, output_price, cache_read_price, cache_write_price = _prices(row.get("cost"))
    return Facts(
        name=json_fields.text(row.get("name")),
        context=max_input or context,
        max_input=max_input,
        max_output=json_fields.count(at(row, "limit.output")),
        input_price=input_price,
        output_price=output_price,
        cache_read_price=cache_read_price,
        cache_write_price=cache_write_price,
        price_tiers=None if input_price is None else _price_tiers(at(row, "cost.tiers")),
        tools=json_fields.flag(row.get("tool_call")),
        vision=json_fields.holds(inputs, "image"),
        levels=levels,
        thinking_style=thinking_style,
        min_budget=json_fields.count(at(options, "budget_tokens.min")),
        released=json_fields.date(row.get("release_date")),
        deprecated=row.get("status") == "deprecated" or None,
        chat=json_fields.is_chat(model, inputs, at(row, "modalities.output")),
    )


def _prices(cost: Any) -> list[float | None]:
    names = ("input", "output", "cache_read", "cache_write")
    return [json_fields.price(at(cost, name), 1_000_000) for name in names]


def _price_tiers(stated: Any) -> tuple[PriceTier, ...]:
    tiers = []
    for tier in json_fields.items(stated):
        size = json_fields.count(at(tier, "tier.size")) if at(tier, "tier.type") == "context" else None
        input_price, output_price, read_price, write_price = _prices(tier)
        if size and input_price is not None and output_price is not None:
            tiers.append((size, input_price, output_price, read_price, write_price))
    return tuple(sorted(tiers, key=lambda tier: tier[0]))


def _thinking(
    model: str, row: dict[str, Any], options: dict[str, Any]
) -> tuple[tuple[str, ...] | None, str | None]:
    if row.get("reasoning") is False:
        return (), None
    has_toggle, has_budget, is_claude = (
        "toggle" in options,
        "budget_tokens" in options,
        "claude" in model.lower(),
    )
    if "effort" in options:
        efforts = json_fields.items(options["effort"].get("values"))
        # Claude takes a level in place of a budget from the models that brought "max". Opus 4.5 refuses it.
        needs_budget = is_claude and has_budget and "max" not in efforts
        return json_fields.levels([*efforts, has_toggle and "off"]), "budget" if needs_budget else "effort"
    if has_budget:
        # Without a switch, "off" is a budget of 0. Claude has a switch, which its entries leave unsaid.
        can_stop = has_toggle or is_claude or not json_fields.count(at(options, "budget_tokens.min"))
        return DEFAULT_LEVELS if can_stop else DEFAULT_LEVELS[1:], "budget"
    # It thinks, but has no level to set; or the entry does not say.
    return (() if "reasoning_options" in row else None), None
