"""Receipts and budgets, through the chat, tasks and the commands."""

import asyncio
import json
import sys

import pytest

from picker.bridge.meter import is_same_model
from picker.catalog.cost import cost_of
from picker.catalog.facts import Facts
from picker.chat.runner import BUILT_INS
from picker.errors import Refusal
from picker.tools.toolbox import Toolbox
from tests.agents.fakes import install
from tests.bridge.conftest import PRICED
from tests.support.gate import plan, refusal, run, shop, start
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent
from tests.support.systems import not_under_wine
from tests.support.wires import Call

CHAT = ["session", "start", "--model", "coder-large", "--headless", "--prompt", "private words"]


def chunk(usage, model="coder-large"):
    choice = {"index": 0, "delta": {"content": "Hi"}, "finish_reason": "stop"}
    event = json.dumps({"model": model, "choices": [choice], "usage": usage})
    return Raw(f"data: {event}\n\ndata: [DONE]\n\n".encode(), headers={"content-type": "text/event-stream"})


@pytest.mark.parametrize(
    ("facts", "dollars"),
    [
        (Facts(), None),
        (Facts(input_price=1), None),
        (Facts(local=True), 0),
        (Facts(input_price=2, output_price=10), 2 + 1),
        (Facts(input_price=2, output_price=10, cache_read_price=0), 0.8 + 1),
        (
            Facts(input_price=2, output_price=10, cache_read_price=0.5, cache_write_price=4),
            0.2 + 0.3 + 1.2 + 1,
        ),
        (Facts(input_price=2, output_price=10, price_tiers=((1_000_000, 4, 20, 1, 8),)), 2 + 1),
        (Facts(input_price=2, output_price=10, price_tiers=((999_999, 4, 20, 1, 8),)), 0.4 + 0.6 + 2.4 + 2),
        (
            Facts(input_price=2, output_price=10, price_tiers=((9, 3, 9, 0, 0), (99, 4, 20, None, None))),
            4 + 2,
        ),
    ],
)
def test_cost(facts, dollars):
    assert cost_of(facts, 1_000_000, 600_000, 300_000, 100_000) == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("asked", "reported", "is_same"),
    [
        ("gpt-4.1", "gpt-4.1-2025-04-14", True),
        ("anthropic/claude-haiku-4.5", "claude-haiku-4-5-20251001", True),
        ("claude-haiku-4-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("mistral-large-latest", "mistral-large-2411", True),
        ("gemini-2.5-pro", "models/gemini-2.5-pro-preview-05-06", True),
        ("smol", "smol:latest", True),
        ("gpt-5", "gpt-5-mini-2025-08-07", False),
        ("gpt-5.5", "gpt-5.4", False),
        ("claude-opus-4-1", "claude-opus-4-5-20251101", False),
        ("qwen3:32b", "qwen3:8b", False),
        ("gpt-5-mini", "mini", False),
    ],
)
def test_a_snapshot_is_the_same_model_and_a_sibling_is_not(asked, reported, is_same):
    assert is_same_model(asked, reported) == is_same


def test_the_receipt_is_the_same_in_every_command_and_holds_no_text(home, lab, priced):
    usage = {"prompt_tokens": 5, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 3}}
    lab.script = lambda request: chunk(usage, "coder-large-20270101")
    result = home.json(*CHAT)
    expected = {"requests": 1, "input_tokens": 5, "cached_tokens": 3, "output_tokens": 2, "cost": 0.09}
    assert (result["usage"], result["answered_by"], result.get("notices")) == (
        expected,
        ["coder-large-20270101"],
        None,
    )
    shown = home.json("session", "show", result["session_id"])
    assert (shown["usage"], shown["answer"], shown["state"]) == (expected, "Hi", "ended")
    [request] = shown["requests"]
    assert request["asked"] == "coder-large" and 0 < request["first_token_seconds"] <= request["seconds"]
    assert "private" not in str(home.context().store.requests.of(result["session_id"]))
    assert "$0.09" in home.run("session", "show", result["session_id"]).stdout
    assert home.json("usage") == [
        {
            "model": "lab:coder-large",
            **expected,
            "known_cost": 0.09,
            "unpriced_requests": 0,
            "estimated_requests": 0,
            "failed_requests": 0,
        }
    ]
    assert home.json("usage", "--since", "2999-01-01") == []
    assert home.json("usage", "--since", "2020-01-01", "--by", "agent")[0]["agent"] == "chat"


