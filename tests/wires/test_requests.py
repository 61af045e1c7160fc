"""What a provider is sent for each agent's request. The shapes are those of the real agents."""

import json

import pytest

from picker.errors import WireError
from picker.wires.ask import ChatAsk
from picker.wires.neutral import Conversation, Turn, Words
from tests.wires.rig import (
    IN,
    OUT,
    PNG,
    PNG_URL,
    SCHEMA,
    TRANSLATED,
    answer,
    hello,
    objects_in,
    open_relay,
    play,
    sent,
    target,
)
from tests.wires.sdks import hear, validate

MARK = {"cache_control": {"type": "ephemeral"}}
BILLING = {"type": "text", "text": "x-anthropic-billing-header: cc_version=2.1.358.a1b;"}
CLAUDE_CODE = hello(
    "messages",
    system=[BILLING, {"type": "text", "text": "Be brief."} | MARK],
    messages=[
        {"role": "user", "content": "hi"},
        {"role": "system", "content": [{"type": "text", "text": "Mind."} | MARK]},
    ],
    metadata={"user_id": "device"},
    thinking={"type": "adaptive", "display": "omitted"},
    context_management={"edits": []},
    output_config={"effort": "high"},
)
CODEX = hello(
    "responses",
    input=[
        {"type": "message", "id": "msg_1", "role": role, "content": [{"type": "input_text", "text": text}]}
        for role, text in (("developer", "Be brief."), ("user", "hi"), ("developer", "Mind."))
    ],
    tool_choice="auto",
    parallel_tool_calls=True,
    reasoning={"effort": "high", "context": "all_turns"},
    store=False,
    include=["reasoning.encrypted_content"],
    prompt_cache_key="thread",
    text={"verbosity": "low"},
    client_metadata={"id": "device"},
    max_output_tokens=32000,
)
GEMINI_CLI = hello(
    "gemini",
    contents=[{"role": "user", "parts": [{"text": "hi"}, {"text": "Mind."}]}],
    systemInstruction={"role": "user", "parts": [{"text": "Be brief."}]},
    generationConfig={
        "temperature": 1,
        "topK": 64,
        "maxOutputTokens": 32000,
        "thinkingConfig": {"thinkingLevel": "HIGH"},
    },
)
PROGRAM = hello(
    "chat",
    messages=[
        {"role": r, "content": t}
        for r, t in (("developer", "Be brief."), ("user", "hi"), ("system", "Mind."))
    ],
    max_completion_tokens=32000,
    reasoning_effort="high",
    user="device",
)
REAL = {"messages": CLAUDE_CODE, "responses": CODEX, "gemini": GEMINI_CLI, "chat": PROGRAM}
WRITTEN = {
    "chat": {
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi\n\nMind."}],
        "stream_options": {"include_usage": True},
        "max_tokens": 32000,
        "tools": [
            {"type": "function", "function": {"name": "read", "description": "", "parameters": SCHEMA}}
        ],
        "reasoning_effort": "high",
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [{"type": "message", "role": "user", "content": "hi\n\nMind."}],
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "max_output_tokens": 32000,
        "tools": [
            {"type": "function", "strict": False, "name": "read", "description": "", "parameters": SCHEMA}
        ],
        "reasoning": {"effort": "high"},
    },
    "messages": {
        "system": [{"type": "text", "text": "Be brief."} | MARK],
        "messages": [
            {
                "role": "user",
                "content": [{"type": "text", "text": "hi"}, {"type": "text", "text": "Mind."} | MARK],
            }
        ],
        "max_tokens": 32000,
        "tools": [{"name": "read", "description": "", "input_schema": SCHEMA}],
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "high"},
    },
}


def use(use_id, name="read", **arguments):
    return {"type": "tool_use", "id": use_id, "name": name, "input": arguments}


def result(use_id, content="done", **more):
    return {"type": "tool_result", "tool_use_id": use_id, "content": content, **more}


def turns(*contents):
    return [
        {"role": ("user", "assistant")[at % 2], "content": content} for at, content in enumerate(contents)
    ]


def names_in(body):
    return [tool["function"]["name"] for tool in body["tools"]]


