"""Picker's own edits to `config.toml`, which keep the user's comments, order and line endings."""

import codecs
from collections.abc import Callable, Mapping, MutableMapping
from functools import partial
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from picker.config.paths import Paths
from picker.config.text_files import decode, read_bytes
from picker.errors import FileError, SavedMeanwhileError
from picker.system.files import locked, write_atomically

Document = MutableMapping[str, Any]
Change = Callable[[Document], None]
_ATTEMPTS = 5


def edit_settings(paths: Paths, change: Change, check: Callable[[str], object]) -> None:
    """Apply the change to the file as it is now. `check` raises for text that must not be kept."""
    try:
        with locked(paths.data / "settings.lock"):
            for _ in range(_ATTEMPTS):
                before = read_bytes(paths.settings)
                after = _changed(paths, before or b"", change, check)
                try:
                    # An editor takes no lock, so look once more before replacing its work.
                    return write_atomically(paths.settings, after, partial(_expect, paths, before))
                except SavedMeanwhileError:
                    continue
    except OSError as error:
        raise FileError(paths.settings, f"was not changed: {error.strerror}") from error
    raise FileError(paths.settings, "was not changed: another program keeps saving it")


def _changed(paths: Paths, before: bytes, change: Change, check: Callable[[str], object]) -> bytes:
    text = decode(paths.settings, before)
    check(text)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    change(document)
    edited = tomlkit.dumps(document)
    check(edited)
    edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
    return (codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b"") + edited.encode()


def _expect(paths: Paths, content: bytes | None) -> None:
    if read_bytes(paths.settings) != content:
        raise SavedMeanwhileError


def setting(values: Mapping[Any, object]) -> Change:
    """The change that sets each key, given as a tuple of names, to its value. None removes the key."""

    def change(document: Document) -> None:
        for key_path, value in values.items():
            table = _table_at(document, key_path[:-1], create=value is not None)
            key = _as_written(table, key_path[-1])
            if value is None:
                table.pop(key, None)
            elif table.get(key) != value:
                table[key] = _inline(value)

    return change


def membership(key_path: tuple[str, ...], item: str, is_member: bool) -> Change:
    """The change that puts an item in a list, or takes it out."""

    def change(document: Document) -> None:
        items = _table_at(document, key_path[:-1]).setdefault(key_path[-1], [])
        found = [position for position, listed in enumerate(items) if listed.strip() == item]
        if is_member and not found:
            items.append(item)
        for position in () if is_member else reversed(found):
            del items[position]

    return change


def _table_at(table: Document, key_path: tuple[str, ...], create: bool = True) -> Document:
    for name in key_path:
        key = _as_written(table, name)
        if key not in table:
            if not create:
                return {}
            table[key] = tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table()
        table = table[key]
    return table


def _as_written(table: Document, name: str) -> str:
    return next((key for key in table if key.strip() == name), name)


def _inline(value: object) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
