"""Colours for code and diffs. Pygments reads the code off the UI thread, and a few lines are coloured each frame."""

import asyncio
import re
import time
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor, QTextDocument, QTextLayout
from shiboken6 import isValid

from picker.gui.kit.theme import colours
from picker.gui.threads import CoalescedJob, in_background, next_frame
from picker.system.imports import load

# Pygments' kinds of token, of which each also stands for those under it: (light, dark).
INKS = {
    "Comment": ("#696c78", "#8b8f9c"),
    "Comment.Preproc": ("#8536c7", "#c9a0fa"),
    "Keyword": ("#8536c7", "#c9a0fa"),
    "Keyword.Constant": ("#a34e00", "#f0ae72"),
    "Keyword.Type": ("#0b7184", "#6ccbdc"),
    "Operator.Word": ("#8536c7", "#c9a0fa"),
    "Literal.String": ("#1a7544", "#8bd49c"),
    "Literal.Number": ("#a34e00", "#f0ae72"),
    "Name.Attribute": ("#a34e00", "#f0ae72"),
    "Name.Builtin": ("#0b7184", "#6ccbdc"),
    "Name.Class": ("#0b7184", "#6ccbdc"),
    "Name.Decorator": ("#a34e00", "#f0ae72"),
    "Name.Function": ("#2b57c9", "#8ab0ff"),
    "Name.Tag": ("#2b57c9", "#8ab0ff"),
    "Name.Variable": ("#0b7184", "#6ccbdc"),
    "Generic.Deleted": ("#b3242f", "#ff8a8f"),
    "Generic.Inserted": ("#166b3d", "#6fd49b"),
    "Generic.Heading": ("#2b57c9", "#8ab0ff"),
    "Generic.Subheading": ("#2b57c9", "#8ab0ff"),
    "Generic.Prompt": ("#696c78", "#8b8f9c"),
}
_WASHED = ("Generic.Deleted", "Generic.Inserted")  # across their whole line
_WASH_ALPHA = 26
_LONGEST_LINE = (
    1000  # a lexer's pattern holds the interpreter while it runs, and some are slow on longer ones
)
_SPANS_A_FRAME = 300
_LINE_END = re.compile("[\n\u2029]")  # where Qt ends a block


class CodeListing(NamedTuple):
    """A stretch of code in a document."""

    first_block: int
    language: str
    code: str


class Span(NamedTuple):
    start: int  # in UTF-16 units, as Qt counts
    length: int
    ink: str


class Highlighter:
    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._listings: list[CodeListing] = []
        self._read: list[CodeListing] = []
        self._lines: dict[int, list[Span]] = {}  # by block
        self._painted: dict[int, list[Span]] = {}
        self._catch_up = CoalescedJob(self._read_and_paint)

    def show(self, listings: list[CodeListing]) -> None:
        self._listings = listings
        if listings or self._lines:
            self._catch_up()

    def repaint(self) -> None:
        """After the document was filled anew, or the theme has changed. What is known shows at once."""
        self._painted = {}
        if self._paint_some():
            self._catch_up()

    async def _read_and_paint(self) -> None:
        began = time.monotonic()
        if (listings := self._listings) != self._read and isValid(self._document):
            self._lines, self._read = await in_background(spans_by_block, listings), listings
        rest = time.monotonic() - began
        while isValid(self._document) and self._paint_some():
            await next_frame()
        if listings != self._listings:  # it is streaming in, and each reading starts from the top
            await asyncio.sleep(2 * rest)

    def _paint_some(self) -> bool:
        """Whether there is more to paint."""
        room = _SPANS_A_FRAME
        for number, spans in self._lines.items():
            if spans != self._painted.get(number, []):
                if room <= 0:
                    return True
                self._paint(number, spans)
                room -= len(spans) + 4
        return False

    def _paint(self, number: int, spans: list[Span]) -> None:
        block = self._document.findBlockByNumber(number)
        before, self._painted[number] = self._painted.get(number, []), spans
        if not block.isValid():
            return
        is_dark = colours["background"].lightness() < 128
        ranges = []
        for start, length, ink in islice(spans, _SPANS_A_FRAME):
            ranges.append(part := QTextLayout.FormatRange())
            part.start, part.length, part.format = start, length, _format(INKS[ink][is_dark])
        block.layout().setFormats(ranges)
        self._document.markContentsDirty(block.position(), block.length())
        if any(line and line[0].ink in _WASHED for line in (before, spans)):
            shape = block.blockFormat()
            shape.clearBackground()
            if spans and spans[0].ink in _WASHED:
                wash = QColor(INKS[spans[0].ink][is_dark])
                wash.setAlpha(_WASH_ALPHA)
                shape.setBackground(wash)
            QTextCursor(block).setBlockFormat(shape)


def spans_by_block(listings: list[CodeListing]) -> dict[int, list[Span]]:
    """Nothing for a language that Pygments does not know, or for minified code."""
    lines: dict[int, list[Span]] = {}
    for number, language, code in listings:
        lexer, column = _lexer(language.lower()), 0
        if lexer is None or max(map(len, code.split("\n"))) > _LONGEST_LINE:
            continue
        lines[number] = []
        for _, kind, text in lexer.get_tokens_unprocessed(code + "\n"):
            ink = _ink(str(kind).removeprefix("Token."))
            for position, piece in enumerate(_LINE_END.split(text)):
                if position:
                    number, column = number + 1, 0
                    lines[number] = []
                length = utf16_length(piece)
                if ink and length:
                    lines[number].append(Span(column, length, ink))
                column += length
    return lines


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


@lru_cache(64)
def _lexer(language: str) -> Any:
    load("pygments.lexers")
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


@lru_cache(256)
def _ink(kind: str) -> str:
    return kind if kind in INKS or not kind else _ink(kind.rpartition(".")[0])


@lru_cache(64)
def _format(colour: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(QColor(colour))
    return style
