"""Errors that are worded for the user."""

from pathlib import Path

KeyPath = tuple[str | int, ...]


class PickerError(Exception):
    """Its message names the cause, holds no secret, and is shown as it is."""


class InvalidValueError(PickerError):
    """A value that cannot be used. Whoever read it from a file adds the file's name and the line."""

    def __init__(self, key_path: KeyPath, cause: str) -> None:
        dotted = ".".join(part for part in key_path if isinstance(part, str))
        super().__init__(f"{dotted}: {cause}" if dotted else cause)
        self.key_path = key_path


class FileError(PickerError):
    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
        self.path = path
        self.cause = cause
        self.line = line
