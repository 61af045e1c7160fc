"""Reading every page of a list, or none: a partial list would pass for a whole one."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from picker.errors import ProviderError
from picker.providers.client import MOST_PAGES, Client
from picker.providers.failures import failure_in_success
from picker.providers.json_fields import at, items


def rows_in(reply: Any, key: str) -> list[Any]:
    rows = reply if isinstance(reply, list) else items(at(reply, key))
    if not rows and (failure := failure_in_success(reply)):
        raise failure
    # Servers written in Go send null for an empty list.
    is_null = at(reply, "object") == "list" and key in reply
    if not (isinstance(reply, list) or isinstance(at(reply, key), list) or is_null):
        raise ProviderError("not a model list", f'its answer has no "{key}" list')
    return rows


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
