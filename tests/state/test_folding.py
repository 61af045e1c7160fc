import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.catalog.abilities import Login
from picker.catalog.folding import Folding
from picker.config.edits import setting
from picker.state.doctor import _own_checks
from picker.state.overrides import override_problems
from picker.state.route_options import route_options
from picker.tools.models import models_list
from tests.catalog.kit import entry, listing, tables
from tests.state.kit import folded, ids, previewed, sign_in_to_claude, snapshot_with

SONNET, RESOLD = "anthropic:claude-sonnet-5", "anthropic/claude-sonnet-5"
LISTS = {
    "anthropic": [
        "claude-sonnet-5",
        "claude-sonnet-4-6",
        "claude-old-1-5-20240620",
        "claude-old-1-5-20241022",
    ],
    "openrouter": [
        RESOLD,
        "anthropic/claude-sonnet-4.6",
        "anthropic/claude-old-1.5",
        "qwen/coder",
        "qwen/coder:free",
        "openrouter/auto",
        "bare",
    ],
    "vercel": [RESOLD, "qwen/coder", "alibaba/coder", "openrouter/auto", "bare"],
}


def lab(*mappings):
    models = "".join(f'{{ id = "own{n}", mapped_to = "{to}" }}, ' for n, to in enumerate(mappings))
    return (
        '[providers.lab]\ntype = "openai-compatible"\nbase_url = "http://127.0.0.1:1/v1"\ndiscover = false\n'
        f'models = [{models}{{ id = "claude-sonnet-5" }}, {{ id = "qwen/coder" }}]\n'
    )


def override(key, route):
    return f'route_overrides = {{ "{key}" = "{route}" }}\n'


def test_only_what_is_known_to_be_one_model_folds(home):
    rows = folded(snapshot_with(home, lab(), **LISTS)).rows
    assert sorted(ids(row.copies) for row in rows if len(row.copies) > 1) == [
        ["anthropic:claude-old-1-5-20241022", "openrouter:anthropic/claude-old-1.5"],
        ["anthropic:claude-sonnet-4-6", "openrouter:anthropic/claude-sonnet-4.6"],
        [SONNET, f"openrouter:{RESOLD}", f"vercel:{RESOLD}"],
        ["openrouter:qwen/coder", "vercel:qwen/coder"],
    ]


def test_a_logins_snapshot_folds_with_the_keys_undated_id_and_leads():
    login = Login("agent", "acme", "A plan", {"big-20260101": None})
    folding = Folding(tables({"acme": listing("big")}), {"acme": "undated"}, [login])
    keyed, on_login = entry("acme:big"), entry("acme:big-20260101")._replace(login=login)
    assert folding.fold([keyed, on_login]) == {"acme:big": [on_login, keyed]}


@pytest.mark.parametrize("mapping", [SONNET, RESOLD, "claude-sonnet-5", "sonnet", f"openrouter:{RESOLD}"])
def test_a_mapped_model_folds_however_its_mapping_is_written(home, mapping):
    row = folded(snapshot_with(home, lab(mapping), **LISTS)).row_of("lab:own0")
    assert (row.id, row.copies[0].id, row.copies[-1].id) == ("lab:own0", SONNET, "lab:own0")


def test_a_mapping_to_a_name_that_no_maker_has_stays_on_its_provider(home):
    models = folded(snapshot_with(home, lab("bare", "qwen/coder"), **LISTS))
    assert ids(models.row_of("lab:own0").copies) == ["lab:own0"]
    assert ids(models.row_of("lab:own1").copies) == ["lab:qwen/coder", "lab:own1"]


@pytest.mark.parametrize(
    ("settings", "query", "chosen"),
    [
        ("", "sonnet 4.6", ("anthropic:claude-sonnet-4-6", "anthropic")),
        ('route_priority = ["vercel", "direct"]\n', "sonnet 5", (SONNET, "vercel")),
        ('route_priority = ["vercel", "direct"]\n', "qwen/coder", ("vercel:qwen/coder", "vercel")),
        (
            'route_priority = ["openrouter"]\n',
            "old-1.5",
            ("openrouter:anthropic/claude-old-1.5", "openrouter"),
        ),
        (override(SONNET, "openrouter"), "sonnet 5", (SONNET, "openrouter")),
        (override("qwen/coder", "vercel"), "qwen/coder", ("vercel:qwen/coder", "vercel")),
        ("", "openrouter sonnet 5", (f"openrouter:{RESOLD}", "openrouter")),
        ("", f"vercel:{RESOLD}", (f"vercel:{RESOLD}", "vercel")),
    ],
)
def test_a_row_stands_on_the_settings_route_unless_the_query_names_another(home, settings, query, chosen):
    first, *others = folded(snapshot_with(home, settings, **LISTS)).search(query)
    assert (first.id, first.entry.route.provider) == chosen
    assert first.identity not in [row.identity for row in others]


