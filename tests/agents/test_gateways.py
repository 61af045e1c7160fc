"""A gateway that is set up in an agent's own settings works with no other set-up."""

import json
import sys
import time

import pytest

from picker.agents.registry import AGENTS
from picker.catalog.facts import Facts
from picker.gate.command import withheld_environment
from picker.gate.connection import connect
from picker.providers.presets import PRESETS
from picker.state.doctor import examine
from picker.state.health import provider_health
from tests.agents.fakes import plan_on, store
from tests.agents.gateways import (
    CLAUDE,
    CODEX,
    FAR,
    KEY,
    OPENCODE,
    OPENCODE_AUTH,
    OTHER,
    PI,
    carried,
    claude,
    codex,
    line,
    offered,
    opencode,
    pairings,
    pi,
    printing,
    providers,
)
from tests.support.gate import plan as plan_for
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw


def test_a_gateway_that_has_a_list_offers_only_that_and_a_rejected_key_offers_nothing(home, serve):
    gateway = serve(["listed"], key=KEY)
    claude(home, gateway.url, {"ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_MODEL": "named"})
    assert list(offered(home)) == ["anthropic-claude:listed"]

    claude(home, gateway.url, {"ANTHROPIC_AUTH_TOKEN": OTHER, "ANTHROPIC_MODEL": "named"})
    assert not offered(home)


def test_a_change_of_the_named_models_counts_at_once(home, serve):
    gateway = serve()
    gateway.routes["/v1/models"] = Raw({}, 404)
    for model in ("first", "second"):
        pi(home, f"{gateway.url}/v1", models=[{"id": model}, {"id": "-flag"}, {"id": "far", "baseUrl": FAR}])
        assert list(offered(home)) == [f"mine-pi:{model}"]


def test_claude_codes_own_key_comes_before_its_helper_and_that_before_the_environments(home):
    home.env["ANTHROPIC_API_KEY"] = OTHER
    claude(
        home, env={"ANTHROPIC_API_KEY": "second", "ANTHROPIC_AUTH_TOKEN": "first"}, apiKeyHelper="echo helped"
    )
    assert carried(home, "anthropic-claude")[0] == "first"

    claude(home, apiKeyHelper="echo helped")
    assert carried(home, "anthropic-claude")[0] == "helped"


def test_the_helper_serves_the_environments_address_only_if_that_has_no_key(home):
    store(home, CLAUDE, {"apiKeyHelper": "echo helped"})
    assert pairings(home) == []

    home.env["ANTHROPIC_BASE_URL"] = FAR
    assert pairings(home) == ["anthropic-claude"] and carried(home, "anthropic-claude")[0] == "helped"

    home.env["ANTHROPIC_AUTH_TOKEN"] = KEY
    assert pairings(home) == ["anthropic-env"]


def test_the_environments_headers_stay_with_the_environments_address(home):
    home.env["ANTHROPIC_CUSTOM_HEADERS"] = f"X-Key: {KEY}"
    claude(home)
    assert carried(home, "anthropic-claude")[1] == {"x-key": KEY}

    home.env["ANTHROPIC_BASE_URL"] = "https://other.test"
    assert (carried(home, "anthropic-claude")[1], carried(home, "anthropic-env")[1]) == ({}, {"x-key": KEY})


def test_a_failing_helper_is_named_without_its_text(home, serve):
    claude(home, serve().url, apiKeyHelper=f"echo {KEY} && exit 3")

    (health,) = provider_health(home.context().refresh())

    assert health.text == "no key: apiKeyHelper in claude's settings exited with status 3"


def test_gemini_clis_gateway_has_its_headers_and_its_model(home):
    lines = [
        f"GOOGLE_GEMINI_BASE_URL={FAR}",
        'GEMINI_CLI_CUSTOM_HEADERS="X-A: 1, 2, X-B: 3" # note',
        "GEMINI_MODEL=g",
    ]
    store(home, ".gemini/.env", "\n".join(lines))

    assert carried(home, "google-gemini")[1] == {"x-a": "1, 2", "x-b": "3"}
    assert list(providers(home)["google-gemini"].extras.models) == ["g"]


