"""Which API a gateway from an agent's settings is spoken to in, and which keys stay with it."""

import pytest

from picker.providers.twins import twins_among
from tests.agents.gateways import FAR, KEY, claude, codex, pi, providers


@pytest.mark.parametrize(
    ("api", "kind", "wire"),
    [
        ("openai-completions", "openai-compatible", "chat"),
        ("openai-responses", "openai-compatible", "responses"),
        ("anthropic-messages", "anthropic", "messages"),
        ("google-generative-ai", "google", "gemini"),
    ],
)
def test_it_has_the_type_and_the_one_wire_that_the_agent_uses(home, api, kind, wire):
    pi(home, api=api)

    provider = providers(home)["mine-pi"]

    assert (provider.preset.id, list(provider.bases)) == (kind, [wire])


@pytest.mark.parametrize(("own", "wire"), [('wires = ["chat"]', "chat"), ('type = "vllm"', "responses")])
def test_the_users_wires_come_before_the_agents_and_those_before_a_types(home, own, wire):
    codex(home)
    home.write(f"[providers.mine-codex]\n{own}\n")

    assert list(providers(home)["mine-codex"].bases) == [wire]


def test_a_key_beside_the_vendors_own_host_without_a_scheme_stays_the_vendors(home):
    home.env["DEEPSEEK_API_KEY"] = KEY
    codex(home, "api.deepseek.com/v1", 'env_key = "DEEPSEEK_API_KEY"')
    home.write("[providers.deepseek]\n")

    assert providers(home)["deepseek"].key.place[0] == "DEEPSEEK_API_KEY"


def test_the_environments_token_stays_with_a_cloud_gateway_in_claude_codes_settings(home):
    home.env["ANTHROPIC_AUTH_TOKEN"] = KEY
    claude(home, "", {"ANTHROPIC_BEDROCK_BASE_URL": FAR})

    assert providers(home)["anthropic"].key is None


def test_of_two_names_for_a_server_the_one_that_learns_more_facts_comes_first(home):
    home.write(f'[providers.plain]\nbase_url = "{FAR}"\n[providers.ollama]\nbase_url = "{FAR}"\n')

    assert [twin.id for twin in twins_among(providers(home).values())["plain"]] == ["ollama", "plain"]
