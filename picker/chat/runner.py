"""The chat's runner, which the doors hand to a session."""

from contextlib import aclosing
from pathlib import Path

from picker.bridge.meter import Meter
from picker.bridge.upstream import open_upstream
from picker.chat.turn import take_turn
from picker.events import Activity, OnEvent
from picker.sessions.runner import BuiltIns, Ending, Run
from picker.state.refresher import Refresher
from picker.system.http_server import Handler
from picker.tools.mcp import McpServer
from picker.tools.toolbox import Toolbox


async def run_chat(run: Run, emit: OnEvent) -> Ending:
    """Answers the session's last message."""
    emit(Activity("working"))
    async with aclosing(
        await open_upstream(run.context, run.plan, Meter(run.context, run.session_id, run.plan, emit))
    ) as upstream:
        history = run.context.store.messages.of(run.session_id)
        return await take_turn(run.plan, upstream, history, _toolbox_of(run), emit)


def _toolbox_of(run: Run) -> Toolbox:
    return Toolbox(run.context, BUILT_INS, Path(run.plan.folder), run.session_id)


def _tools_of(run: Run) -> Handler:
    return McpServer(_toolbox_of(run), Refresher(run.context), run.session_id).answer_over_http


BUILT_INS = BuiltIns(run_chat, _tools_of)
