import json
import subprocess
import time

import pytest

from picker.errors import PickerError
from picker.events import Activity, Text, Thinking, ToolCall, Usage
from picker.sessions.stop import stop_session
from tests.support.gate import run, shop, start
from tests.support.home import COMMAND, LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.systems import posix_only
from tests.support.wires import Call

WIRES = ["chat", "responses", "messages"]
THINKING_FIELDS = ("reasoning_effort", "reasoning", "thinking", "output_config")


def ask(home, **request):
    return run(start(home, **{"model": "coder-large", "prompt": "hi", "headless": True} | request))


def said(home):
    return [(m.role, m.text, m.whole) for m in home.context().store.messages.of(home.sessions()[0].id)]


def stalling(lab):
    yield "So far"
    lab.stopping.wait()


@pytest.mark.parametrize(
    ("wire", "model", "level", "fields"),
    [
        *((wire, "coder-large", None, {}) for wire in WIRES),
        ("responses", "gpt-5.5", None, {}),
        ("messages", "claude-opus-5-6", None, {}),
        ("chat", "coder-large", "high", {"reasoning_effort": "high"}),
        ("chat", "coder-large", "off", {"reasoning_effort": "none"}),
        ("responses", "coder-large", "low", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("responses", "gpt-5.5", "xhigh", {"reasoning": {"effort": "xhigh", "summary": "auto"}}),
        ("messages", "coder-large", "off", {"thinking": {"type": "disabled"}}),
        (
            "messages",
            "coder-large",
            "high",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}},
        ),
        ("messages", "claude-haiku-4-5", "low", {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
    ],
)
def test_the_model_and_level_on_the_wire_are_the_ones_chosen(home, lab, wire, model, level, fields):
    lab.models = [model]
    home.write(lab_settings(lab, [wire]))
    assert ask(home, model=f"lab:{model}", thinking=level) == f"Hello from {model}."
    [call] = lab.calls
    assert (call.wire, call.model, call.keys) == (wire, model, {LAB_KEY})
    sent = {name: call.body[name] for name in THINKING_FIELDS if name in call.body}
    assert sent == fields


@pytest.mark.parametrize("wire", WIRES)
def test_nothing_of_the_vendors_variables_reaches_another_provider(home, serve, wire):
    keyless = serve()
    names = (
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
    )
    home.env.update(dict.fromkeys(names, "planted"), ANTHROPIC_CUSTOM_HEADERS="X-Secret: planted")
    vendors = "[providers.openai]\nenabled = false\n[providers.anthropic]\nenabled = false\n"
    home.write(
        f'{vendors}[providers.lab]\nbase_url = "{keyless.url}"\nwires = ["{wire}"]\nheaders = {{ X-Team = "shop" }}'
    )
    ask(home)
    [call] = keyless.calls
    assert call.keys == set() and "planted" not in str(call.headers) and call.headers["x-team"] == "shop"


@pytest.mark.parametrize("wire", WIRES)
def test_the_model_can_call_models_list(home, lab, wire):
    home.write(lab_settings(lab, [wire]))
    lab.script = lambda request: Call("models_list") if len(lab.calls) == 1 else "There are two."
    assert ask(home) == "There are two."
    assert "lab:coder-small" in json.dumps(lab.calls[1].body)
    assert [role for role, _, _ in said(home)] == ["user", "tool", "assistant"]
    assert json.loads(said(home)[1][1]) == home.json("models")


def test_a_model_that_keeps_asking_for_a_refused_task_is_not_paid_to_go_on(home, lab):
    lab.script = lambda request: Call(
        "task", {"prompt": "go", "kind": "subagent", "model": "lab:coder-small"}
    )
    with pytest.raises(PickerError, match="kept asking for a refused task"):
        ask(home)
    assert len(lab.calls) == 3


def test_a_model_without_tool_calling_still_chats(home, lab):
    refusal = Raw({"error": {"message": "coder-large does not support tools"}}, 400)
    lab.script = lambda request: refusal if "tools" in request.body else "Plain."
    assert ask(home) == "Plain."


@pytest.mark.parametrize("wire", WIRES)
def test_a_providers_error_is_shown_without_the_key(home, lab, wire):
    home.write(lab_settings(lab, [wire]))
    lab.script = lambda request: Raw(
        {"error": {"message": f"Quota used up for {LAB_KEY}"}}, 429, {"retry-after": "3600"}
    )
    cause = "lab answered HTTP 429 (rate limited): Quota used up for [hidden]; it asks for a wait of 60 min"
    with pytest.raises(PickerError) as raised:
        ask(home)
    assert str(raised.value) == cause and len(lab.calls) == 1
    assert (said(home)[-1][:2], home.sessions()[0].state) == (("error", cause), "failed")


@pytest.mark.parametrize("wire", WIRES)
def test_an_answer_that_breaks_off_is_not_passed_off_as_whole(home, lab, wire):
    def breaking():
        yield "Half an"
        raise ConnectionError

    home.write(lab_settings(lab, [wire]))
    lab.script = lambda request: breaking()
    with pytest.raises(PickerError, match="broke off"):
        ask(home)
    assert said(home)[1] == ("assistant", "Half an", False)


def test_a_redirect_does_not_carry_the_key_away(home, lab, serve):
    elsewhere = serve()
    lab.script = lambda request: Raw(b"", 307, {"location": f"{elsewhere.url}/v1/chat/completions"})
    with pytest.raises(PickerError, match="307"):
        ask(home)
    assert elsewhere.requests == []


def test_history_and_the_system_prompt_carry_over_to_another_model(home, lab):
    home.write(
        lab_settings(lab)
        + shop(home, '[projects.shop.presets.p]\nmodel = "coder-large"\nsystem_prompt = "Be brief."')
    )
    first = home.json("session", "start", "--preset", "p", "--prompt", "one", "--headless")
    home.run("session", "resume", first["session_id"], "--model", "coder-small", stdin="two")
    assert lab.calls[1].model == "coder-small"
    assert [(m["role"], m["content"]) for m in lab.calls[1].body["messages"]] == [
        ("system", "Be brief."),
        ("user", "one"),
        ("assistant", "Hello from coder-large."),
        ("user", "two"),
    ]


@pytest.mark.parametrize(
    ("end", "state"),
    [
        ("kill", "interrupted"),
        pytest.param("terminate", "stopped", marks=posix_only("on Windows it kills")),
        ("stop", "stopped"),
    ],
)
def test_an_answer_is_kept_however_it_is_cut_off(home, lab, end, state):
    lab.script = lambda request: stalling(lab)
    arguments = ["session", "start", "--model", "coder-large", "--prompt", "hi", "--headless"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=home.folder) as process:
        while not (home.sessions() and len(said(home)) == 2):
            assert process.poll() is None
            time.sleep(0.05)
        assert home.sessions()[0].state == "running"
        stop_session(home.context(), home.sessions()[0].id) if end == "stop" else getattr(process, end)()
        assert process.wait(20) != 0
    assert (home.sessions()[0].state, said(home)[1]) == (state, ("assistant", "So far", False))


def test_a_chat_reports_typed_events(home, lab):
    def answer(request):
        if len(lab.calls) == 1:
            return Call("models_list")
        chunks = [({"reasoning_content": "Hm."}, None), ({"content": "Two."}, "stop")]
        lines = (
            {
                "id": "c",
                "created": 1,
                "model": "coder-large",
                "choices": [{"index": 0, "delta": delta, "finish_reason": end}],
            }
            for delta, end in chunks
        )
        body = "".join(f"data: {json.dumps(line)}\n\n" for line in lines)
        return Raw(body.encode(), headers={"content-type": "text/event-stream"})

    lab.script, events = answer, []
    run(start(home, model="coder-large", prompt="hi"), events.append)
    estimate = events.pop(-2)  # the second answer came with no count
    assert 500 < estimate.input_tokens < 5000 and estimate.output_tokens > 0
    assert [event for event in events if event != Activity("working")] == [
        Usage(1, 0, 1),
        ToolCall("models_list"),
        ToolCall("models_list", said(home)[1][1]),
        Thinking("Hm."),
        Text("Two."),
        Activity("done"),
    ]
