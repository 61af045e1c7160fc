"""Reading providers' lists, side by side."""

import asyncio
import importlib
import threading
from collections.abc import Callable, Collection, Mapping
from queue import SimpleQueue

from picker.catalog.facts import Facts
from picker.config.keys import read_key
from picker.errors import KeyNotFoundError, ProviderError
from picker.providers.cache import ListCache, Listing
from picker.providers.client import Client, status_error
from picker.providers.limits import TOTAL_SECONDS
from picker.providers.listers import ListRequest
from picker.providers.listers.compatible import list_url
from picker.providers.provider import Provider


def refresh(
    providers: Collection[Provider],
    lists: ListCache,
    env: Mapping[str, str],
    *,
    about_to_run: str | None = None,
    seconds: float = TOTAL_SECONDS,
    on_read: Callable[[str], None] = lambda provider_id: None,
) -> dict[str, Listing]:
    """Blocks until each provider has answered, failed or run out of time."""
    finished: SimpleQueue[tuple[Provider, Listing | BaseException]] = SimpleQueue()

    async def read_one(provider: Provider) -> None:
        # Reported from inside the loop, because closing it waits for a stuck name lookup or key command.
        try:
            finished.put(
                (provider, await _outcome(provider, env, lists.load(provider), about_to_run, seconds))
            )
        except BaseException as bug:
            finished.put((provider, bug))

    for provider in providers:
        threading.Thread(target=asyncio.run, args=(read_one(provider),), daemon=True).start()
    listings = {}
    for _ in providers:
        provider, outcome = finished.get()
        if isinstance(outcome, BaseException):
            raise outcome
        listings[provider.id] = lists.record(provider, outcome)
        on_read(provider.id)
    return listings


async def _outcome(
    provider: Provider, env: Mapping[str, str], last: Listing, about_to_run: str | None, seconds: float
) -> Listing:
    try:
        async with asyncio.timeout(seconds):
            key = await asyncio.to_thread(read_key, provider.key, env) if provider.key else None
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
