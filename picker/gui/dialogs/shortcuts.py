"""The sheet of keyboard shortcuts."""

from PySide6.QtWidgets import QWidget

from picker import __version__
from picker.catalog.filters import FILTERS
from picker.catalog.ordering import SORT_WORDS
from picker.gui.commands import MENUS, shown_keys
from picker.gui.kit.layouts import column, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import label


def show_shortcuts(parent: QWidget) -> None:
    sheet = Sheet(parent, "Keyboard shortcuts", 420)
    typing = {
        "Launch or send": shown_keys("Return"),
        "New line": shown_keys("Shift+Return"),
        "Move in the list": "↑ ↓",
        "Clear the search": shown_keys("Esc"),
    }
    groups = {
        title: {c.text.rstrip("…"): shown_keys(c.keys[0]) for c in commands if c.keys}
        for title, commands in MENUS.items()
    }
    for title, shortcuts in ({"Typing": typing} | groups).items():
        rows = (row(label(text), None, label(keys, "key")) for text, keys in shortcuts.items())
        sheet.body.addLayout(column(label(title.upper(), "heading"), *rows, spacing=4))
    words = ", ".join([*FILTERS, "ctx>=200k", "price<1", *SORT_WORDS])
    sheet.body.addWidget(label(f"A search also takes {words}, or a provider’s name.", "small", wrap=True))
    sheet.buttons.insertWidget(0, label(f"Picker {__version__}", "small"))
    sheet.add_button("Done", sheet.accept, primary=True)
    sheet.present()
    sheet.setFocus()
