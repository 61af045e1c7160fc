"""Which provider serves a model: its own, or a gateway."""

from itertools import product
from typing import NamedTuple

from picker.catalog.reasons import Reason
from picker.catalog.tables import DIRECT, Tables


class Route(NamedTuple):
    provider: str
    model: str  # as that provider spells it
    missed: Reason | None = None  # why the gateway or override that was asked for was passed over


class Router:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._providers = tables.providers
        self._usable = {name: p for name, p in self._providers.items() if p.enabled and p.configured}
        # No rule can move or bar a model of these, so a long list is not put to every rule in turn.
        is_direct_first = not tables.route_overrides and tables.route_priority[:1] == (DIRECT,)
        self._serving_their_own = {
            name
            for name, p in self._usable.items()
            if (is_direct_first or name in tables.gateways)
            and tables.policy is None
            and p.login_models is None
            and not p.login_only_models
        }

    def place(self, provider: str, model: str) -> Route | Reason:
        """The route that the model runs on, or why it cannot run."""
        state = self._providers.get(provider)
        if state and state.catalog and state.catalog.find(model) is None:
            return self.obstacle(provider, model)
        if provider in self._serving_their_own:
            return Route(provider, model)
        route = self._route(provider, model)
        if isinstance(route, Reason):
            return route
        if not self._allows(route.provider, route.model):
            return route.missed or Reason("policy_denied", route.provider)
        return self._payer_refuses(route) or route

    def every_route(self, provider: str, model: str) -> list[Route]:
        """All that could serve the model, whatever the priority says."""
        plain = self._plain(provider, model)
        routes: dict[str, Route] = {}
        for step, spelling in product((DIRECT, *self._tables.gateways), (model, plain)):
            route = self._attempt(step, *self._tables.canonical(provider, spelling), None)
            if route and self._served(route.provider, route.model):
                routes.setdefault(step, route)
        return list(routes.values())

    def _plain(self, provider: str, model: str) -> str:
        state = self._providers.get(provider)
        return state.catalog.plain(model) if state and state.catalog else model

    def _override(self, origin: str, model: str) -> tuple[str, str] | None:
        """Where an override sends it, and under which id. One for an undated id holds for its snapshot."""
        for name in (model, self._plain(origin, model)):
            if override := self._tables.route_overrides.get(f"{origin}:{name}"):
                return override, model if override in (DIRECT, origin) else name
        return None

    def _route(self, provider: str, model: str) -> Route | Reason:
        tables = self._tables
        missed = None
        if provider in tables.gateways:
            if self._served(provider, model):
                return Route(provider, model)
            missed = self.obstacle(provider, model)
        origin, origin_model = tables.canonical(provider, model)
        if tables.route_overrides and (found := self._override(origin, origin_model)):
            override, name = found
            step = DIRECT if override == origin else override
            route = self._attempt(step, origin, name, missed)
            if route := route or self._stand_in(override, origin, name, missed):
                return route
            missed = missed or self._step_obstacle(step, origin, name)
        for step in tables.route_priority:
            if route := self._attempt(step, origin, origin_model, missed):
                return route
        if origin in self._usable:
            return missed or Reason("no_route", origin)
        return missed or self.obstacle(origin, origin_model)

    def _attempt(self, step: str, origin: str, model: str, missed: Reason | None) -> Route | None:
        if step == DIRECT:
            is_open = (
                self._served(origin, model) if origin in self._tables.gateways else origin in self._usable
            )
            return Route(origin, model, missed) if is_open else None
        id_there = self._id_at_gateway(step, origin, model)
        listed = self._served(step, id_there) if id_there else None
        return Route(step, listed, missed) if listed else None

    def _stand_in(self, provider: str, origin: str, model: str, missed: Reason | None) -> Route | None:
        """The provider's model that is mapped to this one."""
        state = self._usable.get(provider)
        for own, mapping in state.mappings.items() if state else ():
            if mapped_model(self._tables, provider, mapping) == (origin, model) and self._served(
                provider, own
            ):
                return Route(provider, own, missed)
        return None

    def _id_at_gateway(self, name: str, origin: str, model: str) -> str | None:
        gateway = self._tables.gateways.get(name)
        return gateway.id_for(origin, model) if gateway else None

    def _served(self, gateway: str, model: str) -> str | None:
        """The id under which a usable gateway may serve the model."""
        state = self._usable.get(gateway)
        if state is None:
            return None
        listed = state.catalog.find(model) if state.catalog else model
        return listed if listed and self._allows(gateway, listed) else None

    def _allows(self, provider: str, model: str) -> bool:
        policy = self._tables.policy
        return policy is None or policy.allows(provider, model)

    def _step_obstacle(self, step: str, origin: str, model: str) -> Reason:
        if step == DIRECT:
            return self.obstacle(origin, model)
        id_there = self._id_at_gateway(step, origin, model)
        return self.obstacle(step, id_there) if id_there else Reason("not_listed", step)

    def obstacle(self, provider: str, model: str) -> Reason:
        """Why a provider does not serve a model, in the gate's order."""
        state = self._providers.get(provider)
        listed = state.catalog.find(model) if state and state.catalog else None
        if not self._allows(provider, listed or model):
            return Reason("policy_denied", provider)
        if state and not state.enabled:
            return Reason("provider_disabled", provider)
        return Reason("not_listed" if provider in self._usable else "no_key", provider)

    def _payer_refuses(self, route: Route) -> Reason | None:
        """A vendor sells some models only with a key, and some only with a login."""
        state = self._usable[route.provider]
        name = _own_name(route.provider, state.mappings.get(route.model)) or route.model
        if state.login_models is not None and name not in state.login_models:
            return Reason("not_on_login", route.provider)
        return Reason("login_only", route.provider) if name in state.login_only_models else None


def mapped_model(tables: Tables, provider: str, mapping: str) -> tuple[str, str]:
    """The provider and model that a `mapped_to` names: by id, by alias, as `vendor/model`, or bare."""
    target = tables.aliases.get(mapping, mapping)
    for separator in ":/":
        named, _, model = target.partition(separator)
        if model and named in tables.providers:
            return named, model
    known = (tables.builtins, *(table for _, table in tables.described))
    makers = [name for name in tables.providers if any(f"{name}:{target}" in table for table in known)]
    return makers[0] if len(makers) == 1 else provider, target


def _own_name(provider: str, mapping: str | None) -> str | None:
    """The model that a mapping names, when that is one of the provider's own."""
    if not mapping:
        return None
    if mapping.startswith((f"{provider}:", f"{provider}/")):
        return mapping[len(provider) + 1 :]
    return None if ":" in mapping or "/" in mapping else mapping
