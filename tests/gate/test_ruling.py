"""The rules, and their preview, on cached lists."""

import json
from dataclasses import replace

import pytest

from picker.catalog.facts import UNKNOWN, Facts
from picker.catalog.reasons import Reason
from picker.gate.plan import Plan, summary, summary_lines
from picker.gate.preview import left_out, reason_left_out
from tests.gate.scene import LAB_URL, OPUS, PLAN, SONNET, provider

LEVELS = ("off", "low", "medium", "high")
PRESET = '[projects.shop.presets.p]\nagent = "claude"\nmodel = "small"\nthinking = "low"\n'
CHOICES = ["a", "b"]


@pytest.fixture(autouse=True)
def listed(scene):
    scene.served["lab"] = {"large": Facts(), "small": Facts(levels=("low",), input_price=1, output_price=3)}
    scene.install("claude", PLAN)
    scene.install("codex")
    scene.add_vendor_key()
    scene.cache_lists()


def told(refusal):
    return refusal.code, str(refusal), refusal.choices, refusal.provider, refusal.cures


def test_every_field_of_a_plan_on_a_key(scene, home):
    scene.write(rules=PRESET + 'args = ["--bare"]\nsystem_prompt = "Hi"\nread_only = true')
    plan = scene.ruled(preset="p", worktree=True, headless=True)
    route = ("lab", "small", "messages", LAB_URL, "key", "key from LAB_KEY")
    rest = (str(home.folder), "shop", "p", ("--bare",), "Hi", True, True, True, None, plan.facts, "messages")
    assert plan == Plan("claude", "lab:small", "low", *route, *rest) and plan.facts.output_price == 3
    assert Plan.from_json(json.loads(json.dumps(plan.to_json()))) == plan
    assert (plan.account, replace(plan, payer="none").account) == ("key", "key")
    assert summary(scene.place()[0], plan) == (
        f"Claude Code → small on lab · low thinking · key from LAB_KEY · $1 / $3 · {LAB_URL}"
    )
    assert summary_lines(scene.place()[0], plan, narrow=True)[1:] == [
        "key from LAB_KEY · $1 / $3",
        f"low thinking · {LAB_URL}",
    ]


def test_a_translated_plan_says_so(scene):
    plan = replace(scene.ruled(agent="claude", model="lab:small"), wire="chat")
    assert summary(scene.place()[0], plan).startswith("Claude Code → small on lab, translated · ")


def test_every_field_of_a_plan_on_a_login(scene, home):
    scene.write(rules="")
    rest = (None, None, "login", "Claude subscription", str(home.folder), "shop")
    plan = scene.ruled(model=SONNET)
    assert plan == Plan("claude", SONNET, None, "anthropic", "claude-sonnet-9", *rest, facts=plan.facts)
    assert (plan.account, plan.facts.input_price) == ("login", 2)
    assert summary_lines(scene.place()[0], plan) == [
        "Claude Code → claude-sonnet-9 on Anthropic · default thinking",
        "Claude subscription",
    ]
    default = scene.ruled(agent="claude", thinking="low")
    assert default == Plan("claude", None, "low", "anthropic", None, *rest, facts=UNKNOWN)


def test_a_keyless_server_has_no_payer(scene):
    scene.served["open"] = ["free"]
    scene.write(more=provider("open", key=""))
    scene.cache_lists()
    plan = scene.ruled(model="free")
    assert (plan.payer, plan.paid_by, plan.endpoint) == ("none", "no key", f"{LAB_URL}/v1")


def test_the_model_is_the_requests_the_presets_the_projects_or_the_default(scene):
    scene.write(f'default_model = "{SONNET}"', rules='model = "large"\n' + PRESET)
    asked = [{"model": " small "}, {"preset": "p"}, {"model": " "}]
    assert [scene.ruled(**request).model for request in asked] == ["lab:small", "lab:small", "lab:large"]
    scene.write(f'default_model = "{SONNET}"')
    assert scene.ruled().model == SONNET


def test_a_request_overrides_its_presets_agent_and_level(scene):
    scene.write(rules=PRESET.replace("small", "large"))
    assert [scene.ruled(preset="p", thinking=t).thinking for t in (None, "default", "high")] == [
        "low",
        None,
        "high",
    ]
    assert scene.ruled(preset="p", agent="codex").agent == "codex"
    assert told(scene.ruled(preset="q"))[:3] == ("entry_not_found", 'shop has no preset "q"', ["p"])


