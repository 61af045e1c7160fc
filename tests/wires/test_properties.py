"""Seeded: what is said survives any pair of wires, and nothing malformed raises anything but WireError."""

import copy
import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.errors import WireError
from picker.wires.ask import ChatAsk
from picker.wires.calls import read_call
from picker.wires.envelopes import wrap
from picker.wires.neutral import Conversation, Media, Seal, ToolResult, ToolSpec, ToolUse, Turn, Words
from picker.wires.registry import WIRES
from picker.wires.relay import relay
from picker.wires.tidying import tidy
from tests.wires.rig import (
    IN,
    OUT,
    PNG,
    SCHEMA,
    TRANSLATED,
    answer,
    call,
    error,
    open_relay,
    play,
    sent,
    target,
)
from tests.wires.sdks import hear
from tests.wires.test_requests import DIALECTS, REAL, WITH_IMAGES

TEXT = st.text(max_size=12).filter(str.strip)
ARGUMENTS = st.dictionaries(
    st.text(max_size=4), st.one_of(st.text(max_size=8), st.integers(-99, 99), st.booleans()), max_size=3
)


@st.composite
def conversations(draw):
    def prompt():
        return Turn("user", [Words(draw(TEXT)), *[Media("image/png", PNG)] * draw(st.booleans())])

    turns = [prompt()]
    for number, calls in enumerate(draw(st.lists(st.lists(ARGUMENTS, max_size=3), max_size=3))):
        compact = [json.dumps(arguments, separators=(",", ":"), ensure_ascii=False) for arguments in calls]
        uses = [ToolUse(f"c{number}_{at}", "read", arguments) for at, arguments in enumerate(compact)]
        turns.append(Turn("assistant", [Words(draw(TEXT)), *uses]))
        turns.append(
            Turn("user", [ToolResult(use.id, [Words(draw(TEXT))]) for use in uses]) if uses else prompt()
        )
    return Conversation(draw(TEXT), turns, [ToolSpec("read", draw(TEXT), SCHEMA)])


@pytest.mark.parametrize(("agent", "provider"), [pair for pair in TRANSLATED if pair[0] != "gemini"])
@given(conversation=conversations())
def test_a_conversation_survives_two_wires(agent, provider, conversation):
    there = sent(agent, provider, json.loads(ChatAsk(conversation, target(agent)).body))
    back = tidy(WIRES[provider].read_request(there), target(provider))
    assert (back.system, back.turns) == (conversation.system, conversation.turns)
    assert [tool[:3] for tool in back.tools] == [tool[:3] for tool in conversation.tools]


@pytest.mark.parametrize(("agent", "provider"), TRANSLATED)
@given(
    text=st.text(max_size=20),
    calls=st.lists(ARGUMENTS, max_size=3),
    thinks=st.booleans(),
    stream=st.booleans(),
)
def test_an_answer_survives_any_pair(agent, provider, text, calls, thinks, stream):
    events = answer(
        provider, text, [(f"c{at}", "read", arguments) for at, arguments in enumerate(calls)], thinks
    )
    heard = hear(agent, play(open_relay(agent, provider, stream=stream), events), stream)
    assert heard[:3] == (text, [["read", arguments] for arguments in calls], (100, 60, 7))


FORGED = wrap(
    Seal("openai-compatible", "m", wire, fields) for wire in OUT for fields in (5, {"reasoning": []})
)
JUNK = [
    None,
    True,
    -1,
    1e400,
    10**30,
    "",
    "x",
    "\ud800",
    "tool_use",
    [],
    [None],
    [[]],
    ["x"],
    [{}],
    {},
    {"type": "x"},
    {"type": []},
    FORGED,
    FORGED[:30],
]


def damaged(value, dice):
    """A copy with a few values replaced, swapped or removed."""
    value, places = copy.deepcopy(value), []

    def walk(node):
        for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
            places.append((node, key))
            walk(node[key])

    walk(value)
    for node, key in dice.sample(places, dice.randint(1, 2)):
        other, other_key = dice.choice(places)
        with suppress(LookupError):
            if dice.random() < 0.2:
                del node[key]
            else:
                node[key] = copy.deepcopy(other[other_key] if dice.random() < 0.2 else dice.choice(JUNK))
    return value


ROUNDS = 300
ROWS = [
    ("openai-compatible", "m"),
    ("mistral", "m"),
    ("google", "gemini"),
    ("openrouter", "anthropic/claude"),
]


@pytest.mark.parametrize("agent", IN)
def test_a_damaged_request_is_relayed_or_refused(agent):
    dice, outcomes = random.Random(agent), set()
    other = "messages" if agent == "chat" else "chat"
    thinking = answer(other, calls=[("a", "read", {})], thinks=True)
    samples = [
        REAL[agent],
        REAL[agent] | WITH_IMAGES[agent],
        hear(agent, play(open_relay(agent, other), thinking)).follow_up,
    ]
    samples += [REAL[agent] | fields for fields, *_ in DIALECTS.values() if agent == "responses"]
    for _ in range(ROUNDS * 3):
        to = target(
            dice.choice([*OUT, agent]),
            *dice.choice(ROWS),
            "low",
            dice.random() < 0.5,
            thinking_style="budget",
        )
        try:
            exchange = relay(call(agent, damaged(dice.choice(samples), dice), dice.random() < 0.7), to, {})
        except WireError as refusal:
            outcomes.add(refusal.status)
            continue
        exchange.adapt(400, error("signature developer role system response_format max_tokens"))
        outcomes.add(type(b"".join(play(exchange, answer(to.wire, calls=[("a", "read", {})])))))
    assert outcomes == {400, bytes}
    with pytest.raises(WireError):
        read_call("/v1/messages", "", dice.randbytes(99))


@pytest.mark.parametrize("provider", IN)
def test_a_damaged_answer_always_ends_and_never_raises(provider):
    dice, problems = random.Random(provider), set()
    events = answer(provider, calls=[("a", "read", {"path": "a"}), ("b", "read", {})], thinks=True)
    other = "messages" if provider == "chat" else "chat"
    whole = json.loads(
        play(
            open_relay(provider, other, stream=False), answer(other, calls=[("a", "read", {})], thinks=True)
        )[0]
    )
    for _ in range(ROUNDS * 3):
        agent, stream = dice.choice(IN) if provider in OUT else provider, dice.random() < 0.7
        exchange = open_relay(agent, provider, stream=stream)
        if dice.random() < 0.3:
            pieces = exchange.feed_whole(json.dumps(damaged(whole, dice)).encode()) + exchange.finish()
        else:
            steps = damaged(events, dice)[: dice.choice([99, 99, dice.randrange(9)])]
            pieces = play(
                exchange, [("message", step if isinstance(step, str) else json.dumps(step)) for step in steps]
            )
        reply, metered = b"".join(pieces), exchange.answer
        ends = {
            "chat": [b"[DONE]"],
            "messages": [b"message_stop", b'"error"'],
            "gemini": [b"finishReason", b'"error"'],
        }
        last = ends.get(agent, [b"response.completed", b"response.failed", b"response.incomplete"])
        assert any(mark in reply for mark in last) if stream else json.loads(reply)
        assert 0 <= metered.cached_tokens <= metered.input_tokens and metered.output_tokens >= 0
        problems.add(metered.problem)
    assert problems >= {None, "error", "broke_off"}
