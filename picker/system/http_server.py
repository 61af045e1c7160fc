"""An HTTP server on loopback. The bridge, its MCP endpoint and `picker serve` are handlers on it."""

import asyncio
import hmac
import json
import logging
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import parse_qs

from picker.errors import PickerError
from picker.system.imports import load
from picker.system.threads import in_thread

EVENT_STREAM = "text/event-stream"
_DISCARDED_BYTES = 32 * 1024 * 1024
# Longer than clients keep a connection, so that none is closed just as it is used again.
_IDLE_SECONDS = 600
_log = logging.getLogger(__name__)


class HttpCall:
    """One request, and the way to answer it."""

    def __init__(
        self,
        scope: Mapping[str, Any],
        receive: Callable[[], Awaitable[Any]],
        send: Callable[[Any], Awaitable[None]],
    ) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.has_begun = False  # its answer's status has been sent
        self._port: int = scope["server"][1]
        self._receive, self._send = receive, send

    @property
    def is_for_this_host(self) -> bool:
        """A web page can reach loopback too, by a name that it controls."""
        return self.headers.get("host", "").lower() in self._hosts

    @property
    def is_from_a_web_page(self) -> bool:
        return self.headers.get("origin") not in (None, *(f"http://{host}" for host in self._hosts))

    def carries(self, token: str, *other_headers: str, parameter: str = "") -> bool:
        """As a bearer, or as the value of one of these headers, or of this parameter of the query."""
        scheme, _, bearer = self.headers.get("authorization", "").partition(" ")
        given = [
            bearer if scheme.lower() == "bearer" else "",
            *(self.headers.get(n, "") for n in other_headers),
            *(parse_qs(self.query).get(parameter, ()) if parameter else ()),
        ]
        return any(hmac.compare_digest(value.strip().encode(), token.encode()) for value in given)

    async def body(self, limit: int) -> bytes | None:
        """None if it is larger. Some of the rest is read even so: a client that is cut off never sees why."""
        chunks, size = [], 0
        while size <= limit + _DISCARDED_BYTES:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise asyncio.CancelledError
            size += len(message["body"])
            chunks += [message["body"]] if size <= limit else []
            if not message.get("more_body"):
                break
        return b"".join(chunks) if size <= limit else None

    async def while_connected(self, work: Awaitable[None]) -> None:
        """Cancels the work if the client hangs up. Call it once the body has been read."""
        working, hanging_up = asyncio.ensure_future(work), asyncio.ensure_future(self._receive())
        try:
            await asyncio.wait([working, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hanging_up.cancel()
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working

    async def begin(self, status: int, content_type: str, headers: Mapping[str, str] = {}) -> None:
        self.has_begun = True
        fields = {"content-type": content_type, "cache-control": "no-store", **headers}
        encoded = [(name.encode(), value.encode("latin-1", "replace")) for name, value in fields.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def write(self, content: bytes) -> None:
        if content:
            await self._send({"type": "http.response.body", "body": content, "more_body": True})

    async def answer(self, status: int, content: object, headers: Mapping[str, str] = {}) -> None:
        """With JSON, which may be encoded already."""
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        await self.begin(status, "application/json", {**headers, "content-length": str(len(body))})
        await self.write(body)

    @property
    def _hosts(self) -> list[str]:
        return [f"{name}:{self._port}" for name in ("127.0.0.1", "localhost")]


Handler = Callable[[HttpCall], Awaitable[None]]


def listen(port: int = 0) -> socket.socket:
    """Clients can connect from now on, and wait until it is served."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=128)
    except OSError as error:
        raise PickerError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


@asynccontextmanager
async def serving(listener: socket.socket, handle: Handler) -> AsyncIterator[None]:
    """The block does not wait for the server's library to load. Leaving it cancels what is still being answered."""
    server = asyncio.ensure_future(serve(listener, handle))
    try:
        yield
    finally:
        server.cancel()
        with listener, suppress(asyncio.CancelledError):
            await server


async def serve(listener: socket.socket, handle: Handler) -> None:
    """Until it is cancelled."""
    await in_thread(load, "uvicorn", "uvicorn.protocols.http.httptools_impl", "uvicorn.lifespan.off")
    import uvicorn

    async def application(scope: Any, receive: Any, send: Any) -> None:
        call = HttpCall(scope, receive, send)
        try:
            await handle(call)
        except asyncio.CancelledError:
            return
        except Exception as error:
            _log.error("a request failed with %s", type(error).__name__)  # its text could hold anything
            if not call.has_begun:
                await call.answer(
                    500, {"error": "internal_error", "message": "the request failed unexpectedly"}
                )
        await send({"type": "http.response.body"})

    config = uvicorn.Config(
        application,
        http="httptools",
        ws="none",
        lifespan="off",
        interface="asgi3",
        proxy_headers=False,
        timeout_keep_alive=_IDLE_SECONDS,
        log_config=None,
        log_level=logging.CRITICAL,
        access_log=False,
    )
    config.load()
    # Not `Server.serve`, which takes the process's signals, wakes ten times a second and is slow to end.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        await asyncio.Future()
    finally:
        server.servers[0].close()
        answering = list(server.server_state.tasks)
        for task in answering:
            task.cancel()
        await asyncio.gather(*answering, return_exceptions=True)
        for connection in list(server.server_state.connections):
            connection.transport.abort()
