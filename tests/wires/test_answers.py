"""Answers on every pair of wires, as the official SDKs read them."""

import gzip
import json
import os
from pathlib import Path

import pytest

from picker.wires.ask import ChatAsk
from picker.wires.neutral import Conversation, Thought, ToolResult, ToolSpec, ToolUse, Turn, Words, text_of
from tests.wires.rig import (
    DONE,
    IN,
    OUT,
    REASONING,
    SCHEMA,
    THINKING,
    TRANSLATED,
    answer,
    chunk,
    events_in,
    feed,
    fragment,
    hello,
    objects_in,
    open_relay,
    play,
    sent,
    target,
)
from tests.wires.sdks import ERRORS, hear, validate

PAIRS = [*TRANSLATED, *zip(IN, IN, strict=True)]
CALLS = [("call_a", "read", {"path": "a"}), ("call_b", "read", {"path": "é\n\u2028"})]
HEARD = [[name, arguments] for _, name, arguments in CALLS]
HI = Conversation("Be brief.", [Turn("user", [Words("hi")])], [ToolSpec("read", "Reads.", SCHEMA)])
ENDED = {"chat": "stop", "responses": "completed", "messages": "end_turn", "gemini": "STOP"}
CUT_OFF = {
    "chat": "length",
    "responses": "max_output_tokens",
    "messages": "max_tokens",
    "gemini": "MAX_TOKENS",
}
FILTERED = {
    "chat": "content_filter",
    "responses": "content_filter",
    "messages": "refusal",
    "gemini": "SAFETY",
}
# A gzipped JSON list of {source, wire, stream, expected}: real vendors' streams, such as pydantic-ai records.
RECORDINGS = os.environ.get("PICKER_VENDOR_STREAMS")


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_words_parallel_calls_and_tokens_arrive(agent, provider, stream):
    relay = open_relay(agent, provider, stream=stream)
    pieces = play(relay, answer(provider, calls=CALLS, thinks=True))
    validate(agent, pieces, stream)
    heard, metered = hear(agent, pieces, stream), relay.answer
    assert heard[:3] == ("Hello.", HEARD, (100, 60, 7))
    assert heard.ending == {"chat": "tool_calls", "messages": "tool_use"}.get(agent, ENDED[agent])
    assert (metered.input_tokens, metered.cached_tokens, metered.output_tokens) == (100, 60, 7)
    assert (metered.model, metered.has_usage, metered.problem, relay.status) == ("m-1", True, None, 200)
    assert relay.finish() == []


@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_each_word_is_sent_on_at_once(agent, provider):
    relay, seen = open_relay(agent, provider), []
    for event in answer(provider, text="AAAZZZ"):
        pieces, had_begun = b"".join(feed(relay, event)), relay.answer.has_begun
        for word in ("AAA", "ZZZ"):
            if f'"{word}"' in json.dumps(event):
                seen.append(word.encode() in pieces and had_begun)
    assert seen == [True, True]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("agent", IN)
@pytest.mark.parametrize("provider", OUT)
def test_a_whole_reply_does_for_a_stream(agent, provider, stream):
    other = "messages" if provider == "chat" else "chat"
    whole = b"".join(play(open_relay(provider, other, stream=False), answer(other, calls=CALLS, thinks=True)))
    relay = open_relay(agent, provider, stream=stream)
    pieces = relay.feed_whole(whole) + relay.finish()
    assert hear(agent, pieces, stream)[:3] == ("Hello.", HEARD, (100, 60, 7))
    assert (relay.answer.problem, relay.answer.output_tokens) == (None, 7)
    assert (pieces == [whole]) is (agent == provider and not stream)


