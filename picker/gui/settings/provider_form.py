"""Adding or changing one provider, with a test before anything is saved."""

import re
from functools import partial
from itertools import count
from urllib.parse import urlsplit

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor
from PySide6.QtWidgets import QWidget

from picker.catalog.facts import WIRE_LABELS
from picker.config.keys import keyring_problem
from picker.config.settings import ProviderSettings
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import Flow, column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import button
from picker.gui.settings.forms import check_box, drop_down, field, lines_box, lines_in, text_box, text_in
from picker.gui.settings.key_field import KeyField
from picker.gui.settings.model_facts import DeclaredModels
from picker.gui.threads import in_background, spawn
from picker.providers.addresses import blank_label, shown_host
from picker.providers.presets import COMPATIBLE, GENERATED, PRESETS, ProviderType
from picker.state import provider_setup
from picker.text import sentence

_PAYERS = {None: "An agent’s login, where it has one", "key": "Always this key"}
_MOST_COMPLETIONS = 5000


class ProviderForm(Sheet):
    """With no name, it adds a provider of the preset's kind, whose key may be in the variable.

    `focus` is "add_key" or "declare" when it is opened to cure a refusal.
    """

    def __init__(
        self,
        parent: QWidget,
        live: LiveSnapshot,
        name: str | None = None,
        focus: str = "",
        *,
        preset: ProviderType = PRESETS[COMPATIBLE],
        variable: str | None = None,
    ) -> None:
        provider = live.snapshot.providers.get(name or "")
        adding = "Add a server" if preset.id == COMPATIBLE else f"Add {preset.label}"
        super().__init__(parent, provider.label if provider else adding, 540)
        self._live = live
        self._provider = provider
        self._preset = preset = provider.preset if provider else preset
        self._own = own = live.snapshot.settings.providers.get(
            name or "", ProviderSettings(api_key_env=variable)
        )
        self._is_name_typed = False
        listing = live.snapshot.listings.get(name or "")
        is_rejected = listing and listing.is_key_rejected
        if provider and (provider.missing_key or is_rejected):
            # A key that is pasted into any other box would be saved in the settings file.
            focus = focus or "add_key"

        self.name = text_box(name, "lab")
        self.address = text_box(
            own.base_url, provider.address if provider else preset.usual_base or "https://host/v1"
        )
        self.blanks = {
            blank: text_box(live.context.env.get(blank)) for blank in preset.blanks if not provider
        }
        self._key = KeyField(preset, own, provider.key if provider else None, pasting=focus == "add_key")
        self.key, self.key_way = self._key.box, self._key.way
        self.wires = {wire: check_box(wire, wire in (provider or preset).bases) for wire in WIRE_LABELS}
        listed = list(listing.models or ())[:_MOST_COMPLETIONS] if listing else []
        self._declared = DeclaredModels(self, own.models, listed)
        self.models = self._declared.box
        discovers = provider.discovers if provider else preset.discover
        self.discover = check_box("Ask the provider for its list", discovers and focus != "declare")
        self.headers = lines_box(
            (f"{header}: {value}" for header, value in own.headers.items()), "X-Team: search"
        )
        self.payer = drop_down(_PAYERS, own.payer)
        self._suggest_name()
        first = self._lay_out(is_expanded=focus == "declare" or not (provider or preset.discover))
        self._add_buttons()

        if focus == "declare":
            self.models.moveCursor(QTextCursor.MoveOperation.End)
            self.models.insertPlainText("\n" if own.models else "")
        if provider and provider.is_forced:
            self.address.setEnabled(False)
            self.notice.say(f"The policy sends this provider to {provider.root}.")
        self.address.textEdited.connect(self._suggest_name)
        self.name.textEdited.connect(lambda: setattr(self, "_is_name_typed", True))
        self.present()
        {"add_key": self.key, "declare": self.models}.get(focus, first).setFocus()
        spawn(self._check_keyring())

    def _lay_out(self, *, is_expanded: bool) -> QWidget:
        """A hosted preset asks only for its blanks and its key. Returns the box to start in."""
        preset, is_new = self._preset, self._provider is None
        is_placed = is_new and preset.needs_key and preset.usual_base is not None
        is_named = not is_new or self.name.text() == preset.id
        address = field("Address", self.address)
        name = [field("Name", self.name, "Its models are called name:model.")] if is_new else []
        hint = (
            f"The key is sent only to {shown_host(preset.address)}." if is_placed and preset.address else ""
        )
        apis = "Those that it serves. Picker translates for an agent that speaks another."
        more = [
            *([address] if is_placed else []),
            *(name if is_named else []),
            field("APIs", Flow(*self.wires.values(), gap=14), apis),
            self._declared,
            self.discover,
            field(
                "Headers", self.headers, "One a line, sent with every request. They are kept in config.toml."
            ),
            field("Who pays", self.payer),
        ]
        self._more = laid_out(QWidget(), column(*more, spacing=10))
        self._show_more = button("APIs, models and headers", self._reveal_more, "link")
        manual = [button("Open its manual", self._open_manual, "link")] if preset.manual else []
        self._links = Flow(self._show_more, *manual)
        for part in (
            *([] if is_placed else [address]),
            *(field(sentence(blank_label(blank)), box) for blank, box in self.blanks.items()),
            *([] if is_named else name),
            field("Key", self._key, hint),
            self._links,
            self._more,
        ):
            self.body.addWidget(part)
        self._expand(is_expanded)
        unfilled = (box for box in self.blanks.values() if not box.text())
        return next(unfilled, self.key) if is_placed else self.address

    def _add_buttons(self) -> None:
        provider = self._provider
        is_stored = provider and provider.key and provider.key.kind in ("keyring", "memory")
        if provider and (is_stored or provider.id in self._live.snapshot.settings.providers):
            self.buttons.insertWidget(0, button("Remove", self._ask_to_remove, "quiet"))
        self.add_button("Cancel", self.reject)
        self.test = self.add_button("Test", lambda: self.attempt(self._test, then_close=False))
        anyway = partial(self.attempt, self._save)
        self.save = self.add_button(
            "Save", lambda: self.attempt(self._check_and_save, anyway=anyway), primary=True
        )

    def _expand(self, is_expanded: bool) -> None:
        self._more.setVisible(is_expanded)
        self._show_more.setVisible(not is_expanded)
        self._links.arrange()

    def _reveal_more(self) -> None:
        self._expand(True)
        self.present()

    def _open_manual(self) -> None:
        QDesktopServices.openUrl(QUrl(self._preset.manual or ""))

    def _suggest_name(self) -> None:
        if self._provider or self._is_name_typed:
            return
        name = _name_from(self.address.text()) if self._preset.id == COMPATIBLE else self._preset.id
        taken = self._live.snapshot.settings.providers
        numbered = (f"{name}-{number}" for number in count(2))
        self.name.setText(next(n for n in numbered if n not in taken) if name in taken else name)

    async def _check_keyring(self) -> None:
        if await in_background(keyring_problem) and self.is_open:
            self._key.note_no_keyring()
            self.present()

    def _draft(self) -> provider_setup.Draft:
        name, preset, own, address = self.name.text().strip(), self._preset, self._own, text_in(self.address)
        if self.blanks and not address:
            address = provider_setup.address_with(
                preset, {blank: box.text() for blank, box in self.blanks.items()}
            )
        # With no address, a server of one's own that is named "nvidia" would become that preset, key and all.
        if not name or (preset.id == COMPATIBLE and name in GENERATED and not address):
            raise PickerError("Give it an address and a name.")
        if self._provider is None and name in self._live.snapshot.settings.providers:
            raise PickerError(f"There is a provider named {name} already; give this one another name.")
        in_order = dict.fromkeys([*(own.wires or ()), *preset.bases, *WIRE_LABELS])
        wires = [wire for wire in in_order if self.wires[wire].isChecked()]
        if not wires:
            raise PickerError("Choose at least one API.")
        # At an address of its own, an agent's gateway no longer takes its type from the agent.
        is_moved = self._provider and self._provider.extras.place and address
        is_type_kept = self._provider and (own.type or not (preset.id in GENERATED or is_moved))
        values = {
            "type": own.type if is_type_kept else provider_setup.type_to_state(preset, name, address),
            "base_url": address,
            "wires": None if wires == list(preset.bases) and not own.wires else wires,
            **self._key.values(),
            "headers": self._headers() or None,
            "discover": None if self.discover.isChecked() == preset.discover else self.discover.isChecked(),
            "payer": self.payer.currentData() or (own.payer if own.payer == "login" else None),
            "models": self._declared.values() or None,
        }
        return provider_setup.Draft(name, values, self._key.pasted())

    def _headers(self) -> dict[str, str]:
        headers = {}
        for number, line in enumerate(lines_in(self.headers), 1):
            header, colon, value = line.partition(":")
            if not colon:
                raise PickerError(f"Line {number} of the headers must read “Name: value”.")
            headers[header.strip()] = value.strip()
        return headers

    async def _test(self) -> None:
        draft = self._draft()
        self.notice.say("Testing…")
        found = await in_background(provider_setup.try_out, self._live.context, draft)
        if not self.is_open:
            return
        if self._provider is None and found.kind != self._preset.id:
            self._preset = PRESETS[found.kind]
            self._suggest_name()
        for wire, box in self.wires.items():
            box.setChecked(wire in found.wires)
        self.notice.say(f"{provider_setup.summary(found)} APIs: {', '.join(found.wires)}.")

    async def _check_and_save(self) -> None:
        draft = self._draft()
        self.notice.say("Saving…" if self._provider else "Testing…")
        check = provider_setup.check_key if self._provider else provider_setup.check_new
        await in_background(check, self._live.context, draft)
        if self.is_open:
            await self._save()

    async def _save(self) -> None:
        await save_draft(self._live, self._draft())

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


async def save_draft(live: LiveSnapshot, draft: provider_setup.Draft) -> None:
    await in_background(provider_setup.save, live.context, draft)
    await live.take_snapshot()
    spawn(live.reread(draft.name))


def _name_from(address: str) -> str:
    try:
        host = urlsplit("//" + address.strip().rpartition("://")[2]).hostname or ""
    except ValueError:
        host = ""
    words = [word for word in host.split(".")[:-1] if re.fullmatch(r"[a-z][\w-]*", word) and word != "api"]
    return words[-1] if words else "local" if host else ""
