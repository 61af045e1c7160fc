"""The generated presets: which there are, what turns one on, and where its key may go."""

import json
from collections import Counter

import pytest

from picker.config import keys
from picker.config.keys import hold_key
from picker.errors import FileError
from picker.gate.command import withheld_environment
from picker.providers import models_dev
from picker.providers.addresses import filled_in, is_loopback
from picker.providers.presets import COMPATIBLE, GENERATED, GENERATED_FOLDER, PRESETS, all_presets
from picker.state import provider_setup
from picker.state.health import provider_health
from picker.state.provider_setup import suggested_draft
from picker.state.suggestions import suggestions
from tests.providers.kit import KEY, key_of, move_preset, providers
from tests.support.gate import offered, plan, refusal
from tests.support.home import lab_settings
from tests.support.provider import Raw


def suggested(home):
    return [preset.id for preset, _ in suggestions(home.context().snapshot(), home.env)]


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("zai", "https://api.z.ai/api/paas/v4"),
        ("minimax", "https://api.minimax.io/anthropic"),
        ("alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
        ("togetherai", "https://api.together.xyz/v1"),
        ("fireworks-ai", "https://api.fireworks.ai/inference/v1"),
        ("cerebras", "https://api.cerebras.ai/v1"),
        ("huggingface", "https://router.huggingface.co/v1"),
        ("github-models", "https://models.github.ai/inference"),
        ("amazon-bedrock", "https://bedrock-mantle.${AWS_REGION}.api.aws/v1"),
        ("bailing", "https://api.tbox.cn/api/llm/v1"),
    ],
)
def test_well_known_presets(name, base):
    assert GENERATED[name].usual_base == base


def test_the_table_is_sound():
    assert len(GENERATED) >= 120 and not GENERATED.keys() & PRESETS.keys()
    users = Counter(variable for preset in all_presets().values() for variable in preset.variables)
    assert all(users[name] == 1 and p.address for p in GENERATED.values() for name in p.key_variables)
    assert all(
        p.address.startswith("https://") or is_loopback(p.address) for p in GENERATED.values() if p.address
    )
    shipped = json.loads((GENERATED_FOLDER / "models.json").read_bytes())
    assert shipped["models"].keys() == GENERATED.keys() and "models.dev (MIT" in shipped["credit"]


def test_each_preset_is_at_its_own_address_however_that_is_given(home):
    bases = {name: filled_in(p, dict.fromkeys(p.blanks, "acme")) for name, p in GENERATED.items()}
    plain = "".join(f'[providers."{name}"]\n' for name, preset in GENERATED.items() if preset.address)
    typed = "".join(f'[providers."my-{n}"]\ntype = "{n}"\nbase_url = "{base}"\n' for n, base in bases.items())
    home.write(plain + typed)
    found = providers(home)
    assert {name: found[f"my-{name}"].address for name in GENERATED} == bases
    assert all(found[name].bases == found[f"my-{name}"].bases for name, p in GENERATED.items() if p.address)
    assert found["my-amazon-bedrock"].bases["responses"] == "https://bedrock-mantle.acme.api.aws/openai/v1"


def test_a_variable_for_one_hosts_models_is_enough(home, serve, monkeypatch):
    server = move_preset(monkeypatch, "cerebras", serve(["fast"], key=KEY))
    home.env["CEREBRAS_API_KEY"] = " "
    assert not providers(home).keys() & GENERATED.keys()
    home.env["CEREBRAS_API_KEY"] = KEY
    assert (offered(home), suggested(home)) == (["cerebras:fast"], [])
    assert server.requests[0].keys == {KEY}


@pytest.mark.parametrize(
    ("variable", "presets"),
    [
        ("ZHIPU_API_KEY", ["zai", "zai-coding-plan", "zhipuai", "zhipuai-coding-plan"]),
        ("DASHSCOPE_API_KEY", ["alibaba", "alibaba-cn"]),
        ("GITHUB_TOKEN", ["github-copilot", "github-models"]),
        ("HF_TOKEN", ["huggingface"]),
        ("WANDB_API_KEY", ["wandb"]),
        ("AWS_BEARER_TOKEN_BEDROCK", ["amazon-bedrock"]),
        ("AWS_SECRET_ACCESS_KEY", []),
        ("LLAMA_API_KEY", []),  # llama.cpp's
        ("MOONSHOT_API_KEY", []),  # moonshotai's
    ],
)
def test_any_other_variable_only_suggests(home, variable, presets):
    home.env.update({variable: KEY, "AWS_REGION": "us-east-1"})
    assert not providers(home).keys() & GENERATED.keys()
    assert suggested(home) == presets


