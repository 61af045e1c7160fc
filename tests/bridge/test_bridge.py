"""The bridge as an agent meets it. What each wire holds is tested in tests/wires."""

import asyncio
import gc
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from picker.bridge import relaying, upstream
from picker.events import Notice, Usage
from tests.agents.fakes import until
from tests.bridge.conftest import PRICED
from tests.support.gate import shop
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent

SSE = {"content-type": "text/event-stream"}


def message(model="coder-large", **more):
    return {
        "model": model,
        "max_tokens": 99,
        "stream": True,
        "messages": [{"role": "user", "content": "hi"}],
    } | more


def ask(client, model="coder-large", **options):
    return client.post("/v1/messages?beta=true", json=message(model), **options)


def notices(client):
    return [event.text for event in client.events if isinstance(event, Notice)]


@pytest.mark.parametrize("wire", ["messages", "chat", "responses"])
def test_the_provider_gets_its_own_key_and_headers_and_nothing_of_the_agents(home, lab, bridge, wire):
    home.write(lab_settings(lab, [wire], extra='headers = { X-Team = "shop" }'))
    client = bridge()
    planted = {
        "x-api-key": "planted",
        "cookie": "planted",
        "x-team": "planted",
        "openai-organization": "planted",
    }

    reply = ask(client, headers=planted)

    [call] = lab.calls
    assert (call.wire, call.model, call.keys, call.headers["x-team"]) == (
        wire,
        "coder-large",
        {LAB_KEY},
        "shop",
    )
    assert "planted" not in str(call) and client.token not in str(call)
    assert "Hello from coder-large." in reply.text and reply.text.count("event: message_stop") == 1


def test_it_answers_only_its_token_and_no_web_page(lab, bridge):
    client, other = bridge(), bridge()
    for headers, status in (
        ({"authorization": ""}, 401),
        ({"authorization": f"Bearer {LAB_KEY}"}, 401),
        ({"authorization": f"Bearer {other.token}"}, 401),
        ({"host": "evil.example"}, 403),
        ({"origin": "https://evil.example"}, 403),
    ):
        refused = ask(client, headers=headers)
        assert (refused.status_code, refused.json()["type"]) == (status, "error")
        assert client.post("/mcp", json={"id": 1, "method": "ping"}, headers=headers).status_code == status
    assert lab.calls == []
    for name in ("x-api-key", "x-goog-api-key"):
        assert ask(client, headers={"authorization": "", name: client.token}).status_code == 200


def test_bad_requests_are_refused_with_their_cause(lab, bridge, monkeypatch):
    client = bridge()
    assert client.post("/v1/embeddings", json={}).status_code == client.get("/v1/messages").status_code == 404
    assert [client.post("/v1/messages", content=body).status_code for body in (b"", b"[]", b"{}")] == [
        400
    ] * 3
    monkeypatch.setattr("picker.bridge.server.LARGEST_CALL", 10)
    assert ask(client).status_code == 413 and lab.calls == []


def test_a_login_has_tools_but_no_way_to_a_provider(home, lab, bridge):
    install_agent(home, "claude", signed_in=True)
    client = bridge(model="claude-opus-9")
    assert ask(client, "claude-opus-9").status_code == 404
    assert client.post("/mcp", json={"id": 1, "method": "ping"}).json()["result"] == {}


def test_the_official_client_calls_the_tools_as_the_session(home, lab, bridge):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    client = bridge()

    async def talk():
        http = httpx2.AsyncClient(headers=dict(client.headers))
        async with http, Client(streamable_http_client(f"{client.base_url}/mcp", http_client=http)) as mcp:
            arguments = {"prompt": "go", "kind": "subagent", "model": "chat/lab:coder-large"}
            return (await mcp.call_tool("task", arguments)).structured_content

    result = asyncio.run(talk())
    assert (result["answer"], result["answered_by"]) == ("Hello from coder-large.", ["coder-large"])
    assert home.sessions()[0].parent_id == client.session_id


def test_headless_only_the_plans_model_is_served(lab, bridge):
    client = bridge()
    refused = ask(client, "coder-small")
    assert (refused.status_code, lab.calls, client.receipts()) == (400, [], [])
    assert (
        'model "coder-small" is not offered in this session; models: coder-large'
        in refused.json()["error"]["message"]
    )
    assert [row["id"] for row in client.get("/v1/models").json()["data"]] == ["coder-large"]


def test_in_a_terminal_a_switch_is_put_to_the_gate(home, lab, serve, bridge):
    lab.models += ["banned", "denied"]
    rules = shop(home, 'allowed_models = ["lab:coder-*", "lab:denied", "other:*"]')
    home.write(lab_settings(lab, extra=PRICED) + lab_settings(serve(["elsewhere"]), name="other") + rules)
    home.write_policy(
        {"id": "lab", "model_access": ["coder-large", "coder-small", "banned"]}, {"id": "other"}
    )
    client = bridge(headless=False)

    for model in ("banned", "denied", "coder-unlisted", "elsewhere", "other:elsewhere"):
        assert ask(client, model).json()["error"]["message"].endswith("models: coder-large, coder-small")
    assert lab.calls == [] and ask(client, "coder-small").status_code == 200

    [receipt] = until(client.receipts)
    assert (lab.calls[0].model, receipt.model, receipt.cost) == ("coder-small", "lab:coder-small", 0.003)
    assert notices(client)[-1] == 'the agent also used "coder-small"'


