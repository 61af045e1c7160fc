"""Each provider and login, and how it is doing."""

from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import Flow
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import button
from picker.gui.settings.forms import Card, check_box, entry, icon_button, section
from picker.gui.settings.page import Page
from picker.gui.settings.provider_form import ProviderForm
from picker.gui.settings.provider_gallery import ProviderGallery
from picker.gui.threads import spawn
from picker.state.health import Health, provider_health
from picker.state.provider_setup import enabling

_STATE_COLOURS = {"live": "good", "failed": "danger", "no key": "warning", "denied": "warning"}


class ProvidersPage(Page):
    def __init__(self, sheet: Sheet, live: LiveSnapshot) -> None:
        super().__init__(sheet, live)
        self.card = Card("No provider is set up yet.")
        self.add = button("Add a provider", lambda: ProviderGallery(sheet, live), "primary")
        reread = button("Refresh all", lambda: spawn(live.reread()))
        hint = "A provider’s usual key variable is enough, and local servers are found by themselves."
        self.lay_out(section("Providers", hint, self.card), Flow(self.add, reread))

    def state(self) -> object:
        return provider_health(self.live.snapshot), self.live.snapshot.inventory.logins

    def fill(self) -> None:
        snapshot = self.live.snapshot
        logins = [
            entry(
                login.label,
                f"{len(login.models)} models, for {snapshot.inventory.agents[login.agent].label} only",
            )
            for login in snapshot.inventory.logins
        ]
        self.card.set_rows([*map(self._row, provider_health(snapshot)), *logins])

    def _row(self, health: Health) -> QWidget:
        provider = health.provider
        enabled = check_box("", provider.settings.enabled)
        enabled.setAccessibleName(f"Enable {provider.id}")
        enabled.setToolTip("Enabled")
        enabled.toggled.connect(lambda is_on: self.save(enabling(provider.id, is_on)))
        edit = icon_button(
            f"Edit {provider.id}", "edit", lambda: ProviderForm(self.sheet, self.live, provider.id)
        )
        about = [
            health.told,
            *([provider.paid_by] if provider.key else []),
            *(["address set by the policy"] if provider.is_forced else []),
        ]
        return entry(
            provider.label,
            " · ".join(about),
            enabled,
            edit,
            note_colour=_STATE_COLOURS.get(health.state, "dim"),
        )
