"""The diffs of several files as one list of rows. It is built away from the UI thread."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice, takewhile
from typing import NamedTuple

from picker.system.diffs import ChangedFile, DiffLine

MOST_LINES = 100_000
_LONGEST_LINE = 2000
_PIECE = re.compile(r"\w+|.", re.ASCII)  # so that a mark never splits a word


class DiffRow(NamedTuple):
    file: int  # its position among the files
    line: DiffLine | None = None  # None for the file's heading
    other: str | None = None  # the line that this one replaces, or is replaced by

    def parts(self) -> tuple[str, str, str]:
        """Its text as it is drawn: before the part that differs from the other line, that part, and the rest."""
        text, other = self.line.text if self.line else "", self.other
        if other is None or other.endswith("\r"):  # a line's ending is shown only where it is the change
            text, other = text.removesuffix("\r"), other and other.removesuffix("\r")
        text = visible(text)
        if other is None:
            return text, "", ""
        other = visible(other)
        start = _alike_for(_PIECE.findall(text), _PIECE.findall(other))
        end = len(text) - _alike_for(_PIECE.findall(text, start)[::-1], _PIECE.findall(other, start)[::-1])
        shorter = min(len(text.strip()), len(other.strip()))
        is_rewritten = len((text[:start] + text[end:]).strip()) <= shorter / 4
        return (text, "", "") if is_rewritten else (text[:start], text[start:end], text[end:])


class DiffRows:
    def __init__(self, files: Sequence[ChangedFile] = (), folded: Collection[str] = ()) -> None:
        self.files, self.folded = files, frozenset(folded)
        self.rows: list[DiffRow] = []
        self.headings: list[int] = []  # each file's row
        self.highest_number = self.longest = 0
        for position, file in enumerate(files):
            self.headings.append(len(self.rows))
            self.rows.append(DiffRow(position))
            if file.path not in self.folded:
                self._add(position, file)

    def _add(self, position: int, file: ChangedFile) -> None:
        remaining = file.lines()
        lines = list(islice(remaining, max(0, MOST_LINES - len(self.rows))))
        if file.status in ("added", "deleted"):
            del lines[:1]  # its one hunk needs no heading
        if next(remaining, None):
            lines.append(DiffLine("note", "`picker session diff` prints the rest"))
        if file.note or not lines:
            said = file.note or ("No line has changed" if file.old_path else "An empty file")
            lines.insert(0, DiffLine("note", said))
        for line, other in _paired(lines):
            self.rows.append(DiffRow(position, line, other))
            self.highest_number = max(self.highest_number, line.old_number or 0, line.new_number or 0)
            self.longest = max(self.longest, min(len(line.text.expandtabs(4)), _LONGEST_LINE))


def visible(text: str) -> str:
    """On one line, with a mark for each character that would hide or reorder others."""
    text = text[:_LONGEST_LINE].expandtabs(4) + "…" * (len(text) > _LONGEST_LINE)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "␍" if letter == "\r" else "\ufffd" for letter in text)


def _alike_for(one: list[str], other: list[str]) -> int:
    """How many characters are in the pieces that they have in common at their start."""
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return sum(len(piece) for piece, _ in alike)


def _paired(lines: list[DiffLine]) -> Iterator[tuple[DiffLine, str | None]]:
    """Where as many lines are added as have just been removed, each has its counterpart."""
    for is_change, grouped in groupby(lines, lambda line: line.kind in ("added", "removed")):
        run = list(grouped)
        half = sum(line.kind == "removed" for line in run)
        for position, line in enumerate(run):
            yield line, run[position - half].text if is_change and 2 * half == len(run) else None
