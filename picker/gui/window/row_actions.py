"""What a click on a row's button, or on a refusal's, does to the settings."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import in_background, spawn
from picker.state.snapshot import Snapshot

if TYPE_CHECKING:
    from picker.config.edits import Change


def act(
    window: QWidget, live: LiveSnapshot, action: str, subject: str, then: Callable[[], object] = lambda: None
) -> None:
    """The subject is a model's id, or a provider's. `then` is called once it has been done."""
    if action == "retry":
        then()
    elif action in ("add_key", "declare"):
        from picker.gui.settings.provider_form import ProviderForm

        ProviderForm(window, live, subject, action).accepted.connect(then)
    else:

        async def edit() -> None:
            await live.edit(await in_background(_change, live.snapshot, action, subject))
            then()

        spawn(edit())


def _change(snapshot: Snapshot, action: str, subject: str) -> "Change":
    from picker.config.edits import membership, setting
    from picker.state.provider_setup import enabling

    if action == "enable":
        return enabling(subject, True)
    if action == "default":
        return setting({("default_model",): subject})
    if action == "favorite":
        return membership(("favorite_models",), subject, subject not in snapshot.settings.favorite_models)
    aliases = snapshot.inventory.tables.aliases
    written = next(
        (name for name in snapshot.settings.hidden_models if aliases.get(name) == subject), subject
    )
    return membership(("hidden_models",), written, action == "hide")
