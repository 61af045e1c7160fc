"""Requests to a session's provider, with its key. The bridge and the chat both send theirs here."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import httpx
from httpx_sse import EventSource

from picker import __version__
from picker.bridge.meter import Meter, Timing
from picker.errors import KeyNotFoundError, ProviderError
from picker.events import Stall
from picker.gate.connection import Connection, connect
from picker.gate.plan import Plan
from picker.providers.client import connection_error, http_transport, with_query
from picker.providers.failures import failure_in
from picker.state.context import Context
from picker.system.http_server import EVENT_STREAM
from picker.system.threads import in_thread
from picker.wires.estimates import request_tokens
from picker.wires.exchange import Exchange, Out, Target
from picker.wires.failures import cause_of
from picker.wires.stalls import stall_of

SILENCE_SECONDS = 600
_CONNECT_SECONDS = 15  # longer than for a list: a busy server is slow to accept many requests at once
LONGEST_SECONDS = 60 * 60
LONGEST_ANSWER = 8_000_000  # characters
_MOST_BYTES = 512 * 1024 * 1024  # events are many times their text
_LONGEST_ERROR = 1024 * 1024
_HEADERS = {"content-type": "application/json", "accept": "*/*", "user-agent": f"picker/{__version__}"}
_parsed = lru_cache(httpx.URL)
_ERROR = re.compile(r'"error"(?!: ?null)')


class Rejection(NamedTuple):
    """A provider's answer with a status that is no success."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def in_words(self, provider: str) -> str:
        named = failure_in(self.status, self.body)
        kind = f" ({named.kind})" if named and named.kind in ("key rejected", "rate limited") else ""
        return f"{provider} answered HTTP {self.status}{kind}: {cause_of(self.body)}".removesuffix(": ")