@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
def test_only_the_wires_own_fields_are_sent_with_system_turns_in_place_and_no_billing_line(agent, provider):
    relay = open_relay(agent, target(provider, level="low"), REAL[agent])
    assert json.loads(relay.body) == {"model": "m", "stream": True} | WRITTEN[provider]
    assert (
        relay.path
        == {"chat": "/chat/completions", "responses": "/responses", "messages": "/v1/messages"}[provider]
    )


def test_calls_and_results_are_paired():
    messages = turns(
        "hi",
        [use("a"), use("b"), use("a")],
        [{"type": "text", "text": "Stop."}, result("a", "1"), result("z", "3"), result("a", "2")],
        [use("x.y:" * 20)],
    )
    written = sent("messages", "chat", messages=messages)["messages"]
    ids = [use["id"] for message in written for use in message.get("tool_calls", ())]
    assert len(set(ids)) == 4 and ids[:2] == ["a", "b"] and len(ids[3]) < 40
    assert [(m.get("tool_call_id", m["role"]), m["content"]) for m in written[2:]] == [
        ("a", "1"),
        ("b", "The call was interrupted, and gave no result."),
        (ids[2], "2"),
        ("user", "Stop.\n\nThe result of an earlier tool call:\n\n3"),
        ("assistant", None),
        (ids[3], "The call was interrupted, and gave no result."),
    ]
    assert sent("messages", "chat", messages=messages)["messages"] == written


def test_gemini_results_without_ids_go_by_name_and_order():
    calls = [{"functionCall": {"name": name, "args": {}}} for name in ("read", "list", "read")]
    said = (("list", {"output": "1"}), ("read", {"error": "2"}), ("read", {"size": 3}))
    results = [{"function_response": {"name": name, "response": response}} for name, response in said]
    contents = [
        {"parts": [{"text": "hi"}]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": results},
    ]
    _, asked, answered = sent("gemini", "messages", contents=contents)["messages"]
    assert [block["id"] for block in asked["content"]] == [
        block["tool_use_id"] for block in answered["content"]
    ]
    assert [(block["content"][0]["text"], block.get("is_error")) for block in answered["content"]] == [
        ("2", True),
        ("1", None),
        ('{"size":3}', None),
    ]


def test_blank_turns_and_broken_arguments_do_not_poison_a_history():
    broken = {"id": "a", "function": {"name": "read", "arguments": '{"pa'}}
    messages = [
        *turns("hi", " ", "again"),
        {"role": "assistant", "tool_calls": [broken]},
        {"role": "tool", "tool_call_id": "a", "content": ""},
    ]
    first, asked, answered = sent("chat", "messages", messages=messages)["messages"]
    assert [block["text"] for block in first["content"]] == ["hi", "again"]
    assert asked["content"] == [use("a", invalid_json='{"pa')]
    assert answered["content"] == [{"type": "tool_result", "tool_use_id": "a"} | MARK]


def test_half_a_surrogate_pair_is_not_sent():
    assert sent("messages", "chat", messages=turns("cut \ud83d"))["messages"][0]["content"] == "cut ?"


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
INPUT_IMAGE = {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}
IMAGE_URL = {"type": "image_url", "image_url": {"url": PNG_URL}}
INLINE = {"inlineData": {"mime_type": "image/png", "data": "iVBORw0KGgo-_w=="}}
WITH_IMAGES = {
    "messages": {"messages": turns([IMAGE], [use("a"), use("b")], [result("a", [IMAGE]), result("b")])},
    "responses": {
        "input": [
            {"role": "user", "content": [INPUT_IMAGE]},
            *({"type": "function_call", "call_id": i, "name": "read", "arguments": "{}"} for i in "ab"),
            {"type": "function_call_output", "call_id": "a", "output": [INPUT_IMAGE]},
            {"type": "function_call_output", "call_id": "b", "output": "done"},
        ]
    },
    "chat": {
        "messages": [
            {"role": "user", "content": [IMAGE_URL]},
            {"role": "assistant", "tool_calls": [{"id": i, "function": {"name": "read"}} for i in "ab"]},
            {"role": "tool", "tool_call_id": "a", "content": [IMAGE_URL]},
            {"role": "tool", "tool_call_id": "b", "content": "done"},
        ]
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [INLINE]},
            {"role": "model", "parts": [{"functionCall": {"id": i, "name": "read"}} for i in "ab"]},
            {
                "role": "user",
                "parts": [
                    {"functionResponse": {"id": "b", "name": "read", "response": {"output": "done"}}},
                    {
                        "functionResponse": {
                            "id": "a",
                            "name": "read",
                            "response": {"output": ""},
                            "parts": [INLINE],
                        }
                    },
                ],
            },
        ]
    },
}