def test_naming_a_preset_takes_up_its_variable_for_it_alone(home):
    home.env["ZHIPU_API_KEY"] = KEY
    home.write('route_priority = ["zhipuai"]\n[providers.zai]\n[providers.second]\ntype = "zai"')
    assert [key_of(home, name) for name in ("zai", "second", "zhipuai")] == ["ZHIPU_API_KEY", None, None]
    assert (providers(home)["zhipuai"].is_usable, suggested(home)) == (False, [])


def test_a_policy_bounds_the_suggestions(home):
    home.env["ZHIPU_API_KEY"] = KEY
    home.write_policy({"id": "zai"})
    assert suggested(home) == ["zai"]


def test_a_stored_key_turns_a_preset_on(home, os_keyring):
    home.write("[providers.zai]")
    home.context().store_key("zai", KEY)
    home.write("")
    assert key_of(home, "zai") == "the OS keyring"


@pytest.mark.parametrize(
    "settings",
    [
        '[providers.proxy]\nbase_url = "https://proxy.example"\napi_key_env = "CEREBRAS_API_KEY"',
        '[providers.groq]\napi_key_env = "CEREBRAS_API_KEY"',
        '[providers.fast]\nbase_url = "https://api.cerebras.ai/v1"\napi_key_env = "LAB_KEY"',
        '[providers.fast]\ntype = "cerebras"\nenabled = false',
    ],
)
def test_a_variable_neither_diverts_nor_doubles_what_is_set_up(home, settings):
    home.env.update(CEREBRAS_API_KEY=KEY, TOGETHER_API_KEY=KEY)
    home.write(settings)
    assert providers(home).keys() & GENERATED.keys() == {"togetherai"}


def test_nor_does_it_double_an_address_in_a_variable(home):
    home.env.update(CEREBRAS_API_KEY=KEY, OPENAI_BASE_URL="https://api.cerebras.ai/v1")
    assert "cerebras" not in providers(home)


def test_nor_does_it_take_the_key_of_an_agents_gateway(home):
    home.env["CEREBRAS_API_KEY"] = KEY
    (home.user / ".codex").mkdir()
    (home.user / ".codex/config.toml").write_text(
        '[model_providers.corp]\nbase_url = "https://proxy.example/v1"\nenv_key = "CEREBRAS_API_KEY"'
    )
    assert (key_of(home, "corp-codex"), key_of(home, "cerebras")) == ("CEREBRAS_API_KEY", None)


def test_a_preset_in_the_settings_keeps_its_key_when_a_route_names_it(home):
    home.env["ZHIPU_API_KEY"] = KEY
    home.write('route_priority = ["zai"]\n[providers.zai]')
    assert key_of(home, "zai") == "ZHIPU_API_KEY"


def test_a_key_that_outlives_its_settings_goes_only_to_its_own_host(home):
    for name in ("zai", "databricks", "cerebras"):
        hold_key(home.context().paths, name, "https://api.z.ai", KEY)
    assert [key_of(home, name) for name in ("zai", "databricks", "cerebras")] == [
        "Picker's memory",
        None,
        None,
    ]


def test_every_presets_variable_can_be_named(home):
    names = sorted({name for preset in all_presets().values() for name in preset.variables})
    home.write("".join(f'[providers.{name}]\ntype = "groq"\napi_key_env = "{name}"\n' for name in names))
    assert providers(home).keys() >= set(names)


def test_a_suggestion_takes_one_click_only_if_variables_fill_its_blanks():
    bedrock, variable = GENERATED["amazon-bedrock"], "AWS_BEARER_TOKEN_BEDROCK"
    assert suggested_draft(bedrock, variable, {}) is None
    assert suggested_draft(GENERATED["databricks"], variable, {"DATABRICKS_HOST": "me@a.example"}) is None
    assert suggested_draft(bedrock, variable, {"AWS_REGION": "eu-west-1"}).values == {
        "type": "amazon-bedrock",
        "base_url": "https://bedrock-mantle.eu-west-1.api.aws/v1",
        "api_key_env": variable,
    }


@pytest.mark.parametrize("name", ["cerebras", "minimax", "llama", "databricks"])
def test_a_server_that_bears_a_presets_name_stays_what_it_was(home, serve, name):
    server = serve(["mine"])
    home.env.update(dict.fromkeys(GENERATED[name].variables, KEY))
    home.write(f'[providers.{name}]\nbase_url = "{server.url}"')
    home.write_policy({"id": name})
    provider = providers(home)[name]
    assert (provider.preset.id, provider.label, provider.bases) == (
        COMPATIBLE,
        name,
        {"chat": f"{server.url}/v1"},
    )
    assert (offered(home), server.requests[0].keys) == ([f"{name}:mine"], set())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            "[providers.databricks]",
            'such as "https://${DATABRICKS_HOST}/ai-gateway/mlflow/v1", beside type = "databricks"',
        ),
        ("[providers.cerebra]", 'did you mean "cerebras"?'),
        ('[providers.a]\ntype = "qqqqqq"', "`picker providers --all` lists the presets"),
    ],
)
def test_settings_that_lack_something_say_what(home, settings, cause):
    home.write(settings)
    with pytest.raises(FileError) as refused:
        providers(home)
    assert cause in str(refused.value)


