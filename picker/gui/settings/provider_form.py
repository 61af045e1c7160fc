"""Adding or changing one provider, with a test before anything is saved."""

import re
import shlex
from dataclasses import asdict
from functools import partial
from urllib.parse import urlsplit

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from picker.catalog.facts import WIRE_LABELS
from picker.config.keys import keyring_problem
from picker.config.settings import ProviderSettings
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import Flow, column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import button, label
from picker.gui.settings.forms import (
    check_box,
    drop_down,
    field,
    lines_box,
    lines_in,
    text_box,
    text_in,
    words_in,
)
from picker.gui.threads import in_background, spawn
from picker.providers.presets import COMPATIBLE, PRESETS
from picker.state import provider_setup
from picker.text import counted

_KEY_WAYS = {
    "keyring": "Paste it (kept in the OS keyring)",
    "variable": "From an environment variable",
    "command": "From a command",
}
_NO_KEYRING = "There is no OS keyring here, and Picker keeps no key in a file. A variable or a command lasts."
_PAYERS = {None: "An agent’s login, where it has one", "key": "Always this key"}


class ProviderForm(Sheet):
    """One provider's form. `focus` is "add_key" or "declare" when it is opened to cure a refusal."""

    def __init__(self, parent: QWidget, live: LiveSnapshot, name: str | None = None, focus: str = "") -> None:
        provider = live.snapshot.providers.get(name or "")
        super().__init__(parent, provider.label if provider else "Add a provider", 540)
        self._live = live
        self._provider = provider
        self._own = own = live.snapshot.settings.providers.get(name or "", ProviderSettings())
        self._is_name_typed = False
        listing = live.snapshot.listings.get(name or "")
        is_rejected = listing and listing.failure and listing.failure.kind == "key rejected"
        if provider and (provider.missing_key or is_rejected):
            # A key that is pasted into any other box would be saved in the settings file.
            focus = focus or "add_key"
        self.kind = drop_down(
            {p.id: p.label for p in PRESETS.values()}, provider.preset.id if provider else COMPATIBLE
        )
        self.address = text_box(own.base_url)
        self.name = text_box(name, "lab")
        way = (
            "command"
            if own.api_key_command
            else "variable"
            if own.api_key_env and focus != "add_key"
            else "keyring"
        )
        self.key_way = drop_down(_KEY_WAYS, way)
        self.key = text_box()
        self._key_hint = label(_NO_KEYRING, "small", wrap=True)
        self.wires = {
            wire: check_box(wire, bool(provider and wire in provider.bases)) for wire in WIRE_LABELS
        }
        declared = (f"{m.id} = {m.mapped_to}" if m.mapped_to else m.id for m in own.models)
        self.models = lines_box(declared, "my-deployment = openai:gpt-5.5")
        self.discover = check_box(
            "Ask the provider for its list",
            focus != "declare" and (not provider or provider.discovers),
        )
        self.payer = drop_down(_PAYERS, own.payer)
        self._more = laid_out(
            QWidget(),
            column(
                field(
                    "APIs",
                    Flow(*self.wires.values()),
                    "Those that it serves. Picker translates for an agent that speaks another.",
                ),
                field(
                    "Declared models",
                    self.models,
                    "One a line. After “=”, the known model that it stands for.",
                ),
                self.discover,
                field("Who pays", self.payer),
                spacing=10,
            ),
        )
        self._show_more = button("APIs, declared models and payer", self._reveal_more, "link")
        name_field = field("Name", self.name, "Its models are called name:model.")
        kind_field = field("Kind", self.kind)
        key_field = field(
            "Key", laid_out(QWidget(), column(self.key_way, self.key, self._key_hint, spacing=4))
        )
        self.key_way.setAccessibleName("Where the key comes from")
        self.key.setAccessibleName("Key")
        for part in (
            kind_field,
            field("Address", self.address),
            name_field,
            key_field,
            Flow(self._show_more),
            self._more,
        ):
            self.body.addWidget(part)
        for part in (kind_field, name_field):
            part.setVisible(provider is None)
        self._more.setVisible(focus == "declare")
        if focus == "declare":
            self.models.moveCursor(QTextCursor.MoveOperation.End)
            self.models.insertPlainText("\n" if own.models else "")
        self._show_more.setVisible(focus != "declare")
        if provider and provider.is_forced:
            self.address.setEnabled(False)
            self.notice.say(f"The policy sends this provider to {provider.root}.")

        if name in live.snapshot.settings.providers or (
            provider and provider.key and provider.key.kind in ("keyring", "memory")
        ):
            self.buttons.insertWidget(0, button("Remove", self._ask_to_remove, "quiet"))
        self.add_button("Cancel", self.reject)
        self.test = self.add_button("Test", lambda: self.attempt(self._test, then_close=False))
        anyway = partial(self.attempt, self._save)
        self.save = self.add_button(
            "Save", lambda: self.attempt(self._check_and_save, anyway=anyway), primary=True
        )
        self.kind.currentIndexChanged.connect(self._kind_chosen)
        self.key_way.currentIndexChanged.connect(self._key_way_chosen)
        self.address.textEdited.connect(self._suggest_name)
        self.name.textEdited.connect(lambda: setattr(self, "_is_name_typed", True))
        self._has_keyring = True
        self._kind_chosen()
        self.present()
        {"add_key": self.key, "declare": self.models}.get(
            focus, self.address if provider else self.kind
        ).setFocus()
        spawn(self._check_keyring())

    def _reveal_more(self) -> None:
        self._show_more.hide()
        self._more.show()
        self.present()

    def _kind_chosen(self) -> None:
        preset = PRESETS[self.kind.currentData()]
        self.address.setPlaceholderText(
            self._provider.root if self._provider else preset.address or "https://host/v1"
        )
        if self._provider is None:
            self._suggest_name()
            self.discover.setChecked(preset.discover)
            for wire, box in self.wires.items():
                box.setChecked(wire in preset.bases)
            if not preset.discover:
                self._reveal_more()
        self._key_way_chosen()

    def _suggest_name(self) -> None:
        if self._provider or self._is_name_typed:
            return
        name = self.kind.currentData()
        if name == COMPATIBLE:
            try:
                host = urlsplit("//" + self.address.text().strip().rpartition("://")[2]).hostname or ""
            except ValueError:
                host = ""
            words = [
                word for word in host.split(".")[:-1] if re.fullmatch(r"[a-z][\w-]*", word) and word != "api"
            ]
            name = words[-1] if words else "local" if host else ""
        self.name.setText(name)

    def _key_way_chosen(self) -> None:
        way, own, preset = self.key_way.currentData(), self._own, PRESETS[self.kind.currentData()]
        in_use = self._provider.key if self._provider else None
        self.key.setEchoMode(QLineEdit.EchoMode.Password if way == "keyring" else QLineEdit.EchoMode.Normal)
        self.key.setText(
            {"variable": own.api_key_env, "command": shlex.join(own.api_key_command or ())}.get(way) or ""
        )
        pasting = (
            f"Leave empty to keep the key from {in_use}"
            if in_use
            else ""
            if preset.needs_key
            else "Leave empty if it needs none"
        )
        placeholders = {
            "variable": next(iter(preset.key_variables), "LAB_KEY"),
            "command": "pass show lab/key",
        }
        self.key.setPlaceholderText(placeholders.get(way, pasting))
        self._show_key_hint()

    def _show_key_hint(self) -> None:
        self._key_hint.setVisible(not self._has_keyring and self.key_way.currentData() == "keyring")

    async def _check_keyring(self) -> None:
        if await in_background(keyring_problem) and self.is_open:
            self._has_keyring = False
            self.key_way.setItemText(0, "Paste it (kept until Picker quits)")
            self._show_key_hint()
            self.present()

    def _draft(self) -> provider_setup.Draft:
        name, preset, way, typed = (
            self.name.text().strip(),
            PRESETS[self.kind.currentData()],
            self.key_way.currentData(),
            text_in(self.key),
        )
        if not name:
            raise PickerError("Give it an address and a name.")
        if self._provider is None and name in self._live.snapshot.settings.providers:
            raise PickerError(f"There is a provider named {name} already; give this one another name.")
        wires = [
            wire
            for wire in dict.fromkeys([*(self._own.wires or ()), *preset.bases, *WIRE_LABELS])
            if self.wires[wire].isChecked()
        ]
        if not wires:
            raise PickerError("Choose at least one API.")
        command = words_in(self.key) if way == "command" and typed else None
        is_key_kept = way == "keyring" and not typed
        values = {
            "type": self._own.type if self._provider else None if name == preset.id else preset.id,
            "base_url": text_in(self.address),
            "wires": None if wires == list(preset.bases) and not self._own.wires else wires,
            "api_key_env": self._own.api_key_env if is_key_kept else typed if way == "variable" else None,
            "api_key_command": self._own.api_key_command if is_key_kept else command,
            "discover": None if self.discover.isChecked() == preset.discover else self.discover.isChecked(),
            "payer": self.payer.currentData() or (self._own.payer if self._own.payer == "login" else None),
            "models": self._declared() or None,
        }
        return provider_setup.Draft(name, values, typed if way == "keyring" else None)

    def _declared(self) -> list[object]:
        """What the file says of a model beyond its mapping is kept."""
        earlier = {model.id: asdict(model) for model in self._own.models}
        models: list[object] = []
        for line in lines_in(self.models):
            model, _, mapped_to = (part.strip() for part in line.partition("="))
            stated = earlier.get(model, {"id": model}) | {"mapped_to": mapped_to or None}
            stated = {key: value for key, value in stated.items() if value is not None}
            models.append(stated if len(stated) > 1 else model)
        return models

    async def _test(self) -> None:
        draft = self._draft()
        self.notice.say("Testing…")
        found = await in_background(provider_setup.try_out, self._live.context, draft)
        if not self.is_open:
            return
        if self._provider is None and found.kind != self.kind.currentData():
            self.kind.blockSignals(True)
            self.kind.setCurrentIndex(self.kind.findData(found.kind))
            self.kind.blockSignals(False)
            self._suggest_name()
        for wire, box in self.wires.items():
            box.setChecked(wire in found.wires)
        names = list(found.models or ())
        examples = f" ({', '.join(names[:3])}{', …' if len(names) > 3 else ''})" if names else ""
        listed = "It answers" if found.models is None else f"Found {counted(len(names), 'model')}{examples}"
        self.notice.say(f"{listed}. APIs: {', '.join(found.wires)}.")

    async def _check_and_save(self) -> None:
        draft = self._draft()
        self.notice.say("Saving…")
        await in_background(provider_setup.check_key, self._live.context, draft)
        if self.is_open:
            await self._save()

    async def _save(self) -> None:
        draft = self._draft()
        await in_background(provider_setup.save, self._live.context, draft)
        await self._live.take_snapshot()
        spawn(self._live.reread(draft.name))

    def _ask_to_remove(self) -> None:
        async def remove() -> None:
            await in_background(provider_setup.remove, self._live.context, self.name.text())
            self.reject()

        confirm(
            self,
            f"Remove {self.name.text()}?",
            "Its settings and its stored key are deleted.",
            "Remove",
            remove,
        )