SETTINGS = [
    "",
    'route_priority = ["vercel", "direct"]\n',
    'route_priority = ["openrouter"]\n',
    'aliases = { mine = "anthropic:claude-sonnet-5" }\n' + override("mine", "openrouter"),
    override(SONNET, "lab"),
    f'hidden_models = ["{SONNET}"]\n',
    '[providers.anthropic]\npayer = "key"\n',
]


@given(
    st.fixed_dictionaries(
        {}, optional={p: st.lists(st.sampled_from(m), unique=True) for p, m in LISTS.items()}
    ),
    st.sampled_from(SETTINGS),
    st.sampled_from([None, "chat", "claude"]),
    st.sampled_from(["best", "price", "context", "date"]),
)
def test_every_offered_id_is_in_one_row_and_no_other_id_is(home, lists, settings, agent, sort):
    if not (home.bin / "claude").exists():
        sign_in_to_claude(home)
    snapshot = snapshot_with(home, settings + lab(SONNET), **lists)
    offered = sorted(model["model"] for model in models_list(snapshot, None, agent)["models"])
    models = folded(snapshot, agent=agent, sort=sort)
    assert sorted(entry.id for row in models.rows for entry in row.copies) == offered
    assert sorted(ids(models.entries(""))) == offered
    assert [next(models.search(model_id).rows).id for model_id in offered] == offered
    assert {o.once["model"] for row in models.rows for o in route_options(models, row)} <= set(offered)


def destination(option):
    return *option.entry.route[:2], bool(option.entry.login)


def planned(home, snapshot, **request):
    plan = previewed(home, snapshot, **request).plan
    return plan.provider, plan.wire_model, plan.payer == "login"


@pytest.mark.parametrize("agent", [None, "claude"])
@pytest.mark.parametrize("settings", [*SETTINGS[:2], *SETTINGS[3:5], SETTINGS[6]])
def test_each_route_is_reached_once_by_its_request_and_always_by_its_setting(home, settings, agent):
    sign_in_to_claude(home)
    snapshot = snapshot_with(home, settings + lab(SONNET), **LISTS)
    before, models = home.settings.read_text(), folded(snapshot, agent=agent)
    options = route_options(models, models.row_of(SONNET))
    assert {option.label: option.kind for option in options} == {
        "Claude subscription": "login",
        "Anthropic": "direct",
        "OpenRouter": "gateway",
        "Vercel": "gateway",
        "lab": "direct",
    }
    assert [option.is_default for option in options] == [True, False, False, False, False]
    assert planned(home, snapshot, model=SONNET, agent=agent) == destination(options[0])
    for option in options:
        assert planned(home, snapshot, **{"agent": agent} | option.once) == destination(option)
        home.settings.write_text(before)
        home.context().edit_settings(setting(option.always))
        after = home.context().snapshot()
        row = next(folded(after, agent=agent).search("claude-sonnet-5 anthropic/").rows)
        assert row.id == SONNET and planned(home, after, model=row.id, agent=agent) == destination(option)
        assert override_problems(after) == {}


def test_a_route_says_its_price_and_payer(home):
    sign_in_to_claude(home)
    snapshot = snapshot_with(home, anthropic={"claude-sonnet-5": {"input_price": 1, "output_price": 4}})
    models = folded(snapshot)
    assert [(o.price, o.paid_by) for o in route_options(models, models.row_of(SONNET))] == [
        ("on login", "Claude subscription"),
        ("$1 / $4", "key from ANTHROPIC_API_KEY"),
    ]
    on_key = folded(models.snapshot, payer="key")
    assert [option.once for option in route_options(on_key, on_key.row_of(SONNET))] == [
        {"model": SONNET, "payer": "key", "route": None}
    ]