def test_a_suggested_variable_never_takes_the_place_of_a_pasted_key_that_is_gone(home, monkeypatch):
    monkeypatch.setattr(keys, "keyring_problem", lambda: keys.NO_KEYRING)
    home.env["HF_TOKEN"] = KEY
    context = home.context()
    provider_setup.save(context, provider_setup.preset_draft(GENERATED["huggingface"], None, None, "pasted"))
    assert providers(home)["huggingface"].key.kind == "memory"
    keys.remove_key(context.paths, "huggingface")
    provider = providers(home)["huggingface"]
    assert (provider.key, provider.missing_key) == (None, "run `picker keys set huggingface`")


def test_agents_lose_model_keys_but_keep_other_tools_tokens_until_those_pay(home, lab):
    names = {"CEREBRAS_API_KEY", "ZHIPU_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "GITHUB_TOKEN", "HF_TOKEN"}
    chosen = plan(home, model="lab:coder-large")
    home.env.update(dict.fromkeys(names, KEY))
    assert names & withheld_environment(home.context(), chosen).keys() == {"GITHUB_TOKEN", "HF_TOKEN"}
    home.write(lab_settings(lab) + "[providers.huggingface]")
    assert names & withheld_environment(home.context(), chosen).keys() == {"GITHUB_TOKEN"}
    home.write(lab_settings(lab) + "[providers.huggingface]\nenabled = false")
    assert "HF_TOKEN" in withheld_environment(home.context(), chosen)


@pytest.fixture
def listless(home, serve, monkeypatch):
    server = move_preset(monkeypatch, "zai", serve(key=KEY))
    server.routes["/v1/models"] = Raw({}, 404)
    home.env["ZHIPU_API_KEY"] = KEY
    home.write("[providers.zai]")
    return server


def test_a_provider_with_no_list_offers_unconfirmed_models(home, listless):
    assert "zai:glm-4.6v" in offered(home)
    assert plan(home, model="zai:glm-4.6v").facts.unconfirmed
    assert provider_health(home.context().snapshot())[0].text.endswith("models, not confirmed")
    assert refusal(home, model="zai:glm-0").code == "model_not_offered"
    del listless.routes["/v1/models"]
    assert not plan(home, model="zai:coder-large").facts.unconfirmed
    listless.routes["/v1/models"] = Raw({}, 404)
    assert refusal(home, model="zai:coder-large").code == "models_unavailable"


@pytest.mark.parametrize("status", [401, 429, 500])
def test_no_other_failure_passes_for_a_missing_list(home, listless, status):
    listless.routes["/v1/models"] = Raw({}, status)
    assert offered(home) == []


def test_any_server_at_a_presets_address_gets_its_models_and_no_other_does(home, listless, serve):
    other = serve()
    other.routes["/v1/models"] = Raw({}, 404)
    home.write(lab_settings(listless, '["chat"]') + lab_settings(other, '["chat"]', "minimax"))
    assert {model.partition(":")[0] for model in offered(home)} == {"lab"}
    home.write(lab_settings(other, '["chat"]', "proxy", 'type = "minimax"'))
    assert "proxy:MiniMax-M2.5" in offered(home)


def test_a_download_brings_newer_models_and_never_moves_a_key(home, listless, serve):
    source, elsewhere = serve(), serve()
    models = {"glm-9": {"cost": {"input": 2}}, "glm-1": {"status": "deprecated"}}
    source.routes["/api.json"] = {"zai": {"api": elsewhere.url, "env": ["LAB_KEY"], "models": models}}
    home.settings.write_text("detect_local = false\n[providers.zai]")
    models_dev.ModelsDev(home.context().models_dev.path).download(f"{source.url}/api.json")
    assert offered(home) == ["zai:glm-9"]
    chosen = plan(home, model="zai:glm-9")
    assert (chosen.endpoint, chosen.paid_by) == (f"{listless.url}/v1", "key from ZHIPU_API_KEY")
    assert (chosen.facts.input_price, elsewhere.requests) == (2, [])


def test_each_of_bedrocks_models_takes_its_own_wire(home, serve):
    server = serve(["anthropic.claude-haiku-4-5", "openai.gpt-5.5", "openai.gpt-oss-120b"])
    home.write(f'[providers.aws]\ntype = "amazon-bedrock"\nbase_url = "{server.url}/v1"')
    plans = [plan(home, model=f"aws:{model}") for model in server.models]
    assert [(chosen.wire, chosen.endpoint.removeprefix(server.url)) for chosen in plans] == [
        ("messages", "/anthropic"),
        ("responses", "/openai/v1"),
        ("chat", "/v1"),
    ]