@pytest.mark.parametrize(
    ("more", "key"),
    [
        ("", None),
        ('experimental_bearer_token = "written"', "written"),
        ('env_key = "IN_FILE"', "filed"),
        ('env_key = "LAB_KEY"\nexperimental_bearer_token = "written"', LAB_KEY),
        ("auth = {{ command = {}, args = {} }}", ".codex"),
    ],
)
def test_codexs_provider_gets_the_key_that_codex_would_send_and_never_openais(home, more, key):
    program, *arguments = printing("os.path.basename(os.getcwd())")
    home.env["OPENAI_API_KEY"] = OTHER
    store(home, ".codex/.env", "IN_FILE=filed")
    store(home, ".codex/auth.json", {"OPENAI_API_KEY": OTHER})
    more = more.format(json.dumps(program), json.dumps(arguments))
    codex(home, more=more, top='model_provider = "mine"')

    assert carried(home, "mine-codex")[0] == key
    assert providers(home)["openai"].key


def test_codexs_profiles_name_models_and_providers(home):
    home.env["OPENAI_API_KEY"] = OTHER
    store(home, ".codex/auth.json", {"OPENAI_API_KEY": KEY})
    codex(
        home,
        more='wire_api = "chat"\n[profiles.old]\nmodel_provider = "mine"\nmodel = "a"',
        top='model = "gpt"',
    )
    store(home, ".codex/new.config.toml", 'model_provider = "mine"\nmodel = "b"\nmodel_context_window = 9')
    store(home, ".codex/x.config.toml", '[model_providers.mine]\nbase_url = "https://other.test/v1"')
    signed_in = 'base_url = "https://third.test"\nrequires_openai_auth = true'
    store(home, ".codex/y.config.toml", f'model_provider = "y"\n[model_providers.y]\n{signed_in}')

    found = providers(home)

    assert pairings(home) == ["mine-codex", "mine2-codex"]
    assert {model: facts.context for model, facts in found["mine-codex"].extras.models.items()} == {
        "a": None,
        "b": 9,
    }
    assert found["mine2-codex"].bases == {"chat": "https://other.test/v1"}


def test_azure_offers_the_deployment_that_is_named(home):
    codex(home, "https://mine.openai.azure.com/openai", top='model_provider = "mine"\nmodel = "deployed"')

    snapshot = home.context().snapshot()

    assert list(snapshot.offer().models) == ["mine-codex:deployed"]
    assert snapshot.providers["mine-codex"].bases == {"responses": "https://mine.openai.azure.com/openai"}


def test_a_variable_that_is_not_set_is_asked_for_unless_the_server_is_local(home):
    codex(home, more='env_key = "MINE_KEY"')
    assert providers(home)["mine-codex"].missing_key == "set MINE_KEY, or run `picker keys set mine-codex`"

    codex(home, "http://127.0.0.1:1/v1", 'env_key = "MINE_KEY"')
    assert providers(home)["mine-codex"].is_usable


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{env:LAB_KEY}", LAB_KEY),
        ("a-{env:LAB_KEY}{env:UNSET}", f"a-{LAB_KEY}"),
        ("{file:~/key}", "at home"),
        ("{file:{env:HOME}/key}", "at home"),
        ("{file:./key}", "beside it"),
    ],
)
def test_opencodes_variables_and_files_are_filled_in(home, text, value):
    store(home, "key", "at home\n")
    store(home, ".config/opencode/key", "beside it\n")
    store(home, OPENCODE_AUTH, {"mine": {"type": "api", "key": OTHER}})
    home.env.update(HOST="gateway.test", PART="v1")
    opencode(home, "https://{env:HOST}/${PART}", apiKey=text, headers={"X-Own": text})

    assert carried(home, "mine-opencode") == (value, {"x-own": value})
    assert providers(home)["mine-opencode"].address == f"{FAR}/v1"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("LAB_KEY", LAB_KEY),
        ("$LAB_KEY", LAB_KEY),
        ("${LAB_KEY}", LAB_KEY),
        ("a-${LAB_KEY}-$$b$!", f"a-{LAB_KEY}-$b!"),
        ("EMPTY", "EMPTY"),
        ("!echo printed", "printed"),
    ],
)
def test_pis_variables_and_commands_are_filled_in(home, text, value):
    pi(home, apiKey=text, headers={"X-Own": text, "X-Unset": "Bearer $UNSET"})

    assert carried(home, "mine-pi") == (value, {"x-own": value})


