"""HTTP to a provider, within limits, with every failure named."""

import hashlib
import json
import os
import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

import httpx

from picker import __version__
from picker.config.agent_servers import NO_EXTRAS, Extras
from picker.errors import ProviderError
from picker.providers.addresses import origin_of
from picker.providers.failures import failure_in
from picker.providers.limits import CONNECT_SECONDS
from picker.system.certificates import trust
from picker.system.proxies import proxy_for

MOST_MEGABYTES = 32
MOST_PAGES = 200
_MOST_REDIRECTS = 3


def http_transport(url: str, variables: Mapping[str, str] = {}) -> httpx.AsyncHTTPTransport:
    """For one server, with its proxy and the trusted authorities. `variables` go over the environment's."""
    env = {**os.environ, **variables}
    proxy = proxy_for(url, env)
    is_encrypted = url.startswith("https:") or (proxy is not None and proxy.url.startswith("https:"))
    # Authorities take a while to load. A context that has none trusts nobody.
    context = trust(env).context if is_encrypted else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # An agent's next request, after a tool has run, then needs no new handshake.
    limits = httpx.Limits(max_connections=100, keepalive_expiry=30)
    if proxy is None:
        return httpx.AsyncHTTPTransport(context, limits=limits)
    through = httpx.Proxy(proxy.url, ssl_context=context if proxy.url.startswith("https:") else None)
    kind = _SocksTransport if proxy.is_socks else httpx.AsyncHTTPTransport
    return kind(context, limits=limits, proxy=through)