def test_a_prefix_must_agree_with_the_agent_only_when_both_were_asked_for(scene):
    assert told(scene.ruled(model="codex/large", agent="claude"))[:2] == (
        "invalid_request",
        'model "codex/large" names codex, but the agent is claude',
    )
    assert scene.ruled(model="codex/large", agent="codex").agent == "codex"
    scene.write('default_model = "codex/large"')
    assert (scene.ruled(agent="claude").agent, scene.ruled().agent) == ("claude", "codex")


def test_the_level_and_the_payer_help_to_choose_the_agent(scene):
    assert (scene.ruled(model=SONNET).agent, scene.ruled(model=SONNET, payer="key").agent) == (
        "claude",
        "chat",
    )
    assert scene.ruled(model=SONNET, agent="claude", payer="key").payer == "key"
    assert scene.ruled(model=SONNET, thinking="medium").agent == "chat"


def test_a_level_is_refused_and_not_rounded(scene):
    refused = scene.ruled(model="small", thinking="high")
    message = 'thinking level "high" is not offered for "small" with chat; levels: low'
    assert (*told(refused)[:3], refused.lists_choices) == ("thinking_not_offered", message, ["low"], True)
    assert "not offered for claude; levels" in str(scene.ruled(agent="claude", thinking="nonsense"))
    scene.write(lab='models = [{ id = "small", thinking_levels = [] }]')
    refused = scene.ruled(model="small", thinking="high")
    assert (refused.remedy, refused.lists_choices) == ("it has no level to choose", False)


@pytest.mark.parametrize(
    ("settings", "code", "words", "rest"),
    [
        (
            {"lab": 'models = [{ id = "large", system_only = true }]'},
            "model_system_only",
            "is reserved, or is not a chat model",
            (None, []),
        ),
        (
            {"rules": 'allowed_models = ["x:*"]'},
            "model_not_allowed",
            "is not allowed in shop",
            (None, ["allow"]),
        ),
        (
            {"lab": "enabled = false"},
            "provider_disabled",
            "cannot run: lab is disabled; set enabled = true for lab",
            ("lab", ["enable"]),
        ),
    ],
)
def test_a_refusal_of_the_route_has_its_choices_and_cure(scene, settings, code, words, rest):
    scene.write(**settings)
    assert told(scene.ruled(model="lab:large")) == (code, f'model "lab:large" {words}', CHOICES, *rest)


def test_a_project_allows_a_model_by_its_id_however_it_is_named(scene):
    scene.served["other"] = ["large"]
    scene.write(rules='allowed_models = ["lab:*"]', more=provider("other"))
    scene.cache_lists()
    assert scene.ruled(model="small").model == "lab:small"
    shared = scene.ruled(model="large")
    assert (shared.code, shared.detail) == ("model_not_offered", "2 providers have a model of that name")
    assert str(scene.ruled(model="codex")).endswith("in shop; for a codex session use codex/<model>")
    assert scene.ruled(model="lab:gone", choices=()).remedy == "shop allows none of the offered models"


def test_a_model_that_is_not_offered(scene):
    typo = scene.ruled(model="codex")
    message = 'model "codex" is not offered for chat; models: a, b; for a codex session use codex/<model>'
    assert told(typo) == ("model_not_offered", message, CHOICES, None, [])
    assert (typo.lists_choices, typo.detail) == (True, None)
    alone = scene.ruled(model="typo", choices=())
    assert (alone.remedy, alone.lists_choices) == ("chat can run none of the listed models", False)
    scene.write(lab='discover = false\nmodels = [{ id = "large" }]')
    gone = scene.ruled(model="lab:gone")
    assert (gone.provider, gone.cures) == ("lab", ["declare"]) and "not declared for lab" in gone.detail


def test_a_policy_that_cannot_be_read_denies_everything(scene, home):
    home.write_policy()
    home.policy.write_text("{")
    for model in ("lab:large", "typo"):
        refused = scene.ruled(model=model)
        assert refused.code == "policy_denied" and str(home.policy) in str(refused)


