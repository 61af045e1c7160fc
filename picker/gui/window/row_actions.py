"""What a click on a row's button, or on a refusal's, does to the settings."""

import glob
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from picker.catalog.abilities import CHAT
from picker.gui.data.choice import Choice
from picker.gui.threads import in_background, spawn
from picker.state.model_list import FoldedList, ListView
from picker.state.projects import Project
from picker.state.snapshot import Snapshot

if TYPE_CHECKING:
    from picker.config.edits import Change, Document


def act(
    window: QWidget, choice: Choice, action: str, subject: str, then: Callable[[], object] = lambda: None
) -> None:
    """The subject is a model's id, or a provider's. `then` is called once it has been done."""
    live = choice.live
    if action == "retry":
        then()
    elif action == "use_chat":
        choice.update(agent=CHAT, model=subject)
    elif action in ("add_key", "declare"):
        from picker.gui.settings.provider_form import ProviderForm

        provider, _, model = subject.partition(":")
        form = ProviderForm(window, live, provider, action)
        if model and model not in form.models.toPlainText().split():
            form.models.insertPlainText(model)
        form.accepted.connect(then)
    elif action == "add_provider":
        from picker.gui.settings.provider_gallery import ProviderGallery

        ProviderGallery(window, live).accepted.connect(then)
    else:

        async def edit() -> None:
            await live.edit(await in_background(_change, live.snapshot, choice.project, action, subject))
            then()

        spawn(edit())


def _change(snapshot: Snapshot, project: Project, action: str, subject: str) -> "Change":
    from picker.config.edits import membership, setting
    from picker.state.overrides import overrides_in_the_way
    from picker.state.provider_setup import enabling

    if action == "enable":
        return enabling(subject, True)
    if action == "allow" and project.name:
        return membership(("projects", project.name, "allowed_models"), glob.escape(subject), True)
    if action == "unroute":
        return setting({("route_overrides", key): None for key in overrides_in_the_way(snapshot, subject)})
    if action == "default":
        return setting({("default_model",): subject})
    # A row stands for every copy of its model, under any of their names.
    found = FoldedList(snapshot, ListView()).row_of(subject)
    ids = [entry.id for entry in found.copies] if found else [subject]
    key = "favorite_models" if action == "favorite" else "hidden_models"
    aliases = snapshot.inventory.tables.aliases
    written = [name for name in getattr(snapshot.settings, key) if aliases.get(name, name) in ids]
    if action == "hide" or (action == "favorite" and not written):
        changes = [membership((key,), name, True) for name in (ids if action == "hide" else [subject])]
    else:
        changes = [membership((key,), name, False) for name in written]

    def change(document: "Document") -> None:
        for one in changes:
            one(document)

    return change
