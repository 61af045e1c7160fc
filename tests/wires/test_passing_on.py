"""On its own wire an agent loses nothing, and in any error it hears its own wire's words."""

import json

import pytest

from picker.errors import WireError
from picker.wires import calls
from picker.wires.failures import cause_of
from picker.wires.relay import relay
from tests.wires.rig import (
    IN,
    OUT,
    THINKING,
    TRANSLATED,
    answer,
    call,
    error,
    events_in,
    hello,
    objects_in,
    open_relay,
    play,
    sent,
    target,
)
from tests.wires.sdks import ERRORS, client, hear, reply_with

VENDORS = {"chat": "openai", "responses": "openai", "messages": "anthropic", "gemini": "google"}
BILLED = [{"type": "text", "text": "x-anthropic-billing-header: a"}, {"type": "text", "text": "Be brief."}]
SYSTEM_TURN = [{"role": "user", "content": "hi"}, {"role": "system", "content": "Mind."}]
USE = [("a", "read", {})]


@pytest.mark.parametrize("wire", IN)
def test_both_ways_are_byte_for_byte(wire):
    tools = [{"type": "web_search"}, {"type": "namespace"}]
    asked = call(wire, hello(wire, tools=tools, system=BILLED, messages=SYSTEM_TURN, new_field=1.10))
    exchange = relay(asked, target(wire, VENDORS[wire], level="low"), {})
    assert exchange.body is asked.raw
    events = [
        ("message", event)
        if isinstance(event, str)
        else (event.get("type", "message"), json.dumps(event, indent=1))
        for event in answer(wire, calls=USE, thinks=True)
    ]
    events.insert(
        1, ("news", '{"choices": 1, "candidates": 1, "type": "response.output_item.done", "delta": 1}')
    )
    assert list(events_in(b"".join(play(exchange, events)).decode())) == events
    assert exchange.answer.problem is None


def test_the_path_and_headers_carry_no_credential():
    secrets = dict.fromkeys(
        ("Authorization", "X-Api-Key", "x-goog-api-key", "Cookie", "OpenAI-Organization", "Host"), "token"
    )
    kept = {"anthropic-beta": "b", "user-agent": "u", "x-codex-window-id": "w"}
    headers = secrets | {name.title(): value for name, value in kept.items()}
    for path, query, model, expected in (
        ("/v1/messages", "beta=true&key=token", "m", "/v1/messages?beta=true"),
        ("/v1/messages/count_tokens", "", "m", "/v1/messages/count_tokens"),
        (
            "/v1beta/models/x:streamGenerateContent",
            "key=token&alt=sse",
            "a/b?",
            "/v1beta/models/a/b%3F:streamGenerateContent?alt=sse",
        ),
        ("/v1beta/models/x:generateContent", "key=token", "m", "/v1beta/models/m:generateContent"),
        ("/v1beta/models/x:countTokens", "", "m", "/v1beta/models/m:countTokens"),
    ):
        asked = calls.read_call(path, query, b'{"model": "m", "messages": []}')
        exchange = relay(asked, target(asked.wire, model=model), headers)
        assert (exchange.path, exchange.headers) == (expected, kept)
    assert relay(call("messages"), target("chat"), headers).headers == {}


@pytest.mark.parametrize("wire", OUT)
def test_the_model_is_the_targets(wire):
    assert json.loads(relay(call(wire, model="alias"), target(wire), {}).body)["model"] == "m"


def test_only_claude_gets_the_billing_line_and_system_turns():
    body = hello("messages", system=BILLED, messages=SYSTEM_TURN)
    other = sent("messages", target("messages", "deepseek"), body)
    assert (other["system"], other["messages"][1]) == (BILLED[1:], {"role": "user", "content": "Mind."})
    gateway = open_relay("messages", target("messages", "litellm", "claude-opus-5"), body)
    assert json.loads(gateway.body).items() >= body.items()
    assert gateway.adapt(400, error('messages: Unexpected role "system".'))
    assert json.loads(gateway.body)["messages"] == other["messages"]


@pytest.mark.parametrize("provider", ["chat", "messages"])
def test_usage_is_asked_for_but_shown_only_to_a_program_that_asked(provider):
    exchange = open_relay("chat", provider, hello("chat", stream_options=None))
    assert provider != "chat" or json.loads(exchange.body)["stream_options"] == {"include_usage": True}
    assert all(chunk["choices"] for chunk in objects_in(play(exchange, answer(provider))))
    assert (exchange.answer.output_tokens, exchange.answer.has_usage) == (7, True)
    assert b"stream_options" not in open_relay("chat", "chat", stream=False).body