A, B = '{"path":"a"}', json.dumps(CALLS[1][2])
ODD_CALLS = {
    "interleaved": [
        fragment(0, A[:4], "read", "a"),
        fragment(1, B[:4], "read", "b"),
        fragment(0, A[4:]),
        fragment(1, B[4:]),
    ],
    "named first": [
        fragment(0, "", "read", "a"),
        fragment(1, "", "read", "b"),
        fragment(1, B),
        fragment(0, A),
    ],
    "one index": [fragment(0, A, "read", "a"), fragment(0, B, "read", "b")],
    "no index": [
        fragment(None, A[:4], "read", "a"),
        fragment(None, B, "read", "b"),
        fragment(None, A[4:], id="a"),
    ],
    "no index or id": [fragment(None, A, "read"), fragment(None, B, "read")],
    "name in halves": [fragment(0, "", "re", "a"), fragment(0, A, "ad"), fragment(1, B, "read", "b")],
    "name late": [fragment(0, A, "", "a"), fragment(0, "", "read"), fragment(1, B, "read", "b")],
    "name repeated": [
        fragment(0, A[:4], "read", "a"),
        fragment(0, A[4:], "read", "a"),
        fragment(1, B, "read", "b"),
    ],
    "name blanked": [
        fragment(0, A[:4], "read", "a"),
        fragment(0, A[4:], "", ""),
        fragment(1, B, "read", "b"),
    ],
    "said twice": [fragment(0, A, "read", "a"), fragment(0, A, "read", "a"), fragment(1, B, "read", "b")],
    "objects": [fragment(0, CALLS[0][2], "read", "a"), fragment(1, CALLS[1][2], "read", "b")],
    "words between": [
        fragment(0, A[:4], "read", "a"),
        chunk(content="Hm."),
        fragment(0, A[4:]),
        fragment(1, B, "read", "b"),
    ],
}


@pytest.mark.parametrize("agent", IN[1:])
@pytest.mark.parametrize("name", ODD_CALLS)
def test_calls_stay_whole_and_apart_however_they_are_streamed(agent, name):
    pieces = play(open_relay(agent, "chat"), [*ODD_CALLS[name], chunk("stop")])
    validate(agent, pieces)
    assert hear(agent, pieces).calls == HEARD


def test_a_block_has_only_its_own_deltas():
    events = [chunk(reasoning_content="a"), chunk(content="b"), *ODD_CALLS["words between"], chunk("stop")]
    kinds = {
        "thinking": ("thinking_delta", "signature_delta"),
        "text": ("text_delta",),
        "tool_use": ("input_json_delta",),
    }
    blocks, is_open = [], False
    for event in objects_in(play(open_relay("messages", "chat"), events))[1:-2]:
        assert is_open is not (event["type"] == "content_block_start")
        blocks += [] if is_open else [event["content_block"]["type"]]
        assert event["index"] == len(blocks) - 1
        assert "delta" not in event or event["delta"]["type"] in kinds[blocks[-1]]
        is_open = event["type"] != "content_block_stop"
    assert (blocks, is_open) == (["thinking", "text", "tool_use", "text", "tool_use"], False)


def test_arguments_stream_and_the_second_call_does_not_wait_for_the_end():
    relay = open_relay("messages", "chat")
    assert b'"partial_json":"{\\"pa"' in b"".join(feed(relay, fragment(0, A[:4], "read", "a")))
    feed(relay, fragment(0, A[4:]))
    assert b'"id":"b"' in b"".join(feed(relay, fragment(1, B[:4], "read", "b")))


@pytest.mark.parametrize("agent", IN[1:])
def test_a_call_without_arguments_has_an_empty_object(agent):
    pieces = play(open_relay(agent, "chat"), [fragment(0, "", "read", "a"), chunk("tool_calls")])
    assert hear(agent, pieces).calls == [["read", {}]]


def test_an_id_that_is_odd_or_was_used_before_is_replaced():
    stream = answer(
        "chat", calls=[("call_0", "read", {}), ("functions.read:1", "read", {}), ("fine", "read", {})]
    )
    first = hear("messages", play(open_relay("messages", "chat"), stream)).follow_up
    second = hear("messages", play(open_relay("messages", "chat", first), stream)).follow_up
    ids = [result["tool_use_id"] for body in (first, second) for result in body["messages"][-1]["content"]]
    assert (ids[0], ids[2], len(set(ids))) == ("call_0", "fine", 6)
    assert all(use_id.replace("_", "").isalnum() for use_id in ids)