@pytest.mark.parametrize(
    ("set_up", "bases"),
    [
        (lambda home: opencode(home, f"{FAR}/ai"), {"chat": f"{FAR}/ai"}),
        (lambda home: opencode(home, f"{FAR}/v4/x/v1/"), {"chat": f"{FAR}/v4/x/v1"}),
        (lambda home: opencode(home, row={"npm": "@ai-sdk/openai"}), {"responses": f"{FAR}/v1"}),
        (lambda home: opencode(home, row={"npm": "@ai-sdk/anthropic"}), {"messages": FAR}),
        (lambda home: opencode(home, name="anthropic"), {"messages": FAR}),
        (lambda home: opencode(home, f"{FAR}/v1beta", {"npm": "@ai-sdk/google"}), {"gemini": FAR}),
        (lambda home: pi(home, FAR, api="anthropic-messages"), {"messages": FAR}),
        (lambda home: pi(home, FAR, name="anthropic"), {"messages": FAR}),
        (lambda home: pi(home, models=[{"id": "m", "api": "openai-responses"}]), {"responses": f"{FAR}/v1"}),
        (lambda home: pi(home, name="My / server ✓"), {"chat": f"{FAR}/v1"}),
    ],
)
def test_a_server_is_spoken_to_as_the_agent_speaks_to_it(home, set_up, bases):
    set_up(home)

    assert [providers(home)[name].bases for name in pairings(home)] == [bases]


@pytest.mark.parametrize(
    "config",
    [
        {"provider": {"groq": {"api": FAR, "npm": "@ai-sdk/amazon-bedrock"}}},
        {"provider": {"groq": {"api": FAR}}, "disabled_providers": ["groq"]},
        {"provider": {"groq": {"api": FAR}}, "enabled_providers": ["other"]},
        {"provider": {"groq": {"api": "http://["}}},
        {"provider": {"x": {"api": "ftp://a.test", "env": ["GROQ_API_KEY"]}}},
    ],
)
def test_a_server_that_cannot_be_used_is_not_offered_and_its_key_goes_nowhere_else(home, config):
    home.env["GROQ_API_KEY"] = KEY
    store(home, OPENCODE, config)

    assert (pairings(home), providers(home)["groq"].key) == ([], None)


def test_a_vendors_key_in_a_gateways_header_does_not_go_to_the_vendor(home):
    home.env["ANTHROPIC_API_KEY"] = KEY
    codex(home, more='env_http_headers = { x-api-key = "ANTHROPIC_API_KEY" }')

    assert providers(home)["anthropic"].key is None


def test_nothing_beside_an_address_follows_the_provider_to_another(home):
    pi(home, apiKey=KEY, headers={"X-Key": OTHER})
    home.write('[providers.mine-pi]\nheaders = { X-KEY = "own" }')
    assert carried(home, "mine-pi") == (KEY, {"X-KEY": "own"})

    home.write('[providers.mine-pi]\nbase_url = "https://other.test"')
    assert carried(home, "mine-pi") == (None, {})


def test_settings_for_a_server_that_the_agent_no_longer_has_do_no_harm(home):
    home.write("[providers.mine-pi]\nenabled = false")

    assert "mine-pi" not in providers(home)


def test_a_repositorys_settings_are_never_read(home, monkeypatch):
    monkeypatch.chdir(home.folder)
    for set_up in (claude, codex, opencode, pi):
        set_up(home)
    assert len([server for agent in AGENTS.values() for server in agent.user_servers(home.env)]) == 4
    for folder in (".claude", ".codex", ".config", ".pi"):
        (home.user / folder).rename(home.folder / folder)
    home.env.update(CLAUDE_CONFIG_DIR=".claude", CODEX_HOME=".codex", PI_CODING_AGENT_DIR=".pi/agent")
    home.env.update(OPENCODE_CONFIG=OPENCODE, XDG_CONFIG_HOME=".config")

    assert pairings(home) == []