@pytest.mark.parametrize(
    ("wire", "own", "level", "facts", "expected"),
    [
        ("chat", {"reasoning_effort": "low"}, "high", {}, {"reasoning_effort": "high"}),
        (
            "responses",
            {"reasoning": {"summary": "auto"}},
            "off",
            {},
            {"reasoning": {"summary": "auto", "effort": "none"}},
        ),
        (
            "messages",
            {"output_config": {"format": {}}},
            "max",
            {},
            {"thinking": {"type": "adaptive"}, "output_config": {"format": {}, "effort": "max"}},
        ),
        (
            "messages",
            {"output_config": {"effort": "low"}},
            "off",
            {},
            {"thinking": {"type": "disabled"}, "output_config": None},
        ),
        (
            "gemini",
            {
                "generationConfig": {
                    "topK": 1,
                    "thinkingConfig": {"thinkingBudget": 9, "includeThoughts": True},
                }
            },
            "low",
            {},
            {
                "generationConfig": {
                    "topK": 1,
                    "thinkingConfig": {"includeThoughts": True, "thinkingLevel": "LOW"},
                }
            },
        ),
        (
            "gemini",
            {},
            "low",
            {"thinking_style": "budget", "min_budget": 4096},
            {"generationConfig": {"thinkingConfig": {"thinkingBudget": 4096}}},
        ),
        ("gemini", {}, "off", {}, {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
    ],
)
def test_a_forced_level_is_written_over_the_programs(wire, own, level, facts, expected):
    body = sent(wire, target(wire, level=level, forces_level=True, **facts), **own)
    assert {field: body.get(field) for field in expected} == expected


def test_gemini_takes_a_translated_sessions_calls_as_unsigned():
    follow_up = hear(
        "gemini", play(open_relay("gemini", "chat"), answer("chat", calls=USE, thinks=True))
    ).follow_up
    assert (
        sent("gemini", "gemini", follow_up)["contents"][1]["parts"][-1]["thoughtSignature"]
        == "skip_thought_signature_validator"
    )


@pytest.mark.parametrize(
    ("wire", "refusal", "mark"),
    [
        ("messages", "messages.1.content.0: Invalid `signature` in `thinking` block", THINKING["signature"]),
        ("responses", "The encrypted content gAAA could not be verified.", "gAAAAAsealed"),
        ("chat", "property 'reasoning_content' is unsupported", "Let me see"),
        ("gemini", "Corrupted thought signature.", "b3du"),
    ],
)
def test_another_vendors_signature_is_dropped_once_it_is_refused(wire, refusal, mark):
    events = answer(wire, calls=USE, thinks=True)
    if wire == "gemini":
        events[-2]["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = mark
    exchange = open_relay(wire, wire, hear(wire, play(open_relay(wire, wire), events)).follow_up)
    assert mark.encode() in exchange.body and exchange.adapt(400, error(refusal))
    assert mark.encode() not in exchange.body and b"done" in exchange.body


OVERFLOWS = [
    "This model's maximum context length is 8192 tokens. However, your messages resulted in 9,000 tokens.",
    "prompt is too long: 9000 tokens > 8192 maximum",
    "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
    "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
    "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
    "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
]


@pytest.mark.parametrize("words", OVERFLOWS)
def test_a_full_context_is_told_in_each_agents_words(words):
    for provider in ("chat", "messages"):
        status, body = open_relay("messages", provider).refusal(413, error(words))
        assert json.loads(body)["error"]["message"].startswith(
            "prompt is too long: 9000 tokens > 8192 maximum"
        )
        assert status == (413 if body == error(words) else 400)
    status, body = open_relay("chat", "messages").refusal(400, error(words))
    assert (status, json.loads(body)["error"]["code"]) == (400, "context_length_exceeded")
    assert (
        b"The input token count (9000) exceeds" in open_relay("gemini", "chat").refusal(400, error(words))[1]
    )
    status, body = open_relay("responses", "chat").refusal(400, error(words))
    last = objects_in([body])[-1]
    assert (status, last["type"], last["response"]["error"]["code"]) == (
        200,
        "response.failed",
        "context_length_exceeded",
    )
    assert open_relay("responses", "chat", stream=False).refusal(400, error(words))[0] == 400


def test_a_full_context_with_no_figures_or_inside_a_stream():
    failed = {"type": "error", "message": "Your input exceeds the context window of this model."}
    pieces = play(open_relay("messages", target("responses", context=50000)), [failed])
    assert b"prompt is too long: 50001 tokens > 50000 maximum" in pieces[-1]


@pytest.mark.parametrize(("agent", "provider"), [*TRANSLATED, ("chat", "chat")])
@pytest.mark.parametrize(("status", "told"), [(401, 401), (429, 429), (500, 500), (307, 502)])
def test_a_refusal_keeps_its_status_and_cause(agent, provider, status, told):
    exchange = open_relay(agent, provider)
    got, body = exchange.refusal(status, b"Not today.")
    with pytest.raises(ERRORS, match=r"Not today\."):
        hear(agent, [body], False, got)
    assert (got, exchange.answer.problem, exchange.finish(), exchange.answer.input_tokens) == (
        told,
        "error",
        [],
        0,
    )


def test_a_vendors_own_error_is_passed_on_and_529_is_only_anthropics():
    for wire, body in (
        ("messages", error("Overloaded")),
        ("responses", error("context window", code="context_length_exceeded")),
    ):
        assert open_relay(wire, wire).refusal(529, body) == (529, body)
    assert [
        open_relay(*pair).refusal(529, b"")[0] for pair in (("chat", "messages"), ("messages", "chat"))
    ] == [503, 529]
    assert (
        open_relay("messages", "chat").refusal(429, error("Slow down: context length 9000 a minute"))[0]
        == 429
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            error("Provider returned error", metadata={"raw": '{"error": {"message": "No credit"}}'}),
            "Provider returned error: No credit",
        ),
        (b'[{"error": {"code": 400, "message": "Bad key"}}]', "Bad key"),
        (b'{"error": "Bad Request", "message": "No model"}', "No model"),
        (b'{"code": "x", "error": "No model"}', "No model"),
        (b'{"message": {"detail": [{"loc": ["body", "store"], "msg": "Extra"}]}}', "body.store: Extra"),
        (b"{not JSON\n\x1b[31m\xff", "{not JSON [31m\ufffd"),
        (b"x" * 9000, "x" * 500),
        (b"", ""),
    ],
    ids=range(8),
)
def test_the_cause_is_one_line_in_the_providers_words(body, cause):
    assert cause_of(body) == cause


@pytest.mark.parametrize(
    ("path", "raw", "said"),
    [
        ("/v1/messages", b"[]", "not a JSON object"),
        ("/v1/responses", b"\xff", "not a JSON object"),
        ("/v1/responses", b"[" * 100_000, "not a JSON object"),
        ("/v1/chat/completions", b'{"model": 1}', "names no model"),
        ("/v1beta/models/m:streamGenerateContent", b"{}", "alt=sse"),
    ],
    ids=range(5),
)
def test_a_bad_body_is_named(path, raw, said):
    with pytest.raises(WireError, match=said):
        calls.read_call(path, "", raw)


def test_other_paths_are_no_wires():
    assert (
        calls.read_call("/v1/embeddings", "", b"{}") is calls.wire_of("/v1beta/models/m:embedContent") is None
    )
    assert calls.read_call("/v1beta/models/a%2Fb:7b:generateContent", "", b"{}")[:4] == (
        "gemini",
        "answer",
        "a/b:7b",
        False,
    )


def test_a_count_is_passed_on_or_estimated_with_an_image_at_a_flat_rate():
    image = {"type": "image", "source": {"type": "base64", "data": "A" * 400_000}}
    raw = json.dumps(
        {"model": "m", "messages": [{"role": "user", "content": [image, "word " * 800]}]}
    ).encode()
    asked = calls.read_call("/v1/messages/count_tokens", "", raw)
    reply_with([calls.estimated_count(asked)])
    assert 2500 < client("messages").messages.count_tokens(model="m", messages=[]).input_tokens < 2560
    reply_with([calls.estimated_count(calls.read_call("/v1beta/models/m:countTokens", "", b'{"a":12}'))])
    assert client("gemini").models.count_tokens(model="m", contents="hi").total_tokens == 2
    exchange = relay(asked, target("messages", level="low", forces_level=True), {})
    assert (exchange.body, exchange.feed_whole(b"{}") + exchange.finish(), exchange.answer.problem) == (
        raw,
        [b"{}"],
        None,
    )
    with pytest.raises(WireError, match="cannot count"):
        relay(asked, target("chat"), {})


@pytest.mark.parametrize("wire", IN)
def test_pickers_own_error_is_read_by_each_sdk(wire):
    with pytest.raises(ERRORS, match=r"402.*spent") as raised:
        hear(wire, [calls.error_reply(wire, 402, "budget_exceeded", "spent")], False, 402)
    assert "budget_exceeded" in str(getattr(raised.value, "body", raised.value))


@pytest.mark.parametrize("wire", ["chat", "messages"])
def test_the_model_list_is_read_by_both_sdks(wire):
    reply_with([calls.model_list(["a", "b"])])
    models = list(client(wire).models.list())
    assert [model.id for model in models] == ["a", "b"]
    assert models[0].created == 0 and models[0].display_name == "a"
