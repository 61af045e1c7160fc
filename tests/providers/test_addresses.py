"""A correct address is used as typed, whatever its path looks like."""

import pytest

from picker.errors import FileError
from picker.providers.addresses import filled_in
from picker.providers.presets import GENERATED
from tests.providers.kit import KEY, key_of, providers
from tests.support.gate import offered, plan
from tests.support.provider import Raw

ANY = "openai-compatible"
HOST = "https://h.example"


def bases(home, address, kind=ANY):
    home.write(
        f"[providers.x]\ntype = '{kind}'\nbase_url = '{address}'\nwires = ['chat', 'responses', 'messages']"
    )
    return providers(home)["x"].bases


@pytest.mark.parametrize(
    ("kind", "typed", "chat"),
    [
        (ANY, "/client/v4/accounts/a/ai/v1", "/client/v4/accounts/a/ai/v1"),
        (ANY, "/client/v4/accounts/a/ai/v1/chat/completions", "/client/v4/accounts/a/ai/v1"),
        (ANY, "/v1/account/gateway/compat", "/v1/account/gateway/compat"),
        (ANY, "/v2/x/v1/messages", "/v2/x/v1"),
        (ANY, "/inference/chat/completions/", "/inference"),
        (ANY, "/inference/responses", "/inference"),
        (ANY, "/models/chat/completions", "/models"),
        (ANY, "/chat/completions", ""),
        (ANY, "/v1beta/chat/completions", "/v1beta"),
        (ANY, "/v1beta/models/gemini-9:generateContent", "/v1"),
        (ANY, "", "/v1"),
        (ANY, "/openai", "/openai/v1"),
        ("openai", "/v1/account/gateway/openai/chat/completions", "/v1/account/gateway/openai"),
        ("openai", "/v2/proxy", "/v2/proxy/v1"),
        ("zai", "/v1", "/v1"),
        ("zai", "/api/coding/paas/v4", "/api/coding/paas/v4"),
        ("cerebras", "/v2/proxy", "/v2/proxy"),
        ("cerebras", "", "/v1"),
    ],
)
def test_the_openai_wires_go_where_the_address_says(home, kind, typed, chat):
    found = bases(home, HOST + typed, kind)
    assert (found["chat"], found["responses"]) == (HOST + chat, HOST + chat)


@pytest.mark.parametrize(
    ("kind", "typed", "wire", "base"),
    [
        (ANY, "https://models.github.ai/inference", "chat", "https://models.github.ai/inference"),
        (ANY, f"{HOST}/v4/a/v1", "messages", f"{HOST}/v4/a"),
        (ANY, "localhost:9", "chat", "http://localhost:9/v1"),
        (ANY, "[::1]:9/v1", "chat", "http://[::1]:9/v1"),
        ("minimax", "https://api.minimax.io/v1", "chat", "https://api.minimax.io/v1"),
        ("minimax", "https://api.minimax.io", "messages", "https://api.minimax.io/anthropic"),
        ("groq", "https://api.groq.com/v1", "chat", "https://api.groq.com/openai/v1"),
        ("deepseek", f"{HOST}/v1/chat/completions", "responses", HOST),
    ],
)
def test_what_is_known_of_a_host_or_a_wire_counts(home, kind, typed, wire, base):
    assert bases(home, typed, kind)[wire] == base


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (f"{HOST}/accounts/${{ACCOUNT_ID}}/v1", "a blank to fill in: ${ACCOUNT_ID}"),
        ("https://<your resource>.example", "a blank to fill in: <your resource>"),
        (f"{HOST}/{{account_id}}", "a blank to fill in: {account_id}"),
        (f'"{HOST}"', "must be an address"),
        ("https://h.example,", "must be an address"),
        ("https://h.example:0", "must be an address"),
        ("ftp://h.example", "must be an address"),
        ("[oops", "must be an address"),
        (f"{HOST}/a b", "must be an address"),
        (f"{HOST}/v1\u200b", "must be an address"),
        ("https://me@h.example", "no user"),
        ("https://:word@h.example", "no user"),
    ],
)
def test_an_address_that_cannot_be_right_is_refused(home, typed, cause):
    home.settings.write_text(f"[providers.x]\nbase_url = '{typed}'", "utf-8")
    with pytest.raises(FileError) as refused:
        providers(home)
    assert cause in str(refused.value)


