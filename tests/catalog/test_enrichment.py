import json

import pytest

from picker.catalog.enrichment import BUILT_IN, DECLARED, LISTED, MODELS_DEV, Enricher
from picker.catalog.facts import Facts
from picker.catalog.levels import DEFAULT_LEVELS
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.selection import select
from picker.catalog.tables import ProviderState
from tests.catalog.kit import NO_KEY, declaring, listing, stating, tables

BIG = Facts("Big", 1000, 100, 2, 10, tools=True, levels=("low", "max"), local=False, wires=("responses",))


def enriched(providers, **options):
    given = tables(providers, **options)
    return Enricher(given).enrich(select(given).routes)


def facts_of(model_id, providers, **options):
    return enriched(providers, **options)[0][model_id].facts


def test_each_fact_comes_from_the_most_trusted_source_that_states_it():
    said = (
        (DECLARED, {"big": Facts(tools=False)}),
        (LISTED, {"big": Facts(tools=True, input_price=0)}),
        (MODELS_DEV, {"big": Facts(input_price=1, context=5)}),
    )
    given = tables({"acme": listing("big", facts=said)}, builtins={"acme:big": BIG})
    enricher, route = Enricher(given), Route("acme", "big")
    assert enricher.entry("acme:big", route).facts == BIG._replace(tools=False, input_price=0, context=5)
    sources = [source for source, _ in enricher.sources("acme:big", route)]
    assert sources == [DECLARED, LISTED, MODELS_DEV, BUILT_IN]


def test_levels_are_the_stated_ones_and_the_usual_ones_only_when_unknown():
    entries, _ = enriched({"lab": stating(a=Facts(), b=Facts(levels=()), c=BIG)})
    assert [entry.levels for entry in entries.values()] == [DEFAULT_LEVELS, (), ("low", "max")]


def test_an_alias_belongs_to_exactly_its_id():
    providers = {"acme": listing("big"), "hub": listing("acme-ai/big")}
    entries, _ = enriched(providers, aliases={"b": "acme:big", "a": "acme:big"})
    assert [entry.aliases for entry in entries.values()] == [("b", "a"), ()]


@pytest.mark.parametrize("model_id", ["acme:big", "hub:acme-ai/big"])
def test_a_gateway_borrows_the_vendors_facts_but_never_its_prices_or_wires(model_id):
    providers = {
        "acme": stating(big=BIG),
        "hub": stating(MODELS_DEV, **{"acme-ai/big": Facts(context=7, input_price=3)}),
    }
    lost = {"input_price": 3, "output_price": None, "wires": None, "local": None}
    assert facts_of(model_id, providers, priority=("hub",)) == BIG._replace(**lost)


@pytest.mark.parametrize("model", ["big", "BIG", "someone/big"])
def test_a_built_in_model_is_recognised_on_any_server_without_its_price(model):
    builtins = {"acme:big": BIG, "later:big": Facts()}
    facts = facts_of(f"lab:{model}", {"lab": listing(model), "acme": NO_KEY}, builtins=builtins)
    assert facts == BIG._replace(input_price=None, output_price=None, wires=None, local=None)


def test_a_local_server_does_not_borrow_a_context_that_it_may_not_serve():
    facts = facts_of("lab:big", {"lab": stating(big=Facts(local=True))}, builtins={"acme:big": BIG})
    assert facts == Facts("Big", tools=True, levels=BIG.levels, local=True)


@pytest.mark.parametrize("target", ["acme:big", "hub:acme-ai/big", "smart", "big"])
def test_a_mapped_model_has_its_targets_facts_and_price_but_its_own_name(target):
    providers = {"lab": declaring({"prod": target}, prod=Facts(context=9))}
    entries, _ = enriched(providers, builtins={"acme:big": BIG}, aliases={"smart": "acme:big"})
    assert entries["lab:prod"].facts == BIG._replace(name=None, context=9, wires=None, local=None)
    assert entries["lab:prod"].route == Route("lab", "prod")


def test_a_mapping_may_name_a_listed_model_with_colons():
    providers = {"lab": declaring({"prod:1": "box:tiny:8b"}), "box": stating(**{"tiny:8b": Facts(context=4)})}
    assert facts_of("lab:prod:1", providers) == Facts(context=4)


def test_a_declared_id_that_cannot_be_named_is_left_out():
    entries, skipped = enriched({"lab": ProviderState(models=[":lead", "", "a:", "b"])})
    assert list(entries) == ["lab:a:", "lab:b"]
    assert skipped == {"lab::lead": Reason("malformed"), "lab:": Reason("malformed")}


def test_a_mapping_may_name_the_same_model_on_another_provider():
    providers = {"lab": declaring({"big": "acme:big"}), "acme": stating(big=BIG)}
    assert facts_of("lab:big", providers) == BIG._replace(name=None, wires=None, local=None)


def test_a_model_of_a_provider_that_is_gone_can_still_be_described():
    assert Enricher(tables({})).entry("gone:m", Route("gone", "m")).facts == Facts()


def test_facts_come_back_from_json_as_they_were():
    assert Facts.from_json(json.loads(json.dumps(BIG._asdict()))) == BIG
