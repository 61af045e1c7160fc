"""What the gate reads before it rules, and what it checks after."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from picker.catalog.facts import Facts
from picker.errors import ProviderError
from picker.gate import fresh_lists
from picker.gate.command import PROMPT_BYTES
from tests.gate.scene import DOWN, OPUS, PLAN, SONNET, provider
from tests.support.gate import make_repository


@pytest.fixture
def other(scene):
    scene.served["other"] = ["spare"]
    scene.write(more=provider("other", wires='["chat"]'))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(passed=0)
    now = SimpleNamespace(monotonic=lambda: 100 + clock.passed, time=lambda: time.time() + clock.passed)
    monkeypatch.setattr(fresh_lists, "time", now)
    return clock


def test_only_the_routes_list_is_read_and_only_once(scene, other):
    scene.write('aliases = { big = "lab:large" }', more=provider("other"))
    for name in ("lab:large", "big"):
        scene.reads = []
        assert (scene.plan(model=name).model, scene.reads) == ("lab:large", ["lab"])
    scene.served["lab"] = ["small"]
    assert scene.refusal(model="lab:large").code == "model_not_offered"


def test_a_bare_id_is_looked_for_in_the_lists_that_are_due(scene, other):
    scene.plan(model="lab:large")
    scene.served["other"] = ["large"]
    assert scene.refusal(model="large").choices[:2] == ["lab:large", "other:large"]
    scene.reads = []
    assert (scene.plan(model="small").model, scene.reads) == ("lab:small", ["lab"])


def test_an_unknown_name_is_looked_for_in_all_of_the_agents_lists(scene, other):
    scene.install("codex")
    scene.cache_lists()
    scene.served["lab"] = ["new"]
    assert (scene.plan(model="codex/new").model, scene.reads) == ("lab:new", ["lab", "other"])
    scene.served["other"] = ["gpt-5.5"]  # a built-in model's id, which has no route
    assert scene.plan(model="gpt-5.5").model == "other:gpt-5.5"


def test_a_refused_route_is_not_contacted(scene):
    scene.cache_lists()
    assert (scene.refusal(model="pi/lab:large").code, scene.reads) == ("agent_not_installed", [])
    scene.write(rules='allowed_models = ["x:*"]\nmodel = "lab:large"')
    refused = scene.refusal()
    assert (refused.code, scene.reads) == ("model_not_allowed", [])
    assert (refused.agent, refused.project, refused.model) == ("chat", "shop", "lab:large")


def test_a_wrong_request_reads_nothing(scene):
    assert scene.refusal(model="codex/large", agent="pi").code == "invalid_request"
    assert (scene.refusal(model="large", preset="p").code, scene.reads) == ("model_or_entry", [])
    assert (scene.refusal().code, scene.refusal().model) == ("model_required", None)


@pytest.mark.parametrize(
    ("answer", "detail", "cures"),
    [
        (DOWN, "unreachable: nothing answers", []),
        ([], "it lists no models", ["declare"]),
        (ProviderError("not a model list", "a page"), "not a model list: a page", ["declare"]),
        (ProviderError("key rejected", "401"), "key rejected: 401", ["add_key"]),
    ],
)
def test_a_list_that_cannot_be_read(scene, other, answer, detail, cures):
    scene.cache_lists()
    scene.served["lab"] = answer
    refused = scene.refusal(model="lab:large")
    assert (refused.code, str(refused)) == ("models_unavailable", "the model list for chat could not be read")
    assert (refused.detail, refused.provider, refused.cures) == (f"lab: {detail}", "lab", [*cures, "retry"])
    assert refused.choices == ["other:spare"]
    assert scene.refusal(model="typo").code == "model_not_offered"


def test_a_key_that_cannot_be_fetched(scene, other):
    scene.served["lab"] = ProviderError("no key", "its command failed")
    refused = scene.refusal(model="lab:large")
    assert (refused.code, str(refused)) == ("api_key_not_found", "lab has no key: its command failed")
    assert (refused.provider, refused.cures) == ("lab", ["add_key"])
    assert scene.refusal(model="typo").code == "model_not_offered"


def test_with_no_list_at_all(scene, home):
    del home.env["LAB_KEY"]
    scene.write(more=provider("off", "enabled = false"))
    refused = scene.refusal(model="typo")
    assert (refused.code, refused.provider, refused.cures) == (
        "models_unavailable",
        "lab",
        ["add_key", "retry"],
    )
    assert refused.detail.startswith("lab: needs a key") and "off:" not in refused.detail
    home.write("")
    scene.install("claude", PLAN)
    refused = scene.refusal(model="typo")
    assert (refused.detail, refused.cures) == (
        "no provider is set up that chat can use",
        ["add_provider", "retry"],
    )
    assert scene.refusal(model="claude/typo").code == "model_not_offered"
    assert scene.refusal(model="claude/anthropic:typo", payer="login").code == "model_not_offered"


def test_a_login_is_asked_about_only_where_it_could_pay(scene):
    scene.add_vendor_key()
    scene.install("claude", PLAN, is_fresh=False)
    scene.install("codex", is_fresh=False)
    scene.plan(model="lab:large")
    scene.plan(model=SONNET, payer="key")
    scene.write(more=provider("anthropic"))
    scene.plan(model=SONNET)
    scene.write()
    assert scene.probed == []
    scene.reads = []
    assert (scene.plan(model=SONNET, agent="claude").payer, scene.reads) == ("login", [])
    assert scene.probed == ["claude"]
    assert (scene.refusal().code, scene.probed) == ("model_required", ["claude", "codex"])


def test_a_model_is_loaded_only_for_a_coding_agent(scene):
    context = 4096
    scene.install("codex")
    scene.served["ollama"] = lambda loaded: {"q:8b": Facts(context=context if loaded == "q:8b" else None)}
    scene.write(more='[providers.ollama]\nbase_url = "http://127.0.0.1:9"')
    assert (scene.plan(model="ollama:q:8b").agent, scene.loads) == ("chat", [None])
    assert "its context is" in scene.refusal(model="codex/q:8b").detail
    context, scene.loads = 65536, []
    assert (scene.plan(model="codex/ollama:q:8b").facts.context, scene.loads) == (65536, ["q:8b"])
    scene.served["ollama"] = lambda loaded: {"new": Facts(context=4096 if loaded == "new" else None)}
    assert "its context is" in scene.refusal(model="codex/new").detail


def test_all_reading_shares_one_time_limit(scene, other, clock):
    def slowly(seconds):
        def answer(loaded):
            clock.passed += seconds
            return ["large"]

        return answer

    scene.served["lab"] = slowly(6)
    assert (scene.refusal(model="lab:gone").choices, scene.patience) == (["lab:large"], [10])
    scene.served["lab"] = slowly(4)
    assert scene.refusal(model="lab:gone").choices == ["lab:large", "other:spare"]
    assert scene.patience == [10, 10, 6]


def test_asking_about_a_login_takes_nothing_from_the_time_limit(scene, clock):
    scene.install("codex", is_fresh=False)
    scene.plan(model="large")
    assert (scene.probed, scene.patience) == (["codex"], [10])


def test_every_provider_that_stands_in_the_way_is_named(scene):
    scene.served["lab"] = DOWN
    scene.write(more=provider("other", key='api_key_env = "UNSET"'))
    assert scene.refusal(model="typo").detail.startswith(
        "lab: unreachable: nothing answers; other: needs a key"
    )


def test_a_provider_that_has_just_failed_is_left_alone_for_a_minute(scene, other, clock):
    scene.served["other"] = DOWN
    scene.cache_lists()
    scene.plan(model="large")
    assert scene.reads == ["lab"]
    clock.passed = 61
    scene.plan(model="large")
    assert scene.reads == ["lab", "other", "lab"]


def test_the_checks_that_need_the_disk(scene, home):
    scene.install("claude")
    assert scene.refusal(model="large", worktree=True).code == "invalid_request"
    make_repository(home.folder)
    assert scene.plan(model="large", worktree=True).worktree
    long = "x" * (PROMPT_BYTES + 1)
    scene.install("codex")
    assert "run it headless" in str(scene.refusal(model="codex/large", prompt=long))
    assert scene.plan(model="large", prompt=long).agent == "chat"
    scene.write(rules='[projects.shop.presets.p]\nmodel = "claude/large"\nargs = ["--model", "small"]')
    assert scene.refusal(preset="p").code == "invalid_request"


def test_a_task_needs_consent_and_stays_in_its_callers_project(scene, home):
    scene.write(rules="")
    task = scene.caller("task", project="shop")._replace(folder=home.user)
    assert scene.refusal(task, model="large").code == "approval_required"
    assert scene.plan(task._replace(parent=scene.plan(model="large")), model="large").project == "shop"
    assert scene.plan(model="large", project=str(home.user)).project is None


@pytest.mark.parametrize("field", ["provider", "endpoint", "paid_by"])
def test_each_part_of_the_destination_must_be_the_one_shown(scene, field):
    plan = scene.plan(model="large")
    assert scene.plan(scene.caller(shown=plan), model="large") == plan
    refused = scene.refusal(scene.caller(shown=replace(plan, **{field: "another"})), model="large")
    assert refused.code == "route_changed" and "no longer" in str(refused)


def test_a_resume_on_its_own_model_reads_no_list(scene):
    plan = scene.plan(model="large")
    scene.reads = []
    assert (scene.plan(scene.caller(resumed=plan)), scene.reads) == (plan, [])


def test_a_session_stays_on_its_key_for_a_model_that_the_cached_list_lacks(scene):
    scene.install("claude", PLAN)
    scene.add_vendor_key()
    session = scene.caller(resumed=scene.plan(model=SONNET, agent="claude", payer="key"))
    assert scene.plan(session, model=OPUS).payer == "login"
    scene.add_vendor_key("claude-sonnet-9", "claude-opus-9")
    assert scene.plan(session, model=OPUS).payer == "key"
    scene.reads = []
    on_login = scene.plan(session, model=OPUS, payer="login")
    assert (scene.plan(scene.caller(resumed=on_login), model=SONNET).payer, scene.reads) == ("login", [])


def test_each_choice_of_a_resume_is_accepted(scene, home):
    scene.add_vendor_key("claude-sonnet-5")
    home.env["OPENROUTER_API_KEY"] = "sk-made-up"
    scene.served["openrouter"] = ["anthropic/claude-sonnet-5"]
    own = "anthropic:claude-sonnet-5"
    session = scene.caller(resumed=scene.plan(model=own))
    assert own in scene.refusal(session, model="typo").choices
    del home.env["ANTHROPIC_API_KEY"]
    for model in (None, "typo"):
        choices = scene.refusal(session, model=model).choices
        assert {scene.plan(session, model=choice).provider for choice in choices} == {"lab", "openrouter"}


def test_choices_are_the_agents_and_the_payers_nearest_first(scene):
    scene.install("claude", PLAN)
    assert scene.refusal(model="claude/smal").choices[0] == "claude/lab:small"
    assert scene.refusal(model="claude/smal", payer="login").choices == [SONNET]


def test_choices_on_the_same_machine_and_payer_come_before_a_likelier_name(scene):
    scene.write(
        more=provider("mine", key="")
        + provider("spare", key="")
        + provider("far", url="https://far.invalid", key="")
    )
    scene.served |= {
        "lab": ["qwen-8b"],
        "far": ["qwen-8b"],
        "spare": {"qwen-8b-cloud": Facts(local=False), "tiny": Facts(local=True)},
    }
    scene.cache_lists()

    choices = scene.refusal(model="mine:qwen-8b").choices

    assert choices[:2] == ["spare:tiny", "lab:qwen-8b"]
    assert set(choices[2:]) == {"far:qwen-8b", "spare:qwen-8b-cloud"}
    assert scene.refusal(model="far:tiny").choices[0] == "far:qwen-8b"
