"""The settings, the policy and the cached lists at one moment, as the catalog's tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picker.agents.detection import AgentStatus
from picker.agents.registry import ABILITIES
from picker.catalog.abilities import CHAT, EXEC, Abilities, Login
from picker.catalog.enrichment import BUILT_IN, DECLARED, IN_AGENT, LISTED, MODELS_DEV
from picker.catalog.facts import UNKNOWN, WIRE_LABELS, Facts
from picker.catalog.levels import LEVELS, in_order
from picker.catalog.offer import Inventory, Offer, Scope
from picker.catalog.tables import (
    DIRECT,
    Gateway,
    ListedIds,
    ProviderState,
    Tables,
    is_well_formed,
)
from picker.config.policy import AdminPolicy
from picker.config.settings import DeclaredModel, Settings
from picker.errors import FileError, InvalidValueError
from picker.providers.builtins import (
    BUILTINS,
    FAMILIES,
    OLDER_MODELS,
    builtin_aliases,
    login_only_models,
    models_of,
)
from picker.providers.cache import Listing
from picker.providers.provider import Provider
from picker.providers.twins import pooled, twins_among
from picker.state.projects import Project
from picker.validation import did_you_mean

ALL_ABILITIES = {
    CHAT: Abilities(
        CHAT, "Chat", ("chat", "responses", "messages"), lambda wire, style: LEVELS, needs_tools=False
    ),
    **ABILITIES,
    EXEC: Abilities(EXEC, "Program", tuple(WIRE_LABELS), lambda wire, style: LEVELS, needs_tools=False),
}
# Those that make their own models, which other providers then serve under much the same ids.
VENDORS = ("anthropic", "openai", "google", "xai", "deepseek", "moonshotai", "mistral")


class Snapshot(NamedTuple):
    settings: Settings
    policy: AdminPolicy
    providers: Mapping[str, Provider]
    listings: Mapping[str, Listing]  # of the providers that may be asked
    agents: Mapping[str, AgentStatus]  # the installed ones
    inventory: Inventory
    problems: tuple[FileError, ...] = ()

    def scope(self, project: Project | None) -> Scope:
        agents = (project.rules.agent if project else None, self.settings.default_agent)
        allowed = project.rules.allowed_models if project else ()
        return Scope(tuple(allowed), tuple(agent for agent in agents if agent))

    def offer(
        self, agent: str | None = None, project: Project | None = None, payer: str | None = None
    ) -> Offer:
        return self.inventory.offer(agent, self.scope(project), payer)

    def label(self, provider_id: str) -> str:
        provider = self.providers.get(provider_id)
        return provider.label if provider else provider_id


class InventoryInputs(NamedTuple):
    """All that an inventory depends on: while this is equal, the last one still holds."""

    providers: tuple[Provider, ...]
    lists: Mapping[str, Mapping[str, Facts] | None]
    models_dev: Mapping[str, Mapping[str, Facts]]
    logins: tuple[Login, ...]
    installed: tuple[str, ...]
    policy: AdminPolicy
    hidden: list[str]
    route_priority: list[str] | None
    route_overrides: dict[str, str]
    aliases: dict[str, str]
    rejected_keys: list[str]  # providers that have never given a list for that reason


def may_ask(provider: Provider, policy: AdminPolicy) -> bool:
    """A provider that the policy denies is never contacted."""
    return provider.is_usable and (policy.access is None or provider.id in policy.access.access)


def usable_logins(agents: Mapping[str, AgentStatus], providers: Mapping[str, Provider]) -> tuple[Login, ...]:
    def is_on(provider: Provider | None) -> bool:
        return provider is None or (provider.settings.enabled and not provider.has_own_address)

    return tuple(
        login for status in agents.values() for login in status.logins if is_on(providers.get(login.provider))
    )


def check_references(settings: Settings, providers: Mapping[str, Provider]) -> None:
    """Raises InvalidValueError for a route or an alias that leads nowhere."""
    routes = [DIRECT, *providers]
    named = [(("route_priority",), name) for name in settings.route_priority or ()]
    for key_path, name in [
        *named,
        *((("route_overrides", m), n) for m, n in settings.route_overrides.items()),
    ]:
        if name not in routes:
            raise InvalidValueError(key_path, f'"{name}" is no route; {did_you_mean(name, routes)}')
    for alias, target in settings.aliases.items():
        if not is_well_formed(target) and target not in FAMILIES:
            raise InvalidValueError(("aliases", alias), 'must name a model as "provider:model"')


def build_inventory(given: InventoryInputs) -> Inventory:
    gateways = {p.id: Gateway(p.preset.resells) for p in given.providers if p.preset.resells}
    twins = twins_among(given.providers)
    states = {p.id: _state(p, twins.get(p.id, ()), given) for p in given.providers}
    states |= {name: states[name]._replace(is_key_rejected=True) for name in given.rejected_keys}
    aliases = builtin_aliases(_served_by_vendors(given))
    aliases |= {alias: aliases.get(target, target) for alias, target in given.aliases.items()}
    default_priority = [DIRECT, *(name for name in gateways if states[name].configured)]
    described = {
        f"{vendor}:{model}": facts
        for vendor in VENDORS
        for model, facts in given.models_dev.get(vendor, {}).items()
    }
    tables = Tables(
        providers=states,
        gateways=gateways,
        builtins=BUILTINS,
        described=((MODELS_DEV, described), (BUILT_IN, OLDER_MODELS)),
        aliases=aliases,
        hidden={aliases.get(name, name) for name in given.hidden},
        route_priority=tuple(default_priority if given.route_priority is None else given.route_priority),
        route_overrides={aliases.get(name, name): route for name, route in given.route_overrides.items()},
        policy=given.policy.access,
    )
    key_first = [p.id for p in given.providers if p.settings.payer == "key"]
    return Inventory(tables, ALL_ABILITIES, (CHAT, EXEC, *given.installed), given.logins, key_first)


def _served_by_vendors(given: InventoryInputs) -> dict[str, list[str]]:
    """For the aliases: each vendor's models on its own routes, else the built-in ones that a gateway has."""
    vendors = {family.partition(":")[0] for family in FAMILIES.values()}
    served = {vendor: list(given.lists.get(vendor) or ()) for vendor in vendors}
    for login in given.logins:
        served.get(login.provider, []).extend(login.models)
    gateways = [
        (Gateway(p.preset.resells), ListedIds(listed, p.preset.spelling))
        for p in given.providers
        if p.preset.resells and (listed := given.lists.get(p.id))
    ]
    for vendor in vendors:
        served[vendor] = served[vendor] or [
            model
            for model in models_of(vendor)
            if any(catalog.find(gateway.id_for(vendor, model) or "") for gateway, catalog in gateways)
        ]
    return served