class Upstream:
    def __init__(self, connection: Connection, meter: Meter) -> None:
        self.connection = connection
        self.meter = meter
        self._refused: dict[tuple[str, str], set[str]] = {}  # by wire and model, so that each costs one 400
        # Not a client, whose cookies and redirects are unwanted here, and cost as much as the translation.
        self._http = http_transport(connection.provider.root, connection.provider.extras.network)
        self._renewing = asyncio.Lock()
        self._timeout = httpx.Timeout(SILENCE_SECONDS, connect=_CONNECT_SECONDS).as_dict()

    async def aclose(self) -> None:
        await self._http.aclose()

    def target(self, plan: Plan, wire: str, *, forces_level: bool) -> Target:
        provider = self.connection.provider
        model = plan.wire_model or ""
        quirks = provider.preset.quirks.refusing(*self._refused.get((wire, model), ()))
        return Target(provider.id, wire, model, plan.thinking, plan.facts, quirks, forces_level)

    async def send(
        self,
        plan: Plan,
        wire: str,
        exchange: Exchange[Out],
        on_pieces: Callable[[list[Out]], Awaitable[None]],
        on_headers: Callable[[Mapping[str, str]], object] = lambda headers: None,
    ) -> Rejection | None:
        """Metered, however it ends. Raises a Refusal for a spent budget, and ProviderError if nothing answers."""
        self.meter.check_budget()
        timing, problem, stall = Timing(), "unreachable", None
        label = self.connection.provider.label
        try:
            while True:
                response = await self._open(wire, exchange)
                try:
                    if response.is_success:
                        problem = "abandoned"
                        self._refused[wire, exchange.target.model] = set(exchange.lasting_refusals)
                        on_headers(response.headers)
                        failure = await self._read(response, exchange, on_pieces, timing)
                        last, problem = exchange.finish(failure), ""
                        await on_pieces(last)
                        return None
                    body = await self._error_body(response)
                finally:
                    await response.aclose()
                if not exchange.adapt(response.status_code, body):
                    problem = f"HTTP {response.status_code}"
                    rejection = Rejection(response.status_code, response.headers, body)
                    stall = stall_of(rejection.in_words(label), rejection.status)
                    return rejection
        except ProviderError as error:
            problem, stall = error.kind, Stall("dead_provider", f"{label}: {error}")
            raise
        except asyncio.CancelledError:
            problem = problem and "abandoned"
            raise
        finally:
            if problem == "abandoned":
                exchange.finish("the request was abandoned")  # which estimates what it has used
            if problem in ("abandoned", "timed out") and not exchange.answer.input_tokens:
                # A provider bills a prompt that it has taken, whether or not anyone waits for the answer.
                exchange.answer.input_tokens = request_tokens(exchange.body)
            self.meter.record(plan, exchange.answer, timing, problem, stall)

    async def count_tokens(self, wire: str, exchange: Exchange[Out]) -> bytes | None:
        """The provider's own count, which costs nothing. None if it gives none."""
        with suppress(ProviderError, httpx.HTTPError):
            async with aclosing(await self._open(wire, exchange)) as response:
                return await response.aread() if response.is_success else None
        return None

    async def _open(self, wire: str, exchange: Exchange[Out]) -> httpx.Response:
        """A key that a command has printed is fetched again when it is old, and once when it is rejected."""
        if self.connection.is_stale:
            await self._renew(self.connection)
        used = self.connection
        response = await self._post(wire, exchange)
        if response.status_code != 401 or not used.renew:
            return response
        await response.aclose()
        await self._renew(used)
        return await self._post(wire, exchange)

    async def _renew(self, old: Connection) -> None:
        async with self._renewing:
            try:
                if old.renew and self.connection is old:  # else another request has just done it
                    self.connection = await in_thread(old.renew)
            except KeyNotFoundError as error:
                raise ProviderError("no key", str(error)) from None

    async def _post(self, wire: str, exchange: Exchange[Out]) -> httpx.Response:
        provider = self.connection.provider
        own = {name.lower(): value for name, value in self.connection.headers(wire).items()}
        try:
            request = httpx.Request(
                "POST",
                _parsed(with_query(provider.bases[wire] + exchange.path, provider.extras.query)),
                content=exchange.body,
                headers={**_HEADERS, **exchange.headers, **own},
                extensions={"timeout": self._timeout},
            )
            response = await self._http.handle_async_request(request)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise connection_error(error, provider.root, provider.extras.network) from None
        response.stream = _Limited(response.stream, _MOST_BYTES if response.is_success else _LONGEST_ERROR)
        return response

    async def _error_body(self, response: httpx.Response) -> bytes:
        try:
            await response.aread()
        except (httpx.HTTPError, ProviderError):
            return b""
        return self.connection.redact(response.text).encode()

    async def _read(
        self,
        response: httpx.Response,
        exchange: Exchange[Out],
        on_pieces: Callable[[list[Out]], Awaitable[None]],
        timing: Timing,
    ) -> str | None:
        """Why it broke off, if it did."""
        answer = exchange.answer
        try:
            async with asyncio.timeout(LONGEST_SECONDS):
                if EVENT_STREAM not in response.headers.get("content-type", ""):
                    await response.aread()
                    await on_pieces(exchange.feed_whole(self._redacted(response.text).encode()))
                    return None
                async with aclosing(EventSource(response).aiter_sse()) as events:
                    async for event in events:
                        pieces = exchange.feed(event.event, self._redacted(event.data))
                        if timing.first_token is None and answer.has_begun:
                            timing.first_token = timing.elapsed()
                        await on_pieces(pieces)
                        if answer.output_characters > LONGEST_ANSWER:
                            return f"its answer is over the limit of {LONGEST_ANSWER:,} characters"
        except TimeoutError:
            return f"its answer has taken more than the limit of {LONGEST_SECONDS // 60} minutes"
        except httpx.HTTPError as error:
            provider = self.connection.provider
            return connection_error(error, provider.root, provider.extras.network).cause
        except ProviderError as error:
            return error.cause
        return None

    def _redacted(self, data: str) -> str:
        """Errors only: a key that an agent has read from a file must reach its edit of that file unchanged."""
        return self.connection.redact(data) if _ERROR.search(data) else data


async def open_upstream(context: Context, plan: Plan, meter: Meter) -> Upstream:
    """Reading a key and the system's certificates takes a while."""
    return await in_thread(lambda: Upstream(connect(context, plan), meter))


class _Limited(httpx.AsyncByteStream):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > self._limit:
                raise ProviderError("too large", f"its answer is over the limit of {self._limit >> 20} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