@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_a_cut_off_or_filtered_answer_says_so(agent, provider):
    for endings, problems in ((CUT_OFF, ["cut_off"]), (FILTERED, ["filtered", "refused"])):
        relay = open_relay(agent, provider)
        heard = hear(agent, play(relay, answer(provider, ending=endings[provider])))
        assert (heard.text, heard.ending) == ("Hello.", endings[agent])
        assert relay.answer.problem in problems and relay.answer.cause


@pytest.mark.parametrize("agent", ["responses", "gemini"])
@pytest.mark.parametrize("stream", [True, False])
def test_a_call_that_was_cut_off_is_not_run(agent, stream):
    events = [fragment(0, A, "read", "a"), fragment(1, B[:9], "read", "b"), chunk("length")]
    pieces = play(open_relay(agent, "chat", stream=stream), events)
    assert hear(agent, pieces, stream)[1::2] == (HEARD[:1], CUT_OFF[agent])
    assert b"".join(pieces).count(b"event: response.output_item.done") == (agent == "responses" and stream)


@pytest.mark.parametrize("wire", IN)
@pytest.mark.parametrize(("text", "thinks", "problem"), [("", False, "empty"), ("\n", True, "thinking_only")])
def test_no_answer_is_no_plain_success(wire, text, thinks, problem):
    relay = open_relay(wire, wire)
    play(relay, answer(wire, text, thinks=thinks))
    assert relay.answer.problem == problem


@pytest.mark.parametrize(
    ("wire", "events", "problem"),
    [
        ("chat", [chunk(refusal="No."), chunk("stop")], "refused"),
        ("chat", [chunk(content="No."), chunk("error")], "error"),
        ("chat", [chunk(content="No."), fragment(0, "{}", "", "a"), chunk("stop")], "error"),
        ("chat", [chunk(content="No."), '{"choices": [{"delta": {"cont', chunk("stop")], "error"),
        ("chat", [chunk(content="No."), chunk(content=5), chunk("stop")], "error"),
        ("chat", [chunk(content="No."), ("error", "the GPU is gone"), DONE], "error"),
        ("chat", [chunk(content="No."), "ping", "", chunk("stop")], None),
        (
            "responses",
            [
                {
                    "type": "response.completed",
                    "response": {
                        "output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]
                    },
                }
            ],
            "refused",
        ),
    ],
)
def test_odd_answers(wire, events, problem):
    ask = ChatAsk(HI, target(wire))
    assert (play(ask, events), ask.answer.problem) == ([Words("No.")], problem)


FAILURES = {
    "chat": {
        "error": {
            "message": "Provider returned error",
            "metadata": {"raw": '{"error": {"message": "GPU gone"}}'},
        }
    },
    "responses": {"type": "error", "message": "GPU gone", "code": "server_error"},
    "messages": {"type": "error", "error": {"type": "api_error", "message": "GPU gone"}},
    "gemini": {"error": {"code": 500, "message": "GPU gone"}},
}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("agent", "provider"), PAIRS)
@pytest.mark.parametrize("how", ["in the stream", "whole", "hung up"])
def test_a_failure_reaches_the_agent_as_an_error_with_its_cause(agent, provider, how, stream):
    relay, begun = (
        open_relay(agent, provider, stream=stream),
        answer(provider, usage=False)[: 2 if provider == "gemini" else -2],
    )
    if how == "whole":
        pieces = relay.feed_whole(json.dumps(FAILURES["chat"]).encode()) + relay.finish()
    elif how == "hung up":
        pieces = play(relay, begun, "GPU gone")
    else:
        pieces = play(relay, [*begun, FAILURES[provider]])
    with pytest.raises(ERRORS):
        hear(agent, pieces, stream, relay.status)
    assert b"GPU gone" in b"".join(pieces) and "GPU gone" in relay.answer.cause
    assert relay.answer.problem == ("broke_off" if how == "hung up" else "error")
    assert relay.status == (200 if stream else 502)
    # What was begun is billed, and an error alone is not.
    assert bool(relay.answer.input_tokens) is bool(relay.answer.output_tokens) is (how != "whole")