def _state(provider: Provider, twins: Sequence[Provider], given: InventoryInputs) -> ProviderState:
    own, listed = provider.settings, given.lists.get(provider.id)
    names = dict.fromkeys(model.id for model in own.models)
    models = {**names, **listed} if names and listed else listed or names
    is_whole = listed is not None or (not provider.discovers and bool(names))
    is_set_up = provider.is_wanted or provider.is_detected or provider.preset.needs_key
    sources = _sources(provider, given)
    if twins:
        theirs = [_sources(twin, given) for twin in twins]
        sources = {source: pooled(models, [said[source] for said in theirs]) for source in sources}
    return ProviderState(
        enabled=own.enabled and is_set_up,
        configured=provider.missing_key is None and is_set_up,
        models=models,
        mappings={model.id: model.mapped_to for model in reversed(own.models) if model.mapped_to},
        catalog=ListedIds(models, provider.preset.spelling) if is_whole and provider.is_usable else None,
        login_only_models=login_only_models(provider.id),
        facts=tuple((source, table) for source, table in sources.items() if table),
        wires=tuple(provider.bases),
        variants=provider.preset.variants,
    )


def _sources(provider: Provider, given: InventoryInputs) -> dict[str, Mapping[str, Facts] | None]:
    return {
        DECLARED: {
            model.id: _declared_facts(model, provider) for model in reversed(provider.settings.models)
        },
        LISTED: given.lists.get(provider.id),
        IN_AGENT: {model: facts for model, facts in provider.extras.models.items() if facts != UNKNOWN},
        MODELS_DEV: given.models_dev.get(provider.id),
    }


def _declared_facts(model: DeclaredModel, provider: Provider) -> Facts:
    free = 0 if model.input_price == 0 else None
    return Facts(
        name=model.name,
        context=model.context_window,
        max_input=model.context_window,
        max_output=model.max_output,
        input_price=model.input_price,
        output_price=model.output_price,
        cache_read_price=free,
        cache_write_price=free,
        price_tiers=None if model.input_price is None else (),
        tools=model.tools,
        vision=model.vision,
        levels=None if model.thinking_levels is None else in_order(model.thinking_levels),
        chat=None if model.system_only is None else not model.system_only,
        local=True if provider.preset.local and not provider.discovers else None,
    )