def test_headless_on_its_vendor_an_agent_keeps_only_the_models_that_cost_no_more(
    home, lab, bridge, monkeypatch
):
    from picker.agents.registry import AGENTS

    lab.models.append("unpriced")
    home.write(lab_settings(lab, extra=PRICED))
    monkeypatch.setattr(AGENTS["claude"], "vendor", lab.url)
    large, small = bridge(), bridge(model="lab:coder-small")
    assert [ask(large, model).status_code for model in ("coder-small", "unpriced")] == [200, 400]
    assert ask(small, "coder-large").status_code == 400


def test_a_providers_error_keeps_its_status_and_its_wait_and_loses_the_key(lab, bridge):
    headers = {"retry-after": "7", "set-cookie": "a=b"}
    lab.script = lambda request: Raw({"error": {"message": f"Slow down, {LAB_KEY}"}}, 429, headers)
    client = bridge()
    reply = ask(client)
    assert (reply.status_code, reply.headers["retry-after"], reply.headers.get("set-cookie")) == (
        429,
        "7",
        None,
    )
    assert "Slow down, [hidden]" in reply.text
    assert [(r.problem, r.cost, r.input_tokens) for r in client.receipts()] == [("HTTP 429", 0, 0)]
    assert Notice("lab answered HTTP 429 (rate limited): Slow down, [hidden]") in client.events


def test_an_error_inside_a_stream_loses_the_key_and_an_answer_does_not(lab, bridge):
    error = {"type": "error", "error": {"type": "api_error", "message": f"bad {LAB_KEY}"}}
    answers = [Raw(f"event: error\ndata: {json.dumps(error)}\n\n".encode(), headers=SSE), f"KEY={LAB_KEY}"]
    lab.script = lambda request: answers.pop(0)
    client = bridge()
    assert "bad [hidden]" in ask(client).text and f"KEY={LAB_KEY}" in ask(client).text


def test_a_redirect_is_followed_by_nobody(lab, serve, bridge):
    elsewhere = serve()
    lab.script = lambda request: Raw(b"", 307, {"location": f"{elsewhere.url}/v1/messages"})
    reply = ask(bridge(), follow_redirects=True)
    assert (reply.status_code, elsewhere.requests) == (502, [])


def test_a_provider_that_is_gone_is_named(lab, bridge):
    client = bridge()
    lab.stop()
    reply = ask(client)
    assert reply.status_code == 502 and "lab: unreachable" in reply.json()["error"]["message"]


@pytest.mark.parametrize("wire", ["messages", "chat", "responses"])
@pytest.mark.parametrize("fault", ["dies", "hangs", "never ends"])
def test_an_answer_that_does_not_end_well_ends_in_an_error(home, lab, bridge, monkeypatch, wire, fault):
    def answer():
        yield "Half an"
        while fault == "never ends":
            yield " answer" * 20
        if fault == "hangs":
            lab.stopping.wait()
        raise ConnectionError

    monkeypatch.setattr(upstream, "SILENCE_SECONDS", 0.5 if fault == "hangs" else 30)
    monkeypatch.setattr(upstream, "LONGEST_ANSWER", 1000)
    home.write(lab_settings(lab, [wire]))
    lab.script = lambda request: answer()
    client = bridge()

    text = ask(client).text

    assert "Half an" in text and "event: error" in text and "message_stop" not in text
    [receipt] = client.receipts()
    assert receipt.problem == "broke_off" and receipt.output_tokens > 0
    assert {"dies": "broke off", "hangs": "stopped answering", "never ends": "limit of 1,000"}[
        fault
    ] in notices(client)[0]


@pytest.mark.parametrize("wire", ["messages", "chat"])
def test_no_chunk_is_held_back_and_hanging_up_closes_the_providers_request(home, lab, bridge, wire):
    seen, closed = threading.Event(), threading.Event()

    def answer():
        try:
            yield "First"
            assert seen.wait(20)
            while not lab.stopping.wait(0.01):
                yield " more"
        finally:
            closed.set()

    home.write(lab_settings(lab, [wire], extra=PRICED))
    lab.script = lambda request: answer()
    client = bridge()
    with client.stream("POST", "/v1/messages", json=message()) as reply:
        next(line for line in reply.iter_lines() if "First" in line)
        seen.set()

    [receipt] = until(client.receipts)
    assert closed.wait(20) and receipt.problem == "abandoned" and receipt.cost > 0


