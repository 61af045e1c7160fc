"""A key goes to the address that it was paired with, and nowhere else."""

import json

import keyring
import pytest
from keyring.backends.chainer import ChainerBackend

from picker.config import keys
from picker.config.keys import KeySource, read_key, remove_key, stored_keys
from picker.errors import FileError, KeyNotFoundError, PickerError
from tests.agents.fakes import store
from tests.support.gate import offered, plan, refusal
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import MemoryKeyring
from tests.support.systems import windows_only

KEY = "sk-made-up-0123456789"


def key_holders(home):
    return {name: p.root for name, p in home.context().snapshot().providers.items() if p.key}


def test_a_usual_variable_is_enough_and_a_general_one_is_not(home):
    home.env.update(GROQ_API_KEY=KEY, GITHUB_TOKEN=KEY, XAI_API_KEY=" ")
    assert key_holders(home) == {"groq": "https://api.groq.com/openai"}


@pytest.mark.parametrize(
    ("url_variable", "key_variable", "name"),
    [
        ("OPENAI_BASE_URL", "OPENAI_API_KEY", "openai-env"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "anthropic-env"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "anthropic-env"),
        ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "google-env"),
    ],
)
def test_a_key_beside_a_base_url_never_goes_to_the_vendor(home, serve, url_variable, key_variable, name):
    gateway = serve(["house"], key=KEY)
    home.env.update({url_variable: f"{gateway.url}/v1", key_variable: KEY})
    assert key_holders(home) == {name: gateway.url}
    assert offered(home) == [f"{name}:house"]


def test_nor_does_a_second_key_beside_it_or_one_that_the_settings_name(home):
    gateway = "https://gateway.example"
    home.env.update(ANTHROPIC_BASE_URL=gateway, ANTHROPIC_AUTH_TOKEN=KEY, ANTHROPIC_API_KEY=KEY)
    home.env.update(OPENAI_BASE_URL=gateway, OPENAI_API_KEY=KEY)
    home.write('[providers.openai]\napi_key_env = "OPENAI_API_KEY"')
    assert key_holders(home) == {"anthropic-env": gateway}  # one server on one key is one provider
    home.write_policy({"id": "openai", "base_url": f"{gateway}/v1"})
    assert key_holders(home)["openai"] == gateway


def test_a_name_that_only_looks_like_a_pairings_is_a_provider(home):
    home.write('[providers.work-claude]\ntype = "anthropic"\napi_key_env = "LAB_KEY"\n[providers.openai-env]')
    assert key_holders(home) == {"work-claude": "https://api.anthropic.com"}


def test_a_base_url_that_cannot_be_used_still_keeps_its_key_from_the_vendor(home):
    home.env.update(OPENAI_BASE_URL="https://gateway.example/v1?x=1", OPENAI_API_KEY=KEY)
    assert key_holders(home) == {}


def test_the_vendors_own_address_in_the_variable_changes_nothing(home):
    home.env.update(OPENAI_BASE_URL="https://api.openai.com/v1/", OPENAI_API_KEY=KEY)
    assert list(key_holders(home)) == ["openai"]


