"""The tools as an MCP server: a few JSON-RPC methods, which its SDK would take most of a second to load."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from picker import __version__
from picker.agents.job import LIST_CHARACTERS, LISTING_TOOLS
from picker.providers.json_fields import at
from picker.state.refresher import Refresher
from picker.system.http_server import EVENT_STREAM, HttpCall
from picker.system.threads import in_thread
from picker.tools.schemas import schema_of
from picker.tools.toolbox import TOOLS, Toolbox

Send = Callable[[dict[str, Any]], Awaitable[None]]
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD = -32700, -32600, -32601
_PROGRESS_SECONDS = 1
_HEARTBEAT_BEATS = 10  # a silent task still reports this often, so that clients do not give up on it
_QUIET_SECONDS = 20
_LARGEST_MESSAGE = 8 * 1024 * 1024


class McpServer:
    def __init__(self, toolbox: Toolbox, refresher: Refresher, session_id: str | None) -> None:
        self._toolbox = toolbox
        self._refresher = refresher
        self._session_id = session_id
        self._client = "an agent"
        self._calls: dict[str, asyncio.Future[Any]] = {}  # by their request's id

    async def receive(self, line: bytes, send: Send) -> None:
        """Answers one message, if it wants an answer."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return await send(_error(None, _PARSE_ERROR, "the message is not JSON"))
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": asked}}:
                if call := self._calls.get(repr(asked)):
                    call.cancel()
            case {"id": asked, "method": "tools/call", "params": {"name": str()} as params}:
                self._calls[repr(asked)] = call = asyncio.ensure_future(self._call(params, send))
                try:
                    await send({"jsonrpc": "2.0", "id": asked, "result": await call})
                finally:
                    self._calls.pop(repr(asked), None)
            case {"id": asked, "method": str(method)}:
                result = self._result(method, message.get("params"))
                unknown = _error(
                    asked, _NO_SUCH_METHOD, "Picker has no such method, or its parameters are wrong"
                )
                await send(unknown if result is None else {"jsonrpc": "2.0", "id": asked, "result": result})
            case {"jsonrpc": "2.0"}:
                pass  # a notification, or an answer to nothing that was asked
            case _:
                await send(_error(None, _INVALID_REQUEST, "the message is no JSON-RPC request"))
        return None

    async def answer_over_http(self, http: HttpCall) -> None:
        """MCP's Streamable HTTP. The caller has checked the token."""
        if http.method != "POST":
            return await http.answer(405, _error(None, _INVALID_REQUEST, "use POST"), {"allow": "POST"})
        if (body := await http.body(_LARGEST_MESSAGE)) is None:
            return await http.answer(413, _error(None, _INVALID_REQUEST, "the message is too large"))

        async def stream(event: bytes) -> None:
            if not http.has_begun:
                await http.begin(200, EVENT_STREAM)
            await http.write(event)

        async def send(message: dict[str, Any]) -> None:
            if "id" in message and not http.has_begun:
                await http.answer(200, message)
            else:
                await stream(f"event: message\ndata: {json.dumps(message)}\n\n".encode())

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(_QUIET_SECONDS)
                await stream(b": waiting\n\n")

        keeping = asyncio.ensure_future(keep_alive())
        try:
            await http.while_connected(self.receive(body, send))
        finally:
            keeping.cancel()
        return None if http.has_begun else await http.answer(202, b"")

    def _result(self, method: str, params: Any) -> dict[str, Any] | None:
        if method == "tools/list":
            return {"tools": [self._described(name) for name in TOOLS]}
        if method != "initialize":
            return {} if method == "ping" else None
        self._client = str(at(params, "clientInfo.name") or self._client)
        version = at(params, "protocolVersion")
        instructions = "Use models_list to discover models instead of guessing their names."
        return {
            "protocolVersion": version if version in _VERSIONS else _VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "picker", "version": __version__},
            "instructions": instructions
            + (f" Your task id is {self._session_id}." if self._session_id else ""),
        }

    def _described(self, name: str) -> dict[str, Any]:
        tool = TOOLS[name]
        # Claude Code otherwise shows its model only the start of a long result.
        room = {"_meta": {"anthropic/maxResultSizeChars": LIST_CHARACTERS}} if name in LISTING_TOOLS else {}
        return room | {
            "name": name,
            "description": tool.description,
            "inputSchema": self._toolbox.input_schema(name),
            "outputSchema": schema_of(tool.output),
            "annotations": {
                "readOnlyHint": tool.is_read_only,
                "destructiveHint": name == "task",
                "openWorldHint": name == "task",
            },
        }

    async def _call(self, params: dict[str, Any], send: Send) -> dict[str, Any]:
        name, arguments, latest = params["name"], params.get("arguments") or {}, ["started"]
        await in_thread(self._refresher.refresh_due)
        reporting = asyncio.ensure_future(_report_progress(at(params, "_meta.progressToken"), latest, send))
        try:
            outcome = await self._toolbox.call(name, arguments, lambda text: latest.__setitem__(0, text))
        finally:
            reporting.cancel()
        threading.Thread(target=self._toolbox.remember, args=(name, arguments, outcome, self._client)).start()
        result = {"content": [{"type": "text", "text": outcome.text}], "isError": outcome.is_error}
        # A read-only tool's schema has no place for a refusal, which then comes as text alone.
        fits_schema = "message" not in outcome.result or (name in TOOLS and not TOOLS[name].is_read_only)
        return result | ({"structuredContent": outcome.result} if fits_schema else {})


async def _report_progress(token: object, latest: list[str], send: Send) -> None:
    reported = None
    for beat in count() if token is not None else ():
        await asyncio.sleep(_PROGRESS_SECONDS if beat else 0.1)
        if latest[0] != reported or beat % _HEARTBEAT_BEATS == 0:
            reported = latest[0]
            params = {"progressToken": token, "progress": beat + 1, "message": reported}
            await send({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})


def _error(asked: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": asked, "error": {"code": code, "message": message}}
