"""The chat's runner, which the doors hand to `launch`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from picker.chat.recorder import Recorder
from picker.errors import PickerError, StoppedError
from picker.gate.connection import connect
from picker.sessions.resume import plan_of, rechecked
from picker.state.context import Context
from picker.store.messages import Message
from picker.system.imports import load

# While an answer runs, how often it is saved and a stop from another process is looked for.
_WATCH_SECONDS = 0.25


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


async def answer(context: Context, session_id: str, on_message: Callable[[Message], None]) -> str:
    """Answers the session's last message. Cancelling it keeps what has arrived."""
    sessions = context.store.sessions
    sessions.claim(session_id)
    recorder = Recorder(context.store.messages, session_id, plan_of(context, session_id).model, on_message)
    turn = asyncio.ensure_future(_turn(context, session_id, recorder))
    try:
        while not (await asyncio.wait([turn], timeout=_WATCH_SECONDS))[0]:
            recorder.save()
            session = sessions.get(session_id)
            if session is None or session.state == "stopped":
                raise StoppedError
        turn.result()
    except BaseException as error:
        turn.cancel()
        recorder.close(whole=False)
        if isinstance(error, asyncio.CancelledError | KeyboardInterrupt | StoppedError):
            sessions.update(session_id, state="stopped")
        else:
            cause = str(error) if isinstance(error, PickerError) else "an unexpected error"
            sessions.update(session_id, state="failed", detail=cause)
            recorder.add("error", cause)
        raise
    finally:
        with suppress(asyncio.CancelledError, Exception):
            await turn  # so that its connection, and any task that it started, is closed
    sessions.update(session_id, state="ended")
    return "\n\n".join(recorder.answer)


async def _turn(context: Context, session_id: str, recorder: Recorder) -> None:
    # Each turn, since the policy or the project's rules may have changed since the last.
    plan = rechecked(context, plan_of(context, session_id))
    connection = await asyncio.to_thread(connect, context, plan)
    await asyncio.to_thread(load_wire, plan.wire)

    from picker.chat.turn import take_turn
    from picker.tools.toolbox import Toolbox

    toolbox = Toolbox(context, answer, Path(plan.folder), session_id)
    await take_turn(plan, connection, context.store.messages.of(session_id), toolbox, recorder)
