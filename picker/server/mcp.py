"""`picker mcp`: the five tools over stdio."""

import asyncio
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from picker import __version__
from picker.chat.runner import run_chat
from picker.server.refresher import Refresher
from picker.tools.schemas import schema_of
from picker.tools.toolbox import TOOLS, Toolbox

_PROGRESS_SECONDS = 1
_HEARTBEAT_BEATS = 10  # a silent task still reports this often, so that clients do not give up on it


class _Tools:
    def __init__(self, toolbox: Toolbox, refresher: Refresher) -> None:
        self._toolbox = toolbox
        self._refresher = refresher

    async def list(self, request: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=tool.description,
                    input_schema=self._toolbox.input_schema(name),
                    output_schema=schema_of(tool.output),
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool.is_read_only,
                        destructive_hint=name == "task",
                        open_world_hint=name == "task",
                    ),
                )
                for name, tool in TOOLS.items()
            ]
        )

    async def call(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        await asyncio.to_thread(self._refresher.refresh_due)
        latest = ["started"]
        reporting = asyncio.ensure_future(_report_progress(request, latest))
        try:
            outcome = await self._toolbox.call(
                params.name, params.arguments or {}, lambda text: latest.__setitem__(0, text)
            )
        finally:
            reporting.cancel()
        client = request.session.client_params
        caller = client.client_info.name if client else "an agent"
        threading.Thread(
            target=self._toolbox.remember, args=(params.name, params.arguments, outcome, caller)
        ).start()
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=outcome.text)],
            structured_content=outcome.result if _fits_schema(params.name, outcome.result) else None,
            is_error=outcome.is_error,
        )


def _fits_schema(name: str, result: dict[str, Any]) -> bool:
    """A read-only tool's schema has no place for a refusal, which then comes as text alone."""
    return "message" not in result or (name in TOOLS and not TOOLS[name].is_read_only)


async def _report_progress(request: ServerRequestContext[Any], latest: list[str]) -> None:
    reported = None
    for beat in count():
        await asyncio.sleep(_PROGRESS_SECONDS if beat else 0.1)
        if latest[0] != reported or beat % _HEARTBEAT_BEATS == 0:
            reported = latest[0]
            await request.session.report_progress(beat + 1, message=reported)


async def serve_mcp(refresher: Refresher, session_id: str | None) -> None:
    tools = _Tools(Toolbox(refresher.context, run_chat, Path.cwd(), session_id), refresher)
    instructions = "Use models_list to discover models instead of guessing their names."
    instructions += f" Your task id is {session_id}." if session_id else ""
    server: Server[Any] = Server(
        "picker",
        version=__version__,
        instructions=instructions,
        on_list_tools=tools.list,
        on_call_tool=tools.call,
    )
    with suppress(BrokenPipeError):
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