def test_read_only_is_claudes_and_is_inherited(scene):
    parent = scene.ruled(model="claude/large", read_only=True)
    child, free = scene.caller(parent=parent), scene.caller(parent=replace(parent, read_only=False))
    assert parent.read_only and scene.ruled(free, model="codex/large").read_only is False
    assert all(scene.ruled(child, model=model).read_only for model in ("claude/large", "chat/large"))
    scene.write(rules=PRESET + "read_only = true")
    for refused in (
        scene.ruled(child, model="codex/large"),
        scene.ruled(model="codex/large", read_only=True),
        scene.ruled(preset="p", agent="codex"),
    ):
        assert told(refused)[:2] == ("read_only_needs_claude", "a read-only session needs claude, not codex")
    assert scene.ruled(model="chat/large", read_only=True).code == "read_only_needs_claude"
    scene.install("codex", PLAN._replace(agent="codex", provider="openai"))
    assert scene.ruled(agent="codex", read_only=True).code == "read_only_needs_claude"


def test_an_agent_that_is_missing(scene):
    refused = scene.ruled(model="pi/large")
    assert (refused.code, refused.cures) == ("agent_not_installed", ["retry"])
    assert "is not installed; install it with `" in str(refused)


def test_a_logins_default_serves_only_where_any_model_would(scene, home):
    for request in ({}, {"agent": "codex"}, {"agent": "claude", "payer": "key"}):
        refused = scene.ruled(**request)
        assert (refused.code, refused.choices, str(refused)[:8]) == ("model_required", CHOICES, "no model")
    home.write_policy({"id": "anthropic"})
    assert scene.ruled(agent="claude").payer == "login"
    for access in ({"id": "lab"}, {"id": "anthropic", "model_access": ["claude-sonnet-9"]}):
        home.write_policy(access)
        assert scene.ruled(agent="claude").code == "model_required"
    home.policy.unlink()
    scene.write(rules='allowed_models = ["anthropic:*"]')
    assert scene.ruled(agent="claude").code == "model_required"
    scene.write()
    scene.install("claude", PLAN, PLAN._replace(provider="openai"))
    assert scene.ruled(agent="claude").code == "model_required"


def again(scene, plan, **request):
    return scene.ruled(scene.caller(resumed=plan), **request)


def test_a_resume_keeps_all_of_its_plan(scene):
    scene.write(rules=PRESET + 'args = ["--bare"]\nsystem_prompt = "Hi"\nread_only = true')
    plan = scene.ruled(preset="p", worktree=True)
    scene.served["lab"] = ["large"]
    scene.write('default_model = "large"\naliases = { tiny = "lab:small" }', rules="")
    scene.cache_lists()
    assert again(scene, plan) == again(scene, plan, model="tiny") == again(scene, plan, payer="key") == plan
    assert again(scene, plan, model="codex/large").code == "invalid_request"


def test_a_sessions_model_is_never_read_as_another_providers_bare_id(scene):
    plan = scene.ruled(model="large")
    scene.served |= {"lab": ["small"], "other": ["lab:large"]}
    scene.write(more=provider("other"))
    scene.cache_lists()
    assert again(scene, plan) == plan


def test_a_resume_keeps_its_payer_while_that_serves_the_model(scene):
    on_key, on_login = (scene.ruled(model=SONNET, agent="claude", payer=payer) for payer in ("key", "login"))
    on_lab = scene.ruled(model="claude/large")
    assert again(scene, on_key, payer="login") == on_login and again(scene, on_login, payer="key") == on_key
    assert again(scene, on_key) == again(scene, on_lab, model=SONNET) == on_key
    assert again(scene, on_key, model=OPUS).payer == "login"
    assert again(scene, on_login, model="large") == on_lab
    scene.install("claude")
    assert "Claude Code has no login" in again(scene, on_login).detail


def test_a_resume_keeps_its_level_or_is_refused_and_only_another_model_drops_it(scene):
    plan = scene.ruled(model="large", thinking="high")
    asked = [{}, {"thinking": "low"}, {"thinking": "default"}, {"model": "small"}, {"model": SONNET}]
    assert [again(scene, plan, **request).thinking for request in asked] == [
        "high",
        "low",
        None,
        None,
        "high",
    ]
    scene.write(lab='models = [{ id = "large", thinking_levels = ["low"] }]')
    assert again(scene, plan).code == "thinking_not_offered"
    assert scene.preview(plan).obstacle.remedy == "levels: low"