@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
def test_images_in_prompts_and_results_arrive(agent, provider):
    body = sent(agent, provider, **WITH_IMAGES[agent])
    if provider == "chat":
        assert [message["role"] for message in body["messages"]] == [
            "user",
            "assistant",
            "tool",
            "tool",
            "user",
        ]
        assert body["messages"][0]["content"] == body["messages"][-1]["content"][1:] == [IMAGE_URL]
    elif provider == "responses":
        assert body["input"][0]["content"] == body["input"][3]["output"] == [INPUT_IMAGE]
    else:
        assert body["messages"][0]["content"] == [IMAGE | MARK]
        assert body["messages"][2]["content"][0] == result("a", [IMAGE])


@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
def test_a_model_that_cannot_see_is_told_what_it_misses(agent, provider):
    body = json.dumps(sent(agent, target(provider, vision=False), **WITH_IMAGES[agent]))
    assert PNG not in body and body.count("image/png was left out") == 2


def test_documents_and_addresses_arrive():
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBE"}}
    linked = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    for wire in ("chat", "responses"):
        there = sent("messages", wire, messages=turns([pdf, linked]))
        assert sent(wire, "messages", there)["messages"][0]["content"] == [pdf, linked | MARK]
    note = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "A note."}}
    assert sent("messages", "chat", messages=turns([note]))["messages"][0]["content"] == "A note."


def test_cache_marks_are_on_the_system_prompt_and_the_last_two_requests():
    body = sent("chat", "messages", messages=[{"role": "system", "content": "S"}, *turns(*"abcdefg")])
    blocks = [*body["system"], *(message["content"][-1] for message in body["messages"])]
    assert [block["text"] for block in blocks if "cache_control" in block] == ["S", "e", "g"]


@pytest.mark.parametrize(("agent", "provider"), [pair for pair in TRANSLATED if pair[0] == "messages"])
def test_long_and_odd_names_come_back_as_they_were(agent, provider):
    names = ["mcp__" + "s" * 70 + "__read", "mcp__" + "t" * 70 + "__read", "a.b", "a b", "9lives"]
    body = hello(
        agent,
        tools=[{"name": name, "input_schema": SCHEMA} for name in names],
        tool_choice={"type": "tool", "name": "a.b"},
    )
    written = sent(agent, provider, body)
    plain = [tool.get("function", tool)["name"] for tool in written["tools"]]
    assert len(set(plain)) == 5 and all(len(name) <= 64 and name.isidentifier() for name in plain)
    assert plain[2] in json.dumps(written["tool_choice"])
    stream = answer(provider, calls=[(f"c{at}", name, {}) for at, name in enumerate(plain)])
    heard = hear(agent, play(open_relay(agent, provider, body), stream))
    assert [name for name, _ in heard.calls] == names
    assert all(name in json.dumps(sent(agent, provider, heard.follow_up)) for name in plain)


def test_deferred_tools_are_hidden_until_named():
    tools = [
        {"name": name, "input_schema": SCHEMA, "defer_loading": name != "search"}
        for name in ("a", "b", "c", "search")
    ]
    found = turns("hi", [use("1", "search")], [result("1", [{"type": "tool_reference", "tool_name": "b"}])])
    changes = [
        {"type": "tool_addition", "tool": {"type": "tool_reference", "name": "a"}},
        {
            "type": "tool_addition",
            "tool": {"type": "tool_definition", "definition": {"name": "new", "input_schema": SCHEMA}},
        },
        {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "search"}},
    ]
    assert names_in(sent("messages", "chat", tools=tools)) == ["search"]
    assert names_in(sent("messages", "chat", tools=tools, messages=found)) == ["search", "b"]
    assert names_in(
        sent("messages", "chat", tools=tools, messages=[*found, {"role": "system", "content": changes}])
    ) == ["b", "a", "new"]


