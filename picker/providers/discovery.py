"""Reading providers' lists, side by side."""

import asyncio
import importlib
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from picker.catalog.facts import Facts
from picker.config.redaction import redact
from picker.errors import KeyNotFoundError, ProviderError
from picker.providers.addresses import ENDPOINTS
from picker.providers.cache import ListCache, Listing
from picker.providers.client import Client
from picker.providers.credentials import unlocked
from picker.providers.failures import failure_in
from picker.providers.limits import TOTAL_SECONDS
from picker.providers.listers import ListRequest
from picker.providers.listers.compatible import list_url
from picker.providers.provider import Provider
from picker.providers.unlisted import UNCONFIRMED, is_unconfirmed, stand_ins
from picker.system.threads import in_thread, wait_for_worker_loop


async def refresh_list(
    provider: Provider,
    lists: ListCache,
    env: Mapping[str, str],
    *,
    about_to_run: str | None = None,
    seconds: float = TOTAL_SECONDS,
    describe: Callable[[Provider], Mapping[str, Facts]] = lambda provider: {},
) -> Listing:
    """Its listing as cached, once it has answered, failed or run out of time."""
    last = await in_thread(lists.load, provider)
    outcome = await _outcome(provider, env, last, about_to_run, seconds, describe)
    return await in_thread(lists.record, provider, outcome)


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
    provider: Provider,
    env: Mapping[str, str],
    last: Listing,
    about_to_run: str | None,
    seconds: float,
    describe: Callable[[Provider], Mapping[str, Facts]],
) -> Listing:
    key = None
    try:
        async with asyncio.timeout(seconds):
            if provider.key or provider.extras.headers:
                provider, key = await in_thread(unlocked, provider, env)
            async with Client(provider.root, provider.request_headers(key), provider.extras) as client:
                # Parsing is most of the cost of a long list, and most readings find nothing new.
                is_comparable = last.models is not None and not provider.preset.loads_on_demand
                if is_comparable and await client.answers_as_before(last.digests):
                    return Listing(last.models, digests=last.digests, is_exact=last.is_exact)
                provider = await locate(client, provider)
                models = await read_list(
                    ListRequest(client, provider, last.models or {}, about_to_run, describe)
                )
                # Unconfirmed models can change while the provider's answer stays the same.
                digests = {} if is_unconfirmed(models) else client.digests()
                return Listing(models, digests=digests, is_exact=provider.is_exact)
    except TimeoutError:
        failure = too_slow(seconds)
    except KeyNotFoundError as error:
        failure = ProviderError("no key", str(error))
    except ProviderError as error:
        has_no_key = error.kind == "key rejected" and provider.key is None
        cause = redact(error.cause, key, {**provider.extras.query, **provider.settings.headers})
        failure = ProviderError(error.kind, cause + (", and no key is set" if has_no_key else ""))
    return Listing(failure=failure)


def too_slow(seconds: float) -> ProviderError:
    return ProviderError("timed out", f"no whole answer within {seconds:.0f} s")


async def locate(client: Client, provider: Provider) -> Provider:
    """With its address as typed, if nothing is under the usual path and something is there."""

    async def is_absent(url: str, body: object = None) -> bool:
        return (await client.request(url, body))[0] in (404, 405)

    if not provider.is_path_guessed or not await is_absent(list_url(provider)):
        return provider
    as_typed = provider._replace(is_exact=True)
    if not urlsplit(provider.root).path and await is_absent(list_url(as_typed)):
        return provider
    wire = "chat" if "chat" in provider.bases else "responses"
    guessed, typed = (option.bases[wire] + ENDPOINTS[wire] for option in (provider, as_typed))
    return as_typed if await is_absent(guessed, {}) and not await is_absent(typed, {}) else provider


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
        if error.status and error.status == provider.preset.wrong_key_status:
            raise ProviderError("key rejected", f"it answered HTTP {error.status}", error.status) from None
        models = dict.fromkeys(stand_ins(request) if error.kind == "not a model list" else (), UNCONFIRMED)
        if not models:
            raise
    finally:
        key_test.cancel()
    if provider.preset.model_wires:
        models = {
            name: facts.over(Facts(wires=(_wire_of(name, provider),))) for name, facts in models.items()
        }
    if provider.preset.local:
        return {name: facts._replace(local=facts.local is not False) for name, facts in models.items()}
    return models


def _wire_of(model: str, provider: Provider) -> str:
    """Where each model is served on one wire only."""
    own = (wire for wire, pattern in provider.preset.model_wires.items() if re.fullmatch(pattern, model))
    return next(own, next(iter(provider.preset.bases)))


async def _key_problem(request: ListRequest) -> ProviderError | None:
    """Where the list is public, it proves nothing about the key."""
    path = request.provider.preset.key_test_path
    if path is None:
        return None
    try:
        status, body = await request.client.request(request.provider.root + path)
    except ProviderError:
        return None  # the list's own request reports it
    return failure_in(status, body) if status == 401 else None
