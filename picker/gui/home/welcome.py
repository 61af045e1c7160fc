"""The first screen: what was found on this computer, and the one next step."""

from typing import Literal, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import Flow, column, laid_out, row, scrolling
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import button, frame, label
from picker.state.health import lacking_key, provider_health
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.state.suggestions import suggestions
from picker.text import sentence


def findings(snapshot: Snapshot) -> dict[str, list[str]]:
    healths = provider_health(snapshot)
    return {
        "Agents": [ALL_ABILITIES[name].label for name in snapshot.agents],
        "Logins": [login.label for login in snapshot.inventory.logins],
        "Keys": [f"{h.provider.label} ({h.provider.key})" for h in healths if h.provider.key],
        "Servers": [
            f"{h.provider.label} ({h.text})" for h in healths if not (h.provider.key or h.state == "no key")
        ],
    }


def greeting(snapshot: Snapshot) -> str:
    """For a first run that has models already."""
    found = ", ".join(name for names in findings(snapshot).values() for name in names)
    return f"Found {found}.\nSay what you want to do, pick a model, and press Enter."


class Step(NamedTuple):
    title: str
    advice: str
    button: str = ""
    action: Literal["", "add_key", "add_provider", "doctor", "show_all", "open_settings_file"] = ""
    provider: str = ""  # that lacks the key


def next_step(live: LiveSnapshot) -> Step:
    snapshot = live.snapshot
    if snapshot.policy.state == "blocked":
        return Step(
            "Everything is denied", "The policy cannot be read. Ask your administrator to correct it."
        )
    if snapshot.problems:
        return Step(
            "The settings cannot be read",
            "Correct the file and save it.",
            "Open the file",
            "open_settings_file",
        )
    if live.is_starting or live.reading:
        return Step("Looking for models…", "Checking for agents, logins, keys and local servers.")
    if keyless := lacking_key(snapshot):
        advice = (
            "It refuses the one that it has."
            if keyless.key
            else "Paste one, or name a variable that holds it."
        )
        return Step(f"{keyless.label} needs a key", advice, "Add key", "add_key", keyless.id)
    if troubled := next((h for h in provider_health(snapshot) if h.cure), None):
        return Step(
            f"{troubled.provider.label} is not ready",
            f"{sentence(troubled.text)}. {troubled.cure}",
            "Check set-up",
            "doctor",
        )
    if snapshot.inventory.logins or any(listing.models for listing in snapshot.listings.values()):
        return Step(
            "Nothing can run like this",
            "This agent or project rules out every model.",
            "Show why",
            "show_all",
        )
    if found := suggestions(snapshot, live.context.env):
        advice = f"{found[0].variable} is set. If it is meant for {found[0].preset.label}, adding that takes a click."
        return Step("Let’s find you a model", advice, "Add a provider", "add_provider")
    advice = "Add a provider with its key or address, start Ollama, or sign in to a coding agent."
    return Step("Let’s find you a model", advice, "Add a provider", "add_provider")


class Welcome(QWidget):
    asked = Signal(str)  # a step's action, or "demo"
    cure_asked = Signal(str, str)  # and its provider

    def __init__(self, live: LiveSnapshot) -> None:
        super().__init__()
        self._live = live
        self._step = next_step(live)
        self.title, self._advice = label("", "title", wrap=True), label("", "dim", wrap=True)
        self.found = Fields(name_width=70)
        self.next = button("", self._take_step, "primary")
        self.demo = button("Try the demo", lambda: self.asked.emit("demo"))
        self._buttons = Flow(self.next, self.demo)
        card = laid_out(frame("card"), column(self.found, margins=(14, 10, 14, 10)))
        content = laid_out(QWidget(), column(self.title, self._advice, card, self._buttons, spacing=12))
        content.setMaximumWidth(440)
        self.setLayout(
            column(scrolling(column(None, row(None, (content, 100), None), None, None, margins=20)))
        )

    def _take_step(self) -> None:
        if self._step.provider:
            self.cure_asked.emit(self._step.action, self._step.provider)
        else:
            self.asked.emit(self._step.action)

    def refresh(self) -> None:
        self._step = next_step(self._live)
        self.title.setText(self._step.title)
        self._advice.setText(self._step.advice)
        self.next.setText(self._step.button)
        self.next.setVisible(bool(self._step.action))
        self._buttons.arrange()
        found = findings(self._live.snapshot).items()
        self.found.set_fields(
            (kind, ", ".join(names), "" if names else "none found") for kind, names in found
        )