def test_an_unknown_price_is_counted_apart_and_the_providers_own_figure_wins(home, lab):
    costs = [{}, {"cost": 0.25}]
    lab.script = lambda request: chunk({"prompt_tokens": 5, "completion_tokens": 2} | costs.pop(0))
    assert [home.json(*CHAT)["usage"]["cost"] for _ in range(2)] == [None, 0.25]
    [row] = home.json("usage", "--by", "day")
    assert (row["cost"], row["known_cost"], row["unpriced_requests"]) == (None, 0.25, 1)
    assert "$0.25 + unknown" in home.run("usage").stdout


def test_another_models_answer_is_flagged(home, lab):
    lab.script = lambda request: chunk(None, "tiny")
    result = home.run(*CHAT, "--json")
    flag = 'lab was asked for "coder-large", but says that "tiny" answered'
    assert json.loads(result.stdout)["notices"] == [flag] and flag in result.stderr
    assert flag in home.run("session", "show", home.sessions()[0].id).stdout


def test_a_login_has_its_agents_tokens_and_no_cost(home):
    install_agent(home, "claude", signed_in=True)
    home.context().refresh()
    pending = start(home, model="opus", prompt="hi", headless=True)
    used = {"inputTokens": 7, "outputTokens": 3}
    usage = {"modelUsage": {"m": used}, "usage": {"input_tokens": 7, "output_tokens": 3}}
    install(home, "claude", f"say({ {'type': 'result', 'result': 'Done'} | usage })")
    run(pending)
    assert pending.receipt()["usage"] == {
        "requests": 1,
        "input_tokens": 7,
        "cached_tokens": 0,
        "output_tokens": 3,
        "cost": None,
    }


def test_a_budget_comes_from_the_request_the_preset_or_the_project(home, lab):
    rules = 'model = "coder-large"\nbudget = 3\n[projects.shop.presets.p]\nbudget = 2'
    home.write(lab_settings(lab, extra=PRICED) + shop(home, rules))
    assert [plan(home, **asked).budget for asked in ({}, {"preset": "p"}, {"preset": "p", "budget": 1})] == [
        3,
        2,
        1,
    ]


def test_a_budget_that_cannot_be_kept_is_refused(home, lab):
    install_agent(home, "claude", signed_in=True)
    assert "price is unknown" in str(refusal(home, model="coder-large", budget=1))
    assert "Claude subscription" in str(refusal(home, model="opus", budget=1))
    home.write(lab_settings(lab, extra=PRICED))
    for budget in (0, -1, float("nan"), float("inf")):
        assert "above 0" in str(refusal(home, model="coder-large", budget=budget))
    assert "above 0" in home.run(*CHAT, "--budget", "0").stderr


def test_a_budget_holds_over_resumes_until_it_is_raised(home, lab, priced):
    session = home.json(*CHAT, "--budget", "0.05")["session_id"]
    again = ["session", "resume", session, "--headless", "--prompt", "more"]
    assert home.json(*again)["usage"]["cost"] == 0.06
    assert home.json(*again)["error"] == "budget_exceeded" and len(lab.calls) == 2
    assert home.events()[-1]["reason"] == "budget_exceeded"
    assert home.json(*again, "--budget", "1")["usage"]["requests"] == 3


def test_tasks_spend_their_callers_budget(home, lab, priced):
    task = Call("task", {"prompt": "go", "kind": "subagent", "model": "coder-large"})
    lab.script = lambda request: "Done." if request.body["messages"][0]["content"] == "go" else task
    with pytest.raises(Refusal, match=r"spent \$0.12 of its budget of \$0.10"):
        run(start(home, model="coder-large", prompt="parent", headless=True, budget=0.1))
    assert len(lab.calls) == 4
    assert [session.state for session in home.sessions()] == ["ended", "ended", "failed"]
    assert "$0.12 of $0.10 spent, by its caller" in home.run("session", "show", home.sessions()[0].id).stdout


def test_a_task_is_refused_once_its_callers_budget_is_spent_or_if_it_could_not_be_counted(home, lab, priced):
    lab.models.append("unpriced")
    run(parent := start(home, model="coder-large", prompt="hi", headless=True, budget=0.01))

    def task(model):
        toolbox = Toolbox(home.context(), BUILT_INS, home.folder, parent.id)
        return asyncio.run(toolbox.call("task", {"prompt": "go", "kind": "subagent", "model": model})).result

    assert task("coder-small")["error"] == "budget_exceeded"
    assert "price is unknown" in task("unpriced")["message"] and len(lab.calls) == 1