def test_a_web_page_is_no_answer():
    relay = open_relay("chat", "chat", stream=False)
    [body] = relay.feed_whole(b"<html>Sign in</html>") + relay.finish()
    assert (relay.status, json.loads(body)["error"]["message"]) == (
        502,
        "the reply is not an answer: Sign in",
    )


def test_an_answer_that_breaks_off_is_metered_by_what_came():
    relay = open_relay("messages", "messages")
    play(relay, answer("messages", "x" * 4000)[:-2])
    assert (relay.answer.input_tokens, relay.answer.output_tokens, relay.answer.has_usage) == (
        100,
        1000,
        False,
    )


@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_a_stream_with_no_finish_reason_still_ends_properly(agent, provider):
    said = answer(provider)
    events = {
        "chat": [*said[:-3], DONE],
        "messages": [*said[:-3], said[-1]],
        "responses": [*said[:-1], DONE],
        "gemini": [*said[:-1], DONE],
    }[provider]
    relay = open_relay(agent, provider)
    heard = hear(agent, play(relay, events))
    assert (heard.text, heard.ending, relay.answer.problem) == ("Hello.", ENDED[agent], None)


@pytest.mark.parametrize("wire", ["chat", "messages"])
def test_a_last_event_that_is_missing_is_added(wire):
    whole = play(open_relay(wire, wire), answer(wire))
    cut = play(open_relay(wire, wire), answer(wire)[:-1], "connection reset")
    assert b"".join(cut).replace(b" ", b"") == b"".join(whole).replace(b" ", b"")