def absent(server, *paths):
    server.routes |= dict.fromkeys(paths, Raw({}, 404))


@pytest.mark.parametrize(("path", "has_list"), [("/inference", True), ("/inference", False), ("", True)])
def test_a_server_settles_whether_its_base_has_a_version(home, serve, path, has_list):
    server = serve()
    absent(server, f"{path}/v1/models", f"{path}/v1/chat/completions")
    server.routes |= {f"{path}/models": {"data": [{"id": "m"}]}} if has_list else {}
    declared = "" if has_list else 'discover = false\nmodels = ["m"]'
    home.write(f'[providers.x]\nbase_url = "{server.url}{path}"\n{declared}')
    assert [plan(home, model="x:m").endpoint for _ in range(2)] == [server.url + path] * 2
    server.stop()
    assert home.context().refresh(force=True).providers["x"].address == server.url + path


def test_a_server_that_answers_under_its_version_stays_there(home, serve):
    server = serve()
    absent(server, "/openai/v1/models")
    home.write(f'[providers.x]\nbase_url = "{server.url}/openai"\ndiscover = false\nmodels = ["m"]')
    assert plan(home, model="x:m").endpoint == f"{server.url}/openai/v1"
    absent(server, "/openai/v1/chat/completions", "/openai/chat/completions")
    assert plan(home, model="x:m").endpoint == f"{server.url}/openai/v1"


@pytest.mark.parametrize(
    ("host", "root"),
    [
        (":8000", "http://127.0.0.1:8000"),
        ("10.0.0.0", "http://10.0.0.0:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
        ("[fd00::2]", "http://[fd00::2]:11434"),
        ("fd00::1:2", "http://[fd00::1:2]:11434"),
        (' " box:9 " ', "http://box:9"),
        ("'box'", "http://box:11434"),
        ("box:", "http://box:11434"),
        ("box:65536", "http://box:11434"),
        ("box:65535", "http://box:65535"),
        ("box:-1", "http://box:11434"),
        ("box/ollama/", "http://box:11434/ollama"),
        ("http://box", "http://box"),
        ("https://box:8443/ollama", "https://box:8443/ollama"),
        ("http://:9", "http://127.0.0.1:9"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollama_host_takes_every_form_that_ollama_does(home, host, root):
    home.env.update(OLLAMA_HOST=host, OLLAMA_API_KEY=KEY)
    found, is_cloud = providers(home)["ollama"], host == "ollama.com"
    assert (found.root, found.preset.local) == (root, not is_cloud)
    assert key_of(home, "ollama") == ("OLLAMA_API_KEY" if is_cloud else None)


@pytest.mark.parametrize(
    ("name", "answer", "start"),
    [
        ("amazon-bedrock", " eu-west-1\n", "https://bedrock-mantle.eu-west-1.api.aws/v1"),
        ("databricks", "https://dbc-1.example/", "https://dbc-1.example/ai-gateway/"),
        ("databricks", "dbc-1.example", "https://dbc-1.example/ai-gateway/"),
        ("neon", "br-1.example", "https://br-1.example/ai-gateway/"),
    ],
)
def test_a_blank_is_filled(name, answer, start):
    preset = GENERATED[name]
    assert filled_in(preset, {preset.blanks[0]: answer}).startswith(start)


@pytest.mark.parametrize("name", ["amazon-bedrock", "snowflake-cortex", "cloudflare-workers-ai"])
@pytest.mark.parametrize("answer", ["", "other.example/", "a#", "a b", "..", "https://a.example"])
def test_a_blank_cannot_change_the_rest_of_its_address(name, answer):
    preset = GENERATED[name]
    with pytest.raises(ValueError, match="must be only letters" if answer else "is missing"):
        filled_in(preset, {preset.blanks[0]: answer})


def test_a_stored_key_follows_a_path_but_not_a_host(home, serve, os_keyring):
    server, other = serve(["m"]), serve(["m"])
    for url in (server.url, f"{server.url}/v2/x/v1", other.url):
        home.write(f'[providers.zai]\ntype = "zai"\nbase_url = "{url}"')
        if not os_keyring.passwords:
            home.context().store_key("zai", KEY)
        assert key_of(home, "zai") == (None if url == other.url else "the OS keyring")
    assert (offered(home), other.requests) == ([], [])