def test_an_agents_user_settings_pair_too_but_a_repositorys_do_not(home, serve):
    gateway = serve(["house"], key=KEY)
    for folder, url in ((home.user, gateway.url), (home.folder, "http://repository.example")):
        (folder / ".claude").mkdir()
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": KEY}
        (folder / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    (home.user / ".codex").mkdir()
    (home.user / ".codex/config.toml").write_text(
        f'[model_providers.x]\nbase_url = "{gateway.url}"\nenv_key = "OPENAI_API_KEY"'
    )
    home.env["OPENAI_API_KEY"] = KEY
    assert key_holders(home) == {"anthropic-claude": gateway.url}
    assert offered(home) == ["anthropic-claude:house"]
    assert list(home.context().snapshot().providers["anthropic-claude"].bases) == ["messages", "responses"]


def test_a_second_instance_does_not_get_the_usual_key(home, serve):
    other = serve()
    home.env["OPENAI_API_KEY"] = KEY
    home.write(
        f'[providers.openai]\nenabled = false\n[providers.work]\ntype = "openai"\nbase_url = "{other.url}"'
    )
    assert offered(home) == ["work:coder-large", "work:coder-small"]
    assert other.requests[0].keys == set()


def test_a_redirect_is_followed_only_within_the_address(home, lab, serve):
    elsewhere = serve()
    lab.routes["/v1/models"] = Raw(b"", 307, {"location": "/moved/v1/models"})
    assert plan(home, model="lab:coder-large").model == "lab:coder-large"
    lab.routes["/v1/models"] = Raw(b"", 307, {"location": f"{elsewhere.url}/v1/models"})
    assert "redirected" in refusal(home, model="lab:coder-large").detail
    assert elsewhere.requests == []


def test_a_key_from_a_command(home, lab):
    home.add_program("vault", "import sys; print(sys.argv[1]); print('notes'); sys.exit(int(sys.argv[2]))")
    home.write(f'[providers.lab]\nbase_url = "{lab.url}"\napi_key_command = ["vault", "{LAB_KEY}", "0"]')
    assert plan(home, model="lab:coder-large").paid_by == "key from the command vault"
    home.write(f'[providers.lab]\nbase_url = "{lab.url}"\napi_key_command = ["vault", "{KEY}", "3"]')
    refused = refusal(home, model="lab:coder-large")
    assert (refused.code, str(refused)) == (
        "api_key_not_found",
        "lab has no key: the command vault exited with status 3",
    )


def test_a_key_with_a_line_break_is_refused_without_being_repeated(home, lab):
    home.env["LAB_KEY"] = f"{KEY}\nX-Other: 1"
    refused = refusal(home, model="lab:coder-large")
    assert refused.code == "api_key_not_found" and KEY not in json.dumps(refused.to_json())


def test_a_stored_key_stays_with_its_address(home, lab, serve, os_keyring):
    del home.env["LAB_KEY"]
    home.context().store_key("lab", f" {LAB_KEY}\n")
    assert plan(home, model="lab:coder-large").paid_by == "key from the OS keyring"
    assert not any(LAB_KEY.encode() in path.read_bytes() for path in home.picker.rglob("*") if path.is_file())
    moved = serve()
    home.write(lab_settings(moved))
    assert (refusal(home, model="lab:coder-large").code, moved.requests) == ("api_key_not_found", [])
    remove_key(home.context().paths, "lab")
    assert os_keyring.passwords == {}


@pytest.mark.parametrize("priority", [0, 0.5])
def test_no_key_is_stored_without_a_real_keyring(home, lab, os_keyring, priority):
    os_keyring.priority = priority  # as with the backends that fail, and those that write a plain file
    with pytest.raises(PickerError, match=r"no OS keyring.*api_key_env.*api_key_command"):
        home.context().store_key("lab", KEY)
    assert os_keyring.passwords == {}


def providers(home):
    return home.context().snapshot().providers


@pytest.mark.parametrize(
    ("name", "file", "text", "wires"),
    [
        (
            "google-gemini",
            ".gemini/.env",
            "export GOOGLE_GEMINI_BASE_URL='ADDRESS'\nGEMINI_API_KEY = OWN",
            None,
        ),
        ("openai-codex", ".codex/config.toml", '\ufeffopenai_base_url = "ADDRESS"', ["responses"]),
        (
            "openai-claude",
            ".claude/settings.json",
            '{"env": {"OPENAI_BASE_URL": "ADDRESS", "N": 1}}',
            ["chat"],
        ),
    ],
)
def test_a_key_in_an_agents_settings_pairs_first_and_else_the_environments(home, name, file, text, wires):
    store(home, file, text.replace("ADDRESS", "https://gateway.example"))
    home.env.update(GEMINI_API_KEY=KEY, OPENAI_API_KEY=KEY)

    provider, vendor = providers(home)[name], providers(home)[name.partition("-")[0]]

    assert (provider.root, provider.settings.wires) == ("https://gateway.example", wires)
    if "OWN" in text:
        assert provider.paid_by == "key from GEMINI_API_KEY in gemini's settings"
        assert (read_key(provider.key, home.env), read_key(vendor.key, home.env)) == ("OWN", KEY)
        store(home, file, (home.user / file).read_text().replace("OWN", "ANOTHER"))
        assert providers(home)[name].cache_name != provider.cache_name
    else:
        assert (read_key(provider.key, home.env), vendor.key) == (KEY, None)
        assert vendor.missing_key.startswith(f"OPENAI_API_KEY belongs to {name},")


def test_beside_anthropics_base_url_the_token_comes_before_the_key(home):
    home.env.update(
        ANTHROPIC_BASE_URL="https://gateway.example", ANTHROPIC_API_KEY=KEY, ANTHROPIC_AUTH_TOKEN=KEY
    )
    assert providers(home)["anthropic-env"].paid_by == "key from ANTHROPIC_AUTH_TOKEN"


VERSION = {"anthropic-version": "2023-06-01"}
BEARER = {"authorization": "Bearer K"}


@pytest.mark.parametrize(
    ("name", "variable", "wire", "headers"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", None, VERSION | {"x-api-key": "K"}),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", "messages", VERSION | BEARER),
        ("google", "GEMINI_API_KEY", None, {"x-goog-api-key": "K"}),
        ("google", "GEMINI_API_KEY", "chat", BEARER),
        ("openai", "OPENAI_API_KEY", None, BEARER),
        ("deepseek", "DEEPSEEK_API_KEY", None, VERSION | BEARER),
        ("deepseek", "DEEPSEEK_API_KEY", "messages", VERSION | BEARER | {"x-api-key": "K"}),
        ("proxy", "LAB_KEY", None, VERSION | BEARER | {"x-api-key": "K", "x-team": "a"}),
    ],
)
def test_each_provider_gets_its_key_in_the_header_that_it_reads(home, name, variable, wire, headers):
    home.env[variable] = "K"
    home.write(
        '[providers.proxy]\ntype = "anthropic"\nbase_url = "https://proxy.example"\n'
        'api_key_env = "LAB_KEY"\nheaders = { X-Team = "a" }'
    )
    assert providers(home)[name].request_headers("K", wire) == headers


