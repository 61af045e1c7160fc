import pytest

from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.names import Named, read_model_string
from picker.catalog.offer import Inventory
from tests.catalog.kit import NO_KEY, listing, tables

PROVIDERS = {
    "acme": NO_KEY,
    "lab": listing("big", "twin", "coder/own", "org/m"),
    "box": listing("twin", "tiny:latest", "a:b:latest", spelling="untagged"),
}
ALIASES = {"fast": "box:tiny", "twin2": "lab:twin", "lost": "lab:gone"}


def read(text):
    inventory = Inventory(
        tables(PROVIDERS, builtins=["acme:big", "acme:far"], aliases=ALIASES, hidden={"lab:org/m"}),
        {"coder": Abilities("coder", "Coder", ("chat",), lambda wire, style: ())},
        ["coder"],
        [Login("coder", "shut", "Plan", {}), Login("coder", "club", "Plan", {"plan": Facts()}, "new-")],
    )
    return read_model_string(text, inventory)


@pytest.mark.parametrize(
    ("text", "model_id"),
    [
        ("lab:big", "lab:big"),
        ("big", "lab:big"),  # acme's has no route
        ("far", "acme:far"),
        ("plan", "club:plan"),
        ("org/m", "lab:org/m"),
        ("coder/own", "lab:coder/own"),  # a model's own name outranks an agent's prefix
        ("twin2", "lab:twin"),
        ("tiny", "box:tiny:latest"),
        ("box:a:b", "box:a:b:latest"),
        ("fast", "box:tiny:latest"),
        ("lost", "lab:gone"),
        ("lab:gone:1", "lab:gone:1"),
        ("new-1", "club:new-1"),
        ("bi", None),
        ("BIG", None),
        ("lab:", None),
        ("lab::x", None),
        ("stranger:big", None),
        ("stranger/big", None),
        ("coder", None),
    ],
)
def test_a_name_means_exactly_one_model_or_none(text, model_id):
    assert read(f" {text} ") == Named(None, text, model_id)


@pytest.mark.parametrize(
    ("name", "model_id"), [("big", "lab:big"), ("org/m", "lab:org/m"), ("new-1", "club:new-1"), ("bi", None)]
)
def test_a_prefix_names_the_agent(name, model_id):
    assert read(f"coder/ {name}") == Named("coder", name, model_id)


def test_a_name_that_two_providers_serve_is_not_guessed():
    assert read("twin") == Named(None, "twin", None, ("lab:twin", "box:twin"))
