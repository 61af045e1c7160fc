"""Small tables for the pipeline, with made-up vendors."""

from picker.catalog.enrichment import DECLARED, LISTED, Entry
from picker.catalog.facts import Facts
from picker.catalog.routes import Route
from picker.catalog.tables import Gateway, ListedIds, ProviderState, Tables

# Both resell acme's models, and `hub` has a name of its own for that vendor.
GATEWAYS = {"hub": Gateway({"acme": "acme-ai"}), "mall": Gateway({"acme": "acme"})}
NO_KEY = ProviderState(configured=False)
DISABLED = ProviderState(enabled=False)


def entry(model_id, aliases=(), via=None, **facts):
    provider, _, model = model_id.partition(":")
    return Entry(model_id, Route(via or provider, model), Facts(**facts), aliases, ())


def listing(*models, spelling=None, **state):
    """A provider whose whole list is known."""
    return ProviderState(models=models, catalog=ListedIds(models, spelling), **state)


def stating(source=LISTED, wires=("chat",), **facts):
    """A provider that lists these models, each with its facts."""
    return listing(*facts, facts=((source, facts),), wires=wires)


def declaring(mappings, **facts):
    return ProviderState(models=list(mappings), mappings=mappings, facts=((DECLARED, facts),))


def tables(providers, priority=("direct", "hub", "mall"), builtins=(), **more):
    builtins = builtins if isinstance(builtins, dict) else dict.fromkeys(builtins, Facts())
    return Tables(providers, GATEWAYS, builtins, route_priority=priority, **more)
