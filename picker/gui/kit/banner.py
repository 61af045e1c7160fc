"""A notice that stays in place until it is dealt with."""

from typing import Literal

from PySide6.QtWidgets import QFrame

from picker.gui.kit.layouts import row
from picker.gui.kit.text import TextBlock
from picker.gui.kit.widgets import Action, Chip, button, no_mnemonics, restyle


class Banner(QFrame):
    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._action: Action | None = None
        self._text = TextBlock()
        self.button = button("", lambda: self._action and self._action(), "link")
        closing = [Chip("Dismiss", "close", self.hide)] if closable else []
        self.setLayout(row((self._text, 1), self.button, *closing, margins=(12, 6, 6, 6), spacing=4))
        self.setMinimumHeight(38)
        self.hide()

    def text(self) -> str:
        return self._text.toPlainText()

    def say(
        self, text: str, tone: Literal["", "danger"] = "", action_text: str = "", action: Action | None = None
    ) -> None:
        """No text hides it."""
        self._action = action
        if text != self.text():
            self._text.setPlainText(text)
            self.setAccessibleName(text)
        self.button.setText(no_mnemonics(action_text))
        self.button.setVisible(action is not None)
        restyle(self, "tone", tone)
        self.setVisible(bool(text))
