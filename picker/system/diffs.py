"""Changed files and their diffs, as read from git's output."""

import io
import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Status = Literal["added", "modified", "deleted", "renamed"]
LineKind = Literal["hunk", "added", "removed", "context", "note"]

_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_KINDS: dict[str, LineKind] = {"+": "added", "-": "removed", "\\": "note"}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_RECORD = re.compile(rb":(\d+) (\d+) \w+ \w+ (?:R\d*\0([^\0]*)|(\w)\d*)\0([^\0]*)\0")
_NO_FILE = b"000000"


class DiffLine(NamedTuple):
    kind: LineKind
    text: str  # without its sign
    old_number: int | None = None
    new_number: int | None = None


class ChangedFile(NamedTuple):
    path: str
    status: Status
    added: int = 0  # lines
    removed: int = 0
    old_path: str | None = None  # of a renamed file
    note: str = ""  # what its lines cannot show
    patch: bytes = b""  # its hunks, as git prints them

    def lines(self) -> Iterator[DiffLine]:
        old = new = 0
        for written in io.BytesIO(self.patch):
            line = written[:-1].decode(errors="replace")
            if hunk := _HUNK.match(line):
                old, new = int(hunk[1]) - 1, int(hunk[2]) - 1
                yield DiffLine("hunk", line)
                continue
            kind = _KINDS.get(line[:1], "context")
            is_old, is_new = kind in ("context", "removed"), kind in ("context", "added")
            old, new = old + is_old, new + is_new
            yield DiffLine(kind, line[1:], old if is_old else None, new if is_new else None)


def read_diff(output: bytes) -> Iterator[ChangedFile]:
    """From `git diff-tree -z --raw --patch`: a record for each file, then their patches in the same order."""
    records, position = [], 0
    while record := _RECORD.match(output, position):
        records.append(record.groups())
        position = record.end()
    # Each line of a hunk starts with its sign, so no file's text can pass for a heading.
    sections = iter((b"\n" + output[position + 1 : -1]).split(b"\ndiff --git ")[1:])
    for old_mode, new_mode, old_path, letter, path in records:
        # A file that has become a link, or the reverse, is printed as a deletion and an addition.
        parts = [next(sections).partition(b"\n@@ ") for _ in range(2 if letter == b"T" else 1)]
        patch = b"".join(b"@@ " + hunks + b"\n" for _, _, hunks in parts if hunks)
        note = ""
        if any(b"\nBinary files " in heading for heading, _, _ in parts):
            note = "Binary, or too large to show"
        elif _NO_FILE not in (old_mode, new_mode) and old_mode != new_mode:
            note = f"Its mode changed from {old_mode.decode()} to {new_mode.decode()}"
        yield ChangedFile(
            os.fsdecode(path),
            _STATUSES.get((letter or b"R").decode(), "modified"),
            patch.count(b"\n+"),
            patch.count(b"\n-"),
            os.fsdecode(old_path) if old_path else None,
            note,
            patch,
        )