def test_no_setting_tells_two_copies_on_one_provider_apart(home):
    models = folded(snapshot_with(home, lab(SONNET, SONNET), anthropic=["claude-sonnet-5"]))
    assert [bool(option.always) for option in route_options(models, models.row_of(SONNET))] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("route", "why"), [("openai", "OpenAI does not list it"), ("nope", "nope does not list it")]
)
def test_a_named_route_that_does_not_serve_the_model_is_refused(home, route, why):
    shown = previewed(home, snapshot_with(home, **LISTS), model=SONNET, route=route)
    assert shown.plan is None and why in str(shown.obstacle)


@pytest.mark.parametrize(
    ("model", "route", "sent"),
    [
        ("anthropic:claude-opus-4-5-20251101", "openrouter", "anthropic/claude-opus-4.5"),
        ("openrouter:anthropic/claude-opus-4.5", "anthropic", "claude-opus-4-5"),
        ("anthropic:claude-opus-4-5-20250101", "openrouter", None),  # an older snapshot is another model
    ],
)
def test_a_named_route_takes_any_id_of_the_row(home, model, route, sent):
    dated = ["claude-opus-4-5-20250101", "claude-opus-4-5-20251101"]
    snapshot = snapshot_with(home, anthropic=dated, openrouter=["anthropic/claude-opus-4.5"])
    plan = previewed(home, snapshot, model=model, route=route).plan
    assert (plan and (plan.provider, plan.wire_model)) == (sent and (route, sent))


def test_an_override_of_an_undated_id_holds_for_its_newest_snapshot(home):
    dated = ["claude-opus-4-5-20250101", "claude-opus-4-5-20251101"]
    settings = override("anthropic:claude-opus-4-5", "openrouter")
    snapshot = snapshot_with(home, settings, anthropic=dated, openrouter=["anthropic/claude-opus-4.5"])
    plans = [previewed(home, snapshot, model=f"anthropic:{model}").plan for model in dated]
    assert [plan.provider for plan in plans] == ["anthropic", "openrouter"]


def test_a_named_route_is_held_to_the_policy(home):
    home.write_policy({"id": "openrouter"})
    snapshot = snapshot_with(home, override(SONNET, "openrouter"), **LISTS)
    assert previewed(home, snapshot, model=SONNET).plan.provider == "openrouter"
    assert previewed(home, snapshot, model=SONNET, route="anthropic").plan is None


@pytest.mark.parametrize("key", ["claude-sonnet-4-6", "openrouter:anthropic/claude-sonnet-4.6"])
def test_a_start_that_would_miss_its_misnamed_override_is_refused(home, key):
    snapshot = snapshot_with(home, override(key, "openrouter"), **LISTS)
    problem = f'a route override cannot route "{key}" by that name; write "anthropic:claude-sonnet-4-6"'
    assert override_problems(snapshot) == {key: problem}
    assert previewed(home, snapshot, model="anthropic:claude-sonnet-4-6").obstacle.why == problem
    assert previewed(home, snapshot, model="anthropic:claude-sonnet-4-6", route="anthropic").plan
    assert previewed(home, snapshot, model="openrouter:anthropic/claude-sonnet-4.6").plan
    assert previewed(home, snapshot, model=SONNET).plan


@pytest.mark.parametrize(
    ("key", "route", "problem"),
    [
        ("anthropic:claude-sonet-5", "openrouter", "to OpenRouter, which does not list it"),
        ("anthropic:claude-sonet-5", "direct", "to Anthropic, which does not list it"),
        ("sonet", "openrouter", "is no model"),
        ("qwen/coder", "direct", "is no model"),
        ("qwen/coder:free", "vercel", "to Vercel, which does not list it"),
        ("qwen/coder:free", "openrouter", None),
        ("anthropic:claude-old-1-5", "direct", None),
        ("openai:unread", "direct", None),
    ],
)
def test_an_override_that_routes_nothing_is_a_problem(home, key, route, problem):
    snapshot = snapshot_with(home, override(key, route), **LISTS)
    found = [
        check.finding for check in _own_checks(home.context(), snapshot) if check.name == "Route override"
    ]
    assert [problem in finding for finding in found] == ([True] if problem else [])
