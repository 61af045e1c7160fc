"""OpenRouter, whose account list leaves out what the account's privacy settings rule out."""

from picker.catalog.facts import Facts
from picker.providers.failure import ProviderError
from picker.providers.listers import Reading, compatible


async def read(reading: Reading) -> dict[str, Facts]:
    try:
        listed = await compatible.listed_rows(reading, compatible.list_url(reading.provider) + "/user")
    except ProviderError as error:
        if error.status != 404:  # a proxy in front of it may pass only the public list
            raise
        listed = await compatible.listed_rows(reading)
    return compatible.models_in(listed)
