"""What each real agent prints becomes the same events, and no token is counted twice."""

import json
import os
import subprocess

import pytest

from picker.agents.agent import json_object
from picker.agents.job import BridgeAddress
from picker.events import Thinking, ToolCall, Usage
from picker.gate.command import prepare_launch
from tests.agents.fakes import new_session, plan_on
from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401
from tests.support import wires
from tests.support.home import LAB_KEY
from tests.support.provider import Raw
from tests.support.wires import Call

# ruff: noqa: F811

THOUGHT = "Let me see."
# Every answer reads 100 tokens, 40 of them cached, and writes 20, 5 of them thinking.


def _chat(events):
    events[0]["choices"][0]["delta"]["reasoning_content"] = THOUGHT
    events[-1]["usage"] = {
        "prompt_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 40},
        "completion_tokens": 20,
        "completion_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 120,
    }


def _responses(events):
    item = {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": THOUGHT}]}
    events.insert(1, {"type": "response.output_item.done", "output_index": 0, "item": item})
    events[-1]["response"]["usage"] = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 120,
    }


def _messages(events):
    read = {"input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40}
    events[0]["message"]["usage"] = read | {"output_tokens": 1}
    events[-2]["usage"] = {"output_tokens": 20}
    for event in events[1:-2]:
        event["index"] = 1
    thought = [
        {"type": "content_block_start", "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": THOUGHT}},
        {"type": "content_block_delta", "delta": {"type": "signature_delta", "signature": "made-up"}},
        {"type": "content_block_stop"},
    ]
    events[1:1] = [event | {"index": 0} for event in thought]


def _gemini(events):
    events[0]["candidates"][0]["content"]["parts"].insert(0, {"text": THOUGHT, "thought": True})
    events[0]["usageMetadata"] = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 40,
        "candidatesTokenCount": 15,
        "thoughtsTokenCount": 5,
        "totalTokenCount": 120,
    }


def thoughtful(request, reply):
    """The reply, with a thought before it and its usage after it."""
    lines = b"".join(wires.stream(request, reply)).decode().splitlines()
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: {")]
    {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[request.wire](events)
    text = "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    ending = "data: [DONE]\n\n" if request.wire == "chat" else ""
    return Raw((text + ending).encode(), headers={"content-type": "text/event-stream"})


def _no_tools(request):
    if request.method != "POST" or "id" not in request.body:
        return Raw(b"", 202 if request.body else 405)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "serverInfo": {"name": "none", "version": "1"},
    }
    results = {"initialize": {"result": hello}, "tools/list": {"result": {"tools": []}}}
    unknown = {"error": {"code": -32601, "message": "no such method"}}
    return {"jsonrpc": "2.0", "id": request.body["id"]} | results.get(request.body["method"], unknown)


def run(rig, session):
    """With the provider in the bridge's place, so that the counts are the agent's own."""
    rig.lab.routes["/mcp"] = _no_tools
    launch = prepare_launch(
        rig.home.context(), session, "Look around", BridgeAddress(rig.lab.url, LAB_KEY), headless=True
    )
    finished = subprocess.run(
        launch.command,
        env=launch.env,
        cwd=rig.home.folder,
        input=b"Look around",
        capture_output=True,
        timeout=90,
    )
    report = launch.report
    lines = map(json_object, finished.stdout.splitlines())
    events = [event for line in lines for event in launch.agent.read_event(line, report)]
    return launch, report, events


def total(events):
    return Usage(*map(sum, zip(*(event for event in events if isinstance(event, Usage)), strict=True)))


@pytest.mark.parametrize("agent", AGENTS)
def test_headless_output_tells_thinking_tools_and_usage(rig, agent):
    call = {
        "claude": Call("Read", {"file_path": str(rig.home.folder / ".git/HEAD")}),
        "codex": Call("exec_command", {"cmd": "true"}),
        "gemini": Call("glob", {"pattern": "*"}),
        "opencode": Call("read", {"filePath": str(rig.home.folder)}),
        "pi": Call("read", {"path": ".git/HEAD"}),
    }[agent]
    replies = [call]
    rig.lab.script = lambda request: (
        thoughtful(request, replies.pop() if replies else "Done") if request.body.get("tools") else "A title"
    )
    session = new_session(rig.home, plan_on(rig.home, rig.lab, agent, headless=True, thinking="low"))

    launch, report, events = run(rig, session)
    native_id = report.native_id or launch.agent.find_native_id(launch.job, os.getpid())
    rig.home.context().store.sessions.set_native_id(session, native_id)
    _, _, resumed = run(rig, session)

    assert (report.answer, report.error) == ("Done", None)
    assert sum(isinstance(event, ToolCall) for event in events) == 1
    # Gemini CLI prints no thoughts.
    assert [e.text for e in events if isinstance(e, Thinking)] == ([] if agent == "gemini" else [THOUGHT] * 2)
    assert (total(events), total(resumed)) == (Usage(200, 80, 40), Usage(100, 40, 20))