READ = {"type": "function", "name": "read", "parameters": SCHEMA}
PATCH = {
    "type": "custom",
    "name": "patch",
    "format": {"type": "grammar", "syntax": "lark", "definition": "start: hunk+"},
}
MCP = {"type": "namespace", "name": "mcp__files__", "description": "", "tools": [READ]}
SEARCH = {"type": "tool_search", "execution": "client", "description": "Finds.", "parameters": SCHEMA}
HI = {"role": "user", "content": "hi"}
ADDITIONAL = {
    "type": "additional_tools",
    "role": "developer",
    "tools": [MCP | {"name": "functions", "tools": [PATCH]}],
}
DIALECTS = {
    "namespace": (
        {"tools": [MCP]},
        "mcp__files__read",
        {"path": "a"},
        {"type": "function_call", "namespace": "mcp__files__", "name": "read", "arguments": '{"path": "a"}'},
    ),
    "freeform": (
        {"tools": [PATCH]},
        "patch",
        {"input": '*** "a"\n'},
        {"type": "custom_tool_call", "name": "patch", "input": '*** "a"\n'},
    ),
    "search": (
        {"tools": [SEARCH]},
        "tool_search",
        {"path": "a"},
        {"type": "tool_search_call", "execution": "client", "arguments": {"path": "a"}},
    ),
    "additional": (
        {"tools": None, "input": [ADDITIONAL, HI]},
        "patch",
        {"input": "1"},
        {"type": "custom_tool_call", "namespace": "functions", "name": "patch", "input": "1"},
    ),
}


@pytest.mark.parametrize("to", [target("chat"), target("messages"), target("responses", "xai")], ids=OUT)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_codexs_tools_are_functions_there_and_its_own_kinds_back(dialect, to):
    fields, name, arguments, expected = DIALECTS[dialect]
    body = hello("responses", **fields)
    [tool] = sent("responses", to, body)["tools"]
    assert tool.get("type", "function") == "function" and tool.get("function", tool)["name"] == name
    assert ("start: hunk+" in json.dumps(tool)) is (name == "patch")
    pieces = play(open_relay("responses", to, body), answer(to.wire, "", [("c1", name, arguments)]))
    validate("responses", pieces)
    [item] = [event["item"] for event in objects_in(pieces) if event["type"] == "response.output_item.done"]
    assert item == expected | {"call_id": "c1", "id": item["id"], "status": "completed"}
    kind = "tool_search_output" if dialect == "search" else f"{item['type']}_output"
    output = {"type": kind, "call_id": "c1", "output": "done", "tools": []}
    asked, answered = sent("responses", "messages", body, input=[*body["input"], item, output])["messages"][
        1:
    ]
    assert asked["content"] == [use("c1", name, **arguments)] and "is_error" not in answered["content"][0]


def test_codexs_search_declares_more_tools():
    deferred = MCP | {"tools": [READ | {"defer_loading": True}]}
    searched = [
        HI,
        {"type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": {}},
        {"type": "tool_search_output", "call_id": "c", "execution": "client", "tools": [deferred]},
    ]
    assert names_in(sent("responses", "chat", tools=[SEARCH, deferred])) == ["tool_search"]
    assert names_in(sent("responses", "chat", tools=[SEARCH], input=searched * 2)) == [
        "tool_search",
        "mcp__files__read",
    ]


def test_a_sub_agent_gets_its_task():
    spawn = READ | {"parameters": {"properties": {"message": {"type": "string", "encrypted": True}}}}
    parts = [
        {"type": "input_text", "text": "Payload:"},
        *({"type": "encrypted_content", "encrypted_content": t} for t in ("Count.", "gAAAAAx")),
    ]
    body = sent(
        "responses",
        "chat",
        tools=[spawn],
        input=[{"type": "agent_message", "author": "/root", "content": parts}],
    )
    assert body["messages"][0]["content"].startswith("Payload:\n\nCount.\n\n[Something was left out")
    assert body["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"message": {"type": "string"}},
    }


