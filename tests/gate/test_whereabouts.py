"""Where a choice's text goes and who pays, which puts a refusal's choices in order."""

from picker.catalog.facts import Facts
from picker.gate.choices import whereabouts
from tests.gate.scene import PLAN, SONNET, provider


def test_each_route_has_its_machine_and_its_payer(scene):
    scene.write(more=provider("far", url="https://far.invalid"))
    scene.served |= {"lab": {"small": Facts(), "cloud": Facts(local=False)}, "far": ["large"]}
    scene.add_vendor_key()
    scene.cache_lists()
    snapshot = scene.context.snapshot()

    assert {name: whereabouts(snapshot, entry) for name, entry in snapshot.offer().models.items()} == {
        "lab:small": ("", "key from LAB_KEY"),
        "lab:cloud": (snapshot.providers["lab"].root, "key from LAB_KEY"),
        "far:large": ("https://far.invalid", "key from LAB_KEY"),
        SONNET: ("anthropic", "key from ANTHROPIC_API_KEY"),
    }


def test_a_login_is_its_vendors_machine_and_its_own_payer(scene):
    scene.install("claude", PLAN)
    snapshot = scene.context.snapshot()

    assert whereabouts(snapshot, snapshot.offer("claude").models[SONNET]) == ("anthropic", PLAN.label)


def test_a_refusal_offers_only_what_the_agent_can_run(scene):
    scene.install("claude", PLAN)

    assert set(scene.refusal(agent="chat", model="lab:none").choices) == {"lab:large", "lab:small"}


def test_a_refusal_names_each_choices_own_payer(scene):
    scene.add_vendor_key()

    payers = scene.refusal(agent="chat", model="lab:none").payers

    assert payers["lab:large"].endswith("key from LAB_KEY")
    assert payers[SONNET].endswith("key from ANTHROPIC_API_KEY")


def test_a_choice_that_is_sent_back_with_its_payer_starts_the_same_agent(scene):
    scene.install("claude", PLAN)
    scene.add_vendor_key()

    choices = scene.refusal(agent="claude", model="lab:none", payer="key").choices

    assert f"claude/{SONNET}" in choices
    assert {scene.plan(model=choice, payer="key").agent for choice in choices} == {"claude"}
