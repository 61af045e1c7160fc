import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picker.catalog.abilities import Abilities, Login
from picker.catalog.enrichment import DECLARED, LISTED, MODELS_DEV, Entry
from picker.catalog.facts import Facts
from picker.catalog.levels import DEFAULT_LEVELS, LEVELS
from picker.catalog.offer import Inventory, Offer, Scope
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.tables import Policy, ProviderState
from tests.catalog.kit import DISABLED, NO_KEY, listing, stating, tables


def coder_levels(wire, style):
    if style == "budget":
        return ()
    return {None: ("high", "max"), "messages": ("low", "high"), "responses": ("medium",)}[wire]


AGENTS = {
    "chat": Abilities("chat", "Chat", ("chat", "messages"), lambda wire, style: LEVELS, needs_tools=False),
    "coder": Abilities(
        "coder",
        "Coder",
        ("messages", "responses"),
        coder_levels,
        min_context=100,
        exceptions={"^odd-low": ("low",), "^odd": None},
    ),
    "other": Abilities("other", "Other", ("messages",), lambda wire, style: ("off", "max")),
}
WIRES = ("chat", "messages")
THINKS = Facts(levels=("off", "low", "high", "max"))
LOGIN = Login("coder", "acme", "Acme plan", {"big": THINKS, "plan:1": THINKS}, unlisted_prefix="new-")
ACME = stating(wires=WIRES, big=THINKS, small=THINKS)
HUB = listing("acme-ai/big", wires=WIRES)
ANYWHERE, WITH_CODER = Scope(), Scope(agents=("coder",))


def inventory(providers=None, logins=(), installed=tuple(AGENTS), key_first=(), **options):
    given = tables({"acme": ACME, "hub": HUB} | (providers or {}), **options)
    return Inventory(given, AGENTS, installed, logins, key_first)


def paid_by(found):
    return found if isinstance(found, Reason) else "login" if found.login else found.route.provider


@pytest.mark.parametrize(
    ("model", "facts", "wires", "outcome"),
    [
        ("m", Facts(), WIRES, ("low", "high")),
        ("m", Facts(), ("responses", "messages"), ("medium",)),
        ("m", Facts(wires=("messages",)), ("responses", "messages"), ("low", "high")),
        ("m", Facts(thinking_style="budget"), WIRES, ()),
        ("m", Facts(levels=("high", "max")), WIRES, ("high",)),
        ("m", Facts(context=100, tools=True, chat=True), WIRES, ("low", "high")),
        ("odd-low", Facts(), WIRES, ("low",)),
        ("odd", Facts(), WIRES, Reason("altered_id", "lab", "coder")),
        ("m", Facts(), ("chat",), ("low", "high")),
        ("m", Facts(wires=("chat",), thinking_style="budget"), WIRES, ("low", "high")),
        ("m", Facts(), ("gemini",), Reason("no_wire", "lab", "coder")),
        ("m", Facts(wires=("gemini",)), ("gemini", "chat"), Reason("no_wire", "lab", "coder")),
        ("m", Facts(tools=False), WIRES, Reason("no_tools", "lab", "coder")),
        ("m", Facts(context=99), WIRES, Reason("small_context", "lab", "coder")),
        ("m", Facts(chat=False), WIRES, Reason("system_only", "lab")),
    ],
)
def test_an_agent_is_offered_only_models_and_levels_that_it_sends_unchanged(model, facts, wires, outcome):
    offer = inventory({"lab": stating(wires=wires, **{model: facts})}).offer("coder", ANYWHERE)
    entry = offer.models.get(f"lab:{model}")
    assert (entry.levels if entry else offer.left_out[f"lab:{model}"]) == outcome


def test_the_chat_needs_no_tools_and_takes_the_providers_first_wire():
    stock = inventory({"lab": stating(wires=("responses", "messages", "chat"), m=Facts(tools=False))})
    entry = stock.offer("chat", ANYWHERE).models["lab:m"]
    assert stock.wires(entry, "chat") == ("messages", "messages")
    assert stock.wires(entry, "coder") == ("responses", "responses")