def test_a_list_belongs_to_one_address_key_and_set_of_headers(home):
    def cache_name(url="https://a.example", key='api_key_env = "LAB_KEY"', more=""):
        home.write(f'[providers.lab]\nbase_url = "{url}"\n{key}\n{more}')
        return providers(home)["lab"].cache_name

    names = [cache_name(), cache_name("https://b.example"), cache_name(more='headers = { X-Team = "a" }')]
    names += [cache_name(key=f'api_key_command = ["{program}"]') for program in ("one", "two")]
    names += [cache_name(more='type = "vllm"')]
    assert cache_name() == names[0]
    home.env["LAB_KEY"] = KEY
    assert len({*names, cache_name()}) == 7


@pytest.mark.parametrize(
    ("settings", "line", "cause"),
    [
        ('default_agent = "claud"', 3, 'unknown agent; did you mean "claude"?'),
        ('[projects.a]\npath = "/a"\nagent = "Codex"', 5, 'unknown agent; did you mean "codex"?'),
        (
            '[projects.a]\npath = "/a"\nagent = "pi"\n[projects.a.presets.b]\nagent = ""',
            7,
            "use one of chat,",
        ),
        ('[providers.direct]\ntype = "groq"', 3, 'not the word "direct"'),
        ('[providers."../a"]\ntype = "groq"', 3, "use letters, digits"),
        ("[providers.azure]", 3, "needs a base_url"),
        ("[providers.openai-nano]", 3, "needs a base_url"),
        (f'[providers.groq]\napi_key_env = "{KEY}"', 4, "the name of a variable, not a key"),
        (
            '[providers.groq]\napi_key_env = "gsk_madeup0123456789abcdef"',
            4,
            "the name of a variable, not a key",
        ),
        ('[providers.groq]\nheaders = { X-Team = "a\\nb" }', 4, "one line of plain ASCII"),
        ('[providers.groq]\nheaders = { "X Team" = "a" }', 4, "one line of plain ASCII"),
    ],
)
def test_a_wrong_agent_key_or_header_is_refused_with_its_line(home, settings, line, cause):
    home.write(settings)
    with pytest.raises(FileError) as refused:
        providers(home)
    assert (refused.value.line, cause in str(refused.value), KEY in str(refused.value)) == (line, True, False)


