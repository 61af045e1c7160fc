"""The chosen level, the tightest budget, a hidden key and a true receipt, at the bridge's edges."""

import json
import socket
import threading
from dataclasses import replace

import pytest

from picker.bridge import upstream
from picker.bridge.meter import Meter, is_same_model
from picker.bridge.server import open_bridge
from picker.errors import Refusal, StoreError
from picker.events import Stall, Usage
from picker.gate.authorize import authorize
from picker.gate.budget import check_unspent, lineage_key, tightest_allowance
from picker.gate.request import Caller, Request
from picker.gate.switch import plan_for_switch
from picker.sessions.start import begin
from picker.store.database import now
from picker.store.requests import MeteredRequest, Requests
from picker.system.threads import wait_for_worker_loop
from tests.agents.fakes import new_session, plan_on, until
from tests.bridge.conftest import PRICED, bridged
from tests.bridge.test_bridge import SSE, ask, message, notices
from tests.bridge.test_receipts import chunk
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent

THINKERS = """models = [
    { id = "coder-large", thinking_levels = ["low", "high"] },
    { id = "coder-small", thinking_levels = ["low", "high"] },
]"""


def program(home, **request):
    caller = Caller("cli", home.folder, command=("program",))
    return bridged(home, begin(home.context(), Request(model="coder-large", **request), caller))


def test_a_program_gets_the_chosen_level_and_an_agent_keeps_its_own(home, lab, bridge):
    home.write(lab_settings(lab, ["responses"], extra=THINKERS))
    asked = {"model": "coder-large", "input": "hi", "reasoning": {"effort": "low"}}

    with program(home, thinking="high") as client:
        client.post("/v1/responses", json=asked)
    bridge(thinking="high").post("/v1/responses", json=asked)

    assert [call.body["reasoning"]["effort"] for call in lab.calls] == ["high", "low"]


def test_a_program_is_told_what_was_left_out_and_gets_no_other_model(home, lab):
    home.write(lab_settings(lab, ["responses"]))
    with program(home) as client:
        client.post("/v1/messages", json=message(stop_sequences=["END"]))
        assert client.get("/v1/models/coder-large").json()["id"] == "coder-large"
        assert ask(client, "coder-small").status_code == 400
    assert notices(client) == [
        "lab was not sent stop, which its wire or this model does not take",
        'model "coder-small" is not offered in this session',
    ]


def test_a_provider_with_only_googles_wire_is_sent_no_other(home, lab):
    home.write(lab_settings(lab, ["gemini"]))
    with program(home) as client:
        refused = ask(client)
        assert (refused.status_code, lab.calls) == (400, [])
        assert "only the Gemini API" in refused.json()["error"]["message"]
        path, body = "/v1beta/models/coder-large:generateContent", {"contents": [{"parts": [{"text": "hi"}]}]}
        reply = client.post(path, params={"key": client.token}, json=body, headers={"authorization": ""})
    assert reply.status_code == 200 and client.token not in json.dumps(lab.calls)


def test_a_switch_keeps_the_level_and_the_named_projects_rules(home, lab):
    install_agent(home, "claude")
    strict = f"[projects.strict]\npath = '{home.folder}'\nallowed_models = ['lab:coder-large']\n"
    home.write(lab_settings(lab, extra=THINKERS))
    request = Request(model="coder-large", agent="claude", thinking="high")
    plan = authorize(home.context(), request, Caller("cli", home.folder))
    attended = {"is_attended": True, "keeps_vendor_models": False}

    assert plan_for_switch(home.context(), plan, "coder-small", **attended).thinking == "high"

    home.write(lab_settings(lab, extra=THINKERS) + strict)
    elsewhere = replace(plan, project="strict", folder=str(home.user))
    with pytest.raises(Refusal):
        plan_for_switch(home.context(), elsewhere, "coder-small", **attended)


def test_a_cheaper_model_is_not_served_to_a_headless_agent_away_from_its_vendor(lab, priced, bridge):
    refused = ask(bridge(), "coder-small")
    assert (refused.status_code, refused.headers["x-should-retry"], lab.calls) == (400, "false", [])


