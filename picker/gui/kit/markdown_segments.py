"""Splitting Markdown between its blocks, so that each is read once and only those in sight are drawn."""

import re
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

STEP = 12_000  # the characters that are parsed at a time: about what Qt lays out in a few frames
_PROSE_SIZE = 1200  # short blocks are drawn together, up to about this
_LONGEST_BLOCK = 100_000  # of those that have no rows or items to be parted between
_LONGEST_CODE = 50_000  # in one view
_LINE_END = re.compile(r"\r\n?|\n")
_LABEL = re.compile(r"\[([^\[\]]+)\]")


class Segment(NamedTuple):
    text: str
    language: str | None = None  # None for prose
    continues: bool = False  # the code of the segment before it
    number: int | None = None  # of its first item, where it carries on a numbered list


class _Cut(NamedTuple):
    """A place where the text is parted, and what the rest needs in order to read the same."""

    at: int
    carried: str = ""  # a table's head, or the opening of a fence
    is_in_code: bool = False
    number: int | None = None


@cache
def _parser() -> MarkdownIt:
    """Blocks alone, and no HTML, as Qt is told to read it."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])


class Splitter:
    """Reads a text that only ever grows, on one thread at a time."""

    def __init__(self) -> None:
        self.settled: list[Segment] = []  # no further text changes these
        self.tail: list[Segment] = []
        self.start = _Cut(0)  # of the tail
        self._open_code: Segment | None = None  # the beginning of a fence that goes on in the tail
        self._links: dict[str, str] = {}

    def read(self, markdown: str) -> None:
        size = STEP
        while True:
            start = self.start
            new = markdown[start.at : start.at + size]
            is_all = start.at + size >= len(markdown)
            if not is_all:
                new = new[: new.rfind("\n", size // 2) + 1 or new.rfind(" ", size // 2) + 1 or size]
            blocks = _Blocks(start.carried + new)
            self._links |= blocks.links
            cut = blocks.last_break(is_growing=is_all)
            if not (cut or is_all):
                cut = blocks.inner_break(start.number, must=size == _LONGEST_BLOCK)
            if cut:
                segments = self._carried_on(blocks.segments(cut.at))
                is_open = cut.is_in_code and len(segments[-1].text) < _LONGEST_CODE
                self._open_code = segments.pop() if is_open else None
                self.settled += segments
                self.start, size = cut._replace(at=start.at + cut.at - len(start.carried)), STEP
            elif is_all:
                self.tail = self._carried_on(blocks.segments(len(blocks.source)))
                return
            else:
                size = _LONGEST_BLOCK

    def with_links(self, prose: str) -> str:
        """With the definitions of the links that it names, which may stand anywhere in the text."""
        labels = dict.fromkeys(map(normalizeReference, _LABEL.findall(prose))) if self._links else ()
        defined = "".join(f"[{label}]: <{self._links[label]}>\n" for label in labels if label in self._links)
        return f"{defined}\n{prose}" if defined else prose

    def _carried_on(self, segments: list[Segment]) -> list[Segment]:
        if segments and (begun := self._open_code):
            segments[0] = begun._replace(text=begun.text + segments[0].text)
        elif segments:
            segments[0] = segments[0]._replace(continues=self.start.is_in_code, number=self.start.number)
        return segments


class _Blocks:
    """One parsed stretch of the text. Its last block may go on beyond it."""

    def __init__(self, source: str) -> None:
        self.source = source
        found: dict[str, Any] = {}
        self._tokens = [token for token in _parser().parse(source, found) if token.map]
        self.links = {label: link["href"] for label, link in found.get("references", {}).items()}
        self._lines = [0, *(end.end() for end in _LINE_END.finditer(source))]
        self._top = [token for token in self._tokens if token.level == 0]
        self._firsts: list[Token] = []  # of each segment
        for block in self._top:
            first = self._firsts[-1] if self._firsts else None
            if (
                not first
                or "fence" in (block.type, first.type)
                or self._at(block) - self._at(first) > _PROSE_SIZE
            ):
                self._firsts.append(block)

    def segments(self, end: int) -> list[Segment]:
        firsts = [block for block in self._firsts if self._at(block) < end]
        spans = pairwise([*map(self._at, firsts), end])
        return [
            Segment(block.content, _language(block))
            if block.type == "fence"
            else Segment(self.source[at:until])
            for block, (at, until) in zip(firsts, spans, strict=True)
        ]

    def last_break(self, *, is_growing: bool) -> _Cut | None:
        if is_growing:  # a line that is not whole yet may still turn out to belong to the block before it
            breaks = [at for at in map(self._at, self._firsts[1:]) if at < self._lines[-1]]
        else:
            breaks = [self._at(block) for block in self._firsts[1:] or self._top[1:]]
        return _Cut(breaks[-1]) if breaks else None

    def inner_break(self, number: int | None, *, must: bool) -> _Cut | None:
        """In one block that is too long to draw at once: between its rows, items or lines."""
        end = _Cut(len(self.source))
        if not self._top:
            return end
        block = self._top[0]
        first_line, last_line = block.map or (0, 0)
        if block.type == "fence":
            is_closed = last_line - first_line - 1 > len(block.content.removesuffix("\n").split("\n"))
            opening = self.source[self._at(block) : self.source.index(block.markup, self._at(block))]
            return end if is_closed else _Cut(end.at, f"{opening}{block.markup}{_language(block)}\n", True)
        if block.type == "table_open":
            rows = [token for token in self._tokens if token.type == "tr_open"]
            if len(rows) > 2:
                return _Cut(self._at(rows[-1]), self.source[self._at(block) : self._at(rows[1])])
        elif len(parts := [token for token in self._tokens if token.level == 1]) > 1:
            if block.type != "ordered_list_open":
                return _Cut(self._at(parts[-1]))
            return _Cut(
                self._at(parts[-1]), number=(number or int(block.attrs.get("start", 1))) + len(parts) - 1
            )
        last = self._tokens[-1]
        if must and last.type == "fence" and self._at(last) > self._at(block):
            return _Cut(self._at(last))  # out of its list item, it can be parted like any other code
        return end if must or block.type in ("paragraph_open", "code_block") else None

    def _at(self, token: Token) -> int:
        return self._lines[token.map[0] if token.map else 0]


def _language(fence: Token) -> str:
    return next(iter(fence.info.split()), "")[:40]
