"""Defaults, the terminal, the look, and the administrator's policy."""

import shlex

from PySide6.QtWidgets import QCheckBox, QComboBox

from picker.config.edits import setting
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import frame
from picker.gui.settings.forms import (
    AGENT_CHOICES,
    drop_down,
    field,
    model_box,
    section,
    text_box,
    text_in,
    words_in,
)
from picker.gui.settings.page import Page
from picker.system.terminals import installed_terminals

_THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_SWITCHES = {
    "detect_local": "Look for Ollama, LM Studio and llama.cpp",
    "fetch_facts": "Fetch models’ facts from models.dev",
    "tray_icon": "Stay in the tray when closed",
    "notifications": "Notify me when an agent needs me, or is done",
}


class GeneralPage(Page):
    def __init__(self, sheet: Sheet, live: LiveSnapshot) -> None:
        super().__init__(sheet, live)
        terminals = [terminal.name for terminal in installed_terminals(live.context.env)]
        self.model = model_box(live.snapshot)
        self.terminal = text_box(
            None, f"Detected: {terminals[0]}" if terminals else "None was detected", terminals
        )
        self.lists: dict[str, QComboBox] = {
            "default_agent": drop_down(AGENT_CHOICES),
            "theme": drop_down(_THEMES),
        }
        self.switches = {key: QCheckBox(text) for key, text in _SWITCHES.items()}
        self.policy = Fields(name_width=110)
        self.model.editingFinished.connect(lambda: self._set("default_model", text_in(self.model)))
        self.terminal.editingFinished.connect(self._set_terminal)
        for key, box in self.lists.items():
            box.activated.connect(lambda _, key=key, box=box: self._set(key, box.currentData()))
        for key, switch in self.switches.items():
            switch.clicked.connect(
                lambda is_on=False, key=key: self._set(key, self.switches[key].isChecked())
            )
        self.lay_out(
            field("Default model", self.model),
            field("Default agent", self.lists["default_agent"]),
            field(
                "Terminal", self.terminal, "A terminal’s name, or a command that Picker’s own is added to."
            ),
            field("Appearance", self.lists["theme"]),
            laid_out(frame(""), column(*self.switches.values())),
            section(
                "Policy",
                "Set by an administrator; Picker only reads it.",
                laid_out(frame("card"), column(self.policy, margins=(14, 10, 14, 10))),
            ),
        )

    def state(self) -> object:
        return self.live.snapshot.settings, self.live.snapshot.policy

    def fill(self) -> None:
        settings, policy = self.live.snapshot.settings, self.live.snapshot.policy
        for box, text in (
            (self.model, settings.default_model),
            (self.terminal, shlex.join(settings.terminal or ())),
        ):
            if not box.hasFocus():
                box.setText(text or "")
        for key, choices in self.lists.items():
            choices.setCurrentIndex(max(0, choices.findData(getattr(settings, key))))
        for key, switch in self.switches.items():
            switch.setChecked(getattr(settings, key))
        states = {
            "none": "none: everything is allowed",
            "enforced": "enforced",
            "blocked": "unreadable: everything is denied",
        }
        allowed = [
            (
                name,
                ", ".join(sorted(models)) if isinstance(models, set) else "every model",
                f"  at {url}" if (url := policy.base_urls.get(name)) else "",
            )
            for name, models in reversed(list(policy.access.access.items() if policy.access else ()))
        ]
        self.policy.set_fields(
            [("State", states[policy.state]), ("File", str(self.live.context.paths.policy)), *allowed]
        )

    def _set(self, key: str, value: object) -> None:
        if value != getattr(self.live.snapshot.settings, key):
            self.save(setting({(key,): value}), text_in(self.model) if key == "default_model" else None)

    def _set_terminal(self) -> None:
        try:
            self._set("terminal", words_in(self.terminal) or None)
        except PickerError as error:
            self.sheet.notice.say(str(error), "danger")