def test_a_slow_provider_is_covered_by_keep_alives_and_its_late_error_still_arrives(lab, bridge, monkeypatch):
    monkeypatch.setattr(relaying, "QUIET_SECONDS", 0.02)
    monkeypatch.setattr(relaying, "HEADERS_SECONDS", 0.05)
    kept_alive = threading.Event()
    lab.script = lambda request: kept_alive.wait(20) and Raw({"error": {"message": "Too late"}}, 500)
    with bridge().stream("POST", "/v1/messages", json=message()) as reply:
        lines = reply.iter_lines()
        assert (reply.status_code, bool(next(lines))) == (200, True)
        kept_alive.set()
        assert "Too late" in "".join(lines)


def test_twenty_requests_at_once_each_get_their_own_answer(home, lab, bridge):
    home.write(lab_settings(lab, ["chat"]))
    all_there = threading.Barrier(20, timeout=30)
    lab.script = lambda request: [all_there.wait()] and f"Re: {json.dumps(request.body['messages'])[-7:]}"
    client = bridge()

    def one(number):
        return client.post(
            "/v1/messages", json=message(messages=[{"role": "user", "content": f"n{number:02}"}])
        ).text

    with ThreadPoolExecutor(20) as pool:
        assert all(f"n{number:02}" in text for number, text in enumerate(pool.map(one, range(20))))
    assert len(client.receipts()) == 20 == client.events.count(Usage(1, 0, 1))


def test_tokens_are_counted_by_the_provider_or_estimated(home, lab, bridge):
    client = bridge()
    assert client.post("/v1/messages/count_tokens", json=message()).json()["input_tokens"] > 0
    lab.routes["/v1/messages/count_tokens"] = {"input_tokens": 4242}
    assert client.post("/v1/messages/count_tokens", json=message()).json() == {"input_tokens": 4242}
    assert client.receipts() == []


def test_a_spent_budget_stops_the_next_request(lab, priced, bridge):
    client = bridge(budget=0.06)
    statuses = [ask(client) for _ in range(3)]
    assert [reply.status_code for reply in statuses] == [200, 200, 402] and len(lab.calls) == 2
    assert "has spent $0.06 of its budget of $0.06" in statuses[-1].json()["error"]["message"]


def test_codex_is_told_of_a_spent_budget_with_the_status_that_it_shows(home, lab, priced, bridge):
    install_agent(home, "codex")
    client = bridge(agent="codex", budget=0.01)
    body = {"model": "coder-large", "input": "hi", "stream": True}
    assert [client.post("/v1/responses", json=body).status_code for _ in range(2)] == [200, 400]


def test_under_a_budget_no_switch_goes_to_an_unknown_price(home, lab, priced, bridge):
    lab.models.append("unpriced")
    assert ask(bridge(headless=False, budget=5), "unpriced").status_code == 400
    assert ask(bridge(headless=False), "unpriced").status_code == 200


def test_a_request_is_freed_without_a_collection(lab, bridge, request):
    """Picker collects seldom, and an agent sends its whole history with every request."""
    client = bridge()
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)

    for _ in range(5):
        ask(client).raise_for_status()

    kept = [found for found in gc.get_objects() if type(found) is httpx.Request]
    # The last may still be on its way out.
    assert sum(found.url.port == lab.port for found in kept) <= 1


def test_a_request_that_is_given_up_before_any_reply_is_billed_for_its_prompt(home, lab, priced):
    lab.script = lambda request: lab.stopping.wait() and ""
    program = """
import contextlib, httpx, os
base, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
body = {"model": "coder-large", "messages": [{"role": "user", "content": "word " * 8000}]}
with contextlib.suppress(httpx.ReadTimeout):
    httpx.post(f"{base}/chat/completions?key={key}", json=body, timeout=3)
"""
    home.run("exec", "--model", "coder-large", "--", sys.executable, "-c", program)
    [receipt] = home.context().store.requests.of(home.sessions()[0].id)
    assert (receipt.problem, receipt.is_estimated) == ("abandoned", True)
    assert 6000 < receipt.input_tokens < 16000 and receipt.cost > 0


def test_a_field_that_the_provider_refuses_costs_one_request_a_session(home, lab, bridge):
    home.write(lab_settings(lab, ["chat"]))
    refusal = Raw({"error": {"message": "unknown field stream_options"}}, 400)
    lab.script = lambda request: refusal if "stream_options" in request.body else "fine"
    client = bridge()

    assert [ask(client).status_code for _ in range(3)] == [200] * 3
    assert ["stream_options" in call.body for call in lab.calls] == [True, False, False, False]


def test_what_was_refused_for_one_conversation_is_sent_with_the_next(home, lab, bridge):
    home.write(lab_settings(lab, ["chat"]))
    refusal = Raw({"error": {"message": "temperature must be at most 1"}}, 400)
    lab.script = lambda request: refusal if request.body.get("temperature", 0) > 1 else "fine"
    client = bridge()

    for temperature in (2, 0.5):
        client.post("/v1/messages", json=message(temperature=temperature)).raise_for_status()

    assert [call.body.get("temperature") for call in lab.calls] == [2, None, 0.5]


def test_receipts_reach_the_store_while_the_session_runs(home, lab, bridge):
    client, stored = bridge(), home.context().store.requests

    for count in (1, 2):
        ask(client)
        until(lambda: len(stored.of(client.session_id)) == count)  # noqa: B023
