"""Reading providers' lists, side by side."""

import asyncio
import importlib
from collections.abc import Collection, Mapping
from typing import Any

from picker.catalog.facts import Facts
from picker.config.keys import read_key
from picker.errors import KeyNotFoundError, ProviderError
from picker.providers.cache import ListCache, Listing
from picker.providers.client import Client, status_error
from picker.providers.limits import TOTAL_SECONDS
from picker.providers.listers import ListRequest
from picker.providers.listers.compatible import list_url
from picker.providers.provider import Provider
from picker.system.threads import in_thread, wait_for_worker_loop


async def refresh_list(
    provider: Provider,
    lists: ListCache,
    env: Mapping[str, str],
    *,
    about_to_run: str | None = None,
    seconds: float = TOTAL_SECONDS,
) -> Listing:
    """Its listing as cached, once it has answered, failed or run out of time."""
    last = await in_thread(lists.load, provider)
    return await in_thread(lists.record, provider, await _outcome(provider, env, last, about_to_run, seconds))


def refresh_lists(
    providers: Collection[Provider], lists: ListCache, env: Mapping[str, str], **options: Any
) -> dict[str, Listing]:
    """Blocks, while the worker loop reads them all side by side."""

    async def read_all() -> list[Listing]:
        return await asyncio.gather(
            *(refresh_list(provider, lists, env, **options) for provider in providers)
        )

    return {p.id: listing for p, listing in zip(providers, wait_for_worker_loop(read_all()), strict=True)}


async def _outcome(
    provider: Provider, env: Mapping[str, str], last: Listing, about_to_run: str | None, seconds: float
) -> Listing:
    try:
        async with asyncio.timeout(seconds):
            key = await in_thread(read_key, provider.key, env) if provider.key else None
            async with Client(provider.root, provider.request_headers(key)) as client:
                # Parsing is most of the cost of a long list, and most readings find nothing new.
                is_comparable = last.models is not None and not provider.preset.loads_on_demand
                if is_comparable and await client.answers_as_before(last.digests):
                    return Listing(last.models, digests=last.digests)
                models = await read_list(ListRequest(client, provider, last.models or {}, about_to_run))
                return Listing(models, digests=client.digests())
    except TimeoutError:
        failure = too_slow(seconds)
    except KeyNotFoundError as error:
        failure = ProviderError("no key", str(error))
    except ProviderError as error:
        has_no_key = error.kind == "key rejected" and provider.key is None
        failure = ProviderError(error.kind, error.cause + (", and no key is set" if has_no_key else ""))
    return Listing(failure=failure)


def too_slow(seconds: float) -> ProviderError:
    return ProviderError("timed out", f"no whole answer within {seconds:.0f} s")


async def read_list(request: ListRequest) -> Mapping[str, Facts] | None:
    """None for a provider whose models are declared: it only has to answer."""
    provider = request.provider
    if not provider.discovers:
        await request.client.request(list_url(provider))
        return None
    is_gemini_only = list(provider.bases) == ["gemini"]
    lister = importlib.import_module(
        f"picker.providers.listers.{'gemini' if is_gemini_only else provider.preset.lister}"
    )
    key_test = asyncio.ensure_future(_key_problem(request))
    try:
        models: dict[str, Facts] = await lister.read(request)
        if problem := await key_test:
            raise problem
    except ProviderError as error:
        if error.status == provider.preset.wrong_key_status:
            raise ProviderError("key rejected", error.cause, error.status) from None
        raise
    finally:
        key_test.cancel()
    if provider.preset.local:
        return {name: facts._replace(local=facts.local is not False) for name, facts in models.items()}
    return models


async def _key_problem(request: ListRequest) -> ProviderError | None:
    """Where the list is public, it proves nothing about the key."""
    path = request.provider.preset.key_test_path
    if path is None:
        return None
    try:
        status, _ = await request.client.request(request.provider.root + path)
    except ProviderError:
        return None  # the list's own request reports it
    return status_error(status) if status == 401 else None
