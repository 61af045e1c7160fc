"""Each provider gets what it takes, from its row of data or from its own refusal."""

import json
import re

import pytest

from tests.wires.rig import SCHEMA, answer, error, hello, open_relay, play, sent, target
from tests.wires.sdks import hear

USE = {"id": "toolu_" + "0" * 40, "type": "function", "function": {"name": "read", "arguments": "{}"}}
# As pi writes it for an address that it does not know.
PI = hello(
    "chat",
    messages=[
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": "hi"},
        {"role": "assistant", "content": None, "tool_calls": [USE]},
        {"role": "tool", "tool_call_id": USE["id"], "content": "done"},
        {"role": "user", "content": "more"},
    ],
    store=False,
    max_completion_tokens=9000,
)


@pytest.fixture(params=["passed on", "translated"])
def to(request):
    """What a provider's chat wire gets for one history."""
    agent = "chat" if request.param == "passed on" else "messages"
    body = PI if agent == "chat" else sent("chat", "messages", PI)
    return lambda *row, **more: sent(agent, target("chat", *row, forces_level=True, **more), body)


def test_deepseek_and_moonshot(to):
    for preset, blank in (("deepseek", ""), ("moonshotai", " ")):
        body = to(preset, level="off")
        assert (body["messages"][0]["role"], body["messages"][2]["reasoning_content"]) == ("system", blank)
        assert body["thinking"] == {"type": "disabled"} and "reasoning_effort" not in body
    assert to("vercel", "deepseek/DeepSeek-V4-pro")["messages"][2]["reasoning_content"] == ""
    assert to("litellm", "kimi-k2.6")["messages"][2]["reasoning_content"] == " "
    assert "reasoning_content" not in to("groq", "deepseek-r1-distill-llama-70b")["messages"][2]


def test_mistral(to):
    body = to("mistral")
    assert (
        body["max_tokens"] == 9000 and not {"store", "max_completion_tokens", "stream_options"} & body.keys()
    )
    for messages in (body["messages"], to("vllm", "mistralai/Devstral-Small-2")["messages"]):
        assert [message["role"] for message in messages[2:]] == ["assistant", "tool", "assistant", "user"]
        assert re.fullmatch("[A-Za-z0-9]{9}", messages[3]["tool_call_id"])
        assert messages[2]["tool_calls"][0]["id"] == messages[3]["tool_call_id"]


def test_openai(to):
    for preset in ("openai", "azure"):
        body = to(preset)
        assert (body["store"], body["max_completion_tokens"], "max_tokens" in body) == (False, 9000, False)
        assert len(body["messages"][3]["tool_call_id"]) <= 40
    for wire in ("chat", "responses"):
        bodies = [sent("messages", target(wire, "openai"), system=system) for system in "aab"]
        assert bodies[0]["prompt_cache_key"] == bodies[1]["prompt_cache_key"] != bodies[2]["prompt_cache_key"]


def test_openrouter(to):
    body = to("openrouter", level="off")
    assert body["reasoning"] == {"effort": "none"} and "reasoning_effort" not in body
    for model, marks in (("anthropic/claude-opus-5", 2), ("openai/gpt-5", 0)):
        assert (
            json.dumps(sent("messages", target("chat", "openrouter", model), system="S")).count(
                "cache_control"
            )
            == marks
        )