@pytest.mark.parametrize("model", [None, SONNET])
def test_a_resume_on_a_login_is_told_what_has_changed(scene, home, model):
    plan = scene.ruled(agent="claude", model=model)

    def refused():
        refusal = again(scene, plan)
        assert refusal.choices == CHOICES and ("default model" if model is None else model) in str(refusal)
        return refusal

    home.write_policy({"id": "anthropic"})
    assert again(scene, plan) == plan
    scene.write(rules='allowed_models = ["lab:*"]')
    assert refused().code == "model_not_allowed"
    scene.write(more="[providers.anthropic]\nenabled = false")
    assert (refused().code, refused().provider, refused().cures) == (
        "provider_disabled",
        "anthropic",
        ["enable"],
    )
    scene.write()
    for access in ({"id": "lab"}, {"id": "anthropic", "base_url": LAB_URL}):
        home.write_policy(access)
        assert (refused().code, refused().cures) == ("policy_denied", []) and "allow it on Anthropic" in str(
            refused()
        )
    home.policy.unlink()
    scene.install("claude", PLAN._replace(provider="openai"))
    assert "has no login for Anthropic; sign in there" in f"{refused()} {refused().detail}"
    del scene.agents["claude"]
    assert again(scene, plan).code == "agent_not_installed"


def test_a_session_on_a_key_follows_an_address_that_the_policy_forces(scene, home):
    plan = scene.ruled(model=SONNET, payer="key")
    home.write_policy({"id": "anthropic", "base_url": LAB_URL})
    assert again(scene, plan).endpoint == LAB_URL


@pytest.mark.parametrize("level", [None, "default", "high", "med", "1"])
def test_a_preview_is_the_gates_plan(scene, level):
    shown = scene.preview(model="chat/large", thinking=level)
    assert shown.plan == scene.plan(model="chat/large", thinking=level)
    assert (shown.agent, shown.entry.id, shown.levels, shown.has_prefix) == (
        "chat",
        "lab:large",
        LEVELS,
        True,
    )


def test_a_preview_leaves_out_a_level_that_the_model_lacks(scene):
    plan = scene.ruled(model="claude/small", thinking="low")
    shown = scene.preview(plan, thinking="high")
    assert (shown.plan, shown.has_prefix) == (replace(plan, thinking=None), False)
    assert scene.preview(plan).plan == plan
    assert scene.preview(model=SONNET).entry.login == PLAN


def test_a_preview_names_the_obstacle_that_the_gate_would(scene):
    scene.write(lab="enabled = false")
    off = scene.preview(model="lab:large")
    assert (off.plan, off.entry.id, off.obstacle.cure, off.obstacle.of_agent) == (
        None,
        "lab:large",
        "enable",
        "",
    )
    for request in ({"agent": "pi"}, {"read_only": True}):
        obstacle = scene.preview(model="lab:large", **request).obstacle
        assert (str(obstacle), obstacle.cure) == (str(scene.ruled(model="lab:large", **request)), None)
    assert scene.preview(model="pi/lab:large").obstacle.of_agent == "not installed"
    assert scene.preview(model="typo").entry is None
    scene.write(rules='allowed_models = ["x:*"]')
    assert scene.preview(model="lab:large").obstacle.why == "shop does not allow it"


def test_what_is_left_out_and_why(scene):
    scene.write('hidden_models = ["lab:small"]', rules='allowed_models = ["*:small", "*-9"]')
    snapshot, project = scene.place()
    hidden, barred = Reason("hidden", "lab"), Reason("not_allowed")
    reasons = left_out(snapshot, project, "chat")
    assert (next(iter(reasons.items())), reasons["lab:large"]) == (("lab:small", hidden), barred)
    assert SONNET in left_out(snapshot, project, "chat", "login") and SONNET not in reasons
    assert SONNET not in left_out(snapshot, project, "claude", "login")

    def why(model, agent=None, payer=None):
        return reason_left_out(snapshot.inventory, snapshot.scope(project), model, agent, payer)

    assert (why("lab:small"), why("lab:large"), why("lab:gone").code) == (hidden, barred, "not_listed")
    assert why(SONNET, "chat", "login").code == "no_login"
    scene.write(more='[providers.anthropic]\npayer = "key"')
    snapshot, project = scene.place()
    assert why(SONNET, payer="login") == Reason("not_listed", "anthropic")
