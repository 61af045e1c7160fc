"""One turn of a chat: the model's answer, and the tool calls on the way to it."""

import json
from itertools import groupby

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    SystemPromptPart,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from picker.chat.wires import LastReply, http_client, model_for, settings_for
from picker.errors import PickerError
from picker.events import Activity, OnEvent, Text, Thinking, ToolCall, Usage
from picker.gate.connection import Connection
from picker.gate.plan import Plan
from picker.providers.client import connection_error, status_error
from picker.providers.json_fields import at
from picker.sessions.runner import Ending
from picker.store.messages import Message
from picker.tools.toolbox import TOOLS, Toolbox

MOST_TOOL_ROUNDS = 16
_LONGEST_CAUSE = 500


async def take_turn(
    plan: Plan,
    connection: Connection,
    history: list[Message],
    toolbox: Toolbox,
    emit: OnEvent,
) -> Ending:
    provider, key = connection
    reply = LastReply()
    async with http_client(plan, provider, key, reply) as http:
        model, settings = model_for(plan, http), settings_for(plan, provider)
        messages = _as_model_messages(plan, history)
        tools = [
            ToolDefinition(
                name=name,
                description=tool.description,
                parameters_json_schema=toolbox.input_schema(name),
                strict=False,
            )
            for name, tool in TOOLS.items()
            if plan.facts.tools is not False
        ]
        for _ in range(MOST_TOOL_ROUNDS):
            emit(Activity("working"))
            try:
                response = await _stream(model, messages, settings, tools, emit)
            except PickerError:
                raise
            except Exception as error:
                # Most lists do not say whether a model calls tools, and a chat must work either way.
                if tools and isinstance(error, ModelHTTPError) and _rejects_tools(error):
                    tools = []
                    continue
                raise _worded(error, reply.status, connection) from None
            if not ((response.provider_details or {}).get("finish_reason") or reply.said_done):
                raise PickerError(f"{provider.label} broke off its answer")
            usage = response.usage
            emit(Usage(usage.input_tokens, usage.cache_read_tokens, usage.output_tokens))
            if not response.tool_calls:
                return Ending(is_whole=response.finish_reason != "length")
            results = [await _call_tool(call, plan, toolbox, emit) for call in response.tool_calls]
            messages += [response, ModelRequest(results)]
    raise PickerError(f"the model was still calling tools after {MOST_TOOL_ROUNDS} rounds")


def _as_model_messages(plan: Plan, history: list[Message]) -> list[ModelMessage]:
    """Only what was said, which any model on any wire can carry on from."""
    messages: list[ModelMessage] = (
        [ModelRequest([SystemPromptPart(plan.system_prompt)])] if plan.system_prompt else []
    )
    said = (message for message in history if message.role in ("user", "assistant") and message.text.strip())
    for role, run in groupby(said, key=lambda message: message.role):
        text = "\n\n".join(message.text for message in run)
        messages.append(
            ModelRequest([UserPromptPart(text)]) if role == "user" else ModelResponse([TextPart(text)])
        )
    return messages


async def _stream(
    model: Model,
    messages: list[ModelMessage],
    settings: ModelSettings,
    tools: list[ToolDefinition],
    emit: OnEvent,
) -> ModelResponse:
    parameters = ModelRequestParameters(function_tools=tools)
    async with model_request_stream(
        model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
    ) as stream:
        async for event in stream:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=text))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
                ):
                    if text:
                        emit(Text(text))
                case (
                    PartStartEvent(part=ThinkingPart(content=thought))
                    | PartDeltaEvent(delta=ThinkingPartDelta(content_delta=thought))
                ):
                    if thought:
                        emit(Thinking(thought))
        return stream.get()


async def _call_tool(call: ToolCallPart, plan: Plan, toolbox: Toolbox, emit: OnEvent) -> ToolReturnPart:
    try:
        arguments = json.loads(call.args_as_json_str() or "{}")
    except ValueError:
        arguments = None  # which the tool refuses, so that the model can try again
    emit(ToolCall(call.tool_name))
    outcome = await toolbox.call(call.tool_name, arguments)
    toolbox.remember(call.tool_name, arguments, outcome, f"chat on {plan.model}")
    emit(ToolCall(call.tool_name, outcome.text))
    return ToolReturnPart(call.tool_name, outcome.text, call.tool_call_id)


def _rejects_tools(error: ModelHTTPError) -> bool:
    return error.status_code in (400, 404, 422, 500) and "tool" in str(error.body).lower()


def _worded(error: Exception, status: int, connection: Connection) -> PickerError:
    """The provider's own words, less any secret that it echoes."""
    body = getattr(error, "body", None) or getattr(error.__cause__, "body", None)
    said = str(at(body, "error.message") or at(body, "message") or at(body, "error") or body or "")
    provider, said = connection.provider, connection.redact(said)
    said = "".join(filter(str.isprintable, " ".join(said.split())))[:_LONGEST_CAUSE]
    if named := status_error(status):
        kind = f" ({named.kind})" if named.kind in ("key rejected", "rate limited") else ""
        return PickerError(f"{provider.label} answered HTTP {status}{kind}: {said}".removesuffix(": "))
    return PickerError(f"{provider.label}: {said or connection_error(error, provider.root)}")