@pytest.mark.parametrize(
    ("served", "sent"),
    [(("chat", "messages"), "messages"), (("gemini", "chat"), "chat"), (("responses", "chat"), "responses")],
)
def test_a_wire_is_translated_only_if_none_is_shared(served, sent):
    stock = inventory({"lab": stating(wires=served, m=Facts())})
    assert stock.wires(stock.offer("other", ANYWHERE).models["lab:m"], "other") == ("messages", sent)


@pytest.mark.parametrize("agent", [None, "chat", "coder"])
def test_a_project_allows_only_what_its_globs_match_whole(agent):
    offer = inventory(logins=[LOGIN]).offer(agent, Scope(("acme:s*", "acme:bi", "hub:*")))
    assert list(offer.models) == ["acme:small", "hub:acme-ai/big"]
    assert offer.left_out["acme:big"] == Reason("not_allowed")


def test_a_model_whose_override_fails_is_refused_and_not_sent_another_way():
    stock = inventory({"hub": NO_KEY}, [LOGIN], route_overrides={"acme:big": "hub", "acme:gone": "hub"})
    for agent in (None, "chat", "coder"):
        assert stock.offer(agent, ANYWHERE).left_out["acme:big"] == Reason("no_key", "hub")
    stock = inventory({"acme": ProviderState(), "hub": NO_KEY}, route_overrides={"acme:gone": "hub"})
    assert stock.find("acme:gone", "chat", ANYWHERE) == Reason("no_key", "hub")


@pytest.mark.parametrize("agent", [None, "coder"])
def test_a_hidden_model_is_in_no_list_but_starts_when_named(agent):
    hidden = {"acme:small", "acme:plan:1"}
    offer = inventory(logins=[LOGIN], hidden=hidden).offer(agent, ANYWHERE)
    assert set(offer.hidden) == hidden and not hidden & {*offer.models, *offer.left_out}
    assert offer.entry("acme:small").route == Route("acme", "small")


@pytest.mark.parametrize(
    ("options", "agent", "payer", "paid"),
    [
        ({}, "coder", None, "login"),
        ({}, "coder", "key", "acme"),
        ({}, "other", None, "acme"),
        ({}, "other", "login", Reason("no_login", "acme", "other")),
        ({"key_first": ["acme"]}, "coder", None, "acme"),
        ({"key_first": ["acme"]}, "coder", "login", "login"),
        ({"providers": {"acme": NO_KEY}}, "coder", None, "login"),
        ({"providers": {"acme": NO_KEY}}, "coder", "key", "hub"),
        ({"providers": {"acme": NO_KEY, "hub": NO_KEY}}, "coder", "key", Reason("no_key", "acme")),
        ({"priority": ("hub", "direct")}, "coder", None, "hub"),
        ({"priority": ("hub", "direct")}, "coder", "login", "login"),
        ({"priority": ("hub",)}, "coder", None, "hub"),
        ({"priority": ("hub",)}, "coder", "login", Reason("no_route", "acme")),
        ({"priority": ("hub",), "route_overrides": {"acme:big": "direct"}}, "coder", None, "login"),
        ({"priority": ("acme", "direct")}, "coder", None, "login"),
        ({"route_overrides": {"acme:big": "hub"}}, "coder", None, "hub"),
        ({"route_overrides": {"acme:big": "hub"}}, "coder", "login", Reason("not_listed", "hub")),
        ({"policy": Policy({"hub": None})}, "coder", "login", Reason("policy_denied", "acme")),
    ],
)
def test_who_pays(options, agent, payer, paid):
    stock = inventory(logins=[LOGIN], builtins=["acme:big"], **options)
    assert paid_by(stock.find("acme:big", agent, ANYWHERE, payer)) == paid


