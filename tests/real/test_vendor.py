"""The stand-in for a vendor is worth trusting: the official SDKs read its answers, and it refuses each fault."""

import copy

import anthropic
import httpx
import openai
import pytest

from tests.real.vendor import StrictVendor
from tests.support.home import LAB_KEY
from tests.support.wires import Call

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
QUESTION = {"role": "user", "content": "Look"}
CALLS = [Call("look", {"text": '"é" ✓'}), Call("look", {})]


def second_chat_request(url):
    tools = [{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}]
    body = {"model": "coder-large", "tools": tools, "messages": [QUESTION]}
    with openai.OpenAI(base_url=f"{url}/v1", api_key=LAB_KEY).chat.completions.stream(**body) as stream:
        message = stream.until_done().current_completion_snapshot.choices[0].message
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": "look", "arguments": call.function.arguments},
        }
        for call in message.tool_calls
    ]
    turn = {"role": "assistant", "tool_calls": calls, "reasoning_content": message.reasoning_content}
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "Seen"} for call in calls]
    return "/v1/chat/completions", body | {"messages": [QUESTION, turn, *results]}


def second_responses_request(url):
    tools = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    body = {"model": "coder-large", "tools": tools, "input": [QUESTION], "store": False}
    with openai.OpenAI(base_url=f"{url}/v1", api_key=LAB_KEY).responses.stream(**body) as stream:
        items = [event.item.to_dict() for event in stream if event.type == "response.output_item.done"]
    results = [
        {"type": "function_call_output", "call_id": item["call_id"], "output": "Seen"} for item in items[2:]
    ]
    return "/v1/responses", body | {"input": [QUESTION, *items, *results]}


def second_messages_request(url):
    body = {"model": "coder-large", "max_tokens": 9, "tools": [{"name": "look", "input_schema": SCHEMA}]}
    with anthropic.Anthropic(base_url=url, api_key=LAB_KEY).messages.stream(
        **body, messages=[QUESTION]
    ) as stream:
        blocks = [block.model_dump(exclude_none=True) for block in stream.get_final_message().content]
    results = [{"type": "tool_result", "tool_use_id": block["id"], "content": "Seen"} for block in blocks[2:]]
    turns = [QUESTION, {"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
    return "/v1/messages", body | {"messages": turns}


SECOND_REQUESTS = {
    "chat": second_chat_request,
    "responses": second_responses_request,
    "messages": second_messages_request,
}
# For each wire: the words of a refusal, and a change that earns it.
FAULTS = {
    "chat": {
        "top_k: unknown field": lambda body: body.update(top_k=1),
        "is not supported": lambda body: body["messages"][2].update(content=[{"type": "image_url"}]),
        "without its reasoning": lambda body: body["messages"][1].pop("reasoning_content"),
        "no result directly after": lambda body: body["messages"].insert(3, QUESTION),
        "the tool name": lambda body: body["tools"][0]["function"].update(name="a.b"),
        "not of an object": lambda body: body["tools"][0]["function"].update(parameters={}),
        "without tools": lambda body: body.update(tools=[], tool_choice="auto"),
        "mid-conversation": lambda body: body["messages"].append({"role": "system", "content": "Hush"}),
    },
    "responses": {
        "cache_control: unknown field": lambda body: body["input"][0].update(cache_control={}),
        "is not supported": lambda body: body["tools"].append({"type": "google_search"}),
        "without its reasoning": lambda body: body["input"].pop(1),
        "cannot be decrypted": lambda body: body["input"][1].update(encrypted_content="foreign"),
        "does not fit a function_call": lambda body: body["input"][3].update(id="call_1"),
        "no result directly after": lambda body: body["input"].pop(),
    },
    "messages": {
        "store: unknown field": lambda body: body.update(store=False),
        "signature is invalid": lambda body: body["messages"][1]["content"][0].update(signature="foreign"),
        "without its reasoning": lambda body: body["messages"][1]["content"].pop(0),
        "the call id": lambda body: body["messages"][1]["content"][2].update(id="a|b"),
        "no result directly after": lambda body: body["messages"][2]["content"].insert(
            0, {"type": "text", "text": "x"}
        ),
    },
}


@pytest.mark.parametrize("wire", FAULTS)
def test_it_takes_a_sound_tool_loop_and_refuses_each_fault(wire, request):
    vendor = StrictVendor(wire)
    request.addfinalizer(vendor.stop)
    vendor.mind = lambda hearing: "Done" if hearing.results else CALLS
    path, sound = SECOND_REQUESTS[wire](vendor.url)

    def post(body):
        headers = {"x-api-key": LAB_KEY, "anthropic-version": "2023-06-01"}
        return httpx.post(vendor.url + path, json=body, headers=headers)

    assert "Done" in post(sound).text, vendor.faults
    for words, spoil in FAULTS[wire].items():
        spoil(body := copy.deepcopy(sound))
        refused = post(body)
        assert refused.status_code == 400 and words in refused.text, (words, refused.text)
