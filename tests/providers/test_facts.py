"""What a model is known to take and to cost, under each id that providers give it."""

import json

import pytest

from picker.catalog.facts import Facts
from picker.providers.builtins import FAMILIES, builtin_aliases, models_of
from picker.providers.models_dev import tables_in
from tests.support.gate import plan, refusal
from tests.support.home import lab_settings

BUDGET = {"type": "budget_tokens", "min": 512}
TOGGLE = {"type": "toggle"}
TIERS = [
    {"input": 6, "output": 24, "tier": {"type": "context", "size": 500_000}},
    {"input": 4, "output": 12, "cache_read": 1, "tier": {"type": "context", "size": 272_000}},
    {"input": 1, "output": 4, "tier": {"type": "batch", "size": 10}},
    {"tier": {"type": "context", "size": 20}},
]
DESCRIBED = {
    "openai": {
        "models": {
            "gpt-9.1": {"name": "GPT-9.1", "reasoning": False, "cost": {"input": 2, "cache_read": 0.5}},
            "gpt-9.1-2030-05-13": {"cost": {"input": 5}},
            "gpt-9.3": {"cost": {"input": 2, "output": 8, "tiers": TIERS}},
            "gpt-5.5": {"cost": {"input": 2, "output": 8}},
            "gpt-9.2": {"limit": {"context": 400_000, "input": 272_000}},
        }
    },
    "anthropic": {"models": {"claude-9-1-poet-20300219": {"reasoning_options": [BUDGET]}}},
}


def efforts(*values):
    return {"type": "effort", "values": list(values)}


@pytest.fixture
def described(home, serve):
    """Returns a function that sets up a provider, with models.dev already fetched."""

    def set_up(name, *models, more=""):
        site = serve(models)
        site.routes["/api.json"] = DESCRIBED
        home.settings.write_text("detect_local = false\n" + lab_settings(site, name=name, extra=more))
        home.context().models_dev.download(f"{site.url}/api.json")

    return set_up


@pytest.mark.parametrize(
    "model",
    ["claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5", "vertex/Claude-Haiku-4-5@20251001"],
)
def test_haiku_needs_a_budget_under_any_id_and_its_prices_stay_with_anthropic(home, lab, model):
    lab.models = [model]
    facts = plan(home, model=f"lab:{model}", thinking="high").facts
    assert (facts.thinking_style, facts.min_budget, facts.context) == ("budget", 1024, 200_000)
    assert (facts.input_price, facts.cache_read_price, facts.cache_write_price) == (None, None, None)


@pytest.mark.parametrize("model", ["haiku", "claude-haiku-4-5", "claude-haiku-4-5-20251001"])
def test_on_its_vendor_a_dated_model_has_its_base_models_prices(home, serve, model):
    home.write(lab_settings(serve(["claude-haiku-4-5-20251001"]), '["messages"]', "anthropic"))
    facts = plan(home, model=model).facts
    assert (facts.input_price, facts.cache_read_price, facts.cache_write_price) == (1, 0.1, 1.25)


def test_an_older_model_is_known_without_models_dev_but_offered_only_if_listed(home, lab):
    lab.models = ["gpt-4.1-2025-04-14"]
    assert refusal(home, model="gpt-4.1-2025-04-14", thinking="low").code == "thinking_not_offered"
    home.env["OPENAI_API_KEY"] = "sk-made-up"
    offer = home.context().snapshot().offer().models
    assert "openai:gpt-5.5" in offer and "openai:gpt-4.1" not in offer


def test_a_gateway_inherits_from_vendors_that_are_not_set_up(home, described):
    described("lab", "openai/gpt-9.1-2030-04-14", "claude-9.1-poet", "gpt-9.1-mini")
    dated, dotted, other = (entry.facts for entry in home.context().refresh().offer().models.values())
    assert (dated.levels, dated.name, dated.input_price, dated.cache_read_price) == ((), None, None, None)
    assert (dotted.thinking_style, dotted.min_budget) == ("budget", 512)
    assert other.levels is None


def test_what_is_said_of_a_snapshot_outranks_its_base_model(home, described):
    described("openai", "gpt-9.1-2030-04-14", "gpt-9.1-2030-05-13")
    found = [entry.facts for entry in home.context().refresh().offer().models.values()]
    assert [(facts.input_price, facts.levels) for facts in found] == [(2, ()), (5, ())]
    assert found[0].cache_read_price == 0.5


@pytest.mark.parametrize(
    ("listed", "declared", "context"),
    [
        (None, "", 272_000),
        (400_000, "", 272_000),
        (9_000, "", 9_000),
        (None, "context_window = 300000", 300_000),
    ],
)
def test_the_context_is_what_can_be_sent(home, described, listed, declared, context):
    more = declared and f'models = [{{ id = "gpt-9.2", {declared} }}]'
    described("lab", {"id": "gpt-9.2", "context_length": listed}, more=more)
    assert plan(home, model="lab:gpt-9.2").facts.context == context


@pytest.mark.parametrize(
    ("provider", "model", "more", "tiers"),
    [
        ("openai", "gpt-9.3", "", ((272_000, 4, 12, 1, None), (500_000, 6, 24, None, None))),
        ("openai", "gpt-9.3", 'models = [{ id = "gpt-9.3", input_price = 1 }]', ()),
        ("lab", "gpt-9.3", "", None),
        ("openai", "gpt-5.5-pro", "", ((272_000, 60, 270, None, None),)),  # built in
        ("openai", "gpt-5.5", "", ()),  # built in too, but models.dev is newer
    ],
)
def test_long_prompts_prices_go_with_the_usual_ones(home, described, provider, model, more, tiers):
    described(provider, model, more=more)
    stored = json.loads(json.dumps(plan(home, model=f"{provider}:{model}").facts._asdict()))
    assert plan(home, model=f"{provider}:{model}").facts.price_tiers == tiers
    assert Facts.from_json(stored).price_tiers == tiers


def test_a_model_that_is_declared_free_has_a_free_cache(home, described):
    described("openai", "gpt-9.1", more='models = [{ id = "gpt-9.1", input_price = 0 }]')
    assert plan(home, model="gpt-9.1").facts.cache_read_price == 0


@pytest.mark.parametrize(
    ("model", "options", "levels", "style"),
    [
        ("gemini", [BUDGET], "low medium high", "budget"),
        ("gemini", [BUDGET, TOGGLE], "off low medium high", "budget"),
        ("gemini", [BUDGET | {"min": 0}], "off low medium high", "budget"),
        ("claude", [BUDGET], "off low medium high", "budget"),
        ("claude", [BUDGET, efforts("low", "high")], "low high", "budget"),
        ("claude", [BUDGET, efforts("low", "max")], "low max", "effort"),
        ("gemini", [BUDGET, efforts("low", "high")], "low high", "effort"),
    ],
)
def test_levels_from_models_dev(model, options, levels, style):
    [table] = tables_in({"p": {"models": {model: {"reasoning_options": options}}}}).values()
    assert (table[model].levels, table[model].thinking_style) == (tuple(levels.split()), style)


def test_the_table_states_each_familys_newest_model():
    vendors = {family.partition(":")[0] for family in FAMILIES.values()}
    assert builtin_aliases({}) == builtin_aliases({vendor: models_of(vendor) for vendor in vendors})
