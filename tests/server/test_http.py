import time

import httpx
import pytest

from tests.support.api import api_server
from tests.support.systems import has_mode


@pytest.fixture
def api(home, lab):
    with api_server(home) as client:
        yield client


def test_the_list_and_starts(home, api):
    assert api.get("/api/models").json() == home.json("models")
    assert api.post("/api/sessions", json={"model": "coder-large", "dry-run": True}).json()["payer"] == "key"
    assert home.sessions() == []
    answered = api.post("/api/sessions", json={"model": "coder-large", "prompt": "hi", "headless": True})
    assert (answered.status_code, answered.json()["answer"]) == (201, "Hello from coder-large.")
    started = api.post("/api/sessions", json={"model": "coder-small", "prompt": "hi"})
    assert (started.status_code, started.json()["session_id"]) == (201, home.sessions()[0].id)
    while home.sessions()[0].is_live:
        time.sleep(0.02)
    assert home.context().store.messages.of(home.sessions()[0].id)[-1].text == "Hello from coder-small."
    assert [(event["door"], event["status"]) for event in home.events()] == [("http", "ok")] * 2


def test_who_is_turned_away(home, lab, api):
    body = {"model": "coder-large", "prompt": "hi"}
    for headers, status in (
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "evil.example"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
    ):
        assert api.post("/api/sessions", json=body, headers=headers).status_code == status
        assert api.get("/api/models", headers=headers).status_code == status
    assert api.post("/api/sessions", content=b" " * 3_000_000).status_code == 413
    for content in (
        b"",
        b"[]",
        b"\xff",
        b'{"modle": "x"}',
        b'{"headless": "yes"}',
        b'{"prompt": "\\ud800"}',
        b"[" * 100_000,
    ):
        assert api.post("/api/sessions", content=content).json()["error"] == "invalid_request"
    assert (api.get("/api/sessions").status_code, api.post("/api/approvals").status_code) == (405, 404)
    assert home.sessions() == [] and lab.calls == []
    assert has_mode(home.picker / "http-token", 0o600)


def test_the_token_can_come_from_the_environment(home, lab):
    home.env["PICKER_TOKEN"] = "made-up-token"
    with api_server(home) as api:
        assert api.get("/api/models").status_code == 200
        assert httpx.get(api.base_url.join("/api/models")).status_code == 401
    assert not (home.picker / "http-token").exists()
