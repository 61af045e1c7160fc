"""Reading every page of a list, or none: a partial list would pass for a whole one."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from picker.errors import ProviderError
from picker.providers.client import MOST_PAGES, Client
from picker.providers.json_fields import rows_in


async def all_rows(
    client: Client, url: str, key: str, next_page: Callable[[Any], dict[str, str] | None]
) -> list[Any]:
    """`next_page` gives the query that asks for the page after a reply, or None after the last."""
    rows: list[Any] = []
    asked: list[dict[str, str]] = [{}]
    while len(asked) <= MOST_PAGES:
        reply = await client.json(f"{url}{'&' if '?' in url else '?'}{urlencode(asked[-1])}".rstrip("?&"))
        rows += rows_in(reply, key)
        query = next_page(reply)
        if query is None:
            return rows
        if query in asked:
            raise ProviderError("not a model list", "its pages go round in a circle")
        asked.append(query)
    raise ProviderError("too large", f"its list runs on past the limit of {MOST_PAGES} pages")
