"""What each agent prints headless, in the shapes that `tests/real` gets from the real ones."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from picker.agents.job import Report
from picker.agents.registry import AGENTS
from picker.events import Thinking, ToolCall, Usage
from tests.agents.fakes import plan_on, prepared, store
from tests.support.programs import python

THOUGHT = {"type": "thinking", "thinking": "Hm."}
ENCRYPTED = {"type": "thinking", "thinking": ""}
CLAUDE_USED = {
    "input_tokens": 50,
    "cache_creation_input_tokens": 10,
    "cache_read_input_tokens": 40,
    "output_tokens": 20,
}
CODEX_USED = {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 20}
OPENCODE_USED = {"input": 50, "output": 15, "reasoning": 5, "cache": {"write": 10, "read": 40}}
PI_USED = {"input": 50, "output": 20, "cacheRead": 40, "cacheWrite": 10}


def pi_says(*parts, **more):
    return {"type": "message_end", "message": {"role": "assistant", "content": list(parts), **more}}


TURNS = {
    "claude": [
        {"type": "assistant", "message": {"content": [ENCRYPTED, THOUGHT], "usage": CLAUDE_USED}},
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "read"}]}},
        {"type": "result", "is_error": True, "result": "overloaded"},
        {"type": "result", "is_error": False, "result": "All done", "usage": CLAUDE_USED},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": "native"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "An aside"}},
        {"type": "item.completed", "item": {"type": "reasoning", "text": "Hm."}},
        {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": "read"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "All done"}},
        {"type": "turn.completed", "usage": CODEX_USED},
    ],
    "gemini": [
        {"type": "message", "role": "assistant", "content": "An aside"},
        {"type": "tool_use", "tool_name": "read"},
        {"type": "message", "role": "user", "content": "The prompt"},
        {"type": "error", "severity": "warning", "message": "slow"},
        {"type": "message", "role": "assistant", "content": "All "},
        {"type": "message", "role": "assistant", "content": "done"},
        {
            "type": "result",
            "stats": {"total_tokens": 120, "input_tokens": 100, "output_tokens": 15, "cached": 40},
        },
    ],
    "opencode": [
        {"type": "text", "sessionID": "native", "part": {"text": "An aside"}},
        {"type": "reasoning", "part": {"text": ""}},
        {"type": "reasoning", "part": {"text": "Hm."}},
        {"type": "tool_use", "sessionID": "a sub-agent's", "part": {"tool": "read"}},
        {"type": "step_start"},
        {"type": "text", "part": {"text": "All "}},
        {"type": "text", "part": {"text": "done"}},
        {"type": "step_finish", "part": {"tokens": OPENCODE_USED}},
    ],
    "pi": [
        pi_says(stopReason="error", errorMessage="overloaded", usage=dict.fromkeys(PI_USED, 0)),
        pi_says(ENCRYPTED, THOUGHT),
        {"type": "tool_execution_start", "toolName": "read"},
        pi_says({"type": "text", "text": "All "}, {"type": "text", "text": "done"}, usage=PI_USED),
        {"type": "message_end", "message": {"role": "user", "content": [{"type": "text", "text": "More"}]}},
    ],
}


def read(agent, lines, report):
    return [event for line in [{}, *lines] for event in AGENTS[agent].read_event(line, report)]


@pytest.mark.parametrize("agent", TURNS)
def test_a_turn_gives_its_events_and_its_last_answer(home, lab, agent):
    report = prepared(home, plan_on(home, lab, agent, headless=True)).report

    events = read(agent, TURNS[agent], report)

    thoughts = [] if agent == "gemini" else [Thinking("Hm.")]
    expected = [*thoughts, ToolCall("read"), Usage(100, 40, 20)]
    assert [(type(event), event) for event in events] == [(type(event), event) for event in expected]
    assert vars(report) | {"earlier_usage": None} == {
        "has_parting_work": False,
        "earlier_usage": None,
        "answer": "All done",
        "error": None,
        "native_id": "native" if agent in ("codex", "opencode") else None,
        "has_recovered": False,
        "is_complete": agent == "codex",
    }


def test_an_error_that_opencode_gets_over_is_no_failure():
    report, overflow = Report(), {"type": "error", "error": {"name": "ContextOverflowError"}}

    read("opencode", [overflow, {"type": "step_start"}, *TURNS["opencode"]], report)

    assert (report.error, report.has_recovered, report.answer) == (None, True, "All done")


@pytest.mark.parametrize(
    ("agent", "line", "cause"),
    [
        ("claude", {"type": "result", "is_error": True, "result": "full"}, "full"),
        ("claude", {"type": "result", "is_error": True, "errors": ["a", "b"]}, "a; b"),
        ("claude", {"type": "result", "is_error": True, "subtype": "error_max_turns"}, "error_max_turns"),
        ("codex", {"type": "turn.failed", "error": {"message": "full"}}, "full"),
        ("gemini", {"type": "error", "severity": "error", "message": "full"}, "full"),
        ("gemini", {"type": "result", "status": "error", "error": {"message": "full"}}, "full"),
        ("opencode", {"type": "error", "error": {"name": "APIError", "data": {"message": "full"}}}, "full"),
        ("opencode", {"type": "error", "error": {"name": "APIError"}}, "APIError"),
        ("pi", pi_says(stopReason="error", errorMessage="full"), "full"),
        ("pi", pi_says(stopReason="aborted"), "the request was aborted"),
    ],
)
def test_a_failure_gives_its_cause(agent, line, cause):
    report = Report()

    assert (read(agent, [line], report), report.error, report.answer) == ([], cause, "")


@pytest.mark.parametrize(
    ("agent", "line", "events"),
    [
        ("claude", {"type": "result", "usage": {"input_tokens": 9, "output_tokens": 0}}, [Usage(9, 0, 0)]),
        ("codex", {"type": "turn.completed", "usage": {"input_tokens": 9}}, [Usage(9, 0, 0)]),
        ("codex", {"type": "turn.completed"}, []),
        ("codex", {"type": "item.started", "item": {"type": "web_search"}}, [ToolCall("web_search")]),
    ],
)
def test_a_line_that_says_less_gives_what_it_has(agent, line, events):
    assert read(agent, [line], Report(Usage(0, 0, 0))) == events


@pytest.mark.parametrize(("totals", "events"), [([10, 30], [Usage(70, 10, 15)]), ([], [])])
def test_a_resumed_codex_counts_only_new_tokens_or_none_if_it_cannot_tell(home, lab, totals, events):
    transcript = home.user / ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-native.jsonl"
    transcript.parent.mkdir(parents=True)
    counts = [{"input_tokens": total, "cached_input_tokens": total, "output_tokens": 5} for total in totals]
    infos = [*({"total_token_usage": count} for count in counts), None]
    transcript.write_text(
        "\n".join(json.dumps({"payload": {"type": "token_count", "info": i}}) for i in infos)
    )

    report = prepared(home, plan_on(home, lab, "codex", headless=True), native_id="native").report

    assert read("codex", TURNS["codex"][-1:], report) == events


@pytest.mark.parametrize(
    ("agent", "folder", "history", "text"),
    [
        ("claude", "~", ".claude/projects/shop/{id}.jsonl", ""),
        (
            "gemini",
            "own",
            ".gemini/tmp/shop/chats/session-today-{id:.8}.jsonl",
            '{"sessionId":"{id}"}\n{"type":"gemini"}',
        ),
        ("opencode", "own", "{id}", '{"id": "{id}"}'),
        ("pi", "own", "session.jsonl", ""),
    ],
)
def test_a_session_has_a_native_id_once_it_has_a_history(home, lab, agent, folder, history, text):
    job = prepared(home, plan_on(home, lab, agent)).job
    assert AGENTS[agent].find_native_id(job, os.getpid()) is None

    path = (home.user if folder == "~" else job.own_folder) / history.format(id=job.new_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.replace("{id}", job.new_id))

    assert AGENTS[agent].find_native_id(job, os.getpid()) == (str(path) if agent == "pi" else job.new_id)


def written_in_turn(*files):
    for second, (path, text) in enumerate(files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (second, second))
    return [path for path, _ in files]


def test_codex_is_known_by_the_latest_transcript_that_it_has_open_and_no_sub_agents(home):
    ids = [f"0000000{digit}-0000-7000-8000-000000000000" for digit in "1234"]
    sources = ["cli", "cli", {"subagent": {}}, "cli"]
    *transcripts, _of_another_session = written_in_turn(
        *(
            (
                home.root / f"rollout-2026-01-02T03-04-05-{native_id}.jsonl",
                json.dumps({"payload": {"source": source}}),
            )
            for native_id, source in zip(ids, sources, strict=True)
        )
    )
    assert AGENTS["codex"].find_native_id(None, os.getpid()) is None

    with ExitStack() as files:
        for path in transcripts:
            files.enter_context(path.open())
        assert AGENTS["codex"].find_native_id(None, os.getpid()) == ids[1]


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_claude_code_is_followed_to_its_next_conversation_once_that_has_a_history(home, lab, is_wrapped):
    job = prepared(home, plan_on(home, lab), "first").job
    store(home, ".claude/projects/shop/first.jsonl", "")
    with subprocess.Popen(python("import sys; sys.stdin.read()"), stdin=subprocess.PIPE) as child:
        pid = os.getpid() if is_wrapped else child.pid
        assert AGENTS["claude"].find_native_id(job, pid) == "first"
        store(home, f".claude/sessions/{child.pid}.json", {"sessionId": "cleared"})
        assert AGENTS["claude"].find_native_id(job, pid) is None
        store(home, ".claude/projects/shop/cleared.jsonl", "")
        assert AGENTS["claude"].find_native_id(job, pid) == "cleared"


def test_gemini_and_pi_are_known_by_their_latest_history(home, lab):
    job = prepared(home, plan_on(home, lab, "gemini")).job
    chats = job.own_folder / ".gemini/tmp/shop/chats"
    written_in_turn(
        (chats / "session-c.jsonl", '{"sessionId":"first"}\n{"type":"gemini"}'),
        (chats / "session-a.jsonl", '{"sessionId":"cleared"}\n{"type":"gemini"}'),
        (chats / "session-b.jsonl", '{"sessionId":"unanswered"}\n{"type":"user"}'),
    )
    _, latest = written_in_turn((job.own_folder / "session.jsonl", ""), (job.own_folder / "new.jsonl", ""))

    assert AGENTS["gemini"].find_native_id(job, 0) == "cleared"
    assert AGENTS["pi"].find_native_id(job, 0) == str(latest)
