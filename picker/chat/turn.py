"""One turn of a chat: the model's answer, and the tool calls on the way to it."""

import json
from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby

from picker.bridge.meter import problem_of
from picker.bridge.upstream import Upstream
from picker.chat.asking import Asker
from picker.errors import PickerError
from picker.events import Notice, OnEvent, ToolCall
from picker.gate.plan import Plan
from picker.sessions.runner import Ending
from picker.store.attachment import Attachment
from picker.store.messages import Message
from picker.text import fenced
from picker.tools.toolbox import TOOLS, Outcome, Toolbox
from picker.wires.neutral import Media, ToolResult, ToolSpec, ToolUse, Turn, Words, text_of

MOST_TOOL_ROUNDS = 16
MOST_REFUSED_ROUNDS = 3
_ONLY_OTHERS_CAN_LIFT = ("task_limit", "approval_required")


async def take_turn(
    plan: Plan, upstream: Upstream, history: Sequence[Message], toolbox: Toolbox, emit: OnEvent
) -> Ending:
    turns = _turns_of(history)
    tools = [ToolSpec(name, tool.description, toolbox.input_schema(name)) for name, tool in TOOLS.items()]
    asker = Asker(plan, upstream, [] if plan.facts.tools is False else tools, emit)
    refused_rounds = 0
    for _ in range(MOST_TOOL_ROUNDS):
        asked = await asker.ask(turns)
        turn = asked.turn
        if problem := problem_of(asked.answer, upstream.connection.provider.label):
            if asked.answer.problem != "cut_off" or not text_of(turn.parts).strip():
                raise PickerError(problem)
            emit(Notice(problem))
            return Ending(is_whole=False)
        if not (uses := [part for part in turn.parts if isinstance(part, ToolUse)]):
            return Ending()
        outcomes = [await _call_tool(use, plan, toolbox, emit) for use in uses]
        is_refused = all(outcome.result.get("error") in _ONLY_OTHERS_CAN_LIFT for outcome in outcomes)
        refused_rounds = refused_rounds + 1 if is_refused else 0
        if refused_rounds == MOST_REFUSED_ROUNDS:
            raise PickerError(f"the model kept asking for a refused task: {outcomes[-1].result['message']}")
        results = (ToolResult(use.id, [Words(got.text)]) for use, got in zip(uses, outcomes, strict=True))
        turns += [turn, Turn("user", [*results])]
    raise PickerError(f"the model was still calling tools after {MOST_TOOL_ROUNDS} rounds")


def _turns_of(history: Sequence[Message]) -> list[Turn]:
    """Only what was said, which any model on any wire can carry on from."""
    said = (message for message in history if message.role in ("user", "assistant") and message.text.strip())
    return [
        Turn("user" if is_users else "assistant", _parts_of(list(run)))
        for is_users, run in groupby(said, key=lambda message: message.role == "user")
    ]


def _parts_of(messages: list[Message]) -> list[Words | Media]:
    """The files come first, where models make the most of them."""
    files = [_part_of(attachment) for message in messages for attachment in message.attachments]
    return [*files, Words("\n\n".join(message.text for message in messages))]


def _part_of(attachment: Attachment) -> Words | Media:
    if attachment.is_image:
        return Media(attachment.mime, b64encode(attachment.content).decode())
    return Words(f"Attached file {attachment.name}:\n{fenced(attachment.content.decode())}")


async def _call_tool(use: ToolUse, plan: Plan, toolbox: Toolbox, emit: OnEvent) -> Outcome:
    try:
        arguments = json.loads(use.arguments or "{}")
    except ValueError:
        arguments = None  # which the tool refuses, so that the model can try again
    emit(ToolCall(use.name))
    outcome = await toolbox.call(use.name, arguments)
    toolbox.remember(use.name, arguments, outcome, f"chat on {plan.model}")
    emit(ToolCall(use.name, outcome.text))
    return outcome