def test_a_login_serves_its_list_and_its_prefix_on_its_own_provider():
    logins = [Login("coder", "lab", "Lab plan", {}), LOGIN]
    stock = inventory({"acme": NO_KEY}, logins, builtins=["acme:small"])
    assert stock.find("acme:new-1:x", "coder", ANYWHERE) == Entry(
        "acme:new-1:x", Route("acme", "new-1:x"), Facts(), (), ("high",), LOGIN
    )
    assert stock.find("acme:plan:1", "coder", ANYWHERE).levels == ("high", "max")
    assert stock.find("acme:small", "coder", ANYWHERE) == Reason("not_on_login", "acme")
    assert stock.find("hub:new-1", "coder", ANYWHERE, "login") == Reason("no_login", "hub", "coder")
    assert [stock.login_agents(m) for m in ("acme:plan:1", "acme:new-1", "acme:small", "hub:big")] == [
        ["coder"],
        ["coder"],
        [],
        [],
    ]
    assert (stock.logins_of("coder"), stock.logins_of("coder", "key")) == (logins, [])


def test_a_model_that_the_login_cannot_run_does_not_move_to_the_key():
    stock = inventory(logins=[LOGIN._replace(models={"big": Facts(context=1)})])
    offer = stock.offer("coder", ANYWHERE)
    assert (offer.entry("acme:big"), offer.left_out["acme:big"].code) == (None, "small_context")


def test_the_policy_binds_what_a_login_does_not_list():
    stock = inventory(logins=[LOGIN], policy=Policy({"acme": {"big"}}))
    assert stock.find("acme:new-1", "coder", ANYWHERE) == Reason("policy_denied", "acme")
    stock = inventory(logins=[LOGIN], policy=Policy({"acme": {"small"}}))
    assert stock.find("acme:small", "coder", ANYWHERE, "login") == Reason("not_on_login", "acme")


@pytest.mark.parametrize(
    ("acme", "model", "reason"),
    [
        (ACME, "acme:gone", Reason("not_listed", "acme")),
        (ProviderState(), "acme:gone:1", Reason("not_listed", "acme")),
        (ProviderState(enabled=False, models=["big"]), "acme:big", Reason("provider_disabled", "acme")),
        (ProviderState(models=[":x"]), "acme::x", Reason("malformed")),
        (ACME, "stranger:m:1", Reason("no_key", "stranger")),
    ],
)
def test_a_model_outside_the_list_never_starts_on_a_key(acme, model, reason):
    assert inventory({"acme": acme}).find(model, "chat", ANYWHERE) == reason


def test_a_logins_list_ranks_between_the_settings_and_models_dev_and_the_keys_list_is_not_its_own():
    said = (
        (DECLARED, {"big": Facts(name="Mine")}),
        (LISTED, {"big": Facts(context=500)}),
        (MODELS_DEV, {"big": Facts(levels=(), vision=True)}),
    )
    stock = inventory({"acme": listing("big", facts=said)}, [LOGIN])
    on_login, on_key = stock.find("acme:big", "coder", ANYWHERE), stock.find("acme:big", "chat", ANYWHERE)
    assert on_login.facts == Facts(name="Mine", vision=True, levels=THINKS.levels)
    assert (dict(stock.sources(on_login))[LISTED], dict(stock.sources(on_key))[LISTED].context) == (
        THINKS,
        500,
    )


def test_a_model_is_described_on_every_route_and_even_with_none():
    stock = inventory({"lab": NO_KEY}, [LOGIN], builtins={"lab:m:1": Facts(name="M")})
    assert [(e.id, paid_by(e)) for e in stock.routes("acme:big")] == [
        ("acme:big", p) for p in ("login", "acme", "hub")
    ]
    assert stock.described("acme:plan:1").login == LOGIN
    assert stock.described("lab:m:1")[:3] == ("lab:m:1", Route("lab", "m:1"), Facts(name="M"))


