from dataclasses import replace

import pytest

from picker.catalog.facts import Facts
from picker.errors import Consent, ConsentNeeded
from picker.gate.consent import with_consent
from tests.gate.scene import PLAN, SONNET, provider


@pytest.fixture(autouse=True)
def listed(scene):
    scene.install("claude", PLAN)
    scene.add_vendor_key()
    scene.cache_lists()


def judged(scene, parent=None, **request):
    """The task's plan, or the consent that it lacks."""
    try:
        return with_consent(*scene.place(), scene.ruled(**request), parent)
    except ConsentNeeded as needed:
        return needed.consent


def test_what_is_missing_is_named(scene, home):
    scene.write(rules="")
    with pytest.raises(ConsentNeeded, match=r'in shop .* run Claude Code \(task_access\) and to bill "lab" '):
        with_consent(*scene.place(), scene.ruled(model="claude/large"), None)
    assert judged(scene, model="claude/large") == Consent("shop", str(home.folder), "claude", "lab")
    assert judged(scene, model="large")[2:] == (None, "lab")
    scene.write(rules='task_routes = ["lab"]')
    assert judged(scene, model="claude/large")[2:] == ("claude", None)
    assert judged(scene, model="large") == scene.ruled(model="large")


def test_a_key_and_a_login_are_two_bills(scene):
    scene.write(rules='task_access = "edit"')
    key, login = ({"model": SONNET, "payer": payer} for payer in ("key", "login"))
    assert judged(scene, scene.ruled(**key), **login).route == "anthropic/login"
    assert judged(scene, scene.ruled(**login), **key).route == "anthropic"
    assert judged(scene, scene.ruled(**login), **login).task_access == "edit"


def test_the_projects_model_is_agreed_to_but_a_logins_default_is_not(scene):
    scene.write(rules='model = "large"')
    assert judged(scene, model="small").model == "lab:small"
    assert judged(scene, model=SONNET, payer="key").route == "anthropic"
    scene.write(rules='agent = "claude"\ntask_access = "edit"')
    assert judged(scene, model=SONNET).route == "anthropic/login"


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
    assert (access(), access(read_only=True)) == ("edit", "read")
    scene.write(rules='task_routes = ["lab"]')
    assert judged(scene, replace(parent, task_access="read"), model="large").task_access is None
