"""Reading the servers in an agent's own settings. The key beside one is that server's, and never the vendor's."""

import math
from typing import Any
from urllib.parse import urlsplit

from picker.catalog.facts import Facts

_VENDOR_HOSTS = {"anthropic": "api.anthropic.com", "openai": "api.openai.com"}


def is_relay(address: str | None, provider: str) -> bool:
    if not address:
        return False
    try:
        return urlsplit(address).hostname != _VENDOR_HOSTS.get(provider, "")
    except ValueError:
        return True


def texts_in(table: Any) -> dict[str, str]:
    """The strings that a table of the user's holds, whatever else they have put there."""
    return {n: text for n, text in table.items() if isinstance(text, str)} if isinstance(table, dict) else {}


def items_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def stated_facts(context: Any, max_output: Any = None, cost: Any = None, inputs: Any = None) -> Facts:
    """Prices are per million tokens. People copy zeros from the manuals, so those say nothing."""
    prices = {name.replace("_", "").lower(): v for name, v in cost.items()} if isinstance(cost, dict) else {}
    return Facts(
        context=int(_positive(context) or 0) or None,
        max_output=int(_positive(max_output) or 0) or None,
        input_price=_positive(prices.get("input")),
        output_price=_positive(prices.get("output")),
        cache_read_price=_positive(prices.get("cacheread")),
        cache_write_price=_positive(prices.get("cachewrite")),
        vision="image" in inputs if isinstance(inputs, list) else None,
    )


def _positive(value: Any) -> float | None:
    return value if type(value) in (int, float) and 0 < value < math.inf else None