@pytest.mark.parametrize(
    ("agent", "fields", "named"),
    [
        ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search"),
        ("messages", {"mcp_servers": [{}]}, "mcp_servers"),
        (
            "messages",
            {"messages": turns([{"type": "image", "source": {"type": "file"}}])},
            "kept at Anthropic",
        ),
        ("messages", {"messages": turns([{"type": "hologram"}])}, "hologram"),
        ("messages", {"messages": []}, "no messages"),
        ("messages", {"messages": [{"role": "user"}]}, "'content' is missing"),
        ("gemini", {"tools": [{"googleSearch": {}}]}, "googleSearch"),
        ("gemini", {"tools": [{"urlContext": {}}]}, "urlContext"),
        ("gemini", {"cachedContent": "c"}, "cachedContent"),
        ("gemini", {"generationConfig": {"candidateCount": 2}}, "several answers"),
        ("responses", {"tools": [READ, {"type": "web_search"}]}, "web_search"),
        ("responses", {"tools": [{"type": "web_search", "external_web_access": True}]}, "web_search"),
        ("responses", {"tools": [{"type": "tool_search"}]}, "tool_search"),
        ("responses", {"previous_response_id": "resp_1"}, "previous_response_id"),
        ("responses", {"input": [HI, {"type": "compaction_trigger"}]}, "compaction_trigger"),
        ("responses", {"input": [{"type": "item_reference", "id": "a"}]}, "item_reference"),
        ("chat", {"web_search_options": {}}, "web_search_options"),
        ("chat", {"n": 2}, "several answers"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(agent, fields, named):
    with pytest.raises(WireError, match=named) as raised:
        sent(agent, "messages" if agent == "chat" else "chat", **fields)
    assert raised.value.status == 400


def test_codexs_standing_search_is_off_and_earlier_searches_are_skipped():
    tools, items = (
        [READ, {"type": "web_search", "external_web_access": False}],
        [HI, {"type": "web_search_call"}],
    )
    assert sent("responses", "chat", tools=tools, input=items) == sent("responses", "chat")
    searched = [
        {"type": "server_tool_use"},
        {"type": "web_search_tool_result"},
        {"type": "redacted_thinking"},
    ]
    assert sent("messages", "chat", messages=turns("hi", searched)) == sent("messages", "chat")


def test_nothing_is_translated_to_gemini():
    with pytest.raises(WireError, match="Gemini"):
        sent("chat", "gemini")


CHOICES = {
    "chat": [{"tool_choice": choice} for choice in ("required", "none")],
    "responses": [{"tool_choice": choice} for choice in ("required", "none")],
    "messages": [{"tool_choice": {"type": choice}} for choice in ("any", "none")],
    "gemini": [{"toolConfig": {"functionCallingConfig": {"mode": mode}}} for mode in ("ANY", "NONE")],
}


@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
def test_tool_options_arrive_but_never_without_tools(agent, provider):
    for asked, expected in zip(CHOICES[agent], CHOICES[provider], strict=True):
        assert sent(agent, provider, **asked)["tool_choice"] == expected["tool_choice"]
        assert not [
            field
            for field in sent(agent, provider, **asked, tools=[], parallel_tool_calls=False)
            if "tool" in field
        ]


def test_a_forced_call_on_messages_is_made_without_thinking():
    body = sent(
        "responses",
        target("messages", level="high"),
        tool_choice={"type": "function", "name": "read"},
        parallel_tool_calls=False,
    )
    assert body["tool_choice"] == {"type": "tool", "name": "read", "disable_parallel_tool_use": True}
    assert "thinking" not in body
    assert (
        sent("messages", "chat", body)["parallel_tool_calls"]
        is sent("messages", "responses", body)["parallel_tool_calls"]
        is False
    )


def test_a_tools_schema_is_a_plain_object():
    shapes = {
        "$schema": "x",
        "$defs": {"b": {"properties": {"b": {}}, "required": ["b"]}},
        "anyOf": [SCHEMA],
        "allOf": [{"$ref": "#/$defs/b"}],
    }
    tools = [READ | {"parameters": shapes}, READ | {"name": "bare", "parameters": None}]
    first, second = (tool["input_schema"] for tool in sent("responses", "messages", tools=tools)["tools"])
    assert first == {
        "$defs": shapes["$defs"],
        "type": "object",
        "properties": {"b": {}} | SCHEMA["properties"],
        "required": ["b"],
    }
    assert second == {"type": "object", "properties": {}}


@pytest.mark.parametrize("provider", OUT)
def test_an_answers_schema_arrives(provider):
    older = {
        "type": "OBJECT",
        "propertyOrdering": ["path"],
        "properties": {"type": {"type": "ARRAY", "items": {"type": "STRING", "nullable": True}}},
    }
    schema = {
        "type": "object",
        "properties": {"type": {"type": "array", "items": {"type": ["string", "null"]}}},
    }
    config = {"responseMimeType": "application/json"}
    there = sent("gemini", provider, generationConfig=config | {"responseSchema": older})
    if provider != "messages":
        there = sent(provider, "messages", there)
    assert there["output_config"] == {
        "format": {"type": "json_schema", "schema": schema | {"additionalProperties": False}}
    }
    assert (
        sent("messages", "chat", there)["response_format"]["json_schema"]["schema"]["properties"]
        == schema["properties"]
    )
    assert "Answer with JSON" in json.dumps(sent("gemini", provider, generationConfig=config))


def test_sampling_and_stops_arrive_unless_the_model_would_refuse_them():
    asked = {"temperature": 0, "top_p": 0.5, "stop_sequences": ["."]}

    def kept(to):
        return [sent("messages", to, **asked).get(field) for field in ("temperature", "top_p", "stop")]

    assert (kept("chat"), kept("responses")) == ([0, 0.5, ["."]], [0, 0.5, None])
    assert (
        kept(target("chat", level="low"))
        == kept(target("chat", model="openai/gpt-5.6"))
        == [None, None, ["."]]
    )
    assert sent("chat", "messages", stop=".", temperature=0).keys() - WRITTEN["messages"].keys() == {
        "model",
        "stream",
        "stop_sequences",
    }


def test_the_limit_fits_the_model():
    assert sent("messages", target("chat", max_output=4096))["max_tokens"] == 4096
    assert "max_tokens" not in sent("messages", target("chat", context=32000))
    assert sent("messages", "responses", max_tokens=1)["max_output_tokens"] == 16
    assert [
        sent("responses", target("messages", max_output=most))["max_tokens"] for most in (None, 64000)
    ] == [8192, 64000]


OWN_LEVELS = [
    ("messages", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}, "high"),
    ("messages", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "max"}}, "medium"),
    ("messages", {"output_config": {"effort": "high"}}, "medium"),
    ("messages", {"thinking": {"type": "enabled", "budget_tokens": 1024}}, "low"),
    ("messages", {"thinking": {"type": "disabled"}}, "none"),
    ("responses", {"reasoning": {"effort": "minimal"}}, "low"),
    ("responses", {"reasoning": {"effort": "none"}}, "none"),
    ("gemini", {"generationConfig": {"thinkingConfig": {"thinking_budget": 0}}}, "none"),
    ("gemini", {"generationConfig": {"thinkingConfig": {"thinkingBudget": -1}}}, "medium"),
    *((wire, {}, "medium") for wire in IN[1:]),
]


