"""Routes that a person asks for: `route_overrides` that cannot work, and a route named for one launch."""

from picker.catalog.enrichment import Entry
from picker.catalog.facts import UNKNOWN
from picker.catalog.folding import Folding
from picker.catalog.names import read_model_string
from picker.catalog.offer import Inventory, Scope
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.catalog.tables import DIRECT
from picker.state.model_list import folding_of
from picker.state.snapshot import Snapshot
from picker.text import truncate_name


def override_problems(snapshot: Snapshot) -> dict[str, str]:
    """Each key of `route_overrides` that cannot work, with the reason."""
    overrides = snapshot.settings.route_overrides
    if not overrides:
        return {}
    folding = folding_of(snapshot)
    misnamed = _misnamed(snapshot, folding)
    problems = {
        key: _renaming(key, misnamed[key]) if key in misnamed else _unserved(snapshot, folding, key, step)
        for key, step in overrides.items()
    }
    return {key: problem for key, problem in problems.items() if problem}


def overrides_in_the_way(snapshot: Snapshot, name: str) -> list[str]:
    """The keys of `route_overrides` to remove, for a key that cannot work or for a model that one stops."""
    problems = override_problems(snapshot)
    if name in problems:
        return [name]
    folding, aliases = folding_of(snapshot), snapshot.inventory.tables.aliases
    misnamed, identity = _misnamed(snapshot, folding), folding.identity_of(name)
    own = [
        key
        for key in snapshot.settings.route_overrides
        if (misnamed.get(key) or folding.identity_of(aliases.get(key, key))) == identity
    ]
    return [key for key in own if key in problems] or own


def missed_override(snapshot: Snapshot, entry: Entry) -> str | None:
    """Why the model would take another route than the one that an override was meant to give it."""
    overrides = snapshot.settings.route_overrides
    if not overrides:
        return None
    folding, provider = folding_of(snapshot), entry.route.provider
    identity = folding.identity(provider, entry.route.model)
    for key, meant in _misnamed(snapshot, folding).items():
        if meant == identity and provider != _provider_of(overrides[key], identity):
            return _renaming(key, identity)
    return None


def find_on_route(
    inventory: Inventory, model_id: str, provider: str, agent: str, scope: Scope, payer: str | None
) -> Entry | Reason:
    """The model on that provider, whatever the priority and the overrides say."""
    found = inventory.find(model_id, agent, scope, payer)
    if isinstance(found, Entry) and found.route.provider == provider:
        return found
    own, _, model = model_id.partition(":")
    if provider == own and agent in inventory.login_agents(model_id, payer):
        return inventory.on_route(model_id, Route(own, model), UNKNOWN, agent, scope, "login")
    for entry in inventory.routes(model_id) if payer != "login" and inventory.is_known(model_id) else ():
        if entry.route.provider == provider and not entry.login:
            return inventory.on_route(model_id, entry.route, UNKNOWN, agent, scope, "key")
    return Reason("not_listed", provider)


def _misnamed(snapshot: Snapshot, folding: Folding) -> dict[str, str]:
    """Keys that mean a model, but not by the id that routing looks up -> that id."""
    inventory, misnamed = snapshot.inventory, {}
    for key in snapshot.settings.route_overrides:
        name = inventory.tables.aliases.get(key, key)
        named = read_model_string(name, inventory)
        if meant := named.model_id or next(iter(named.matches), None):
            is_looked_up = name == meant and name.partition(":")[0] not in inventory.tables.gateways
            if not is_looked_up and name != (identity := folding.identity_of(meant)):
                misnamed[key] = identity
    return misnamed


def _renaming(key: str, identity: str) -> str:
    return f'a route override cannot route "{truncate_name(key)}" by that name; write "{truncate_name(identity)}"'


def _unserved(snapshot: Snapshot, folding: Folding, key: str, step: str) -> str | None:
    inventory = snapshot.inventory
    identity = folding.identity_of(inventory.tables.aliases.get(key, key))
    shown, provider = truncate_name(key), _provider_of(step, identity)
    state = inventory.tables.providers.get(provider)
    if state is None or ("/" not in identity and identity.partition(":")[0] not in inventory.provider_ids):
        return f'a route override names "{shown}", which is no model that "{step}" could serve'
    on_logins = [model for login in inventory.logins if login.provider == provider for model in login.models]
    # A list that has not been read proves nothing.
    if state.catalog and all(folding.identity(provider, m) != identity for m in (*state.models, *on_logins)):
        return f'a route override sends "{shown}" to {snapshot.label(provider)}, which does not list it'
    return None


def _provider_of(step: str, identity: str) -> str:
    return identity.partition(":")[0] if step == DIRECT else step
