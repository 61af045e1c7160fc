"""A request on each wire as a strict vendor reads it: what was said, and all that is wrong with it."""

import json
import re
from typing import NamedTuple

from anthropic.types.beta.message_create_params import MessageCreateParamsBase as BetaMessagesRequest
from anthropic.types.message_create_params import MessageCreateParamsBase as MessagesRequest
from openai.types.chat.completion_create_params import CompletionCreateParamsBase as ChatRequest
from openai.types.responses.response_create_params import ResponseCreateParamsBase as ResponsesRequest

from tests.real.sdk_types import misfits

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_ID_PREFIXES = {
    "message": "msg_",
    "reasoning": "rs_",
    "function_call": "fc_",
    "custom_tool_call": "ctc_",
    "tool_search_call": "tsc_",
}


class Tool(NamedTuple):
    name: str
    kind: str = "function"  # or "custom", which takes free text, or a tool of the vendor's own
    schema: dict = {}
    namespace: str | None = None


class Hearing:
    """`thoughts` has what the vendor thought before each call that it made, by the call's id."""

    def __init__(self, request, thoughts):
        self.wire, self.model, self.body = request.wire, request.model, request.body
        self.tools = []
        self.texts = []  # all that was said outside tool results
        self.results = {}  # call id -> text
        self.images = []  # base64
        self.blocks = []  # the prompt, in the order in which a cache compares it
        self.cacheable = None  # how many of the blocks, if the request has to say
        self.faults = []
        self._thoughts = thoughts
        self._open_calls = []
        body = {name: value for name, value in self.body.items() if name != "stream"}
        getattr(self, f"_read_{self.wire}")(body, request.headers)
        self._close_calls()
        self._check_tools(body)

    def has_tool(self, name):
        return any(tool.name == name for tool in self.tools)

    def says(self, text):
        return any(text in said for said in self.texts)

    def _read_chat(self, body, headers):
        # As DeepSeek and llama.cpp do, it adds this one field to OpenAI's.
        plain = [
            {name: value for name, value in message.items() if name != "reasoning_content"}
            for message in body["messages"]
        ]
        self.faults += misfits(body | {"messages": plain}, ChatRequest)
        self._demand("stream_options" not in body or self.body.get("stream"), "stream_options without stream")
        for tool in body.get("tools", ()):
            declared = tool.get(tool["type"], {})
            self.tools.append(Tool(declared.get("name"), tool["type"], declared.get("parameters", {})))
        self.blocks = [body.get("tools"), *body["messages"]]
        has_begun = False
        for message in body["messages"]:
            text = self._content(message.get("content"))
            if message["role"] == "tool":
                self._result(message.get("tool_call_id"), text)
                continue
            self._close_calls()
            self.texts.append(text)
            is_system = message["role"] in ("system", "developer")
            self._demand(not (is_system and has_begun), "a system message in mid-conversation")
            has_begun = has_begun or not is_system
            for call in message.get("tool_calls") or ():
                self._call(call["id"], call["function"]["name"], "text", message.get("reasoning_content"))
                self._check_arguments(call["function"]["arguments"])

    def _read_responses(self, body, headers):
        # Codex sends OpenAI more than the SDK knows of.
        is_codex = "originator" in headers
        items = body["input"]
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        self.faults += [
            fault for fault in misfits(body, ResponsesRequest) if not (is_codex and "unknown field" in fault)
        ]
        self._demand(body.get("store") is False, "it would be stored for 30 days")
        self._add_responses_tools(body.get("tools", ()))
        self.texts.append(body.get("instructions") or "")
        self.blocks = [body.get("tools"), body.get("instructions"), *items]
        signature, has_results = None, False
        for item in items:
            kind = item.get("type", "message")
            self._demand(
                item.get("id", _ID_PREFIXES.get(kind, "")).startswith(_ID_PREFIXES.get(kind, "")),
                f"the id {item.get('id')} does not fit a {kind}",
            )
            self._add_responses_tools(item.get("tools", ()))
            if kind.endswith("_output"):
                self._result(item.get("call_id"), self._content(item.get("output")))
                signature, has_results = None, True
                continue
            if has_results or not kind.endswith("_call"):
                self._close_calls()
                has_results = False
            if kind == "reasoning":
                signature = item.get("encrypted_content")
                self._demand(self._thought_signed(signature), "reasoning that cannot be decrypted")
            elif kind.endswith("_call"):
                self._call(item["call_id"], item.get("name", kind), "signature", signature)
                if kind == "function_call":
                    self._check_arguments(item["arguments"])
            else:
                self.texts.append(self._content(item.get("content")))

    def _add_responses_tools(self, tools, namespace=None):
        for tool in tools:
            if tool["type"] == "namespace":
                self._add_responses_tools(tool["tools"], tool["name"])
            else:
                name = tool.get("name", tool["type"])
                self.tools.append(Tool(name, tool["type"], tool.get("parameters") or {}, namespace))

    def _read_messages(self, body, headers):
        is_beta = "anthropic-beta" in headers
        self.faults += misfits(body, BetaMessagesRequest if is_beta else MessagesRequest)
        self._demand("anthropic-version" in headers, "no anthropic-version header")
        budget = body.get("thinking", {}).get("budget_tokens")
        self._demand(budget is None or 1024 <= budget < body["max_tokens"], f"a thinking budget of {budget}")
        for tool in body.get("tools", ()):
            kind = "function" if "input_schema" in tool else tool.get("type")
            self.tools.append(Tool(tool.get("name"), kind, tool.get("input_schema", {})))
        system = _as_blocks(body.get("system", []))
        self.texts.append(self._content(system))
        blocks = [*(tool for tool in body.get("tools", ()) if not tool.get("defer_loading")), *system]
        for message in body["messages"]:
            self._demand(is_beta or message["role"] != "system", "a system message in mid-conversation")
            content = _as_blocks(message["content"])
            self._demand(content or message["role"] == "system", "an empty message")
            blocks += content
            self._read_blocks(content)
        self._demand(body["messages"][-1]["role"] != "assistant", "the last message is the assistant's")
        marks = [at for at, block in enumerate(blocks, 1) if block.get("cache_control")]
        self._demand(len(marks) <= 4, "over four cache breakpoints")
        self.cacheable = len(blocks) if body.get("cache_control") else max(marks, default=0)
        self.blocks = [{name: v for name, v in block.items() if name != "cache_control"} for block in blocks]

    def _read_blocks(self, blocks):
        signature, rest = None, list(blocks)
        while rest and rest[0]["type"] == "tool_result":
            result = rest.pop(0)
            self._result(result["tool_use_id"], self._content(result.get("content")))
        self._close_calls()
        for block in rest:
            if block["type"] == "thinking":
                signature = block.get("signature")
                thought = self._thought_signed(signature)
                self._demand(
                    thought and thought.text == block["thinking"], "a thinking block's signature is invalid"
                )
            elif block["type"] == "tool_use":
                self._call(block["id"], block["name"], "signature", signature)
            else:
                self._demand(block["type"] != "tool_result", "a result after other content")
                self._demand(block.get("text", "x").strip(), "an empty text block")
                self.texts.append(self._content([block]))

    def _content(self, content):
        """Its text. Its images are noted."""
        parts = _as_blocks(content or [])
        for part in parts:
            image = part.get("image_url") or part.get("source") or {}
            data = image if isinstance(image, str) else image.get("url") or image.get("data")
            if data:
                self.images.append(data.rpartition("base64,")[2])
        return "\n".join(part["text"] for part in parts if "text" in part)

    def _call(self, call_id, name, field, sent_back):
        self._demand(_NAME.fullmatch(call_id), f"the call id {call_id!r}")
        self._demand(_NAME.fullmatch(name), f"the tool name {name!r}")
        self._demand(call_id not in {*self.results, *self._open_calls}, f"two calls with the id {call_id}")
        if thought := self._thoughts.get(call_id):
            self._demand(sent_back == getattr(thought, field), f"{call_id} came back without its reasoning")
        self._open_calls.append(call_id)

    def _result(self, call_id, text):
        self._demand(call_id in self._open_calls, f"the result {call_id} follows no call")
        self._open_calls = [other for other in self._open_calls if other != call_id]
        self.results[call_id] = text

    def _close_calls(self):
        self._demand(not self._open_calls, f"no result directly after {self._open_calls}")
        self._open_calls = []

    def _thought_signed(self, signature):
        return next((thought for thought in self._thoughts.values() if thought.signature == signature), None)

    def _check_arguments(self, arguments):
        try:
            json.loads(arguments)
        except ValueError:
            self.faults.append(f"arguments that are not JSON: {arguments!r}")

    def _check_tools(self, body):
        for tool in self.tools:
            self._demand(_NAME.fullmatch(tool.name or ""), f"the tool name {tool.name!r}")
            is_object = tool.kind != "function" or tool.schema.get("type") == "object"
            self._demand(is_object, f"the schema of {tool.name} is not of an object")
        names = [(tool.namespace, tool.name) for tool in self.tools]
        self._demand(len(names) == len(set(names)), "two tools of one name")
        options = body.keys() & {"tool_choice", "parallel_tool_calls"}
        # OpenAI's Responses API takes them, and Codex sends them with every request.
        self._demand(self.tools or not options or self.wire == "responses", f"{options} without tools")

    def _demand(self, condition, fault):
        if not condition:
            self.faults.append(fault)


def _as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
