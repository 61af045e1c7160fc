"""A gateway's key goes to no vendor, in whichever of the usual ways it is set up."""

import pytest

from picker.gate.authorize import authorize
from picker.gate.command import withheld_environment
from picker.gate.request import Caller, Request
from picker.state.doctor import examine
from picker.state.gallery import gallery
from picker.state.provider_setup import Draft, try_out
from tests.agents.fakes import store
from tests.agents.gateways import (
    CLAUDE,
    CODEX,
    FAR,
    KEY,
    OPENCODE,
    OTHER,
    carried,
    claude,
    codex,
    opencode,
    pairings,
    pi,
)
from tests.providers.kit import key_of, providers
from tests.providers.test_providers_command import run
from tests.support.gate import plan
from tests.support.home import LAB_KEY, lab_settings


def test_the_variable_beside_claude_codes_helper_is_the_gateways(home):
    home.env["ANTHROPIC_API_KEY"] = KEY
    claude(home, apiKeyHelper="~/.claude/key.sh")
    assert key_of(home, "anthropic") is None


@pytest.mark.parametrize("line", ["echo ${}", 'printf %s "${{{}}}"', "printenv {}", "sh -c 'echo -n ${}'"])
def test_a_variable_that_a_helper_prints_goes_to_no_vendor_and_no_agent(home, lab, line):
    home.env.update(CEREBRAS_API_KEY=KEY, GATEWAY_KEY=OTHER)
    home.write(lab_settings(lab))
    pi(home, lab.url, apiKey="!" + line.format("CEREBRAS_API_KEY"))
    claude(home, lab.url, apiKeyHelper=line.format("GATEWAY_KEY"))
    assert "cerebras" not in providers(home)
    assert "GATEWAY_KEY" not in withheld_environment(home.context(), plan(home, model="lab:coder-large"))


def test_a_copy_of_a_gateways_variable_does_not_go_to_the_vendor(home):
    home.env.update(RELAY_KEY=KEY, OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=OTHER)
    codex(home, more='env_key = "RELAY_KEY"')
    keys = [key_of(home, name) for name in ("mine-codex", "openai", "anthropic")]
    assert keys == ["RELAY_KEY", None, "ANTHROPIC_API_KEY"]


@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX", "FOUNDRY"])
@pytest.mark.parametrize("is_in_settings", [False, True])
def test_the_token_for_a_gateway_to_a_cloud_does_not_go_to_anthropic(home, cloud, is_in_settings):
    address = {f"ANTHROPIC_{cloud}_BASE_URL": FAR}
    home.env.update({} if is_in_settings else address, ANTHROPIC_AUTH_TOKEN=KEY)
    store(home, CLAUDE, {"env": address if is_in_settings else {}})
    assert (key_of(home, "anthropic"), pairings(home)) == (None, [])
    home.env["ANTHROPIC_API_KEY"] = OTHER
    assert key_of(home, "anthropic") == "ANTHROPIC_API_KEY"


@pytest.mark.parametrize(
    ("in_use", "row", "found"),
    [
        ("openai", f'baseURL = "{FAR}"\nenv_key = "MINE_KEY"', []),
        ("mine", f'baseURL = "{FAR}"\nenv_key = "MINE_KEY"', []),
        ("mine", 'aws = { region = "us-east-1" }\nenv_key = "MINE_KEY"', []),
        ("mine", 'name = "Mine"', []),
        ("openai", 'env_key = "MINE_KEY"', []),
        ("mine", 'env_key = "MINE_KEY"', ["mine-codex"]),
    ],
)
def test_a_row_of_codexs_with_no_address_is_openai_only_if_it_is_used_as_that(home, in_use, row, found):
    home.env["MINE_KEY"] = KEY
    store(home, CODEX, f'model_provider = "{in_use}"\n[model_providers.mine]\n{row}')
    assert pairings(home) == found


def test_the_key_in_claude_codes_settings_serves_the_environments_address(home):
    home.env["ANTHROPIC_BASE_URL"] = FAR
    store(home, CLAUDE, {"env": {"ANTHROPIC_AUTH_TOKEN": KEY}})
    assert pairings(home) == ["anthropic-claude"] and carried(home, "anthropic-claude")[0] == KEY