def test_google(to):
    body = to("google")
    signature = body["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]
    assert signature == "skip_thought_signature_validator" and "store" not in body


def test_groq_on_responses():
    body = sent("messages", target("responses", "groq", level="low"), thinking={"type": "adaptive"})
    assert "include" not in body and body["reasoning"] == {"effort": "low"}
    assert "client_metadata" not in sent("responses", target("responses", "groq"), client_metadata={})


def test_gemini_gets_only_the_keywords_that_it_knows():
    properties = {
        "const": {"const": "a", "type": "string", "default": {"const": 1}},
        "map": {"type": "object", "propertyNames": {}, "additionalProperties": {"type": "string"}},
        "count": {"type": ["integer", "null"], "exclusiveMinimum": 0, "enum": [1, 2]},
        "either": {"oneOf": [{"type": ["string", "number"]}, {"allOf": [{"type": "array"}]}]},
        "tree": {"$ref": "#/$defs/tree", "description": "A tree."},
    }
    tree = {"type": "object", "properties": {"left": {"$ref": "#/$defs/tree"}}}
    schema = SCHEMA | {"properties": properties, "required": ["map", "gone"], "$defs": {"tree": tree}}
    tools = [{"name": "read", "input_schema": schema}]

    def written(model):
        return sent("messages", target("chat", model=model), tools=tools)["tools"][0]["function"][
            "parameters"
        ]

    assert written("gpt-5") == schema
    assert written("google/gemini-3-pro") == {
        "type": "object",
        "required": ["map"],
        "properties": {
            "const": {"type": "string", "enum": ["a"]},
            "map": {"type": "object"},
            "count": {"type": "integer", "nullable": True, "description": "One of [1, 2]."},
            "either": {
                "anyOf": [{"anyOf": [{"type": "string"}, {"type": "number"}]}, {"type": "array", "items": {}}]
            },
            "tree": {"type": "object", "description": "A tree.", "properties": {"left": {"type": "object"}}},
        },
    }


FORBIDDEN = {
    "detail": [{"loc": ["body", field], "msg": "Extra inputs are not permitted"} for field in ("store",)]
}
JSON_ANSWER = {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}}


@pytest.mark.parametrize(
    ("agent", "provider", "fields", "refusal", "gone", "come"),
    [
        (
            "messages",
            "chat",
            {},
            b'{"message": "stream_options: this field is not allowed"}',
            "stream_options",
            "",
        ),
        ("chat", "chat", {}, error("Unknown field stream_options"), "stream_options", ""),
        ("chat", "chat", PI, json.dumps(FORBIDDEN).encode(), '"store"', ""),
        (
            "chat",
            "chat",
            PI,
            error("Extra input: max_completion_tokens"),
            "max_completion",
            '"max_tokens":9000',
        ),
        ("chat", "chat", PI, error("unknown variant `developer`"), "developer", '"system"'),
        (
            "messages",
            "chat",
            {},
            error("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
            '"max_tokens',
            '"max_completion_tokens":32000',
        ),
        ("messages", "chat", {}, error("max_tokens is too large: 32000"), "32000", ""),
        (
            "messages",
            "chat",
            {"temperature": 0},
            error("invalid temperature: only 1 is allowed"),
            "temperature",
            "",
        ),
        (
            "messages",
            "chat",
            JSON_ANSWER,
            error("This response_format type is unavailable now"),
            "response_format",
            "must fit this schema",
        ),
        (
            "messages",
            "responses",
            {},
            error("Encrypted content is not supported with this model."),
            "include",
            "",
        ),
        (
            "messages",
            "responses",
            {"thinking": {"type": "adaptive"}},
            error("Your organization must be verified to generate reasoning summaries."),
            "summary",
            '"effort"',
        ),
        ("chat", "messages", {}, error("cache_control: Extra inputs are not permitted"), "cache_control", ""),
        (
            "chat",
            "messages",
            {},
            error("Expected `thinking` or `redacted_thinking`, but found `tool_use`"),
            '"thinking"',
            "",
        ),
    ],
)
def test_something_optional_that_is_refused_is_left_out_once(agent, provider, fields, refusal, gone, come):
    relay = open_relay(
        agent, target(provider, level=None if "temperature" in fields else "low"), hello(agent, **fields)
    )
    assert gone.encode() in relay.body and not relay.adapt(429, refusal)
    assert relay.adapt(400, refusal)
    assert gone.encode() not in relay.body and come.encode() in relay.body
    assert sum(relay.adapt(400, refusal) for _ in range(5)) <= 2 and not relay.adapt(400, refusal)
    assert hear(agent, play(relay, answer(provider))).text == "Hello."


@pytest.mark.parametrize(
    ("agent", "to", "fields", "refusal"),
    [
        ("messages", target("chat"), {}, "No such model"),
        ("messages", target("chat"), {"max_tokens": 50}, "max_tokens is too small"),
        ("chat", target("chat"), {"temperature": 0}, "invalid temperature"),
        ("messages", target("chat", "openai"), {}, "Unknown parameter: store"),
        ("messages", target("responses"), {}, "Items are not persisted when `store` is set to false"),
    ],
)
def test_other_refusals_stand(agent, to, fields, refusal):
    relay = open_relay(agent, to, hello(agent, **fields))
    before = relay.body
    assert not relay.adapt(400, error(refusal)) and relay.body == before
