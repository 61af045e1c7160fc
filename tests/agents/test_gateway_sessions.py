"""Whole sessions on a gateway from an agent's own settings."""

from tests.agents.fakes import store
from tests.agents.gateways import (
    KEY,
    OPENCODE_AUTH,
    OTHER,
    chat,
    claude,
    codex,
    line,
    offered,
    opencode,
    printing,
)
from tests.support.network import HOST, Authority, FakeProxy
from tests.support.provider import Raw
from tests.support.systems import needs_own_authority


def test_claude_codes_gateway_answers_with_its_helper_its_headers_and_its_models(home, serve):
    gateway = serve(key=KEY)
    gateway.routes["/anthropic/v1/models"] = Raw({}, 404)
    env = {
        "ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue\r\nX-Route:a:b\nno colon\nbad name: 1",
        "ANTHROPIC_MODEL": "pro[1m]",
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": "small",
        "CLAUDE_CODE_SUBAGENT_MODEL": "inherit",
        "FOR_THE_HELPER": KEY,
    }
    helper = line(printing("os.environ['FOR_THE_HELPER']"))
    claude(
        home, f"{gateway.url}/anthropic", env, apiKeyHelper=helper, model="opus", availableModels=["big", 1]
    )

    models = offered(home)
    assert sorted(models) == [f"anthropic-claude:{model}" for model in ("big", "pro", "small")]
    assert all(entry.facts.unconfirmed for entry in models.values())
    assert "Hello from pro." in chat(home, "anthropic-claude:pro").stdout
    assert gateway.calls[-1].path == "/anthropic/v1/messages"
    assert {(r.headers["x-team"], r.headers["x-route"], *r.keys) for r in gateway.requests} == {
        ("blue", "a:b", KEY)
    }


@needs_own_authority
def test_a_gateway_is_reached_with_the_proxy_and_authority_in_claude_codes_settings(home, serve):
    authority = Authority(home.root)
    proxy = FakeProxy(serve(["m"], tls=authority.server).port)
    env = {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.port}", "NODE_EXTRA_CA_CERTS": str(authority.file)}
    claude(home, f"https://{HOST}", env)
    try:
        assert list(offered(home)) == ["anthropic-claude:m"]
        assert "Hello from m." in chat(home, "anthropic-claude:m").stdout
    finally:
        proxy.stop()


def test_codexs_provider_answers_with_its_key_headers_and_query(home, serve):
    gateway = serve(["m"], key=KEY)
    home.env.update(MINE_KEY=KEY, TEAM="blue", OPENAI_API_KEY=OTHER)
    home.write("[providers.openai]\nenabled = false")
    more = """env_key = "MINE_KEY"
        http_headers = { X-Fixed = "1", X-Unset = "kept" }
        env_http_headers = { X-Team = "TEAM", X-Unset = "UNSET" }
        query_params = { api-version = "a&b" }"""
    codex(home, f"{gateway.url}/v1", more)

    assert "Hello from m." in chat(home, "mine-codex:m").stdout
    assert gateway.calls[-1].wire == "responses"
    for request in gateway.requests:
        assert [request.headers[name] for name in ("x-fixed", "x-team", "x-unset")] == ["1", "blue", "kept"]
        assert (request.keys, request.query) == ({KEY}, {"api-version": "a&b"})


def test_opencodes_provider_answers_with_its_stored_key(home, serve):
    gateway = serve(["coder"], key=KEY)
    stated = {"id": "coder", "limit": {"context": 64000}, "cost": {"input": 2, "output": 0, "cache_read": 1}}
    opencode(home, f"{gateway.url}/v1", {"models": {"alias": stated}})
    store(home, OPENCODE_AUTH, {"mine": {"type": "api", "key": KEY}})

    facts = offered(home)["mine-opencode:coder"].facts

    assert (facts.context, facts.input_price, facts.output_price, facts.cache_read_price) == (
        64000,
        2,
        None,
        1,
    )
    assert "Hello from coder." in chat(home, "mine-opencode:coder").stdout


COUNTING = printing("open('runs', 'a').write('x') and 'token-' + str(len(open('runs').read()))")


def test_a_session_asks_the_helper_again_when_its_key_is_rejected_but_only_once(home, serve):
    gateway = serve(["m"])
    claude(home, gateway.url, apiKeyHelper=line(COUNTING))
    gateway.script = lambda request: Raw({}, 401) if len(gateway.calls) == 1 else "Renewed."
    assert "Renewed." in chat(home, "anthropic-claude:m").stdout
    assert gateway.calls[0].keys != gateway.calls[1].keys

    gateway.script = lambda request: Raw({}, 401)
    assert "key rejected" in chat(home, "anthropic-claude:m").stderr and len(gateway.calls) == 4


def test_a_session_asks_the_helper_again_when_its_key_is_old(home, serve):
    gateway = serve(["m"])
    claude(home, gateway.url, {"CLAUDE_CODE_API_KEY_HELPER_TTL_MS": "0"}, apiKeyHelper=line(COUNTING))

    chat(home, "anthropic-claude:m")

    # One run for each list, one as the session connects, and one for its request.
    assert gateway.calls[0].keys == {f"token-{len(gateway.requests) + 1}"}
