"""The pieces that the settings' forms are made of."""

import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from picker.agents.registry import AGENT_NAMES
from picker.errors import PickerError
from picker.gui.kit.layouts import clear, column, laid_out, row
from picker.gui.kit.widgets import Action, Chip, ElidedLabel, label, rule
from picker.state.snapshot import ALL_ABILITIES, Snapshot

AGENT_CHOICES: dict[str | None, str] = {None: "Automatic"} | {
    name: ALL_ABILITIES[name].label for name in AGENT_NAMES
}
_MOST_COMPLETIONS = 5000


def field(name: str, control: QWidget, hint: str = "") -> QWidget:
    control.setAccessibleName(name)
    hints = [label(hint, "small", wrap=True)] if hint else []
    return laid_out(QWidget(), column(label(name, "strong"), control, *hints, spacing=4))


def text_box(text: str | None = None, placeholder: str = "", completions: Sequence[str] = ()) -> QLineEdit:
    box = QLineEdit(text or "", placeholderText=placeholder)
    if completions:
        box.setCompleter(
            QCompleter(
                completions,
                box,
                caseSensitivity=Qt.CaseSensitivity.CaseInsensitive,
                filterMode=Qt.MatchFlag.MatchContains,
            )
        )
    return box


def model_box(snapshot: Snapshot, text: str | None = None, placeholder: str = "provider:model") -> QLineEdit:
    return text_box(text, placeholder, list(snapshot.offer().models)[:_MOST_COMPLETIONS])


def lines_box(lines: Iterable[str], placeholder: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit("\n".join(lines), placeholderText=placeholder, tabChangesFocus=True)
    box.setFixedHeight(68)
    return box


def lines_in(box: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in box.toPlainText().splitlines() if line.strip()]


def text_in(box: QLineEdit) -> str | None:
    return box.text().strip() or None


def words_in(box: QLineEdit) -> list[str]:
    """Split as a shell would, though no shell ever sees it."""
    try:
        return shlex.split(box.text().replace("\\", "\\\\") if sys.platform == "win32" else box.text())
    except ValueError as error:
        raise PickerError(f"{box.accessibleName()} cannot be read: {str(error).lower()}.") from error


def check_box(text: str, is_checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(is_checked)
    return box


def drop_down(choices: Mapping[Any, str], current: object = None) -> QComboBox:
    box = QComboBox(maxVisibleItems=18)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    for value, text in choices.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(choices).index(current) if current in choices else 0)
    return box


class Card(QFrame):
    """Rows of things that are set, each with its buttons."""

    def __init__(self, when_empty: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self._when_empty = when_empty
        self._column = column(spacing=0)
        self.setLayout(self._column)

    def set_rows(self, rows: Sequence[QWidget]) -> None:
        clear(self._column)
        for position, item in enumerate(rows or [entry(self._when_empty, colour="dim")]):
            if position:
                self._column.addWidget(rule())
            self._column.addWidget(item)


def entry(
    title: str, note: str = "", *buttons: QWidget, colour: str = "text", note_colour: str = "dim"
) -> QWidget:
    texts = [ElidedLabel(title, colour, 13), *([ElidedLabel(note, note_colour)] if note else [])]
    made = laid_out(
        QWidget(), row((column(*texts, spacing=0), 1), *buttons, margins=(14, 6, 8, 6), spacing=2)
    )
    made.setMinimumHeight(40)
    return made


def icon_button(name: str, icon: str, action: Action | None) -> Chip:
    chip = Chip(name, icon, action)
    chip.setEnabled(action is not None)
    return chip


def section(title: str, hint: str, *parts: QWidget) -> QWidget:
    return laid_out(
        QWidget(), column(label(title, "strong"), label(hint, "small", wrap=True), *parts, spacing=6)
    )