@pytest.mark.parametrize("junk", [None, 3, "x", [[]], {"a": {}}, True])
def test_a_setting_of_the_wrong_type_costs_only_itself(home, junk):
    claude(home, "https://a.test", {"ANTHROPIC_MODEL": junk}, apiKeyHelper=junk, availableModels=junk)
    opencode(
        home, "https://b.test", {"models": {"m": {"limit": junk, "cost": junk}}, "env": junk}, headers=junk
    )
    pi(home, "https://c.test", headers=junk, apiKey=junk, models=[junk, {"id": "m", "contextWindow": junk}])

    assert pairings(home) == ["anthropic-claude", "mine-opencode", "mine-pi"]


def test_its_secrets_are_withheld_from_agents_and_hidden_in_text(home, lab):
    secrets = {f"SECRET_{letter}": f"made-up-secret-{letter}-0" for letter in "ABCDE"}
    a, b, c, d, e = secrets.values()
    home.env.update(secrets, TEAM="the-blue-team-1", ANTHROPIC_CUSTOM_HEADERS="X-Key: 1")
    headers = 'env_http_headers = { X-Token = "SECRET_B", X-Team = "TEAM" }'
    codex(
        home,
        f"{lab.url}/v1",
        f'experimental_bearer_token = "{a}"\n{headers}\nquery_params = {{ key = "{e}" }}',
    )
    opencode(home, headers={"Authorization": "Bearer {env:SECRET_C}"})
    pi(home, apiKey="team:${SECRET_D}")
    lab.key = a
    context = home.context()

    env = withheld_environment(context, plan_on(home, lab, "pi"))
    connection = connect(context, plan_for(home, model="mine-codex:coder-large"))

    assert {*secrets, "TEAM", "ANTHROPIC_CUSTOM_HEADERS"} & set(env) == {"TEAM"}
    assert connection.redact(f"{a} {b} {e} the-blue-team-1") == "[hidden] [hidden] [hidden] the-blue-team-1"
    assert not any(secret in repr(context.snapshot()) for secret in (a, b, c, d, e))


PRINTS_A_LINE = f"command = '{sys.executable}', args = ['-V']"


@pytest.mark.parametrize(
    ("set_up", "seconds"),
    [
        (lambda home, url: claude(home, url, apiKeyHelper="echo key"), 300),
        (
            lambda h, url: claude(
                h, url, {"CLAUDE_CODE_API_KEY_HELPER_TTL_MS": "60000"}, apiKeyHelper="echo k"
            ),
            60,
        ),
        (lambda home, url: codex(home, url, f"auth = {{ {PRINTS_A_LINE} }}"), 300),
        (
            lambda h, url: codex(h, url, f"auth = {{ {PRINTS_A_LINE}, refresh_interval_ms = 9000 }}"),
            9,
        ),
        (lambda home, url: pi(home, url, headers={"X-Key": "!echo key"}), 0),
    ],
)
def test_a_helpers_key_is_fresh_for_as_long_as_the_agent_says(home, serve, monkeypatch, set_up, seconds):
    set_up(home, serve(["m"]).url)
    plan, now = plan_for(home, model=next(iter(offered(home)))), time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    connection = connect(home.context(), plan)

    now += seconds - 1
    assert not connection.is_stale
    now += 1
    assert connection.is_stale


def test_two_agents_that_name_one_server_make_one_provider(home, serve):
    server = serve(["m"], key=LAB_KEY)
    claude(home, server.url, {"ANTHROPIC_AUTH_TOKEN": LAB_KEY})
    opencode(
        home, f"http://localhost:{server.port}/v1/", {"models": {"m": {"tool_call": False}}}, apiKey=LAB_KEY
    )
    pi(
        home,
        f"{server.url}/v1",
        apiKey="LAB_KEY",
        models=[{"id": "m", "contextWindow": 9, "input": ["image"]}],
    )

    ((name, entry),) = offered(home).items()

    assert (name, entry.facts.context, entry.facts.tools, entry.facts.vision) == (
        "anthropic-claude:m",
        9,
        False,
        True,
    )
    assert providers(home)["anthropic-claude"].bases == {"messages": server.url, "chat": f"{server.url}/v1"}