def test_a_vendors_package_in_opencode_is_the_chat_wire(home):
    opencode(home, row={"npm": "@ai-sdk/groq"}, apiKey=KEY)
    assert providers(home)["mine-opencode"].bases == {"chat": f"{FAR}/v1"}


def test_doctor_names_an_address_that_cannot_be_used_and_does_not_repeat_it(home):
    home.env["OPENAI_BASE_URL"] = f"{FAR}/v1?key={KEY}"
    [check] = [check for check in examine(home.context()) if check.name == "openai-env"]
    assert check.verdict == "problem" and "no user, password or query" in check.finding
    assert KEY not in str(check)


def test_a_pasted_key_is_tested_with_the_gateways_headers(home, serve):
    gateway = serve(["m"], key=KEY)
    claude(home, gateway.url, {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue"})
    try_out(home.context(), Draft("anthropic-claude", {}, KEY))
    assert {request.headers.get("x-team") for request in gateway.requests} == {"blue"}


@pytest.mark.parametrize(
    "settings",
    [
        'default_model = "openai-env:coder-large"',
        'aliases = { fast = "openai-env:coder-large" }',
        'favorite_models = ["openai-env:coder-large"]',
        'projects.shop = { path = "~", allowed_models = ["openai-env:*", "lab:*"] }',
    ],
)
def test_an_id_in_the_settings_outlasts_its_twin(home, lab, settings):
    home.env.update(OPENAI_BASE_URL=lab.url, OPENAI_API_KEY=LAB_KEY)
    home.write(lab_settings(lab))
    assert pairings(home) == []
    home.write(f"{settings}\n{lab_settings(lab)}")
    assert plan(home, model="openai-env:coder-large").provider == "openai-env"


def test_a_session_is_resumed_though_its_provider_has_gained_a_twin(home, lab):
    home.env.update(OPENAI_BASE_URL=lab.url, OPENAI_API_KEY=LAB_KEY)
    home.write("")
    stored = plan(home, model="openai-env:coder-large")
    home.context().store.sessions.create("old", stored.to_json())
    home.write(lab_settings(lab))
    again = authorize(home.context(), Request(prompt="more"), Caller.resuming(stored, "window", None, ()))
    assert (again.provider, again.endpoint) == ("openai-env", stored.endpoint)


def test_a_gateway_is_not_its_vendor_in_the_gallery(home):
    claude(home, env={"ANTHROPIC_AUTH_TOKEN": KEY})
    assert [item.preset.id for item in gallery(home.context().snapshot(), home.env) if item.is_set_up] == []


def test_a_missing_key_is_told_with_its_variable(home):
    codex(home, more='env_key = "RELAY_KEY"')
    assert "needs a key: set RELAY_KEY" in run().stdout


@pytest.mark.parametrize(
    ("file", "text", "held"),
    [
        (CLAUDE, f'{{"env": {{"ANTHROPIC_BASE_URL": "{FAR}" "A": "1"}}}}', "anthropic"),
        (CODEX, f'[model_providers.x\nbase_url = "{FAR}"\nenv_key = "OPENAI_API_KEY"', "openai"),
        (OPENCODE, f'{{"baseURL": "{FAR}" "apiKey": "{{env:OPENAI_API_KEY}}"', "openai"),
        (CODEX, f'# openai_base_url = "{FAR}"', None),
        (CLAUDE, '{"permissions": {"allow": ["Bash(echo $ANTHROPIC_BASE_URL)"]}}', None),
    ],
)
def test_a_typo_in_an_agents_settings_does_not_send_its_gateways_key_to_the_vendor(home, file, text, held):
    home.env.update(ANTHROPIC_API_KEY=KEY, OPENAI_API_KEY=OTHER)
    store(home, file, text)
    assert {name for name in ("anthropic", "openai") if not key_of(home, name)} == {held} - {None}


def test_openai_codex_is_the_openai_base_url_though_a_row_has_the_same_variable(home):
    home.env["OPENAI_API_KEY"] = KEY
    codex(home, more='env_key = "OPENAI_API_KEY"', top='openai_base_url = "https://first.test/v1"')
    assert [providers(home)[name].root for name in ("openai-codex", "mine-codex")] == [
        "https://first.test",
        FAR,
    ]
