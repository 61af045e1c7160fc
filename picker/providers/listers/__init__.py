"""One module for each way that providers list their models. Each has `async def read(request)`."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from picker.catalog.facts import Facts
from picker.providers.client import Client
from picker.providers.provider import Provider


class ListRequest(NamedTuple):
    client: Client
    provider: Provider
    previous: Mapping[str, Facts] = {}
    about_to_run: str | None = None  # a model that an agent is about to start on
    describe: Callable[[Provider], Mapping[str, Facts]] = (
        lambda provider: {}
    )  # from the download of models.dev
