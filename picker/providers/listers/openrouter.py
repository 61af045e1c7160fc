"""OpenRouter, whose account list leaves out what the account's privacy settings rule out."""

from picker.catalog.facts import Facts
from picker.errors import ProviderError
from picker.providers.listers import ListRequest, compatible


async def read(request: ListRequest) -> dict[str, Facts]:
    try:
        listed = await compatible.listed_rows(request, compatible.list_url(request.provider) + "/user")
    except ProviderError as error:
        if error.status != 404:  # a proxy in front of it may pass only the public list
            raise
        listed = await compatible.listed_rows(request)
    return compatible.models_in(listed)