@pytest.mark.parametrize(("agent", "fields", "effort"), OWN_LEVELS)
def test_the_agents_level_holds_if_the_model_takes_it(agent, fields, effort):
    assert sent(agent, target("chat", level="medium"), **fields)["reasoning_effort"] == effort
    assert (
        sent(agent, target("chat", level="medium", levels=("medium",)), **fields)["reasoning_effort"]
        == "medium"
    )
    assert (
        sent(agent, target("chat", level="xhigh", forces_level=True), **fields)["reasoning_effort"] == "xhigh"
    )
    assert "reasoning_effort" not in sent(agent, "chat", **fields)


@pytest.mark.parametrize(
    ("level", "limit", "facts", "budget", "total"),
    [
        ("high", None, {"max_output": 64000}, 16384, 64000),
        ("high", None, {}, 16384, 24576),
        ("high", None, {"max_output": 8192}, 7168, 8192),
        ("low", None, {"min_budget": 4096}, 4096, 12288),
        ("low", 100, {}, 1024, 1124),
    ],
)
def test_a_budget_is_within_the_models_bounds(level, limit, facts, budget, total):
    to = target("messages", level=level, thinking_style="budget", **facts)
    body = json.loads(ChatAsk(Conversation(None, [Turn("user", [Words("hi")])], limit=limit), to).body)
    assert (body["thinking"], body["max_tokens"]) == ({"type": "enabled", "budget_tokens": budget}, total)
    assert "output_config" not in body


def test_responses_is_asked_for_reasoning_only_as_it_is_wanted():
    assert "include" not in sent("chat", target("responses", levels=()))
    wanting = {"thinking": {"type": "adaptive"}}
    assert sent("messages", target("responses", level="low"), **wanting)["reasoning"] == {
        "summary": "auto",
        "effort": "low",
    }
    assert sent("messages", target("responses", level="off"), **wanting)["reasoning"] == {"effort": "none"}
