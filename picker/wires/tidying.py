"""A conversation as a strict provider wants it, whatever the agent's history has been through."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from picker.errors import WireError
from picker.wires import schemas
from picker.wires.encoding import digest, request_in, to_text
from picker.wires.exchange import Target
from picker.wires.levels import level_for
from picker.wires.neutral import Conversation, Media, Part, Thought, ToolResult, ToolUse, Turn, Words

is_plain_id = re.compile(r"[A-Za-z0-9_-]{1,64}").fullmatch
_is_plain_name = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}").fullmatch
_NO_RESULT = (Words("The call was interrupted, and gave no result."),)
_SHORT_LIMIT = 4096


def plain_name(name: str) -> str:
    """A name that every vendor takes. Its end is kept, since that tells one server's tools apart."""
    return name if _is_plain_name(name) else f"t{digest(name)}_{re.sub('[^A-Za-z0-9_-]', '_', name)[-54:]}"


def tidy(conversation: Conversation, target: Target) -> Conversation:
    """Roles alternate, each call has its result next, names are plain, and the level is the one to send."""
    turns = list(_paired(_alternating(conversation.turns, target)))
    if not turns:
        raise WireError(400, "the request has no messages")
    tools = {
        tool.name: tool._replace(name=plain_name(tool.name), schema=schemas.as_object(tool.schema))
        for tool in conversation.tools
    }
    level = level_for(target, conversation.level)
    tidied = conversation._replace(
        turns=turns,
        tools=list(tools.values()),
        required_tool=conversation.required_tool and plain_name(conversation.required_tool),
        level=level,
        limit=_limit(conversation.limit, target),
    )
    if target.quirks.fixed_sampling or level not in (None, "off"):
        tidied = tidied._replace(temperature=None, top_p=None)
    schema = conversation.answer_schema
    if schema is not None and (not schema or "answer_schema" in target.quirks.refuses):
        order = "Answer with JSON alone, and no code fence."
        order += f" It must fit this schema: {to_text(schema)}" if schema else ""
        tidied = tidied._replace(system=f"{conversation.system or ''}\n\n{order}".lstrip())
    return tidied


def _limit(asked: int | None, target: Target) -> int | None:
    """An agent asks for what its own vendor's models can write, which may be more than this one can."""
    facts = target.facts
    if not asked or asked >= (facts.context or asked + 1):
        return None
    if "long_limit" in target.quirks.refuses and asked > _SHORT_LIMIT:
        return None
    return min(asked, facts.max_output or asked)


def _alternating(turns: Sequence[Turn], target: Target) -> list[Turn]:
    origin = None if "seals" in target.quirks.refuses else (target.provider, target.model, target.wire)
    merged: list[Turn] = []
    for role, run in groupby(turns, attrgetter("role")):
        parts: list[Part] = []
        for turn in run:
            for part in turn.parts:
                if type(part) is Thought:
                    if part.seal and part.seal[:3] == origin:
                        parts.append(part)
                elif type(part) is ToolResult:
                    content = [_readable(inner, target) for inner in part.content if _has_content(inner)]
                    parts.append(ToolResult(part.id, content, part.is_error))
                elif type(part) is ToolUse:
                    parts.append(part)
                elif isinstance(part, Words | Media) and _has_content(part):
                    parts.append(_readable(part, target))
        if all(type(part) is Thought for part in parts):
            continue
        # Reasoning must come before what it led to, except on chat, where it is one field of the message.
        if type(parts[-1]) is Thought and target.wire != "chat":
            first = next(at for at, part in enumerate(parts) if type(part) is not Thought)
            late = next(at for at in range(len(parts), 0, -1) if type(parts[at - 1]) is not Thought)
            parts = parts[:first] + parts[late:] + parts[first:late]
        if merged and merged[-1].role == role:
            parts = [*merged.pop().parts, *parts]
        merged.append(Turn(role, parts))
    return merged


def _has_content(part: Words | Media) -> bool:
    return isinstance(part, Media) or not (part.text.isspace() or not part.text)


def _readable(part: Words | Media, target: Target) -> Words | Media:
    """A refusal would end the session for good, as the file stays in its history. So the model is told."""
    if isinstance(part, Words):
        return part
    if target.facts.vision is not False and (part.is_image or part.mime == "application/pdf"):
        return part
    return Words(f"[A file of type {part.mime} was left out here, because this model cannot be sent one.]")


def _paired(turns: list[Turn]) -> Iterator[Turn]:
    taken: set[str] = set()
    waiting: list[tuple[str, str]] = []  # each call's id as it came, and as it is sent
    for turn in turns:
        if turn.role == "user":
            yield _results_first(turn.parts, waiting)
            waiting = []
            continue
        parts = list(turn.parts)
        for at, part in enumerate(parts):
            if type(part) is ToolUse:
                sent = part.id
                while sent in taken or not is_plain_id(sent):
                    sent = f"call_{digest(f'{sent}{len(taken)}')}"
                taken.add(sent)
                waiting.append((part.id, sent))
                parts[at] = ToolUse(sent, plain_name(part.name), _valid(part.arguments))
        yield Turn("assistant", parts)
    if waiting:
        yield _results_first((), waiting)


def _valid(arguments: str) -> str:
    """Servers parse the history's arguments, so one broken call would fail every later request."""
    if request_in(arguments.encode(errors="replace")) is not None:
        return arguments
    return to_text({"invalid_json": arguments}) if arguments.strip() else "{}"


def _results_first(parts: Sequence[Part], waiting: list[tuple[str, str]]) -> Turn:
    unanswered: dict[str, list[str]] = {}
    for came, sent in waiting:
        unanswered.setdefault(came, []).append(sent)
    results = {sent: ToolResult(sent, _NO_RESULT, True) for _, sent in waiting}
    rest: list[Part] = []
    for part in parts:
        if type(part) is not ToolResult:
            rest.append(part)
        elif unanswered.get(part.id):
            sent = unanswered[part.id].pop(0)
            results[sent] = ToolResult(sent, part.content, part.is_error)
        else:
            rest += [Words("The result of an earlier tool call:"), *part.content]
    return Turn("user", [*results.values(), *rest])
