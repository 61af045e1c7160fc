"""The offer: the selectable list, narrowed to a project and an agent. Every door shows this."""

import fnmatch
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from picker.catalog.abilities import CHAT, TRANSLATED_TO, Abilities, Login
from picker.catalog.enrichment import LISTED, SOURCES, Enricher, Entry
from picker.catalog.facts import Facts
from picker.catalog.levels import in_order, read_level
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route, Router
from picker.catalog.selection import select
from picker.catalog.tables import DIRECT, ProviderState, Tables

Names = tuple[str, ...]


class Scope(NamedTuple):
    """What a project, or the lack of one, adds."""

    allowed_models: tuple[str, ...] = ()  # globs; none allows all
    agents: tuple[str, ...] = ()  # to try first when no agent is named

    def allows(self, model_id: str) -> bool:
        return not self.allowed_models or _globs(self.allowed_models).match(model_id) is not None


@cache
def _globs(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


class Offer(NamedTuple):
    models: dict[str, Entry]
    hidden: dict[str, Entry]
    left_out: dict[str, Reason]

    def entry(self, model_id: str) -> Entry | None:
        """A model that starts when named, listed or not."""
        return self.models.get(model_id) or self.hidden.get(model_id)


class _Account:
    """The pipeline's result for one way to pay: the keys, or one login."""

    def __init__(self, tables: Tables, login: Login | None = None) -> None:
        self._tables = tables
        self.router = Router(tables)
        self.enricher = Enricher(tables, login)
        selection = select(tables)
        models, skipped = self.enricher.enrich(selection.routes)
        self.offer = Offer(models, self.enricher.enrich(selection.hidden)[0], selection.left_out | skipped)
        # After routing, so that a rejected key never sends its models to another payer.
        self.rejected: dict[str, Entry] = {}
        if rejected := {name for name, state in tables.providers.items() if state.is_key_rejected}:
            for found in (self.offer.models, self.offer.hidden):
                for entry in [entry for entry in found.values() if entry.route.provider in rejected]:
                    self.rejected[entry.id] = found.pop(entry.id)
                    self.offer.left_out[entry.id] = Reason("key_rejected", entry.route.provider)

    def entry(self, model_id: str) -> Entry | None:
        """A listed model, or a variant of one such as `:nitro`, which has its facts and is in no list."""
        if entry := self.offer.entry(model_id):
            return entry
        base_id, _, variant = model_id.rpartition(":")
        provider = base_id.partition(":")[0]
        base = (
            self.entry(base_id) if self._takes(provider, variant) and f":{variant}" not in base_id else None
        )
        if base is None or base.route.provider != provider or base.route.missed:
            return None
        route = Route(provider, f"{base.route.model}:{variant}")
        is_allowed = self._tables.policy is None or self._tables.policy.allows(provider, route.model)
        facts = base.facts._replace(name=base.facts.name and f"{base.facts.name} ({variant})")
        return base._replace(id=model_id, route=route, facts=facts, aliases=()) if is_allowed else None

    def _takes(self, provider: str, variant: str) -> bool:
        state = self._tables.providers.get(provider)
        return state is not None and variant in state.variants


class Inventory:
    """Everything that can run, from which each offer is cut."""

    def __init__(
        self,
        tables: Tables,
        agents: Mapping[str, Abilities],
        installed: Collection[str],
        logins: Sequence[Login] = (),
        key_first: Collection[str] = (),
    ) -> None:
        self.tables = tables
        self.agents = agents
        self.installed = installed
        self.logins = logins
        self._key_first = key_first  # providers whose `payer` is "key"
        self._providers = tables.providers
        self._keyed = _Account(tables)
        self._logged_in = [(login, _Account(self._login_tables(login), login)) for login in logins]
        self._offers: dict[tuple[str | None, Scope, str | None], Offer] = {}
        self._sendable: dict[object, Names | None] = {}

    def offer(self, agent: str | None, scope: Scope, payer: str | None = None) -> Offer:
        """With no agent: every model that starts without naming one."""
        key = (agent, scope, payer)
        if key not in self._offers:
            self._offers[key] = self._for_agent(agent, scope, payer) if agent else self._for_any(scope, payer)
        return self._offers[key]

    def logins_of(self, agent: str, payer: str | None = None) -> list[Login]:
        return [login for login, _ in self._accounts(agent, payer)]

    def login_agents(self, model_id: str, payer: str | None = None) -> list[str]:
        """The agents whose own login serves the model."""
        return [
            login.agent
            for login in self.logins
            if _serves(login, model_id) and login in self.logins_of(login.agent, payer)
        ]

    def agents_for(self, model_id: str | None, scope: Scope, payer: str | None = None) -> list[str]:
        """Who is asked to run a model when no agent is named, in order."""
        return list(dict.fromkeys([*scope.agents, *self.login_agents(model_id or "", payer), CHAT]))

    def choose_agent(
        self, model_id: str | None, scope: Scope, level: str | None = None, payer: str | None = None
    ) -> str:
        """For a start that names none: the first that takes the model and the level, else the model alone.

        If none can run it, the first that cannot, in whose name the start is then refused.
        """
        able, unable = [], []
        for agent in self.agents_for(model_id, scope, payer):
            entry = self.find(model_id, agent, scope, payer) if model_id and agent in self.installed else None
            if not isinstance(entry, Entry):
                unable.append(agent)
            # An agent that was asked only for its login does not get to spend a key.
            elif entry.login or agent in (*scope.agents, CHAT):
                if level is None or read_level(level, entry.levels):
                    return agent
                able.append(agent)
        return [*able, *unable][0]

    def on_route(
        self, model_id: str, route: Route, known: Facts, agent: str, scope: Scope, payer: str
    ) -> Entry | Reason:
        """A session's model on the route that it already has, whatever the priority and the lists say now."""
        own = [a for login, a in self._accounts(agent, payer) if login.provider == route.provider]
        account = own[0] if payer == "login" and own else self._keyed
        reason = account.router.obstacle(route.provider, route.model)
        if payer == "login" and not own and reason.code not in ("policy_denied", "provider_disabled"):
            return Reason("no_login", route.provider, agent)
        if reason.code != "not_listed":  # what is said of a provider that has nothing else in the way
            return reason
        entry = account.enricher.entry(model_id, route)
        facts = entry.facts.over(known)
        levels = entry.levels if facts.levels is None else facts.levels
        return self._narrowed(entry._replace(facts=facts, levels=levels), self.agents[agent], scope)

    def find(self, model_id: str, agent: str, scope: Scope, payer: str | None = None) -> Entry | Reason:
        """One model as the agent would run it, or why it would not."""
        provider, _, model = model_id.partition(":")
        keyed = None if payer == "login" else self._keyed.entry(model_id)
        rival = None if payer == "login" else keyed or self._keyed.rejected.get(model_id)
        reason = None
        for login, account in self._accounts(agent, payer):
            if login.provider != provider:
                continue
            entry = account.offer.entry(model_id)
            if entry is None and _serves(login, model_id):
                entry = self._unlisted(login, model)
            if entry and self._login_wins(entry, rival):
                return self._narrowed(entry, self.agents[agent], scope)
            placed = account.router.place(provider, model)
            reason = placed if isinstance(placed, Reason) else placed.missed
        if keyed:
            return self._narrowed(keyed, self.agents[agent], scope)
        if payer == "login":
            return reason or Reason("no_login", provider, agent)
        keyed_reason = self._keyed_reason(model_id)
        return reason if reason and keyed_reason.code in ("no_key", "login_only") else keyed_reason

    def wires(self, entry: Entry, agent: str) -> tuple[str, str] | None:
        """What the agent speaks and what the provider is sent: one wire if there is any that both take."""
        served = self._providers[entry.route.provider].wires
        return _wires(served, entry.facts.wires, self.agents[agent].wires)

    def sources(self, entry: Entry) -> list[tuple[str, Facts]]:
        account = next((a for login, a in self._logged_in if login is entry.login), self._keyed)
        return account.enricher.sources(entry.id, entry.route)

    def routed(self, model_id: str) -> Entry | None:
        """The model as some key or login reaches it, before any narrowing."""
        accounts = [self._keyed, *(account for _, account in self._logged_in)]
        return next(filter(None, (account.entry(model_id) for account in accounts)), None)

    def routes(self, model_id: str) -> list[Entry]:
        """The model on each route that could serve it: logins, then keys."""
        provider, _, model = model_id.partition(":")
        logins = (account.offer.entry(model_id) for _, account in self._logged_in)
        keyed = self._keyed.router.every_route(provider, model)
        return [*filter(None, logins), *(self._keyed.enricher.entry(model_id, route) for route in keyed)]

    def described(self, model_id: str) -> Entry:
        """What is known of a model. One that has no route is given its direct one."""
        provider, _, model = model_id.partition(":")
        return self.routed(model_id) or self._keyed.enricher.entry(model_id, Route(provider, model))

    def is_known(self, model_id: str) -> bool:
        return model_id in self._keyed.offer.left_out or self.routed(model_id) is not None

    @cached_property
    def provider_ids(self) -> list[str]:
        return list(dict.fromkeys([*self._providers, *(login.provider for login in self.logins)]))

    def _keyed_reason(self, model_id: str) -> Reason:
        if reason := self._keyed.offer.left_out.get(model_id):
            return reason
        provider, _, model = model_id.partition(":")
        placed = self._keyed.router.place(provider, model)
        return (
            placed if isinstance(placed, Reason) else placed.missed or Reason("not_listed", placed.provider)
        )

    def _login_tables(self, login: Login, extra: Collection[str] = ()) -> Tables:
        stated = dict(self._providers.get(login.provider, ProviderState()).facts) | {LISTED: login.models}
        state = ProviderState(
            models=login.models,
            login_models={*login.models, *extra},
            facts=tuple((source, stated[source]) for source in SOURCES if source in stated),
        )
        return replace(self.tables, providers={login.provider: state}, gateways={})

    def _unlisted(self, login: Login, model: str) -> Entry | None:
        tables = self._login_tables(login, [model])
        route = Router(tables).place(login.provider, model)
        return (
            None
            if isinstance(route, Reason)
            else Enricher(tables, login).entry(f"{login.provider}:{model}", route)
        )

    def _accounts(self, agent: str, payer: str | None) -> list[tuple[Login, _Account]]:
        return [
            (login, account)
            for login, account in self._logged_in
            if login.agent == agent and payer != "key" and (payer or login.provider not in self._key_first)
        ]

    def _login_wins(self, entry: Entry, keyed: Entry | None) -> bool:
        """A login is the direct route, so it yields only to an override or a gateway ranked above that."""
        if keyed is None:
            return True
        if entry.route.missed:
            return False
        priority = self.tables.route_priority
        above_direct = priority[: priority.index(DIRECT)] if DIRECT in priority else ()
        return keyed.route.provider == entry.route.provider or keyed.route.provider not in above_direct

    def _narrowed(self, entry: Entry, agent: Abilities, scope: Scope) -> Entry | Reason:
        facts, provider = entry.facts, entry.route.provider
        if facts.chat is False:
            return Reason("system_only", provider)
        if not scope.allows(entry.id):
            return Reason("not_allowed")
        if entry.route.missed:
            return entry.route.missed
        # A long list asks only a few different questions of this kind.
        asked = (
            agent.name,
            None if entry.login else provider,
            facts.wires,
            facts.thinking_style,
            entry.levels,
        )
        if (levels := self._sendable.get(asked)) is None:
            levels = self._sendable[asked] = self._sendable_levels(*asked)
        if levels is None:
            return Reason("no_wire", provider, agent.name)
        if agent.needs_tools and facts.tools is False:
            return Reason("no_tools", provider, agent.name)
        if facts.context and facts.context < agent.min_context:
            return Reason("small_context", provider, agent.name)
        for pattern, only in agent.exceptions.items():
            if re.search(pattern, entry.route.model):
                if only is None:
                    return Reason("altered_id", provider, agent.name)
                levels = tuple(level for level in levels if level in only)
                break
        return entry if levels == entry.levels else entry._replace(levels=levels)

    def _sendable_levels(
        self, agent: str, provider: str | None, taken: Names | None, style: str | None, levels: Names
    ) -> Names | None:
        """Those that the agent can get to the provider, or with none, to its login. None if they share no wire."""
        abilities = self.agents[agent]
        wires = _wires(self._providers[provider].wires, taken, abilities.wires) if provider else (None, None)
        if wires is None:
            return None
        spoken, sent = wires
        # A translation turns a level's name into a budget, for a model that takes only that.
        sendable = abilities.levels(spoken, style if spoken == sent else "effort")
        return tuple(level for level in levels if level in sendable)

    def _for_agent(self, agent: str, scope: Scope, payer: str | None) -> Offer:
        keyed = Offer({}, {}, {}) if payer == "login" else self._keyed.offer
        offer = Offer({}, {}, dict(keyed.left_out))
        abilities = self.agents[agent]
        for found, kept in ((keyed.models, offer.models), (keyed.hidden, offer.hidden)):
            for model_id, entry in found.items():
                narrowed = self._narrowed(entry, abilities, scope)
                if isinstance(narrowed, Reason):
                    offer.left_out[model_id] = narrowed
                else:
                    kept[model_id] = narrowed
        for login in self.logins:
            listed = [f"{login.provider}:{model}" for model in login.models]
            # A login that takes unlisted ids also wins those of them that a key brings into the list.
            is_open = login.unlisted_prefix and login.agent == agent
            start = f"{login.provider}:{login.unlisted_prefix}"
            unlisted = (
                [model_id for model_id in offer.models if model_id.startswith(start)] if is_open else []
            )
            for model_id in dict.fromkeys([*listed, *unlisted]):
                self._put(offer, model_id, self.find(model_id, agent, scope, payer))
        return offer

    def _for_any(self, scope: Scope, payer: str | None) -> Offer:
        offer = self.offer(CHAT, scope, payer)
        others = [*scope.agents, *(login.agent for login in self.logins)]
        agents = [agent for agent in dict.fromkeys([*others, CHAT]) if agent in self.installed]
        if agents == [CHAT]:
            return offer
        # Lay each agent's models over those of the agents after it; any of them may take a level.
        offer = Offer({}, {}, dict(offer.left_out))
        for agent in reversed(agents):
            theirs = self.offer(agent, scope, payer)
            for found, kept in ((theirs.models, offer.models), (theirs.hidden, offer.hidden)):
                for model_id, entry in found.items():
                    if entry.login or agent == CHAT or agent in scope.agents:
                        below = kept.get(model_id, entry).levels
                        is_covered = below == entry.levels
                        kept[model_id] = (
                            entry if is_covered else entry._replace(levels=in_order(below + entry.levels))
                        )
                        offer.left_out.pop(model_id, None)
        return offer

    def _put(self, offer: Offer, model_id: str, found: Entry | Reason) -> None:
        kept = offer.hidden if model_id in self.tables.hidden else offer.models
        if isinstance(found, Reason):
            kept.pop(model_id, None)
            offer.left_out[model_id] = found
        else:
            kept[model_id] = found
            offer.left_out.pop(model_id, None)


def _wires(
    served: tuple[str, ...], taken: tuple[str, ...] | None, spoken: tuple[str, ...]
) -> tuple[str, str] | None:
    usable = [wire for wire in served if not taken or wire in taken]
    shared = [(wire, wire) for wire in usable if wire in spoken]
    translated = [(spoken[0], wire) for wire in usable if wire in TRANSLATED_TO]
    return next(iter(shared + translated), None)


def _serves(login: Login, model_id: str) -> bool:
    provider, _, model = model_id.partition(":")
    is_open = login.unlisted_prefix is not None and model.startswith(login.unlisted_prefix)
    return provider == login.provider and (is_open or model in login.models)
