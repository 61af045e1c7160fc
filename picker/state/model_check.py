"""Whether a model that is about to be written into the settings exists."""

from picker.catalog.lookup import nearest_first
from picker.catalog.names import read_model_string
from picker.errors import DoubtError
from picker.state.snapshot import Snapshot
from picker.text import truncate_name


def check_model(snapshot: Snapshot, text: str) -> None:
    """Raises DoubtError, since a list may only be out of date, or its server not started yet."""
    inventory, shown = snapshot.inventory, truncate_name(text)
    named = read_model_string(text, inventory)
    if named.model_id and (inventory.routed(named.model_id) or inventory.login_agents(named.model_id)):
        return
    if named.matches:
        raise DoubtError(f"Several providers have “{shown}”: {', '.join(named.matches[:5])}.")
    nearest = nearest_first(named.name, list(snapshot.offer().models.values()), 1, ())
    hint = "".join(f" The nearest is {entry.id}." for entry in nearest)
    raise DoubtError(f"No provider offers “{shown}”.{hint}")
