"""A variable that may be for more than one host goes only where the person has said."""

import pytest

from tests.agents.gateways import claude
from tests.providers.kit import KEY, key_of, move_preset, providers
from tests.providers.test_presets import suggested
from tests.providers.test_providers_command import run


@pytest.mark.parametrize("variable", ["CEREBRAS_BASE_URL", "CEREBRAS_API_BASE"])
def test_a_variable_only_suggests_beside_an_address_at_another_host(home, variable):
    home.env.update({"CEREBRAS_API_KEY": KEY, variable: "https://gateway.test/v1"})
    assert (key_of(home, "cerebras"), suggested(home)) == (None, ["cerebras"])
    home.env[variable] = "https://api.cerebras.ai/v1"
    assert key_of(home, "cerebras") == "CEREBRAS_API_KEY"


@pytest.mark.parametrize(
    ("variable", "chosen", "usual"),
    [("MOONSHOT_API_KEY", "moonshotai-cn", "moonshotai"), ("LLAMA_API_KEY", "llama", "llamacpp")],
)
def test_a_shared_variable_goes_only_to_the_preset_that_was_chosen_for_it(home, variable, chosen, usual):
    home.env[variable] = KEY
    home.write(f"[providers.{chosen}]")
    assert (key_of(home, chosen), key_of(home, usual)) == (variable, None)
    home.write(f"[providers.{chosen}]\n[providers.{usual}]")
    assert key_of(home, usual) == variable


def test_openrouters_variants_start_under_any_name_for_it(home):
    home.write(
        '[providers.or]\nbase_url = "https://openrouter.ai/api/v1"\ndiscover = false\nmodels = ["a/b"]'
    )
    home.env["ANTHROPIC_BASE_URL"] = "https://openrouter.ai/api"
    assert all("nitro" in providers(home)[name].preset.variants for name in ("or", "anthropic-env"))


def test_it_lists_a_gateway_whose_key_comes_from_a_helper(home, serve):
    claude(home, serve(["m"], key=KEY).url, apiKeyHelper=f"echo {KEY}")
    assert "live, 1 model" in run().stdout


def test_a_shared_key_that_is_rejected_names_its_other_hosts(home, serve, monkeypatch):
    move_preset(monkeypatch, "zai", serve(key=KEY))
    home.env["ZHIPU_API_KEY"] = "for-another-host"
    assert "ZHIPU_API_KEY may be for zai-coding-plan or zhipuai or" in run("add", "zai").stderr


def test_a_gateways_key_is_not_suggested_for_a_vendor(home):
    home.env.update(ANTHROPIC_API_KEY=KEY, CEREBRAS_API_KEY=KEY)
    claude(home, apiKeyHelper="echo $CEREBRAS_API_KEY")
    assert suggested(home) == []
