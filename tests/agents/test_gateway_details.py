"""The small print of an agent's settings, which decides the key, the address, the model and the price."""

import math

import pytest

from picker.agents.relays import stated_facts
from picker.catalog.facts import Facts
from picker.providers.presets import PRESETS
from picker.providers.twins import host_of, twins_among
from tests.agents.fakes import store
from tests.agents.gateways import CODEX, FAR, KEY, OTHER, carried, claude, opencode, pairings, pi, providers


def test_opencodes_stored_key_is_the_one_in_its_data_folder(home):
    home.env["XDG_DATA_HOME"] = str(home.user / "data")
    store(home, "data/opencode/auth.json", {"mine": {"key": KEY}})
    store(home, ".local/share/opencode/auth.json", {"mine": {"key": OTHER}})
    opencode(home)

    assert carried(home, "mine-opencode")[0] == KEY


def test_a_variable_in_opencodes_address_is_filled_in_and_never_dropped(home):
    opencode(home, FAR + "/${TEAM}/v1")
    assert pairings(home) == []

    home.env["TEAM"] = "blue"
    assert providers(home)["mine-opencode"].bases == {"chat": f"{FAR}/blue/v1"}


def test_opencodes_model_goes_by_its_id_and_not_its_alias(home):
    opencode(home, row={"models": {"fast": {"id": "coder-small"}}})

    assert list(providers(home)["mine-opencode"].extras.models) == ["coder-small"]


def test_pis_model_on_another_api_is_not_offered_on_this_one(home):
    pi(home, api="openai-completions", models=[{"id": "here"}, {"id": "not", "api": "anthropic-messages"}])

    assert list(providers(home)["mine-pi"].extras.models) == ["here"]


@pytest.mark.parametrize(("text", "key"), [("TOKEN", KEY), ("$TOKEN", KEY), ("team:$TOKEN", f"team:{KEY}")])
def test_pis_stored_key_may_name_a_variable(home, text, key):
    home.env["TOKEN"] = KEY
    store(home, ".pi/agent/auth.json", {"mine": {"key": text}})
    pi(home)

    assert carried(home, "mine-pi")[0] == key


def test_stated_prices_include_the_caches():
    cost = {"input": 1, "output": 2, "cache_read": 3, "cacheWrite": 4}

    assert stated_facts(None, cost=cost) == Facts(
        input_price=1, output_price=2, cache_read_price=3, cache_write_price=4
    )


@pytest.mark.parametrize("number", [0, math.inf])
def test_a_placeholder_is_neither_a_price_nor_a_limit(number):
    assert stated_facts(number, number, {"input": number, "output": number}) == Facts()


def test_the_shortest_secret_in_a_header_is_held_back_from_the_vendor(home):
    home.env["OPENAI_API_KEY"] = "made-up-1234"
    pi(home, headers={"X-Key": "$OPENAI_API_KEY"})

    assert providers(home)["openai"].key is None


def test_a_gateway_gets_anthropics_token_before_its_key_and_googles_keys_in_order(home):
    first, second = PRESETS["google"].key_variables[:2]
    home.env.update(ANTHROPIC_BASE_URL=FAR, ANTHROPIC_AUTH_TOKEN=KEY, ANTHROPIC_API_KEY=OTHER)
    home.env.update({"GOOGLE_GEMINI_BASE_URL": "https://other.test", first: "first", second: "second"})

    assert [carried(home, name)[0] for name in ("anthropic-env", "google-env")] == [KEY, "first"]


@pytest.mark.parametrize(
    ("address", "is_proxied"),
    [
        (FAR, True),
        ("http://gateway.test", True),
        ("https://localhost:1", True),
        ("http://localhost:1", False),
    ],
)
def test_a_gateway_is_reached_through_the_agents_proxy_unless_it_is_plain_and_local(
    home, address, is_proxied
):
    proxy = {"HTTPS_PROXY": "http://proxy.test:1"}
    claude(home, address, proxy)

    assert providers(home)["anthropic-claude"].extras.network == (proxy if is_proxied else {})


def test_a_server_that_two_agents_name_has_the_models_of_both(home):
    opencode(home, row={"models": {"one": {}}}, apiKey=KEY)
    pi(home, apiKey=KEY, models=[{"id": "two"}])

    assert [set(providers(home)[name].extras.models) for name in pairings(home)] == [{"one", "two"}]


def test_servers_on_two_hosts_share_no_facts(home):
    opencode(home)
    pi(home, "https://other.test/v1")

    assert twins_among(providers(home).values()) == {}


def test_another_path_on_a_presets_host_does_not_get_its_prices(home):
    pi(home, "https://api.deepseek.com/other/v1", apiKey=KEY)

    assert providers(home)["mine-pi"].preset.facts != PRESETS["deepseek"].facts


@pytest.mark.parametrize("url", ["http://gateway.test./v1", "http://GATEWAY.test:80"])
def test_a_host_is_one_however_it_is_spelled(url):
    assert host_of(url) == "http://gateway.test:80"


def test_a_server_that_one_agent_names_without_a_key_joins_the_one_that_has_it(home):
    opencode(home)
    pi(home, apiKey=KEY)

    assert pairings(home) == ["mine-pi"]


def test_gemini_clis_gateway_is_read_from_its_own_home(home):
    home.env["GEMINI_CLI_HOME"] = str(home.user / "moved")
    store(home, "moved/.gemini/.env", f"GOOGLE_GEMINI_BASE_URL={FAR}\nGEMINI_API_KEY={KEY}")

    assert carried(home, "google-gemini")[0] == KEY


@pytest.mark.parametrize(("in_use", "models"), [("", ["own"]), ('model_provider = "other"', [])])
def test_codexs_model_is_offered_only_on_the_provider_that_it_is_set_for(home, in_use, models):
    store(home, CODEX, f'model = "own"\nopenai_base_url = "{FAR}/v1"\n{in_use}')

    assert list(providers(home)["openai-codex"].extras.models) == models


def test_a_misspelt_address_in_codexs_row_does_not_send_its_key_to_openai(home):
    home.env["MINE_KEY"] = KEY
    store(
        home, CODEX, f'model_provider = "mine"\n[model_providers.mine]\nURL = "{FAR}"\nenv_key = "MINE_KEY"'
    )

    assert pairings(home) == []


def test_a_codex_provider_that_is_passed_over_does_not_hide_the_next_ones_key(home):
    home.env["OPENAI_API_KEY"] = KEY
    passed_over = f'[model_providers.first]\nbase_url = "{FAR}/first"\nrequires_openai_auth = true\n'
    store(
        home,
        CODEX,
        passed_over + f'[model_providers.next]\nbase_url = "{FAR}/v1"\nenv_key = "OPENAI_API_KEY"',
    )

    assert providers(home)["openai"].key is None