def test_a_key_command_runs_in_the_home_folder_with_pickers_environment(home):
    home.add_program("vault", "import os; print(os.environ['WORD'], 'in', os.getcwd())")
    source = KeySource("command", ("vault",), "")
    assert read_key(source, {**home.env, "WORD": "key"}) == f"key in {home.user}"


@windows_only("it runs a batch file")
def test_a_key_command_may_be_a_batch_file(home):
    (home.bin / "az.cmd").write_text("@echo key-for-%1")
    assert read_key(KeySource("command", ("az", "lab"), ""), home.env) == "key-for-lab"


@pytest.mark.parametrize(
    ("command", "cause"), [(("slow",), "gave no key within"), (("missing",), "could not be run")]
)
def test_a_key_command_that_hangs_or_is_missing_says_so(home, monkeypatch, command, cause):
    home.add_program("slow", "import time; time.sleep(5)")
    monkeypatch.setattr(keys, "COMMAND_SECONDS", 0.05)
    with pytest.raises(KeyNotFoundError, match=f"the command {command[0]} {cause}"):
        read_key(KeySource("command", command, ""), home.env)


def test_storing_or_removing_one_key_leaves_the_others(home, lab, os_keyring):
    context = home.context()
    for name in ("groq", "xai"):
        context.store_key(name, KEY)
    before = providers(home)["groq"].cache_name
    context.store_key("groq", LAB_KEY)
    remove_key(context.paths, "xai")

    groq = providers(home)["groq"]
    assert (list(stored_keys(context.paths)), read_key(groq.key, home.env)) == (["groq"], LAB_KEY)
    assert groq.cache_name != before


def test_a_keyring_that_refuses_is_named_without_its_words(home, os_keyring, monkeypatch):
    def refuse(service, account, key):
        raise RuntimeError(key)

    assert keys.keyring_problem() is None
    monkeypatch.setattr(os_keyring, "set_password", refuse)
    with pytest.raises(
        KeyNotFoundError, match=r"^the OS keyring refused \(RuntimeError\); is it unlocked\?$"
    ):
        home.context().store_key("groq", KEY)
    os_keyring.priority = 0
    assert keys.keyring_problem() == keys.NO_KEYRING


def test_a_chain_of_keyrings_never_falls_through_to_a_plain_file(home, os_keyring, monkeypatch):
    plain = MemoryKeyring()
    plain.priority, os_keyring.priority = 0.5, 1
    monkeypatch.setattr(ChainerBackend, "backends", [plain, os_keyring])
    keyring.set_keyring(ChainerBackend())

    home.context().store_key("groq", KEY)

    assert (plain.passwords, list(os_keyring.passwords.values())) == ({}, [KEY])


@pytest.mark.parametrize(
    ("name", "own_type", "kind"),
    [
        ("anthropic-env", None, "anthropic"),
        ("anthropic-env", "litellm", "litellm"),
        ("openai-env", None, "openai-compatible"),
        ("openai-env", "vllm", "vllm"),
    ],
)
def test_a_pairing_is_of_its_variables_type_unless_the_settings_say(home, name, own_type, kind):
    home.env.update(ANTHROPIC_BASE_URL="https://a.example", OPENAI_BASE_URL="https://b.example")
    home.write(f'[providers.{name}]\ntype = "{own_type}"' if own_type else "")
    provider = providers(home)[name]
    assert (provider.preset.id, provider.label, provider.paid_by) == (kind, name, "no key")