@pytest.mark.parametrize(
    ("address", "row", "settings", "is_one"),
    [
        ("http://localhost:1/v1", {"apiKey": LAB_KEY}, "", True),
        ("http://[::1]:1", {}, "", True),
        ("http://localhost:1/v1", {"apiKey": OTHER}, "", False),
        ("http://localhost:1/v1", {"headers": {"X-Account": "other"}}, "", False),
        ("http://localhost:1/other/v1", {}, "", False),
        ("http://localhost:2/v1", {}, "", False),
        ("https://localhost:1/v1", {}, "", False),
        ("http://localhost:1", {"api": "anthropic-messages"}, "", False),
        ("http://localhost:1/v1", {}, "enabled = false", False),
        ("http://localhost:1/v1", {}, '[aliases]\nmine = "mine-pi:m"', False),
    ],
)
def test_an_agents_server_joins_pickers_own_only_on_the_same_account(home, address, row, settings, is_one):
    home.write(
        f'[providers.lab]\nbase_url = "http://127.0.0.1:1"\nwires = ["chat"]\napi_key_env = "LAB_KEY"\n{settings}'
    )
    pi(home, address, **row)

    assert pairings(home) == ([] if is_one else ["mine-pi"])


def test_under_a_policy_each_provider_keeps_its_name(home, lab):
    pi(home, lab.url, apiKey=LAB_KEY)
    home.write_policy({"id": "mine-pi"})

    assert {name.partition(":")[0] for name in offered(home)} == {"mine-pi"}


@pytest.mark.parametrize(
    ("port", "key", "is_one"),
    [(11434, KEY, True), (1234, "lm-studio", True), (1234, KEY, False), (8080, "", False)],
)
def test_a_local_server_that_picker_detects_is_not_doubled(home, port, key, is_one):
    home.settings.write_text("fetch_facts = false")
    claude(home, f"http://127.0.0.1:{port}", {"ANTHROPIC_AUTH_TOKEN": key, "HTTPS_PROXY": "proxy.test:1"})

    assert pairings(home) == ([] if is_one else ["anthropic-claude"])


def test_two_accounts_at_one_server_have_one_set_of_facts(home, serve):
    server = serve([{"id": "m", "context_length": 4096}])
    home.write(lab_settings(server, extra='models = [{ id = "m", tools = false }]'))
    stated = {"id": "m", "contextWindow": 128000, "maxTokens": 7}
    pi(home, f"http://localhost:{server.port}/v1", apiKey=OTHER, models=[stated])

    facts = {name: (e.facts.context, e.facts.tools, e.facts.max_output) for name, e in offered(home).items()}

    assert facts == dict.fromkeys(("lab:m", "mine-pi:m"), (4096, False, 7))


def test_at_a_presets_address_it_is_that_preset_or_on_another_key_has_its_facts(home):
    home.env["DEEPSEEK_API_KEY"] = KEY
    pi(home, "https://API.deepseek.com:443/v1", apiKey="DEEPSEEK_API_KEY")
    claude(home, "https://api.deepseek.com/anthropic", {"ANTHROPIC_AUTH_TOKEN": OTHER})

    found = providers(home)

    assert pairings(home) == ["anthropic-claude"] and found["deepseek"].key
    theirs, deepseek = found["anthropic-claude"].preset, PRESETS["deepseek"]
    assert (theirs.facts, theirs.quirks) == (deepseek.facts, deepseek.quirks)


def test_a_comment_in_claude_codes_settings_does_not_send_the_gateways_key_to_the_vendor(home):
    home.env["ANTHROPIC_API_KEY"] = KEY
    store(home, CLAUDE, f'// work\n{{"env": {{"ANTHROPIC_BASE_URL": "{FAR}",}}}}')

    assert (carried(home, "anthropic-claude")[0], providers(home)["anthropic"].key) == (KEY, None)


@pytest.mark.parametrize(("text", "is_named"), [('{"env": {', True), ("{}", False), ('{"a": 1}', False)])
def test_doctor_names_a_file_that_could_not_be_read(home, text, is_named):
    store(home, CLAUDE, text)
    store(home, PI, text)

    assert sum("is not JSON" in check.finding for check in examine(home.context())) == 2 * is_named


