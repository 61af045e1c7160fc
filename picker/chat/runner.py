"""The chat's runner, which the doors hand to a session."""

from pathlib import Path

from picker.events import Activity, OnEvent
from picker.gate.connection import connect
from picker.sessions.runner import BuiltIns, Ending, Run
from picker.state.refresher import Refresher
from picker.system.http_server import Handler
from picker.system.imports import load
from picker.system.threads import in_thread
from picker.tools.mcp import McpServer
from picker.tools.toolbox import Toolbox


def load_wire(wire: str | None) -> None:
    """Each SDK takes about a second to import, so only the one in use is."""
    sdk = "anthropic" if wire == "messages" else "openai"
    load(
        "anyio",
        "httpcore",
        "picker.chat.turn",
        sdk,
        f"pydantic_ai.models.{sdk}",
        f"pydantic_ai.providers.{sdk}",
    )


async def run_chat(run: Run, emit: OnEvent) -> Ending:
    """Answers the session's last message."""
    emit(Activity("working"))
    connection = await in_thread(connect, run.context, run.plan)
    await in_thread(load_wire, run.plan.wire)

    from picker.chat.turn import take_turn
    from picker.tools.toolbox import Toolbox

    toolbox = Toolbox(run.context, BUILT_INS, Path(run.plan.folder), run.session_id)
    return await take_turn(run.plan, connection, run.context.store.messages.of(run.session_id), toolbox, emit)


def _tools_of(run: Run) -> Handler:
    toolbox = Toolbox(run.context, BUILT_INS, Path(run.plan.folder), run.session_id)
    return McpServer(toolbox, Refresher(run.context), run.session_id).answer_over_http


BUILT_INS = BuiltIns(run_chat, _tools_of)
