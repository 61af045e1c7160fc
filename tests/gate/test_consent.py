from dataclasses import replace

import pytest

from picker.catalog.facts import Facts
from picker.errors import Consent, ConsentNeeded
from picker.gate.consent import Standing, with_consent
from tests.gate.scene import PLAN, SONNET, provider


@pytest.fixture(autouse=True)
def listed(scene):
    scene.install("claude", PLAN)
    scene.add_vendor_key()
    scene.cache_lists()


def judged(scene, *callers, standing=None, **request):
    """The task's plan, or the consent that it lacks."""
    try:
        return with_consent(*scene.place(), scene.ruled(**request), standing or Standing(callers or (None,)))
    except ConsentNeeded as needed:
        return needed.consent


def test_what_is_missing_is_named(scene, home):
    scene.write(rules="")
    with pytest.raises(
        ConsentNeeded, match=r'in shop .* run Claude Code \(task_access\) and to bill "lab:large" '
    ):
        with_consent(*scene.place(), scene.ruled(model="claude/large"), Standing((None,)))
    assert judged(scene, model="claude/large") == Consent(
        "shop",
        str(home.folder),
        "claude",
        "lab:large",
        None,
        "full",
        "large on lab · Claude Code",
        "unknown · key from LAB_KEY",
    )
    assert judged(scene, model="large")[2:4] == (None, "lab:large")
    scene.write(rules='task_routes = ["lab"]')
    assert judged(scene, model="claude/large")[2:4] == ("claude", None)
    assert judged(scene, model="large") == scene.ruled(model="large")


def test_a_key_and_a_login_are_two_bills(scene):
    scene.write(rules='task_access = "edit"')
    key, login = ({"model": SONNET, "payer": payer} for payer in ("key", "login"))
    assert judged(scene, scene.ruled(**key), **login).route == "anthropic/login:claude-sonnet-9"
    assert judged(scene, scene.ruled(**login), **key).route == "anthropic:claude-sonnet-9"
    assert judged(scene, scene.ruled(**login), **login).task_access == "edit"


def test_the_projects_model_is_agreed_to_but_a_logins_default_is_not(scene):
    scene.write(rules='model = "large"')
    assert judged(scene, model="large").model == "lab:large"
    assert judged(scene, model=SONNET, payer="key").route == "anthropic:claude-sonnet-9"
    scene.write(rules='agent = "claude"\ntask_access = "edit"')
    assert judged(scene, model=SONNET).route == "anthropic/login:claude-sonnet-9"
    assert judged(scene, agent="claude").route == "anthropic/login:default"
    assert judged(scene, scene.ruled(agent="claude"), agent="claude").model is None


@pytest.mark.parametrize(
    ("settings", "local", "is_paid"),
    [
        ({"key": ""}, None, False),
        ({"key": ""}, False, True),
        ({}, None, True),
        ({}, True, False),
        ({"key": "", "url": "https://models.invalid"}, None, True),
        ({"key": 'headers = { X-Account = "ours" }'}, None, True),
    ],
)
def test_only_what_is_surely_free_needs_no_consent(scene, settings, local, is_paid):
    scene.served["other"] = {"model": Facts(local=local)}
    scene.write(more=provider("other", **settings))
    scene.cache_lists()
    assert isinstance(judged(scene, model="other:model"), Consent) == is_paid


def test_a_task_never_gets_more_than_its_parent_or_its_request(scene):
    scene.write(rules='task_access = "edit"\ntask_routes = ["lab"]')
    parent = scene.ruled(model="claude/large")

    def access(parent=None, **request):
        return judged(scene, parent, model="claude/large", **request).task_access

    assert [access(replace(parent, task_access=own)) for own in (None, "edit", "read")] == [
        "edit",
        "edit",
        "read",
    ]
    scene.write(rules='task_access = "full"\ntask_routes = ["lab"]')
    assert [access(replace(parent, task_access=own)) for own in (None, "full", "edit")] == [
        "full",
        "full",
        "edit",
    ]
    scene.write(rules='task_access = "edit"\ntask_routes = ["lab"]')
    assert (access(), access(read_only=True)) == ("edit", "read")
    scene.write(rules='task_routes = ["lab"]')
    assert judged(scene, replace(parent, task_access="read"), model="large").task_access is None