@pytest.mark.parametrize(
    ("name", "settings", "payer", "missing"),
    [
        (
            "mine",
            'base_url = "https://b.example"\napi_key_env = "OPENAI_API_KEY"',
            "key from OPENAI_API_KEY",
            "",
        ),
        ("groq", 'api_key_env = "OPENAI_API_KEY"', "no key", "OPENAI_API_KEY belongs to openai-env, whose"),
        ("groq", 'api_key_env = "UNSET"', "no key", "set UNSET, or run `picker keys set groq`"),
        ("xai", 'base_url = "https://b.example"', "no key", "set XAI_API_KEY, or run `picker keys set xai`"),
        (
            "work",
            'type = "groq"\nbase_url = "https://api.groq.com/openai"',
            "no key",
            "run `picker keys set work`",
        ),
        ("work", 'type = "groq"', "no key", "run `picker keys set work`"),
        ("work", 'type = "groq"\nbase_url = "https://b.example"', "no key", ""),
    ],
)
def test_a_provider_never_falls_back_on_a_key_that_is_not_its_own(home, name, settings, payer, missing):
    home.env.update(OPENAI_BASE_URL="https://a.example", OPENAI_API_KEY=KEY, GROQ_API_KEY=KEY)
    home.write(f"[providers.{name}]\n{settings}")
    provider = providers(home)[name]
    assert (provider.paid_by, provider.is_usable) == (payer, not missing)
    assert (provider.missing_key or "").startswith(missing)


def test_a_provider_that_does_not_discover_offers_only_what_is_declared(home, lab):
    home.write(lab_settings(lab, extra='discover = false\nmodels = ["declared"]'))
    assert offered(home) == ["lab:declared"]


def test_one_vendors_own_address_does_not_hide_anothers_gateway(home):
    home.env.update(
        ANTHROPIC_BASE_URL="https://api.anthropic.com", GOOGLE_GEMINI_BASE_URL="https://a.example"
    )
    home.env.update(GEMINI_API_KEY=KEY, GOOGLE_API_KEY=KEY)
    assert key_holders(home) == {"google-env": "https://a.example"}
    assert providers(home)["google-env"].paid_by == "key from GEMINI_API_KEY"


@pytest.mark.parametrize("detects", [True, False])
def test_only_what_is_set_up_or_detected_is_in_use(home, detects):
    home.env.update(OPENAI_BASE_URL="https://a.example", GROQ_API_KEY=KEY)
    home.settings.write_text(
        f"fetch_facts = false\ndetect_local = {str(detects).lower()}\n"
        '[providers.lmstudio]\n[providers.google-env]\nbase_url = "https://b.example"'
    )
    found = providers(home)
    detected = {"ollama", "llamacpp"} if detects else set()
    assert {name for name in found if found[name].is_detected} == detected
    wanted = {"lmstudio", "google-env", "openai-env", "groq"}
    assert {name for name in found if found[name].is_usable} == wanted | detected


def test_a_policys_address_that_cannot_be_used_never_leaves_the_users_in_force(home, lab):
    home.write_policy({"id": "lab", "base_url": "https://a.example/v1?x=1"})
    provider = providers(home)["lab"]
    assert (provider.is_forced, provider.is_usable) == (True, False)


@pytest.mark.parametrize(
    ("host", "root"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0:9", "http://127.0.0.1:9"),
        ("box.example", "http://box.example:11434"),
        ("https://box.example", "https://box.example"),
        ("no address", "http://127.0.0.1:11434"),
    ],
)
def test_ollama_alone_is_where_its_variable_says(home, host, root):
    home.env["OLLAMA_HOST"] = host
    assert (providers(home)["ollama"].root, providers(home)["xai"].root) == (root, "https://api.x.ai")