@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_usage_is_never_zero(agent, provider):
    relay = open_relay(agent, provider)
    tokens = hear(agent, play(relay, answer(provider, "word" * 50, usage=False))).tokens
    assert (
        tokens
        == (-(-len(relay.body) // 4), 0, 50)
        == (relay.answer.input_tokens, 0, relay.answer.output_tokens)
    )
    assert not relay.answer.has_usage


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_cache_hit_tokens": 4}, {"cached_tokens": 4, "cost": None}),
        (
            {"prompt_tokens_details": {"cache_write_tokens": 3}, "cost": 0.5},
            {"cache_write_tokens": 3, "cost": 0.5},
        ),
        ({"cost": 0.5, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, {"cost": 2.5}),
        ({"total_tokens": 30, "cost_in_usd_ticks": 5e9}, {"output_tokens": 20, "cost": 0.5}),
        ({"cost": {"total": 1}}, {"cost": None}),
        ({"cost": -1}, {"cost": None}),
    ],
)
def test_each_providers_way_of_counting(usage, expected):
    ask = ChatAsk(HI, target("chat"))
    play(ask, [chunk("stop", content="a") | {"usage": {"prompt_tokens": 10, "completion_tokens": 2} | usage}])
    assert {name: getattr(ask.answer, name) for name in expected} == expected


def test_cache_writes_are_counted_apart_only_on_messages():
    events = answer("messages")
    events[0]["message"]["usage"]["cache_creation_input_tokens"] = 30
    usage = objects_in(play(open_relay("responses", "messages"), events))[-1]["response"]["usage"]
    assert (usage["input_tokens"], usage["input_tokens_details"]) == (
        130,
        {"cached_tokens": 60, "cache_write_tokens": 30},
    )
    events = answer("chat")
    events[-2]["usage"]["prompt_tokens_details"]["cache_write_tokens"] = 30
    usage = objects_in(play(open_relay("messages", "chat"), events))[-2]["usage"]
    assert list(usage.values()) == [10, 30, 60, 7]


def reasoning_in(wire, body):
    if wire == "chat":
        return body["messages"][-3].get("reasoning_content")
    first = body["input"][1] if wire == "responses" else body["messages"][1]["content"][0]
    return first if first["type"] in ("reasoning", "thinking") else None


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
def test_reasoning_goes_back_as_it_came_and_to_no_one_else(agent, provider, stream):
    pieces = play(open_relay(agent, provider, stream=stream), answer(provider, calls=CALLS, thinks=True))
    follow_up = hear(agent, pieces, stream).follow_up
    expected = {"chat": "Let me see.", "responses": REASONING, "messages": THINKING}[provider]
    assert reasoning_in(provider, sent(agent, provider, follow_up)) == expected
    others = [target(wire) for wire in {*OUT, agent} - {provider}]
    for other in (target(provider, model="other"), target(provider, "litellm"), *others):
        body = open_relay(agent, other, follow_up).body.decode()
        assert not any(mark in body for mark in ("Let me see", "cGlja2Vy", "gAAAAA", "c2lnbmVk"))
        assert body.count("done") == 2


@pytest.mark.parametrize(("agent", "provider"), [pair for pair in TRANSLATED if pair[0] != "gemini"])
def test_a_vendors_own_signature_is_not_translated(agent, provider):
    follow_up = hear(agent, play(open_relay(agent, agent), answer(agent, calls=CALLS, thinks=True))).follow_up
    assert reasoning_in(agent, sent(agent, agent, follow_up))
    assert reasoning_in(provider, sent(agent, provider, follow_up)) is None


SIGNED = {"google": {"thought_signature": "c2ln"}}
DETAIL = {"type": "reasoning.text", "index": 0, "format": "f"}
ENCRYPTED = {"type": "reasoning.encrypted", "data": "x", "id": "a", "index": 0}
USES = [fragment(0, A, "read", "a"), fragment(1, B, "read", "b")]
MISTRALS = [{"type": "thinking", "thinking": [{"type": "text", "text": "ab"}]}]
FIELDS = {
    "reasoning": ([chunk(reasoning="a"), chunk(reasoning="b"), *USES], {"reasoning": "ab"}),
    "details": (
        [
            *(chunk(reasoning=text, reasoning_details=[DETAIL | {"text": text}]) for text in "ab"),
            USES[0],
            chunk(reasoning_details=[DETAIL | {"signature": "s"}]),
            USES[1],
            chunk(reasoning_details=[ENCRYPTED]),
        ],
        {"reasoning_details": [DETAIL | {"text": "ab", "signature": "s"}, ENCRYPTED]},
    ),
    "content": ([chunk(content=MISTRALS), *USES], {"content": MISTRALS}),
    "signature": ([fragment(None, A, "read", "a", extra_content=SIGNED), fragment(None, B, "read", "b")], {}),
}


@pytest.mark.parametrize("agent", IN[1:])
@pytest.mark.parametrize("field", FIELDS)
def test_each_field_for_reasoning_on_the_chat_wire_goes_back(agent, field):
    events, expected = FIELDS[field]
    follow_up = hear(agent, play(open_relay(agent, "chat"), [*events, chunk("stop")])).follow_up
    message = sent(agent, "chat", follow_up)["messages"][1]
    signatures = [use.get("extra_content") for use in message.pop("tool_calls")]
    assert message == {"role": "assistant", "content": None} | expected
    assert signatures == [SIGNED if field == "signature" else None, None]


def test_no_thought_follows_the_last_words():
    events = [chunk(content="Yes."), chunk("stop", reasoning_details=[ENCRYPTED])]
    [whole] = play(open_relay("messages", "chat", stream=False), events)
    assert json.loads(whole)["content"] == [{"type": "text", "text": "Yes.", "citations": None}]


def test_gemini_shows_thoughts_only_when_asked():
    asking = hello("gemini", generationConfig={"thinkingConfig": {"includeThoughts": True}})
    streams = [
        play(open_relay("gemini", "chat", body), answer("chat", thinks=True)) for body in (asking, None)
    ]
    assert [b'"thought":true' in b"".join(pieces) for pieces in streams] == [True, False]


@pytest.mark.parametrize("wire", OUT)
def test_the_chat_gets_pieces_and_a_turn_that_carries_on(wire):
    ask = ChatAsk(HI, target(wire))
    uses = [ToolUse(use_id, name, json.dumps(arguments)) for use_id, name, arguments in CALLS]
    pieces = play(ask, answer(wire, calls=CALLS, thinks=True))
    assert pieces == [Thought("Let m"), Thought("e see."), Words("Hel"), Words("lo."), *uses]
    results = Turn("user", [ToolResult(use.id, [Words("done")]) for use in uses])
    body = json.loads(ChatAsk(HI._replace(turns=[*HI.turns, ask.turn, results]), target(wire)).body)
    assert reasoning_in(wire, body) in ("Let me see.", REASONING, THINKING)


@pytest.mark.parametrize(("agent", "provider"), PAIRS)
def test_a_keep_alive_is_skipped(agent, provider):
    relay = open_relay(agent, provider)
    first, *rest = play(relay, answer(provider))
    assert relay.keep_alive and hear(agent, [first, relay.keep_alive, *rest]).text == "Hello."
    assert open_relay(agent, provider, stream=False).keep_alive == b""


@pytest.mark.skipif(not RECORDINGS, reason="PICKER_VENDOR_STREAMS names no recordings")
@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("agent", IN)
def test_real_vendors_streams(agent, stream):
    for case in json.loads(gzip.decompress(Path(RECORDINGS).read_bytes())):
        events, ask = list(events_in(case["stream"])), ChatAsk(HI, target(case["wire"]))
        play(ask, events)
        relay = open_relay(agent, case["wire"], stream=stream)
        pieces = play(relay, events)
        if case["expected"] == {"error": True}:
            assert relay.answer.problem == "error"
            with pytest.raises(ERRORS):
                hear(agent, pieces, stream, relay.status)
            continue
        uses = [
            [part.name, json.loads(part.arguments)] for part in ask.turn.parts if isinstance(part, ToolUse)
        ]
        read = {"text": text_of(ask.turn.parts, ""), "calls": uses, "output_tokens": ask.answer.output_tokens}
        assert read == (case["expected"] or read), case["source"]
        assert (relay.answer.problem, relay.answer.has_usage) == (None, True), case["source"]
        if agent == case["wire"] and stream:
            passed = list(events_in(b"".join(pieces).decode()))
            assert [event for event in passed if event in events] == events, case["source"]
            assert len(passed) - len(events) <= 1, case["source"]  # a finish reason, or the end
            continue
        validate(agent, pieces, stream)
        heard = hear(agent, pieces, stream)
        assert [heard.text, heard.calls, heard.tokens[2]] == list(read.values()), case["source"]


def whole_reply(agent, **fields):
    relay = open_relay(agent, "chat", hello(agent, **fields), stream=False)
    return json.loads(b"".join(play(relay, answer("chat", calls=CALLS))))


def test_a_whole_message_states_all_that_anthropics_specification_requires():
    message = whole_reply("messages")
    words, use, *_ = message["content"]
    assert (words["citations"], use["caller"]) == (None, {"type": "direct"})
    assert {"container", "stop_details"} < message.keys()
    assert {"cache_creation", "server_tool_use", "service_tier"} < message["usage"].keys()


def test_a_response_repeats_the_reasoning_that_was_asked_for():
    reply = whole_reply("responses", reasoning={"summary": "auto"})
    assert reply["reasoning"] == {"effort": None, "summary": "auto"}