def test_codexs_stored_key_goes_only_to_the_provider_in_use(home):
    store(home, ".codex/auth.json", {"OPENAI_API_KEY": KEY})
    top = 'model_provider = "mine"\nopenai_base_url = "https://other.test"'
    codex(home, more="requires_openai_auth = true", top=top)

    assert {providers(home)[name].root: carried(home, name)[0] for name in pairings(home)} == {
        FAR: KEY,
        "https://other.test": None,
    }


def test_codexs_command_runs_where_and_as_its_settings_say(home):
    program, *arguments = printing("os.path.basename(os.getcwd()) + os.environ['IN_FILE']")
    store(home, ".codex/.env", "IN_FILE=-filed")
    auth = f"command = {json.dumps(program)}\nargs = {json.dumps(arguments)}\ncwd = '{home.folder}'"
    more = f'http_headers = {{ X-Fixed = "1" }}\n[model_providers.mine.auth]\n{auth}\nrefresh_interval_ms = 0'
    codex(home, more=more)

    assert carried(home, "mine-codex") == ("work-filed", {"x-fixed": "1"})
    assert providers(home)["mine-codex"].key.helper.fresh_seconds == float("inf")


def test_what_opencode_and_pi_say_of_a_model_is_read_whole(home):
    limits, cost = {"context": 9, "output": 3}, {"input": 1, "output": 2}
    opencode(home, row={"models": {"m": {"limit": limits, "cost": cost, "modalities": {"input": ["text"]}}}})
    stated = {"id": "m", "contextWindow": 9, "maxTokens": 3, "cost": cost, "input": ["text"]}
    pi(home, "https://other.test", models=[stated])

    facts = Facts(context=9, max_output=3, input_price=1, output_price=2, vision=False)
    assert [providers(home)[name].extras.models for name in pairings(home)] == [{"m": facts}] * 2


def test_a_codex_provider_that_bears_a_presets_name_does_not_get_its_key(home):
    home.env["GROQ_API_KEY"] = KEY
    store(home, CODEX, f'[model_providers.groq]\nbase_url = "{FAR}"')

    assert providers(home)["groq-codex"].key is None and providers(home)["groq"].key


def test_a_generated_preset_that_an_agent_has_moved_takes_its_key_along(home):
    home.env["CEREBRAS_API_KEY"] = KEY
    opencode(home, name="cerebras")

    assert [name for name, provider in providers(home).items() if provider.key] == ["cerebras-opencode"]


def test_a_vendors_variable_with_a_copy_of_any_gateways_key_is_held_back(home):
    home.env["OPENAI_API_KEY"] = KEY
    opencode(home, apiKey=KEY)

    assert providers(home)["openai"].key is None


def test_a_key_file_that_is_missing_is_named_and_no_other_key_takes_its_place(home, serve):
    home.env["OPENAI_API_KEY"] = KEY
    home.write("[providers.openai]\nenabled = false")
    gateway = serve()
    opencode(home, gateway.url, name="openai", apiKey="{file:~/gone}")

    failure = home.context().refresh().listings["openai-opencode"].failure

    assert (str(failure), gateway.requests) == (
        "no key: the key from apiKey in opencode's settings is empty",
        [],
    )


def test_the_users_own_choice_of_discovery_holds(home):
    codex(home, "https://mine.openai.azure.com/openai")
    assert not providers(home)["mine-codex"].discovers

    home.write("[providers.mine-codex]\ndiscover = true")
    assert providers(home)["mine-codex"].discovers


def test_claude_codes_helper_and_models_come_with_the_rest_of_its_settings(home):
    helper = line(printing("os.environ['HELD']"))
    claude(home, env={"HELD": KEY}, apiKeyHelper=helper, model="one", availableModels=["two", "haiku"])

    assert carried(home, "anthropic-claude")[0] == KEY
    assert list(providers(home)["anthropic-claude"].extras.models) == ["one", "two"]


def test_gemini_clis_gateway_has_the_key_beside_it_and_geminis_wire(home):
    home.env["GEMINI_API_KEY"] = OTHER
    store(home, ".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={FAR}\nGEMINI_API_KEY={KEY}")

    assert carried(home, "google-gemini")[0] == KEY
    assert next(iter(providers(home)["google-gemini"].bases)) == "gemini"