PRICES = {
    "cheap": (1, 4),
    "twin": (1, 4),
    "cheaper": (0.001, 0.002),
    "dear": (150, 600),
    "dear-in": (1.1, 1),
    "dear-out": (0.1, 4.1),
    "half-known": (0.1, None),
    "unknown": (None, None),
    "free": (0, 0),
}


@pytest.fixture
def priced(scene):
    scene.served["lab"] = {name: Facts(input_price=i, output_price=o) for name, (i, o) in PRICES.items()}
    scene.cache_lists()


def unasked(scene, *callers):
    plans = [caller and scene.ruled(model=caller) for caller in callers]
    return {name for name in PRICES if not isinstance(judged(scene, *plans, model=name), Consent)}


def test_only_what_is_known_to_cost_at_most_the_callers_or_the_projects_runs_unasked(scene, priced):
    assert unasked(scene, "cheap") == {"cheap", "twin", "cheaper", "free"}
    assert unasked(scene, "unknown") == {"unknown", "free"}
    assert unasked(scene, None) == set()
    scene.write(rules='model = "cheaper"')
    assert unasked(scene, None) == {"cheaper", "free"}
    scene.write(rules='task_routes = ["lab:dear"]')
    assert unasked(scene, None) == {"dear"}


def test_a_tasks_task_cannot_ratchet_the_price_up(scene, priced):
    assert unasked(scene, "dear", "cheaper") == unasked(scene, "cheaper", "dear") == {"cheaper", "free"}
    assert unasked(scene, "dear", None) == set()


@pytest.mark.parametrize("price", ["input_price", "output_price"])
def test_a_keyless_proxy_on_this_computer_that_names_a_price_is_paid(scene, price):
    scene.served["proxy"] = {"model": Facts(**{price: 3})}
    scene.write(more=provider("proxy", key=""))
    scene.cache_lists()
    assert judged(scene, model="proxy:model").route == "proxy:model"


def test_the_question_has_all_that_sets_the_cost(scene, priced):
    scene.write(rules='[projects.shop.presets.check]\nmodel = "dear"\nthinking = "high"')
    asked = judged(scene, preset="check", worktree=True)
    assert asked.model == "dear on lab · Chat · high thinking · preset check · in a new worktree"
    assert asked.price == "$150 / $600 per million tokens in / out · key from LAB_KEY"


def test_once_holds_for_what_was_shown_and_gives_no_more_than_the_caller_has(scene, priced):
    parent = replace(scene.ruled(model="cheap"), task_access="edit")
    once = Standing((parent,), None, judged(scene, parent, model="claude/dear"), "full")
    assert judged(scene, standing=once, model="claude/dear").task_access == "edit"
    assert isinstance(judged(scene, standing=once, model="claude/unknown"), Consent)
    scene.served["lab"] = {"dear": Facts(input_price=151, output_price=600)}
    scene.cache_lists()
    assert isinstance(judged(scene, standing=once, model="claude/dear"), Consent)


def test_once_for_a_price_leaves_the_projects_access_as_it_is(scene, priced):
    scene.write(rules='task_access = "edit"')
    once = Standing((None,), None, judged(scene, model="claude/dear"), "read")
    assert judged(scene, standing=once, model="claude/dear").task_access == "edit"


def test_a_full_tree_is_named_only_when_it_is_full(scene):
    parent = scene.ruled(model="small")
    with pytest.raises(ConsentNeeded, match="consent to go past 32 tasks in one session;"):
        with_consent(*scene.place(), parent, Standing((parent,), 32))
    with pytest.raises(ConsentNeeded, match=r'consent to bill "lab:small" \(task_routes\);'):
        with_consent(*scene.place(), parent, Standing((None,)))
