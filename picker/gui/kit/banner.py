"""A notice that stays in place until it is dealt with."""

from typing import Literal

from PySide6.QtWidgets import QFrame

from picker.gui.kit.layouts import row
from picker.gui.kit.widgets import Action, Chip, button, no_mnemonics, restyle


class Banner(QFrame):
    """Most never have anything to say, so its parts are made when it first does."""

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._is_closable = closable
        self._action: Action | None = None
        self._said = ""
        self.hide()

    def text(self) -> str:
        return self._said

    def say(
        self, text: str, tone: Literal["", "danger"] = "", action_text: str = "", action: Action | None = None
    ) -> None:
        """No text hides it."""
        before, self._said, self._action = self._said, text, action
        if text:
            if self.layout() is None:
                self._make_parts()
            if text != before:
                self._text.setPlainText(text)
                self.setAccessibleName(text)
            self.button.setText(no_mnemonics(action_text))
            self.button.setVisible(action is not None)
            restyle(self, "tone", tone)
        self.setVisible(bool(text))

    def _make_parts(self) -> None:
        from picker.gui.kit.text import TextBlock

        self._text = TextBlock()
        self.button = button("", lambda: self._action and self._action(), "link")
        closing = [Chip("Dismiss", "close", self.hide)] if self._is_closable else []
        self.setLayout(row((self._text, 1), self.button, *closing, margins=(12, 6, 6, 6), spacing=4))
        self.setMinimumHeight(38)
