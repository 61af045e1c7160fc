"""`picker mcp`: the five tools over stdio."""

import asyncio
import json
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from picker.chat.runner import BUILT_INS
from picker.state.context import Context
from picker.state.refresher import Refresher
from picker.system.threads import in_thread
from picker.tools.mcp import McpServer
from picker.tools.toolbox import Toolbox


async def serve_mcp(context: Context, session_id: str | None) -> None:
    """Until its input ends, which cancels the calls that are still running."""
    refresher = Refresher(context)
    server = McpServer(Toolbox(context, BUILT_INS, Path.cwd(), session_id), refresher, session_id)
    answering = {asyncio.ensure_future(in_thread(partial(refresher.refresh_due, wait=False)))}
    # Not sys.stdin, whose lock a thread that is still reading would hold as Python exits.
    incoming = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    try:
        while line := await in_thread(incoming.readline):
            if line.strip():
                answering.add(task := asyncio.ensure_future(server.receive(line, _print)))
                task.add_done_callback(answering.discard)
    finally:
        for task in answering:
            task.cancel()
        await asyncio.gather(*answering, return_exceptions=True)


async def _print(message: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):
        print(json.dumps(message), flush=True)