class _SocksTransport(httpx.AsyncHTTPTransport):
    """httpx lets socksio's error through when the proxy speaks something else."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        from socksio import SOCKSError

        try:
            return await super().handle_async_request(request)
        except SOCKSError as error:
            raise httpx.ProxyError("no SOCKS 5") from error


def http_client(
    url: str, timeout: httpx.Timeout, headers: Mapping[str, str], variables: Mapping[str, str] = {}
) -> httpx.AsyncClient:
    """It follows no redirect, which could carry a key away."""
    return httpx.AsyncClient(
        headers={"user-agent": f"picker/{__version__}", **headers},
        timeout=timeout,
        transport=http_transport(url, variables),
        trust_env=False,
        follow_redirects=False,
    )


class Client:
    """For one reading of one provider: the size limit counts all its requests together."""

    def __init__(self, root: str, headers: Mapping[str, str], extras: Extras = NO_EXTRAS) -> None:
        self.root = root
        self._extras = extras
        self._replies: dict[str, tuple[int, bytes]] = {}
        self._is_repeatable = True  # until a POST, or a request that gets no answer
        self._bytes_left = MOST_MEGABYTES * 1024 * 1024
        self._http = http_client(root, httpx.Timeout(None, connect=CONNECT_SECONDS), headers, extras.network)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._http.aclose()

    async def json(self, url: str, body: object = None) -> Any:
        """GET, or POST when there is a body."""
        status, content = await self.request(url, body)
        if error := failure_in(status, content):
            raise error
        try:
            # A hook in Python lets other threads run during a long parse, the window's among them.
            return json.loads(content, object_hook=lambda table: table)
        except (ValueError, RecursionError):
            what = "a web page" if content.lstrip().startswith(b"<") else "something other than JSON"
            raise ProviderError("not a model list", f"it answered with {what}") from None

    async def optional_json(self, url: str, body: object = None) -> dict[str, Any]:
        """For extra facts, which older servers and restricted keys do not give."""
        try:
            reply = await self.json(url, body)
        except ProviderError:
            return {}
        return reply if isinstance(reply, dict) else {}

    def digests(self) -> dict[str, str]:
        """Of every answer so far, in order. None for a reading that they would not describe."""
        return {url: _digest(reply) for url, reply in self._replies.items()} if self._is_repeatable else {}

    async def answers_as_before(self, digests: Mapping[str, str]) -> bool:
        for url, digest in digests.items():
            if not url.startswith(f"{self.root}/") or _digest(await self.request(url)) != digest:
                return False
        return bool(digests)

    async def request(self, url: str, body: object = None) -> tuple[int, bytes]:
        """Nothing is fetched twice, unless a POST may have changed it."""
        if body is not None:
            self._is_repeatable = False
            return await self._send(url, body)
        if not self._is_repeatable or url not in self._replies:
            self._replies[url] = await self._send(url, None)
        return self._replies[url]

    async def _send(self, url: str, body: object) -> tuple[int, bytes]:
        try:
            for _ in range(_MOST_REDIRECTS):
                whole = with_query(url, self._extras.query)
                async with self._http.stream("GET" if body is None else "POST", whole, json=body) as response:
                    if response.next_request is None:
                        return response.status_code, await self._read(response)
                    url = str(response.next_request.url)
                if origin_of(url) != origin_of(self.root):
                    raise ProviderError(
                        "redirected", f"it points to another address, {urlsplit(url).hostname}"
                    )
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            self._is_repeatable = False
            raise connection_error(error, self.root, self._extras.network) from None
        raise ProviderError("redirected", "it redirects in a circle")

    async def _read(self, response: httpx.Response) -> bytes:
        chunks = []
        async for chunk in response.aiter_bytes():
            self._bytes_left -= len(chunk)
            if self._bytes_left < 0:
                raise ProviderError("too large", f"its answer is over the limit of {MOST_MEGABYTES} MB")
            chunks.append(chunk)
        return b"".join(chunks)


def with_query(url: str, query: Mapping[str, str]) -> str:
    return str(httpx.URL(url).copy_merge_params(query)) if query else url


def _digest(reply: tuple[int, bytes]) -> str:
    """With the version, since another Picker may read the same answer differently."""
    return f"{__version__} {reply[0]} {hashlib.sha256(reply[1]).hexdigest()[:32]}"


def connection_error(error: BaseException, url: str, variables: Mapping[str, str] = {}) -> ProviderError:
    """Libraries' own messages can be empty, or repeat a header, so they are never passed on."""
    env = {**os.environ, **variables}
    parts, proxy = urlsplit(url), proxy_for(url, env)
    causes = list(_causes(error))
    names = {type(cause).__name__ for cause in causes}
    for cause in causes:
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
            why = getattr(cause, "verify_message", None) or getattr(cause, "reason", None) or "no handshake"
            if (
                proxy
                and proxy.url.startswith("https:")
                and not isinstance(cause, ssl.SSLCertVerificationError)
            ):
                return ProviderError(
                    "proxy failed",
                    f"the proxy in {proxy.source} speaks no TLS; begin its address with http://",
                )
            found = f"{parts.netloc}: {why.lower().replace('_', ' ')}"
            return ProviderError("TLS failed", "; ".join([found, *trust(env).problems.values()]))
    if proxy and names & {"ProxyError", "ConnectError", "ConnectTimeout"}:
        what = f"gave no connection to {parts.netloc}" if "ProxyError" in names else "does not answer"
        if "ProtocolError" in names:
            what = "does not speak SOCKS 5"
        elif re.match(r"407|Invalid username|Requested ", str(error)):
            what = "wants another user or password"
        return ProviderError("proxy failed", f"the proxy in {proxy.source} {what}")
    if any(isinstance(cause, socket.gaierror | UnicodeError) for cause in causes):
        return ProviderError("name lookup failed", f"{parts.hostname} was not found")
    if "ConnectTimeout" in names:
        return ProviderError("unreachable", f"no connection to {parts.netloc} in time")
    if "ConnectError" in names:
        return ProviderError("unreachable", f"nothing answers at {parts.netloc}")
    if "ReadTimeout" in names:
        return ProviderError("timed out", f"{parts.netloc} stopped answering")
    return ProviderError("server error", f"{parts.netloc} broke off its answer")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