@pytest.mark.parametrize(
    ("budgets", "tightest"), [((5, 9, 9), 0), ((9, 3, 9), 1), ((9, 9, 2), 2), ((4, 3.5, 3), 0)]
)
def test_the_budget_with_the_least_left_holds(home, lab, budgets, tightest):
    context, lineage = home.context(), []
    for budget in budgets:
        lineage.append(new_session(home, plan_on(home, lab, budget=budget), *lineage[-1:]))
        about = (now(), lineage[-1], lineage_key(lineage), "claude", None, "lab", "m", "m", "m")
        context.store.requests.add(MeteredRequest(*about, 1, 0, 1, cost=1))

    allowance = tightest_allowance(context, lineage, budgets[-1])

    assert allowance == (lineage[tightest], budgets[tightest], 3 - tightest)
    with pytest.raises(Refusal, match=f"the session has spent .* resume {lineage[-1]} --budget"):
        check_unspent(context, lineage, 1)


def test_an_agents_words_lose_the_token_and_the_key(home, lab):
    home.write(lab_settings(lab))
    plan = plan_on(home, lab)

    async def redacted():
        async with open_bridge(home.context(), new_session(home, plan), plan, print, None) as bridge:
            return bridge.redact(f"{bridge.address.token} and {LAB_KEY}")

    assert wait_for_worker_loop(redacted()) == "[hidden] and [hidden]"


def test_the_first_token_is_timed_when_it_comes_and_not_at_the_end(lab, bridge):
    first_is_read = threading.Event()

    def words():
        yield "first"
        first_is_read.wait(20)
        threading.Event().wait(0.05)
        yield "last"

    lab.script, client = lambda request: words(), bridge()
    with client.stream("POST", "/v1/messages", json=message()) as reply:
        for line in reply.iter_lines():
            if "first" in line:
                first_is_read.set()

    [receipt] = until(client.receipts)
    assert 0 < receipt.first_token_seconds < receipt.seconds - 0.03


def test_a_whole_answer_to_a_request_for_a_stream_is_passed_on(home, lab, bridge):
    home.write(lab_settings(lab, ["chat"]))
    choice = {"index": 0, "message": {"role": "assistant", "content": "All at once"}, "finish_reason": "stop"}
    lab.script = lambda request: Raw({"choices": [choice]})
    assert "All at once" in ask(bridge()).text


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("_MOST_BYTES", 2 << 20, "limit of 2 MB"), ("LONGEST_SECONDS", 0.05, "minutes")],
)
def test_an_endless_stream_of_nothing_is_ended(lab, bridge, monkeypatch, limit, value, cause):
    monkeypatch.setattr(upstream, limit, value)

    def comments():
        for _ in range(50):
            yield b": " + b"x" * 100_000 + b"\n\n"
        lab.stopping.wait(5)

    lab.script = lambda request: Raw(comments(), headers=SSE)
    assert cause in ask(bridge()).text


def test_a_notice_is_given_once_and_a_logins_receipt_names_who_answered(home, lab):
    plan, events = plan_on(home, lab, payer="login"), []
    meter = Meter(home.context(), session_id := new_session(home, plan), plan, events.append)

    for text in ("a", "a", "b"):
        meter.notice(text)
    meter.record_login(Usage(3, 2, 1), "coder-huge")

    assert [event[0] for event in events] == ["a", "b", 3]
    assert home.context().store.requests.reported_models(session_id) == ["coder-huge"]


def test_a_vendors_name_in_front_is_no_other_model_however_it_sorts():
    assert is_same_model("claude-sonnet-5", "anthropic.claude-sonnet-5")


def stalls(client):
    return [event for event in client.events if isinstance(event, Stall)]


def test_the_providers_own_count_and_cost_are_the_receipts(home, lab, bridge):
    home.write(lab_settings(lab, ["chat"], extra=PRICED))
    answers = [chunk({"prompt_tokens": 5, "completion_tokens": 7, "cost": 1.5}), chunk(None)]
    lab.script, client = lambda request: answers.pop(0), bridge()

    ask(client), ask(client)

    counted, estimated = until(lambda: len(client.receipts()) == 2 and client.receipts())
    assert (counted.cost, counted.is_estimated, estimated.is_estimated) == (1.5, False, True)
    assert 0 < counted.seconds < 60 and stalls(client) == []