@pytest.mark.parametrize(
    ("model", "options", "asked", "agent"),
    [
        ("acme:small", {}, {}, "chat"),
        ("acme:big", {}, {}, "coder"),
        ("acme:new-1", {}, {}, "coder"),
        ("acme:big", {}, {"payer": "key"}, "chat"),
        ("acme:big", {"key_first": ["acme"]}, {}, "chat"),
        ("acme:big", {"key_first": ["acme"]}, {"payer": "login"}, "coder"),
        ("acme:big", {"installed": ["chat"]}, {}, "chat"),
        ("acme:big", {"priority": ("hub", "direct")}, {}, "chat"),  # its login is no leave to spend a key
        (
            "acme:big",
            {"priority": ("hub",), "providers": {"hub": ProviderState(wires=("responses",))}},
            {},
            "chat",
        ),
        ("acme:big", {}, {"level": "max"}, "coder"),
        ("acme:big", {}, {"level": "low"}, "chat"),
        ("acme:big", {}, {"level": "xhigh"}, "coder"),
        ("acme:big", {}, {"scope": Scope(agents=("other", "coder"))}, "other"),
        ("acme:big", {}, {"scope": Scope(agents=("other",)), "payer": "login"}, "coder"),
        ("acme:big", {}, {"scope": Scope(agents=("other",)), "level": "high"}, "coder"),
        ("acme:plan:1", {}, {"scope": Scope(agents=("other",))}, "coder"),
        ("acme:plan:1", {}, {"scope": Scope(agents=("other",)), "level": "low"}, "coder"),
        ("acme:gone", {}, {"scope": Scope(agents=("other",))}, "other"),
        (None, {}, {"scope": WITH_CODER}, "coder"),
        (None, {}, {}, "chat"),
    ],
)
def test_the_agent_for_a_start_that_names_none(model, options, asked, agent):
    assert inventory(logins=[LOGIN], **options).choose_agent(model, **{"scope": ANYWHERE} | asked) == agent


def on_route(stock, payer="key", route=("acme", "big"), known=THINKS, agent="coder", scope=ANYWHERE):
    return stock.on_route("acme:big", Route(*route), known, agent, scope, payer)


def test_a_session_keeps_its_route_and_payer_whatever_the_priority_and_the_lists_say_now():
    stock = inventory(logins=[LOGIN], priority=("hub", "direct"), route_overrides={"acme:big": "hub"})
    assert on_route(stock) == Entry("acme:big", Route("acme", "big"), THINKS, (), ("low", "high"))
    assert on_route(stock, "login") == Entry(
        "acme:big", Route("acme", "big"), THINKS, (), ("high", "max"), LOGIN
    )
    delisted = inventory({"hub": listing(wires=WIRES)}, [LOGIN])
    assert on_route(delisted, route=("hub", "acme-ai/big")).route == Route("hub", "acme-ai/big")


def test_what_a_session_knew_of_its_model_fills_only_the_gaps():
    stock = inventory({"acme": stating(wires=WIRES, big=Facts(context=200))})
    entry = on_route(stock, known=Facts("Big", context=1, levels=("max",)), agent="chat")
    assert (entry.facts, entry.levels) == (Facts("Big", 200, levels=("max",)), ("max",))
    assert on_route(stock, known=Facts(), agent="chat").levels == DEFAULT_LEVELS


@pytest.mark.parametrize(
    ("options", "payer", "outcome"),
    [
        ({"providers": {"acme": NO_KEY}}, "key", Reason("no_key", "acme")),
        ({"providers": {"acme": DISABLED}}, "key", Reason("provider_disabled", "acme")),
        (
            {"providers": {"acme": listing("big", wires=("gemini",))}},
            "key",
            Reason("no_wire", "acme", "coder"),
        ),
        ({"policy": Policy({"acme": {"small"}})}, "key", Reason("policy_denied", "acme")),
        ({"policy": Policy({"acme": {"small"}})}, "login", Reason("policy_denied", "acme")),
        ({"policy": Policy({"acme": {"big"}})}, "login", "login"),
        ({"key_first": ["acme"]}, "login", "login"),
        ({"providers": {"acme": NO_KEY}}, "login", "login"),
        # Not set up. One that the settings turn off comes with no logins.
        ({"providers": {"acme": ProviderState(enabled=False, configured=False)}}, "login", "login"),
        ({"providers": {"acme": DISABLED}, "logins": []}, "login", Reason("provider_disabled", "acme")),
        ({"policy": Policy({}), "logins": []}, "login", Reason("policy_denied", "acme")),
        ({"logins": [LOGIN._replace(agent="other")]}, "login", Reason("no_login", "acme", "coder")),
        ({"logins": [LOGIN._replace(provider="lab")]}, "login", Reason("no_login", "acme", "coder")),
    ],
)
def test_a_session_whose_route_has_closed_is_refused_and_never_moved(options, payer, outcome):
    assert paid_by(on_route(inventory(**{"logins": [LOGIN]} | options), payer)) == outcome