PROGRAM = """
import os, sys, anthropic, openai
model = os.environ["PICKER_MODEL"]
said = [{"role": "user", "content": "hi"}]
print(anthropic.Anthropic().messages.create(model=model, max_tokens=9, messages=said).content[0].text)
print(openai.OpenAI().responses.create(model=model, input="hi").output_text)
print(sys.stdin.read(), sys.argv[1:], [value for value in os.environ.values() if "made-up" in value])
sys.exit(7)
"""


@not_under_wine("it lacks a socket option that Anthropic's library sets")
def test_exec_runs_any_program_on_the_model_without_the_key(home, lab):
    home.env["OPENAI_API_KEY"] = "made-up-too"
    home.write(lab_settings(lab, ["chat"], extra=PRICED) + "[providers.openai]\nenabled = false")
    options = ["--model", "coder-large", "--thinking", "low"]

    result = home.run(
        "exec", *options, "--", sys.executable, "-c", PROGRAM, "--model", "$HOME", stdin="piped"
    )

    printed = ["Hello from coder-large."] * 2 + ["piped ['--model', '$HOME'] []"]
    assert result.stdout.splitlines() == printed, result.stderr
    assert result.returncode == 7 and "cost: $0.06" in result.stderr
    assert [(call.keys, call.body["reasoning_effort"]) for call in lab.calls] == [({LAB_KEY}, "low")] * 2
    [session] = home.sessions()
    assert (session.agent, session.state, session.exit_code) == (
        "exec",
        "failed",
        7,
    ) and "HOME" not in session.title
    assert "no history" in home.run("session", "resume", session.id).stderr


def test_exec_passes_the_gate_before_it_runs_anything(home, lab):
    refused = home.run("exec", "--model", "coder-lagre", "sh", "-c", "echo ran")
    assert (refused.returncode, refused.stdout) == (
        1,
        "",
    ) and "models: lab:coder-large, lab:coder-small" in refused.stderr
    assert "nope could not be started" in home.run("exec", "--model", "coder-large", "nope").stderr
    assert refusal(home, model="exec/lab:coder-large").code == "model_not_offered"
    assert refusal(home, model="coder-large", agent="exec").code == "invalid_request"


def test_a_failed_run_says_where_it_is_what_arrived_and_what_it_cost(home, lab):
    def breaking():
        yield "Half an"
        raise ConnectionError

    lab.script = lambda request: breaking()
    result = home.run("session", "start", "--model", "coder-large", "--prompt", "hi", "--headless", "--json")
    failure = json.loads(result.stdout)
    assert (result.returncode, failure["error"], failure["answer"]) == (1, "launch_failed", "Half an")
    assert (failure["session_id"], failure["usage"]["requests"]) == (home.sessions()[0].id, 1)


def test_exec_says_what_a_translation_left_out_and_keeps_a_strict_schema(home, lab):
    home.write(lab_settings(lab, ["responses"]))
    program = """
import httpx, os
base, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
form = {"type": "json_schema", "json_schema": {"schema": {"type": "object"}, "strict": True}}
body = {"messages": [{"role": "user", "content": "hi"}], "response_format": form, "logprobs": False}
body["model"] = httpx.get(f"{base}/models/coder-large?key={key}").json()["id"]
httpx.post(f"{base}/chat/completions?key={key}", json=body | {"seed": 0, "temperature": 0, "stop": ["X"]})
"""
    result = home.run("exec", "--model", "coder-large", "--", sys.executable, "-c", program)
    assert "picker: lab was not sent seed, stop, which" in result.stderr
    assert (lab.calls[0].body["temperature"], lab.calls[0].body["text"]["format"]["strict"]) == (0, True)


def test_exec_reports_a_missing_program_as_a_shell_does(home, lab):
    result = home.run("exec", "--model", "coder-large", "--", "no-such-program")
    assert result.returncode == 127
    assert result.stderr.splitlines()[-1].startswith("picker: no-such-program could not be started")


def test_estimates_and_failures_are_marked(home, lab, priced):
    line = {"choices": [{"index": 0, "delta": {"content": "No count."}, "finish_reason": "stop"}]}
    answers = [
        Raw(b"", 429, {"retry-after": "0"}),
        Raw(f"data: {json.dumps(line)}\n\n".encode(), headers={"content-type": "text/event-stream"}),
    ]
    lab.script = lambda request: answers.pop(0)
    session = home.json("session", "start", "--model", "coder-large", "--prompt", "hi", "--headless")[
        "session_id"
    ]
    shown = " ".join(home.run("session", "show", session).stdout.split())
    assert "Route lab, key from LAB_KEY" in shown
    assert "Requests 2 (1 failed) Tokens about" in shown and "Cost about $" in shown
    assert [row["is_estimated"] for row in home.json("session", "show", session)["requests"]] == [False, True]
