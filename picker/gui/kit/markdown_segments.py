"""Cutting Markdown into pieces that are drawn apart, so that a growing answer redraws only its last."""

import re
from typing import NamedTuple

_FENCE = re.compile(r"^(`{3,}|~{3,})[ \t]*([^\s`]*)[^`\n]*\n", re.MULTILINE)
# A blank line that is not inside a list, a quote or an indented block.
_PARAGRAPH_BREAK = re.compile(r"\n\n(?=[^\s>*+\d-])")
_PROSE_SIZE, _LONGEST_PROSE = 1200, 4000


class Segment(NamedTuple):
    text: str
    language: str | None = None  # None for prose


def segments_of(markdown: str) -> list[Segment]:
    segments: list[Segment] = []
    position = 0
    while opening := _FENCE.search(markdown, position):
        segments += _prose(markdown[position : opening.start()])
        fence = opening[1]
        closing = re.compile(rf"^ {{0,3}}{fence}{fence[0]}*[ \t]*$", re.MULTILINE).search(
            markdown, opening.end()
        )
        code = markdown[opening.end() : closing.start() if closing else None]
        segments.append(Segment(code.removesuffix("\n"), opening[2]))
        position = closing.end() if closing else len(markdown)
    return segments + _prose(markdown[position:])


def _prose(text: str) -> list[Segment]:
    pieces, start = [], 0
    while start < len(text):
        limit = start + _LONGEST_PROSE
        if found := _PARAGRAPH_BREAK.search(text, start + _PROSE_SIZE, limit):
            end = found.end()
        elif limit < len(text):
            end = (
                max(text.rfind("\n", start + _PROSE_SIZE, limit), 0)
                or max(text.rfind(" ", start + 1, limit), 0)
                or limit
            )
        else:
            end = len(text)
        pieces.append(text[start:end])
        start = end
    return [Segment(piece) for piece in pieces if piece.strip()]
