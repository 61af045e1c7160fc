from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.selection import select
from picker.catalog.tables import ProviderState
from tests.catalog.kit import NO_KEY, listing, tables


def test_the_list_is_in_the_providers_order_then_the_built_in_one_without_repeats():
    providers = {"zoo": listing("z", "tiny:8b"), "acme": ProviderState(models=["b"])}
    selection = select(tables(providers, builtins=["acme:a:1", "acme:b"]))
    assert list(selection.routes) == ["zoo:z", "zoo:tiny:8b", "acme:b", "acme:a:1"]
    assert selection.routes["acme:a:1"] == Route("acme", "a:1")
    assert (selection.hidden, selection.left_out) == ({}, {})


def test_hiding_takes_one_id_out_of_the_list_and_keeps_its_route():
    providers = {"acme": listing("big"), "hub": listing("acme-ai/big"), "lab": NO_KEY}
    selection = select(tables(providers, builtins=["lab:m"], hidden={"acme:big", "lab:m"}))
    assert list(selection.routes) == ["hub:acme-ai/big"]
    assert selection.hidden == {"acme:big": Route("acme", "big")}
    assert selection.left_out == {"lab:m": Reason("no_key", "lab")}


def test_of_a_disabled_providers_models_only_built_in_ones_go_to_a_gateway():
    providers = {"acme": ProviderState(enabled=False, models=["own", "big", "shy"]), "hub": ProviderState()}
    selection = select(tables(providers, builtins=["acme:big", "acme:shy"], hidden={"acme:shy"}))
    assert selection.routes == {"acme:big": Route("hub", "acme-ai/big")}
    assert selection.left_out == {"acme:own": Reason("provider_disabled", "acme")}
