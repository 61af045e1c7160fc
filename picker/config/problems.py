"""What can be wrong with the settings or the policy."""

from pathlib import Path

from picker.errors import PickerError

KeyPath = tuple[str | int, ...]


class InvalidValueError(PickerError):
    """A value that cannot be used. Whoever read the file adds its name and the line."""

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


def did_you_mean(typed: str, known: list[str]) -> str:
    """A clause that names the nearest of the known words, or all of them when none is near."""
    import difflib

    nearest = difflib.get_close_matches(typed.lower().replace("-", "_"), known, n=1, cutoff=0.5)
    return f'did you mean "{nearest[0]}"?' if nearest else f"use one of {', '.join(known)}"
