"""The part of a provider's form that says where its key comes from."""

import shlex

from PySide6.QtWidgets import QLineEdit, QWidget

from picker.config.keys import KeySource
from picker.config.settings import ProviderSettings
from picker.gui.kit.layouts import column
from picker.gui.kit.widgets import label
from picker.gui.settings.forms import drop_down, text_box, text_in, words_in
from picker.providers.presets import ProviderType
from picker.state.provider_setup import pasted_key

_WAYS = {
    "keyring": "Paste it (kept in the OS keyring)",
    "variable": "From an environment variable",
    "command": "From a command",
}
_NO_KEYRING = "There is no OS keyring here, and Picker keeps no key in a file. A variable or a command lasts."


class KeyField(QWidget):
    def __init__(
        self, preset: ProviderType, own: ProviderSettings, in_use: KeySource | None, *, pasting: bool
    ) -> None:
        """`pasting` starts on a pasted key though a variable is named."""
        super().__init__()
        self._preset, self._own, self._in_use = preset, own, in_use
        self._has_keyring = True
        named = "variable" if own.api_key_env and not pasting else "keyring"
        self.way = drop_down(_WAYS, "command" if own.api_key_command else named)
        self.box = text_box()
        self._hint = label(_NO_KEYRING, "small", wrap=True)
        self.way.setAccessibleName("Where the key comes from")
        self.box.setAccessibleName("Key")
        self.setLayout(column(self.way, self.box, self._hint, spacing=4))
        self.way.currentIndexChanged.connect(self._way_chosen)
        self._way_chosen()

    def note_no_keyring(self) -> None:
        self._has_keyring = False
        self.way.setItemText(0, "Paste it (kept until Picker quits)")
        self._show_hint()

    def pasted(self) -> str | None:
        typed = text_in(self.box)
        return pasted_key(typed) if typed and self.way.currentData() == "keyring" else None

    def values(self) -> dict[str, object]:
        """The keys of the provider's table that it stands for."""
        way, typed = self.way.currentData(), text_in(self.box)
        if way == "keyring" and not typed:
            return {"api_key_env": self._own.api_key_env, "api_key_command": self._own.api_key_command}
        return {
            "api_key_env": typed if way == "variable" else None,
            "api_key_command": words_in(self.box) if way == "command" and typed else None,
        }

    def _way_chosen(self) -> None:
        way, own = self.way.currentData(), self._own
        self.box.setEchoMode(QLineEdit.EchoMode.Password if way == "keyring" else QLineEdit.EchoMode.Normal)
        self.box.setText(
            {"variable": own.api_key_env, "command": shlex.join(own.api_key_command or ())}.get(way) or ""
        )
        pasting = "Paste the key here" if self._preset.needs_key else "Leave empty if it needs none"
        placeholders = {
            "keyring": f"Leave empty to keep the key from {self._in_use}" if self._in_use else pasting,
            "variable": next(iter(self._preset.variables), "LAB_KEY"),
            "command": "pass show lab/key",
        }
        self.box.setPlaceholderText(placeholders[way])
        self._show_hint()

    def _show_hint(self) -> None:
        self._hint.setVisible(not self._has_keyring and self.way.currentData() == "keyring")
