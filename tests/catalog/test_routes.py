import pytest

from picker.catalog.reasons import Reason
from picker.catalog.routes import Route, Router
from picker.catalog.tables import Policy, ProviderState
from tests.catalog.kit import DISABLED, NO_KEY, listing, tables

ALL = {"acme": listing("big"), "hub": listing("acme-ai/big", "other/m"), "mall": listing("acme/big")}
DIRECT, HUB, MALL = Route("acme", "big"), Route("hub", "acme-ai/big"), Route("mall", "acme/big")


def place(model_id, changed=(), **options):
    provider, _, model = model_id.partition(":")
    return Router(tables(ALL | dict(changed), **options)).place(provider, model)


@pytest.mark.parametrize(
    ("priority", "changed", "route"),
    [
        (("direct", "hub"), {}, DIRECT),
        (("hub", "direct"), {}, HUB),
        (("mall", "hub"), {}, MALL),
        (("direct", "hub"), {"acme": NO_KEY}, HUB),
        (("direct", "hub"), {"acme": DISABLED}, HUB),
        (("hub", "mall"), {"hub": NO_KEY}, MALL),
        (("hub", "mall"), {"hub": DISABLED}, MALL),
        (("hub", "mall"), {"hub": listing("acme-ai/small")}, MALL),
        (("hub", "mall"), {"hub": ProviderState()}, HUB),  # a list that is not known rules nothing out
        (("acme", "mall"), {}, MALL),  # only "direct" means the vendor
    ],
)
def test_a_model_runs_on_the_first_route_that_serves_it(priority, changed, route):
    assert place("acme:big", changed, priority=priority) == route


@pytest.mark.parametrize(
    ("model", "changed", "priority", "reason"),
    [
        ("acme:big", {"acme": NO_KEY}, ("direct",), Reason("no_key", "acme")),
        ("acme:big", {"acme": DISABLED}, ("direct",), Reason("provider_disabled", "acme")),
        ("acme:big", {}, (), Reason("no_route", "acme")),
        ("acme:big", {"acme": listing("small")}, ("hub", "direct"), Reason("not_listed", "acme")),
        ("stranger:big", {"hub": ProviderState()}, ("hub", "direct"), Reason("no_key", "stranger")),
        ("hub:other/m", {"hub": NO_KEY}, ("direct",), Reason("no_key", "hub")),
        ("hub:acme-ai/big", {"hub": NO_KEY}, (), Reason("no_key", "hub")),
        ("hub:acme-ai/big", {"hub": NO_KEY, "acme": DISABLED}, (), Reason("no_key", "hub")),
    ],
)
def test_a_model_with_no_route_names_what_is_in_the_way(model, changed, priority, reason):
    assert place(model, changed, priority=priority) == reason


def test_a_gateways_own_id_runs_there_whatever_the_priority_and_overrides_say():
    assert place("hub:acme-ai/big", priority=("mall",), route_overrides={"acme:big": "direct"}) == HUB
    assert place("hub:other/m", priority=()) == Route("hub", "other/m")


@pytest.mark.parametrize(("override", "route"), [("hub", HUB), ("direct", DIRECT), ("acme", DIRECT)])
def test_an_override_outranks_the_priority(override, route):
    assert place("acme:big", priority=("mall",), route_overrides={"acme:big": override}) == route


@pytest.mark.parametrize(
    ("override", "options", "missed"),
    [
        ("hub", {"changed": {"hub": NO_KEY}}, Reason("no_key", "hub")),
        ("hub", {"changed": {"hub": listing("other/m")}}, Reason("not_listed", "hub")),
        ("hub", {"policy": Policy({"mall": None, "hub": {"other/m"}})}, Reason("policy_denied", "hub")),
        ("lab", {"changed": {"lab": NO_KEY}}, Reason("not_listed", "lab")),
        ("direct", {"changed": {"acme": DISABLED}}, Reason("provider_disabled", "acme")),
    ],
)
def test_an_override_that_fails_is_never_passed_over_in_silence(override, options, missed):
    options = options | {"route_overrides": {"acme:big": override}}
    assert place("acme:big", priority=("mall",), **options) == MALL._replace(missed=missed)
    assert place("acme:big", priority=(), **options) == missed


