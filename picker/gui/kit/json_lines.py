"""JSON as numbered lines that fold. A line is worked out when it is asked for, so size costs little."""

import json
from bisect import bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

Path = tuple[int, ...]
_LONGEST_INLINE = 8
_NESTED = (dict, list, tuple)


class JsonLine(NamedTuple):
    depth: int
    tokens: list[tuple[str, str]]  # text and kind: key, string, literal, mark or note
    path: Path | None = None  # of what it opens, if that can fold
    is_folded: bool = False


def _is_block(value: Any) -> bool:
    """A short list of plain values stays on one line."""
    if type(value) not in _NESTED or not value:
        return False
    return type(value) is dict or len(value) > _LONGEST_INLINE or type(value[0]) in _NESTED


def _height(value: Any) -> int:
    lines = len(value) + 2
    for child in value.values() if type(value) is dict else value:
        if child and type(child) is not str and _is_block(child):
            lines += _height(child) - 1
    return lines


class JsonLines:
    def __init__(self, value: Any, folded: set[Path] | None = None) -> None:
        self.value = value
        self.folded = set(folded or ())
        self._heights: dict[Path, list[int]] = {}  # of each child, unfolded
        self._starts: dict[Path, list[int]] = {}
        self.count = self._lines_in(value, ())

    def toggle(self, path: Path) -> None:
        self.folded ^= {path}
        self._starts.clear()
        self.count = self._lines_in(self.value, ())

    def line(self, number: int) -> JsonLine:
        value, key, is_last = self.value, None, True
        path: Path = ()
        while number:
            starts = self._starts_in(value, path)
            if number == starts[-1]:
                return JsonLine(len(path), [("}" if type(value) is dict else "]", "mark"), *_comma(is_last)])
            position = bisect_right(starts, number) - 1
            number, path, is_last = number - starts[position], (*path, position), position == len(value) - 1
            key = list(value)[position] if type(value) is dict else None
            value = value[position if key is None else key]
        tokens = [] if key is None else [(json.dumps(key, ensure_ascii=False), "key"), (": ", "mark")]
        if not _is_block(value):
            return JsonLine(len(path), [*tokens, *_inline(value), *_comma(is_last)])
        opening, closing = "{}" if type(value) is dict else "[]"
        if path not in self.folded:
            return JsonLine(len(path), [*tokens, (opening, "mark")], path)
        gist = _inline(next(iter(value.values())))[0][0] if type(value) is dict else f"{len(value):,} items"
        folded = [(opening, "mark"), (f" {gist[:60]} … ", "note"), (closing, "mark")]
        return JsonLine(len(path), [*tokens, *folded, *_comma(is_last)], path, True)

    def _lines_in(self, value: Any, path: Path) -> int:
        return self._starts_in(value, path)[-1] + 1 if _is_block(value) and path not in self.folded else 1

    def _starts_in(self, value: Any, path: Path) -> list[int]:
        """Where each child begins, counted from the opening line, and last where the closing line is."""
        if path not in self._starts:
            children = list(value.values()) if type(value) is dict else value
            if type(value) is dict:
                heights = [self._lines_in(child, (*path, n)) for n, child in enumerate(children)]
            else:
                if path not in self._heights:
                    self._heights[path] = [_height(child) if _is_block(child) else 1 for child in children]
                heights = list(self._heights[path])
                inside = {
                    fold[len(path)]
                    for fold in self.folded
                    if len(fold) > len(path) and fold[: len(path)] == path
                }
                for n in inside & set(range(len(children))):
                    heights[n] = self._lines_in(children[n], (*path, n))
            self._starts[path] = list(accumulate(heights, initial=1))
        return self._starts[path]


def _inline(value: Any) -> list[tuple[str, str]]:
    if type(value) in (list, tuple) and not _is_block(value):
        items = [token for item in value for token in (*_inline(item), (", ", "mark"))]
        return [("[", "mark"), *items[:-1], ("]", "mark")]
    if type(value) in _NESTED:
        return [("…" if value else "{}", "mark")]
    return [(json.dumps(value, ensure_ascii=False)[:2000], "string" if isinstance(value, str) else "literal")]


def _comma(is_last: bool) -> list[tuple[str, str]]:
    return [] if is_last else [(",", "mark")]