@pytest.mark.parametrize("payer", ["key", "login"])
def test_a_session_is_held_to_its_projects_rules(payer):
    assert on_route(inventory(logins=[LOGIN]), payer, scope=Scope(("lab:*",))) == Reason("not_allowed")


def test_with_no_agent_named_a_model_has_the_levels_of_all_who_would_run_it():
    stock = inventory(
        {"acme": stating(wires=("responses",), big=Facts(levels=LEVELS))},
        [LOGIN._replace(agent="other")],
        installed=("coder", "other"),
    )
    entry = stock.offer(None, WITH_CODER).models["acme:big"]
    assert (entry.levels, paid_by(entry)) == (("off", "medium", "max"), "acme")


def test_paying_by_login_offers_only_what_a_login_serves():
    assert list(inventory(logins=[LOGIN]).offer(None, ANYWHERE, "login").models) == [
        "acme:big",
        "acme:plan:1",
    ]
    assert inventory().offer("chat", ANYWHERE, "login") == Offer({}, {}, {})


IDS = ("acme:big", "acme:small", "acme:plan:1", "hub:acme-ai/big", "lab:odd", "lab:m")
ROUTES = st.sampled_from(["direct", "hub"])
inventories = st.builds(
    inventory,
    st.fixed_dictionaries(
        {
            "acme": st.sampled_from([ACME, NO_KEY, stating(wires=("responses",), big=THINKS)]),
            "hub": st.sampled_from(
                [HUB, NO_KEY, listing("acme-ai/big"), listing("acme-ai/big", wires=("responses",))]
            ),
            "lab": st.just(stating(wires=WIRES, odd=THINKS, m=Facts(tools=False))),
        }
    ),
    st.sampled_from([[LOGIN], [LOGIN, LOGIN._replace(agent="other")], []]),
    st.sampled_from([tuple(AGENTS), ("chat", "coder"), ("chat",)]),
    st.sampled_from([(), ("acme",)]),
    priority=st.sampled_from([("direct", "hub"), ("hub", "direct"), ("hub",)]),
    builtins=st.just(IDS[:3]),
    hidden=st.sets(st.sampled_from(IDS), max_size=1),
    route_overrides=st.dictionaries(st.just("acme:big"), ROUTES),
    policy=st.sampled_from([None, Policy({"acme": {"big"}, "lab": None})]),
)
SCOPES = (ANYWHERE, WITH_CODER, Scope(("acme:*",), ("other",)))


@settings(max_examples=25)
@given(inventories)
def test_what_is_offered_is_exactly_what_starts(stock):
    for scope, payer in ((scope, payer) for scope in SCOPES for payer in (None, "key", "login")):
        for named in (None, *stock.installed):
            offer = stock.offer(named, scope, payer)
            for model in IDS:
                entry = offer.entry(model)
                agent = named or stock.choose_agent(model, scope, None, payer)
                found = stock.find(model, agent, scope, payer)
                assert not (entry and model in offer.left_out)
                if entry is None:
                    assert isinstance(found, Reason) or agent not in stock.installed
                    continue
                assert found._replace(levels=()) == entry._replace(levels=())
                assert not named or found == entry
                for level in entry.levels:
                    agent = named or stock.choose_agent(model, scope, level, payer)
                    assert level in stock.find(model, agent, scope, payer).levels