def test_nor_is_a_gateway_that_was_named():
    missed, down = Reason("no_key", "hub"), {"hub": NO_KEY}
    assert place("hub:acme-ai/big", down) == DIRECT._replace(missed=missed)
    for override, route in (("mall", MALL), ("lab", DIRECT)):
        placed = place("hub:acme-ai/big", down, route_overrides={"acme:big": override})
        assert placed == route._replace(missed=missed)
    assert place("hub:acme-ai/big", down, policy=Policy({"hub": None})) == missed


def test_the_policy_judges_the_route_in_its_own_spelling():
    assert place("acme:big", priority=("hub", "mall"), policy=Policy({"hub": {"acme-ai/big"}})) == HUB
    assert place("acme:big", priority=("hub", "mall"), policy=Policy({"hub": {"big"}, "mall": None})) == MALL
    assert place("acme:big", policy=Policy({"acme": {"big"}})) == DIRECT
    assert place("hub:acme-ai/big", policy=Policy({}), priority=()) == Reason("policy_denied", "hub")


def test_a_denied_vendor_does_not_send_its_models_to_a_gateway():
    assert place("acme:big", policy=Policy({"hub": None})) == Reason("policy_denied", "acme")


@pytest.mark.parametrize(
    ("model", "state", "priority", "code"),
    [
        ("big", NO_KEY, ("direct",), "no_key"),
        ("small", NO_KEY, ("direct",), "policy_denied"),
        ("small", DISABLED, ("direct",), "policy_denied"),
        ("big", listing("small"), ("direct",), "not_listed"),
    ],
)
def test_the_policy_is_the_first_reason_given(model, state, priority, code):
    placed = place(f"acme:{model}", {"acme": state}, priority=priority, policy=Policy({"acme": {"big"}}))
    assert placed == Reason(code, "acme")


@pytest.mark.parametrize(
    ("spelling", "listed", "asked"),
    [
        ("dotted", "acme-ai/claude-4.5", "claude-4-5"),
        ("undated", "acme-ai/big-20260101", "big"),
        ("untagged", "acme-ai/big:latest", "big"),
    ],
)
def test_a_gateway_is_sent_the_id_as_it_lists_it(spelling, listed, asked):
    changed = {"acme": NO_KEY, "hub": listing(listed, spelling=spelling)}
    assert place(f"acme:{asked}", changed, policy=Policy({"hub": {listed}})) == Route("hub", listed)
    router = Router(tables(changed, policy=Policy({"hub": {listed}})))
    assert router.obstacle("hub", f"acme-ai/{asked}").code != "policy_denied"
    assert place(f"acme:{asked}", changed | {"hub": listing(listed)}, priority=("hub",)).code == "no_key"


@pytest.mark.parametrize(
    ("mapping", "is_refused"),
    [
        ("plan", True),
        ("acme:plan", True),
        ("acme/plan", True),
        ("other:plan", False),
        ("other/plan", False),
        ("big", False),
        (None, False),
    ],
)
def test_a_key_does_not_buy_what_only_a_login_serves(mapping, is_refused):
    changed = {"acme": ProviderState(mappings={"mine": mapping}, login_only_models={"plan"})}
    refusal = Reason("login_only", "acme")
    assert place("acme:plan", changed) == refusal
    assert place("acme:mine", changed) == (refusal if is_refused else Route("acme", "mine"))


def test_a_login_serves_only_its_own_models():
    changed = {"acme": ProviderState(login_models={"big"}, mappings={"big": "other:m"})}
    assert place("acme:big", changed) == DIRECT
    assert place("acme:small", changed) == Reason("not_on_login", "acme")


def test_every_route_ignores_the_priority_but_not_the_policy_or_the_lists():
    def every(changed=(), **options):
        return Router(tables(ALL | dict(changed), priority=(), **options)).every_route("hub", "acme-ai/big")

    assert every() == [DIRECT, HUB, MALL]
    assert every({"acme": listing("small"), "mall": NO_KEY}) == [HUB]
    assert every(policy=Policy({"mall": None})) == [MALL]
    assert Router(tables(ALL)).every_route("hub", "other/m") == [Route("hub", "other/m")]


@pytest.mark.parametrize(
    ("model", "override", "down"),
    [("hub:acme-ai/big", None, "hub"), ("acme:big", "hub", "hub"), ("acme:big", "direct", "acme")],
)
def test_a_route_that_the_policy_allows_is_not_blamed_on_it(model, override, down):
    policy = Policy({"acme": {"big"}, "hub": {"acme-ai/big"}})
    placed = place(model, {down: NO_KEY}, priority=(), route_overrides={"acme:big": override}, policy=policy)
    assert placed == Reason("no_key", down)
