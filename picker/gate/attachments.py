"""Which files can go with a message, and to which model."""

import re
from collections.abc import Sequence
from pathlib import Path

from picker.catalog.abilities import CHAT
from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.state.snapshot import ALL_ABILITIES
from picker.store.attachment import Attachment
from picker.text import truncate_name

_MB = 1024 * 1024
LARGEST_IMAGE = 5 * _MB
LARGEST_TEXT = 1 * _MB
LARGEST_HISTORY = 20 * _MB  # since each turn sends all of a chat's files again
MOST_FILES = 10  # with one message

# The kinds that the wires take, by their first bytes.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def read_attachment(path: Path) -> Attachment:
    try:
        if path.exists() and not path.is_file():  # to read a pipe or a device may never end
            raise _refusal(path.name, "is a folder" if path.is_dir() else "is no ordinary file")
        with path.open("rb") as file:
            return attachment_of(path.name, file.read(LARGEST_IMAGE + 1))
    except OSError as error:
        raise _refusal(path.name, f"cannot be read: {error.strerror}") from None


def attachment_of(name: str, content: bytes) -> Attachment:
    """Its content decides its kind, whatever its name says."""
    name = truncate_name(name, 255)
    if mime := next((mime for mime, start in _IMAGES.items() if re.match(start, content, re.DOTALL)), None):
        if len(content) > LARGEST_IMAGE:
            raise _refusal(name, f"is over the limit of {LARGEST_IMAGE // _MB} MB for an image")
        return Attachment(name, mime, content)
    is_neither = "is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image"
    if b"\0" in content or content.startswith(b"%PDF-"):
        raise _refusal(name, is_neither)
    if len(content) > LARGEST_TEXT:
        raise _refusal(name, f"is over the limit of {LARGEST_TEXT // _MB} MB for a text file")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _refusal(name, is_neither) from None
    if not text:
        raise _refusal(name, "is empty")
    return Attachment(name, "text/plain", text.encode())


def check_amount(attached: Sequence[Attachment], earlier: Sequence[Attachment] = ()) -> None:
    if len(attached) > MOST_FILES:
        raise Refusal("invalid_request", f"a message can have at most {MOST_FILES} files")
    if attached and sum(len(each.content) for each in (*attached, *earlier)) > LARGEST_HISTORY:
        why = f"a chat's files can take at most {LARGEST_HISTORY // _MB} MB in all"
        raise Refusal("invalid_request", why, remedy="attach fewer, or start a new chat")


def attachment_problem(
    plan: Plan, attached: Sequence[Attachment], earlier: Sequence[Attachment] = ()
) -> str | None:
    """Why the plan cannot take a message's files, or those of the history. An unknown ability bars nothing."""
    if attached and plan.agent != CHAT:
        return f"only a chat takes attached files; give {ALL_ABILITIES[plan.agent].label} their paths"
    images = [each for each in (*attached, *earlier) if each.is_image]
    if images and plan.facts.vision is False:
        holder = "message" if images[0] in attached else "chat"
        model, image = truncate_name(plan.model or ""), truncate_name(images[0].name)
        return f'model "{model}" does not read images, and this {holder} has "{image}"'
    return None


def _refusal(name: str, problem: str) -> Refusal:
    return Refusal("invalid_request", f'"{truncate_name(name)}" {problem}')
