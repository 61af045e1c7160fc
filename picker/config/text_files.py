"""What the settings and the policy share: reading the text, and validating it only once."""

import dataclasses
import hashlib
import typing
from contextlib import suppress
from pathlib import Path

from picker import __version__
from picker.errors import FileError
from picker.system.files import once_free
from picker.validation import validated

LARGEST_FILE = 4 * 1024 * 1024


def read_bytes(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        with once_free(lambda: path.open("rb")) as file:
            content = file.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise FileError(path, "is larger than the limit of 4 MB")
    return content


def decode(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FileError(path, "is not UTF-8 text; save it as UTF-8", line) from error


def validate_once(shape: type, table: object, text: str, cache: Path) -> None:
    """Loading pydantic takes longer than all the rest of a start, so text that passed is remembered."""
    marker = cache / f"{shape.__name__.lower()}.checked"
    digest = hashlib.sha256(f"{__version__}\n{_outline(shape)}\n{text}".encode()).digest()
    with suppress(OSError):
        if marker.read_bytes() == digest:
            return
    validated(shape, table)
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        marker.write_bytes(digest)


def _outline(shape: object) -> list[object]:
    """Every key under a shape, with its type and whether it is required: what passed once may not pass now."""
    if dataclasses.is_dataclass(shape):
        return [
            (
                key.name,
                key.type,
                key.default is key.default_factory is dataclasses.MISSING,
                _outline(key.type),
            )
            for key in dataclasses.fields(shape)
        ]
    return list(map(_outline, typing.get_args(shape)))
