"""At the catalog's edges, a name still leads to its own model, wire and payer, or to none."""

import pytest

from picker.catalog.facts import Facts
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route, Router
from tests.catalog.kit import NO_KEY, declaring, listing, stating, tables
from tests.catalog.test_offer import ANYWHERE, HUB, LOGIN, WIRES, inventory, paid_by

TO_BOX = {"acme:big": "box"}


@pytest.mark.parametrize("mapping", ["acme:big", "acme/big"])
def test_an_override_takes_only_the_model_that_is_mapped_to_it(mapping):
    box = declaring({"little": "acme:small", "large": mapping})
    router = Router(tables({"acme": listing("big", "small"), "box": box}, route_overrides=TO_BOX))
    assert router.place("acme", "big") == Route("box", "large")


def test_a_gateways_id_that_an_override_passes_over_says_so():
    providers = {"acme": listing("big"), "hub": NO_KEY, "box": declaring({"large": "acme:big"})}
    placed = Router(tables(providers, route_overrides=TO_BOX)).place("hub", "acme-ai/big")
    assert placed == Route("box", "large", Reason("no_key", "hub"))


def test_a_snapshot_that_is_sent_direct_keeps_its_date():
    providers = {"acme": listing("big-20300101", spelling="undated"), "hub": listing("acme-ai/big")}
    router = Router(tables(providers, ("hub", "direct"), route_overrides={"acme:big": "direct"}))
    assert router.place("acme", "big-20300101") == Route("acme", "big-20300101")


def test_a_rejected_key_on_the_chosen_gateway_does_not_move_its_model_to_the_login():
    offered = inventory({"hub": HUB._replace(is_key_rejected=True)}, [LOGIN], priority=("hub", "direct"))
    assert offered.find("acme:big", "coder", ANYWHERE) == Reason("key_rejected", "hub")
    assert offered.offer("chat", ANYWHERE).left_out["hub:acme-ai/big"] == Reason("key_rejected", "hub")
    assert paid_by(offered.find("acme:big", "coder", ANYWHERE, "login")) == "login"


def test_a_model_that_takes_one_of_its_providers_wires_is_sent_that():
    offered = inventory({"acme": stating(wires=WIRES, big=Facts(wires=("messages",)))})
    assert offered.wires(offered.find("acme:big", "chat", ANYWHERE), "chat") == ("messages", "messages")


def test_a_variant_has_its_own_name_and_exists_only_where_its_base_really_runs():
    acme = stating(wires=WIRES, big=Facts(name="Big"))._replace(variants=("nitro",))
    aliases = {"fast": "acme:big"}
    variant = inventory({"acme": acme}, aliases=aliases).find("acme:big:nitro", "chat", ANYWHERE)
    assert (variant.route, variant.facts.name, variant.aliases) == (
        Route("acme", "big:nitro"),
        "Big (nitro)",
        (),
    )
    rerouted = inventory({"acme": acme}, priority=("hub", "direct"))
    assert isinstance(rerouted.find("acme:big:nitro", "chat", ANYWHERE), Reason)