def test_a_budget_counts_each_request_before_the_next_and_says_when_it_is_spent(lab, priced, bridge):
    client = bridge(budget=0.02, headless=False)

    assert [ask(client).status_code for _ in range(2)] == [200, 402]

    [stall] = stalls(client)
    assert stall[0] == "budget" and notices(client) == [stall[1]] and "$0.03" in stall[1]


def test_a_budget_stops_a_session_whose_spending_cannot_be_recorded(lab, priced, bridge, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is full")

    client = bridge(budget=5)
    monkeypatch.setattr(Requests, "add", fail)

    first, second = ask(client), ask(client)

    assert (first.status_code, second.status_code, len(lab.calls)) == (200, 402, 1)
    assert "the disk is full" in second.text


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw({"error": {"message": "slow down"}}, 429), "rate_limit"),
        (Raw(b'data: {"error": {"message": "insufficient_quota"}}\n\n', headers=SSE), "quota"),
        (Raw(b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n', headers=SSE), "dead_provider"),
        (None, "dead_provider"),
    ],
)
def test_a_stall_is_named_by_its_cause(home, lab, bridge, answer, cause):
    home.write(lab_settings(lab, ["chat"]))
    lab.script, client = lambda request: answer, bridge()
    if answer is None:
        lab.stop()

    ask(client)

    [stall] = until(lambda: stalls(client))
    assert stall[0] == cause and stall[1].startswith("lab")


def test_a_prompt_that_was_given_up_before_any_answer_is_billed(lab, priced, bridge):
    lab.script, client = lambda request: lab.stopping.wait(20) and "late", bridge()

    with socket.create_connection(("127.0.0.1", client.base_url.port)) as agent:
        body = json.dumps(message())
        head = f"host: 127.0.0.1:{client.base_url.port}\r\nx-api-key: {client.token}\r\ncontent-length: {len(body)}"
        agent.sendall(f"POST /v1/messages HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        until(lambda: lab.calls)

    [receipt] = until(client.receipts)
    assert receipt.problem == "abandoned" and receipt.input_tokens > 0 and receipt.cost > 0


def test_the_key_goes_in_the_header_of_the_wire_and_an_answer_may_be_long(home, lab):
    home.write(lab_settings(lab, ["chat", "gemini"]))
    lab.script = lambda request: iter(["x" * 100_000] * 12 + ["the end"])
    with program(home) as client:
        path = "/v1beta/models/coder-large:streamGenerateContent?alt=sse"
        reply = client.post(path, json={"contents": [{"parts": [{"text": "hi"}]}]})
    assert lab.calls[0].headers["x-goog-api-key"] == LAB_KEY and "the end" in reply.text


def ask_with_a_namespace(client):
    read = {"type": "function", "name": "read", "parameters": {"type": "object"}}
    tools = [{"type": "namespace", "name": "files", "description": "", "tools": [read]}]
    return client.post("/v1/responses", json={"model": "coder-large", "input": "hi", "tools": tools})


@pytest.mark.parametrize(
    "cause", ["unknown variant `namespace`", "tools[0].type: must be 'function'", "Unsupported tool type"]
)
def test_a_server_that_refuses_codexs_tools_gets_functions_from_then_on(home, lab, bridge, cause):
    home.write(lab_settings(lab, ["responses"]))
    lab.script = lambda request: (
        "Done." if request.body["tools"][0]["type"] == "function" else Raw({"error": {"message": cause}}, 400)
    )
    client = bridge()

    assert all("Done." in ask_with_a_namespace(client).text for _ in range(2))
    assert [call.body["tools"][0]["type"] for call in lab.calls] == ["namespace", "function", "function"]
    assert notices(client) == ["lab refuses Codex's kinds of tool, so requests are translated"]


@pytest.mark.parametrize(
    ("status", "cause"), [(400, "input is too odd"), (403, "no access to this namespace")]
)
def test_any_other_refusal_of_codexs_request_is_passed_back(home, lab, bridge, status, cause):
    home.write(lab_settings(lab, ["responses"]))
    lab.script = lambda request: Raw({"error": {"message": cause}}, status)
    assert (ask_with_a_namespace(bridge()).status_code, len(lab.calls)) == (status, 1)
