"""What each agent's hooks, plugins and transcripts say, in the shapes that the real ones have, and what Picker reads."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from picker.agents.agent import Output
from picker.agents.claude.activity import ClaudeObserver, observing_settings
from picker.agents.codex.activity import HOOKS, CodexObserver, trusted_hooks
from picker.agents.gemini.activity import GeminiObserver, with_hooks
from picker.agents.hooks import COMMAND
from picker.agents.opencode.activity import OpencodeObserver
from picker.agents.pi.activity import PiObserver
from picker.errors import ProbeError
from picker.events import Observation, PlanLimit, Stall, Usage
from tests.support.systems import IS_WINDOWS

WORKING, DONE, READY = Observation("working"), Observation("done"), Observation(is_ready=True)
USED = Usage(100, 40, 20)


def asks(question, command=None):
    return Observation("needs_you", question, command)


def fails(kind, cause):
    return Observation("error", stall=Stall(kind, cause))


def hook(name, **fields):
    return "read_hook", {"hook_event_name": name, "session_id": "own", **fields}


def line(**fields):
    return "read_line", fields


def assert_story(observer, story):
    """Each row is a record, then all that it must yield."""
    for number, ((reader, record), *expected) in enumerate(story):
        assert list(getattr(observer, reader)(record)) == expected, f"row {number}: {record}"


def status(name, **fields):
    return "read_status", {"status": name, **fields}


def bash(name, command, **fields):
    return hook(name, tool_name="Bash", tool_input={"description": "Run", "command": command}, **fields)


def claude_message(id, output=20, model="claude-9", **fields):
    used = {"input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40}
    message = {"id": id, "model": model, "usage": used | {"output_tokens": output}}
    return line(type="assistant", message=message, **fields)


def claude_words(words, **fields):
    return line(type="assistant", message={"content": [{"thinking": "Hm"}, {"text": words}]}, **fields)


def claude_failure(error, **fields):
    return hook("StopFailure", error=error, **fields)


QUESTIONS = {"questions": [{"question": "Red or blue?"}, {"question": "Why?"}]}
NOT_YOURS = "API Error: Server is temporarily limiting requests (not your usage limit)"
CLAUDE = {
    "a turn with a permission": [
        (hook("SessionStart"), READY),
        (status("idle"), READY),
        (hook("UserPromptSubmit"), WORKING),
        (status("busy"), WORKING),
        (bash("PermissionRequest", "ls"), asks("Allow Bash: ls")),
        (status("busy"),),
        (status("waiting", waitingFor="permission prompt"),),
        (status("busy"), WORKING),
        (bash("PostToolUse", "ls"), WORKING),
        (hook("Stop", last_assistant_message="Hi"), Observation("done", answer="Hi")),
        (status("idle"), DONE),
        (status("waiting", waitingFor="dialog open"), asks("dialog open")),
    ],
    "other tools end while questions stand": [
        (bash("PermissionRequest", "rm a"), asks("Allow Bash: rm a")),
        (bash("PermissionRequest", "rm b"), asks("Allow Bash: rm b")),
        (bash("PostToolUse", "ls"),),
        (bash("PostToolUseFailure", "rm a"), asks("Allow Bash: rm b")),
        (bash("PostToolUse", "rm b"), WORKING),
        (bash("PostToolUseFailure", "ls"), WORKING),
    ],
    "a sub-agent works on after the turn": [(hook("Stop"), DONE), (bash("PostToolUse", "ls", agent_id="a"),)],
    "a refusal": [
        (hook("PermissionRequest", tool_name="Edit", tool_input={"file_path": "a"}), asks("Allow Edit: a")),
        (hook("Interrupt"), DONE),
        (bash("PostToolUse", "ls"), WORKING),
    ],
    "questions": [
        (hook("PermissionRequest", tool_name="AskUserQuestion", tool_input=QUESTIONS), asks("Red or blue?")),
        (hook("PermissionRequest", tool_name="mcp__x", tool_input={"path": 1}), asks("Allow mcp__x")),
    ],
    "errors, which its status file takes for idleness": [
        (status("busy"), WORKING),
        (claude_failure("billing_error", last_assistant_message="Pay"), fails("quota", "Pay")),
        (status("idle"),),
        (claude_failure("rate_limit", last_assistant_message=NOT_YOURS), fails("rate_limit", NOT_YOURS)),
        (claude_failure("server_error", error_details="Boom"), fails("dead_provider", "Boom")),
        (claude_failure("unknown"), fails("other", "unknown")),
        (hook("UserPromptSubmit"), WORKING),
        (status("busy"), WORKING),
    ],
    "tokens": [
        (claude_message("a"), Observation(usage=USED, model="claude-9", context_tokens=120)),
        (claude_message("a"), Observation(model="claude-9", context_tokens=120)),
        (claude_message("a", 25), Observation(usage=Usage(0, 0, 5), model="claude-9", context_tokens=125)),
        (claude_message("b", isSidechain=True), Observation(usage=USED, model="claude-9")),
        (
            line(
                type="assistant",
                message={"id": "d", "model": "m", "usage": {"input_tokens": 7, "output_tokens": 1}},
            ),
            Observation(usage=Usage(7, 0, 1), model="m", context_tokens=8),
        ),
        (claude_message("c", model="<synthetic>"),),
        (line(type="user", message={"content": "Hi"}),),
    ],
    "without hooks": [
        (line(type="user", message={"content": "Hello"}),),
        (claude_words("Hi"), Observation(answer="Hi")),
        (claude_words("Not this", isSidechain=True),),
        (claude_words("No", isApiErrorMessage=True, error="billing_error"), fails("quota", "No")),
        (line(type="user", message={"content": "Again"}), WORKING),
        (claude_words("No", isApiErrorMessage=True), fails("other", "No")),
        (hook("SessionStart"), READY),
        (claude_words("An aside"),),
    ],
    "its status line": [
        (("read_hook", {"context_window": {"context_window_size": 9}}), Observation(context_window=9)),
        (
            (
                "read_hook",
                {
                    "context_window": {},
                    "rate_limits": {
                        "five_hour": {"used_percentage": 42, "resets_at": 7},
                        "seven_day": {"used_percentage": 0},
                    },
                },
            ),
            Observation(limits=(PlanLimit("5 hours", 42, 7), PlanLimit("7 days", 0))),
        ),
    ],
}


def payload(type, **fields):
    return line(payload={"type": type, **fields})


def codex_count(total, read=100, **fields):
    last = {"input_tokens": read, "cached_input_tokens": 40, "output_tokens": 20} if read else {}
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": last | {"total_tokens": 120}}
    return payload("token_count", info=info | {"model_context_window": 900}, **fields)


def codex_limit(minutes, period):
    limits = {"primary": None, "secondary": {"used_percent": 5, "window_minutes": minutes, "resets_at": 7}}
    return payload("token_count", info=None, rate_limits=limits), Observation(
        limits=(PlanLimit(period, 5, 7),)
    )


PATCH = "*** Begin Patch\n*** Add File: a.txt\n+*** Add File: no\n*** Update File: b c.txt\n*** End Patch"
CODEX = {
    "a turn with a permission": [
        (payload("task_started"), WORKING),
        (hook("UserPromptSubmit"), WORKING),
        (bash("PermissionRequest", "ls"), asks("Allow Bash: ls", "ls")),
        (payload("function_call", name="exec_command", arguments="{}"),),
        (payload("function_call_output"), WORKING),
        (payload("custom_tool_call_output"), WORKING),
        (hook("Stop", last_assistant_message="Hi"), Observation("done", answer="Hi")),
        (payload("task_complete", last_agent_message="Hi"), Observation("done", answer="Hi")),
    ],
    "Escape": [(payload("turn_aborted"), DONE)],
    "questions": [
        (
            payload("function_call", name="request_user_input", arguments=json.dumps(QUESTIONS)),
            asks("Red or blue?"),
        ),
        (
            hook("PermissionRequest", tool_name="apply_patch", tool_input={"command": PATCH}),
            asks("Allow apply_patch: a.txt, b c.txt"),
        ),
    ],
    "a sub-agent": [
        (hook("UserPromptSubmit", agent_id="a"),),
        (bash("PermissionRequest", "ls", agent_id="a"), asks("Allow Bash: ls", "ls")),
        (hook("Stop", agent_id="a"),),
    ],
    "an error": [
        (
            payload("task_complete", error={"message": '{"error": {"message": "No", "code": 429}}'}),
            fails("rate_limit", "No"),
        )
    ],
    "tokens": [
        (codex_count(120), Observation(usage=USED, context_tokens=120, context_window=900)),
        (codex_count(120, rate_limits=None), Observation(context_tokens=120, context_window=900)),
        (codex_count(240), Observation(usage=USED, context_tokens=120, context_window=900)),
        (codex_count(250, read=0), Observation(context_tokens=120, context_window=900)),
    ],
    "limits": [
        codex_limit(300, "5 hours"),
        codex_limit(10_080, "7 days"),
        codex_limit(1440, "1 day"),
        codex_limit(299, "299 minutes"),
        codex_limit(None, "this period"),
    ],
}


def notification(**details):
    return hook("Notification", details=details)


def gemini_message(id):
    return line(
        type="gemini", id=id, tokens={"input": 100, "output": 15, "cached": 40, "thoughts": 5, "total": 120}
    )


CANCELLED = line(type="info", content="Request cancelled.")
API_ERROR = line(type="error", content='[API Error: {"error":{"message":"Busy","code":503}}]')
UNANSWERED = hook("AfterAgent", prompt_response="[no response text]")
GEMINI = {
    "a turn with a permission": [
        (line(type="user", content=[{"text": "<session_context>"}]),),
        (hook("SessionStart"), READY),
        (hook("BeforeAgent"), WORKING),
        (line(type="user", content=[{"text": "Hi"}]),),
        (notification(type="exec", command="ls"), asks("Allow Shell: ls", "ls")),
        (hook("AfterTool"), WORKING),
        (line(type="info", content="An update is out"),),
        (line(type="error", content="Unknown command"),),
        (hook("AfterAgent", prompt_response="Hi\n"), Observation("done", answer="Hi")),
        (CANCELLED,),
    ],
    "questions": [
        (notification(type="edit", filePath="a"), asks("Allow Edit: a")),
        (notification(type="mcp", toolName="task"), asks("Allow task")),
        (notification(type="ask_user", title="Ask User"), asks("Ask User")),
    ],
    "Escape": [
        (hook("BeforeAgent"), WORKING),
        (CANCELLED, DONE),
        (hook("SessionStart", session_id="new"), READY),
    ],
    "an error, before or after the hook that hides it": [
        (hook("BeforeAgent"), WORKING),
        (API_ERROR, fails("dead_provider", "Busy")),
        (UNANSWERED,),
        (hook("BeforeAgent", session_id="new"), WORKING),
        (hook("AfterAgent", prompt_response="[no response text]", session_id="new"), DONE),
        (API_ERROR, fails("dead_provider", "Busy")),
    ],
    "another Gemini CLI in its shell": [
        (hook("BeforeAgent"), WORKING),
        (hook("SessionStart", session_id="nested"),),
        (hook("AfterAgent", session_id="nested", prompt_response="Not this"),),
        (UNANSWERED, DONE),
    ],
    "without hooks": [(line(type="user", content=[{"text": "Hi"}]), Observation("unknown")), (API_ERROR,)],
    "tokens": [
        (gemini_message("a"), Observation(usage=USED, context_tokens=120)),
        (gemini_message("a"), Observation(context_tokens=120)),
        (gemini_message("b"), Observation(usage=USED, context_tokens=120)),
    ],
}


def event(type, **properties):
    return "read_hook", {"type": type, "properties": {"sessionID": "own", **properties}}


def session(state, of="own", **fields):
    return event("session.status", sessionID=of, status={"type": state, **fields})


def text(words, of="own"):
    return event("message.part.updated", part={"text": words, "sessionID": of})


def opencode_message(id, of="own", scale=1):
    used = {"input": 50 * scale, "output": 15 * scale, "reasoning": 5 * scale}
    used["cache"] = {"read": 40 * scale, "write": 10 * scale}
    return event("message.updated", info={"id": id, "sessionID": of, "tokens": used})


def opencode_error(name="APIError", of="own", **data):
    return event("session.error", sessionID=of, error={"name": name} | ({"data": data} if data else {}))


OPENCODE = {
    "a turn with two questions": [
        (("read_hook", {"type": "ready"}), READY),
        (session("idle"),),
        (session("busy"), WORKING),
        (
            event(
                "permission.asked",
                id="1",
                permission="bash",
                patterns=["a", "b"],
                metadata={"command": "a; b"},
            ),
            asks("Allow bash: a; b"),
        ),
        (event("question.asked", id="2", **QUESTIONS), asks("Allow bash: a; b")),
        (session("busy"), asks("Allow bash: a; b")),
        (event("permission.replied", requestID="1"), asks("Red or blue?")),
        (event("question.rejected", requestID="2"), WORKING),
        (text("An aside"),),
        (text("Hi\n"),),
        (text(" "),),
        (session("idle"), Observation("done", answer="Hi")),
        (session("idle"),),
        (session("busy"), WORKING),
        (session("idle"), DONE),
    ],
    "Escape at a question": [
        (session("busy"), WORKING),
        (event("permission.asked", id="1", permission="edit", patterns=["a", "b"]), asks("Allow edit: a, b")),
        (opencode_error("MessageAbortedError"),),
        (session("idle"), DONE),
        (event("permission.replied", requestID="1"),),
        (session("busy"), WORKING),
    ],
    "errors": [
        (opencode_error("ProviderAuthError"), fails("other", "ProviderAuthError")),
        (session("busy"), WORKING),
        (
            session("retry", message="Overloaded"),
            Observation("working", stall=Stall("dead_provider", "Overloaded")),
        ),
        (opencode_error(message="No", statusCode=429),),
        (session("idle"), fails("rate_limit", "No")),
    ],
    "an error that it gets over": [
        (session("busy"), WORKING),
        (opencode_error("ContextOverflowError"),),
        (session("busy"), WORKING),
        (session("idle"), DONE),
    ],
    "a sub-agent": [
        (event("session.created", info={"id": "own"}),),
        (session("busy"), WORKING),
        (event("session.updated", info={"id": "child", "parentID": "own"}),),
        (text("Not this", of="child"),),
        (opencode_error(of="child"),),
        (opencode_message("a", of="child"), Observation(usage=USED)),
        (session("idle", of="child"),),
        (session("idle"), DONE),
    ],
    "tokens": [
        (opencode_message("a"), Observation(usage=USED, context_tokens=120)),
        (opencode_message("a"), Observation(context_tokens=120)),
        (opencode_message("b"), Observation(usage=USED, context_tokens=120)),
        (opencode_message("c", scale=0), Observation()),
    ],
}


def told(type, **fields):
    return "read_hook", {"type": type, **fields}


def pi_message(*words, scale=1):
    content = [{"type": "thinking"}, *({"type": "text", "text": piece} for piece in words)]
    used = {"input": 50 * scale, "output": 20 * scale, "cacheRead": 40 * scale, "cacheWrite": 10 * scale}
    return told(
        "message_end", window=900, message={"content": content, "usage": used, "responseModel": "other"}
    )


PI_COUNT = Observation(usage=USED, model="other", context_tokens=120, context_window=900)
PI_ERROR = told("message_end", message={"stopReason": "error", "errorMessage": "429 No"})
PI_STALL = Observation(stall=Stall("rate_limit", "429 No"))
PI = {
    "a turn in which an extension asks": [
        (told("session_start"), READY),
        (told("ui_prompt_end"), DONE),
        (told("agent_start"), WORKING),
        (told("ui_prompt_start", title="Sure?"), asks("Sure?")),
        (told("ui_prompt_end"), WORKING),
        (pi_message("H", "i"), PI_COUNT),
        (told("settled"), Observation("done", answer="Hi")),
        (told("ui_prompt_end"), Observation("done", answer="Hi")),
        (told("agent_start"), WORKING),
        (told("settled"), DONE),
    ],
    "an error": [(PI_ERROR, PI_STALL), (told("settled"), fails("rate_limit", "429 No"))],
    "an error that it gets over": [(PI_ERROR, PI_STALL), (pi_message(), PI_COUNT), (told("settled"), DONE)],
    "Escape": [(pi_message(scale=0),), (PI_ERROR, PI_STALL), (told("settled", aborted=True), DONE)],
}
STORIES = {
    "claude": (lambda: ClaudeObserver(Path()), CLAUDE),
    "codex": (lambda: CodexObserver(Path()), CODEX),
    "gemini": (lambda: GeminiObserver(Path()), GEMINI),
    "opencode": (OpencodeObserver, OPENCODE),
    "pi": (PiObserver, PI),
}


@pytest.mark.parametrize(
    ("agent", "story"), [(agent, name) for agent in STORIES for name in STORIES[agent][1]]
)
def test_each_record_gives_exactly_its_observations(agent, story):
    observer, stories = STORIES[agent]
    assert_story(observer(), stories[story])


@pytest.mark.parametrize(
    ("observer", "expected"),
    [(ClaudeObserver, {"own", "sub", "child"}), (CodexObserver, {"own"}), (GeminiObserver, {"own"})],
)
def test_hooks_name_the_transcripts_to_follow(observer, expected):
    observer = observer(Path())
    for _, event in (
        hook("BeforeAgent", transcript_path="own"),
        hook("Other", transcript_path=None),
        hook(
            "SubagentStop", transcript_path="sub", agent_transcript_path="child", agent_id="a", session_id="a"
        ),
    ):
        list(observer.read_hook(event))

    assert observer.transcripts == set(map(Path, expected))


@pytest.mark.parametrize(
    ("observer", "path"),
    [
        (ClaudeObserver, "projects/work/{}.jsonl"),
        (CodexObserver, "sessions/2027/01/02/rollout-time-{}.jsonl"),
        (GeminiObserver, ".gemini/tmp/work/chats/session-{}.jsonl"),
    ],
)
def test_without_hooks_the_transcripts_are_found_all_the_same(tmp_path, observer, path):
    observer, files = observer(tmp_path), [tmp_path / path.format(name) for name in ("first", "cleared")]
    files[0].parent.mkdir(parents=True)
    observer.locate(0, None)

    for file, name in zip(files, ("first", "cleared"), strict=True):
        file.touch()
        observer.locate(0, name)

    assert observer.transcripts == set(files)


def test_claude_codes_status_file_is_found_behind_a_wrapper(tmp_path):
    (tmp_path / "sessions").mkdir()
    observer = ClaudeObserver(tmp_path)
    with subprocess.Popen([sys.executable, "-Sc", "input()"], stdin=subprocess.PIPE) as child:
        observer.locate(os.getpid(), None)
        assert observer.status_file is None
        (status_file := tmp_path / f"sessions/{child.pid}.json").touch()
        observer.locate(os.getpid(), None)
        child.communicate(b"\n")

    assert observer.status_file == status_file


OWN_LINE = {"type": "command", "command": "mine", "padding": 2}


@pytest.mark.parametrize(
    ("wire", "file", "folder", "expected"),
    [
        (None, None, "work", "alone"),
        ("messages", None, "work", None),
        (None, ".claude/settings.json", "work", "before theirs"),
        (None, ".claude/settings.json", ".", "before theirs"),
        (None, "work/.claude/settings.json", "work", None),
        (None, "work/.claude/settings.local.json", "work", None),
    ],
)
def test_claude_code_gets_a_status_line_only_on_a_login_and_never_in_place_of_another(
    tmp_path, wire, file, folder, expected
):
    if file:
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(json.dumps({"statusLine": OWN_LINE}))

    settings, variables = observing_settings(
        SimpleNamespace(wire=wire, folder=tmp_path / folder, env={"HOME": str(tmp_path)})
    )

    assert "PermissionRequest" in settings.pop("hooks")
    if expected == "before theirs" and not IS_WINDOWS:
        assert settings["statusLine"] | {"command": "mine"} == OWN_LINE
        assert COMMAND in settings["statusLine"]["command"] and [*variables.values()] == ["mine"]
    else:
        alone = {"statusLine": {"type": "command", "command": COMMAND}}
        assert (settings, variables) == (alone if expected == "alone" else {}, {})


def test_gemini_keeps_the_users_hooks_before_pickers():
    job, theirs = SimpleNamespace(events_folder="events"), {"AfterAgent": ["one"], "BeforeTool": ["two"]}

    own, both = with_hooks("not a table", job), with_hooks(theirs, job)

    assert both == own | {"AfterAgent": ["one", *own["AfterAgent"]], "BeforeTool": ["two"]}


def listed(event, source="sessionFlags"):
    return {
        "eventName": event,
        "source": source,
        "key": f"{source}:{event}",
        "currentHash": f"hash of {event}",
    }


def test_codex_is_given_only_the_hooks_that_it_knows_and_trusts_nobody_elses():
    def ask(*arguments, stdin, until):
        *_, request = map(json.loads, stdin.splitlines())
        assert (arguments, request["params"], request["id"]) == (
            ("app-server", "-c"),
            {"cwds": ["work"]},
            until,
        )
        rows = [listed("userPromptSubmit"), listed("stop", "project"), listed("sessionEnd")]
        return Output(0, json.dumps({"result": {"data": [{"hooks": rows}]}}), "")

    assert trusted_hooks(ask, ["-c"], Path("work")) == {
        "hooks.UserPromptSubmit": HOOKS["hooks.UserPromptSubmit"],
        "hooks.state": {"sessionFlags:userPromptSubmit": {"trusted_hash": "hash of userPromptSubmit"}},
    }


@pytest.mark.parametrize(
    "answer", ["", '{"error": {}}', '{"result": null}', '{"result": {"data": [{"hooks": []}]}}', None]
)
def test_a_codex_that_does_not_list_them_starts_without_hooks(answer):
    def ask(*arguments, **options):
        if answer is None:
            raise ProbeError("too slow")
        return Output(0, answer, "")

    assert trusted_hooks(ask, [], Path()) == {}
