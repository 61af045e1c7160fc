"""Text in the form that the search index holds: no case, no accents, and words set apart in every script.

The index forgets a message by being given the same words again. So a change here needs a migration that
builds the index anew.
"""

import re
import unicodedata
from functools import cache

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul: no space marks a word's end, so each letter counts as one.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U000323af]"
)
# Those of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
_ACCENTS = "[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]"
_STROKED = {"ł": "l", "ø": "o", "đ": "d", "ı": "i"}


def searchable(text: str | None) -> str | None:
    if text is None or text.isascii():
        return text  # the index folds its case
    return re.sub(_UNSPACED, r" \g<0> ", _plain(text))


def places_of(query: str, text: str) -> list[tuple[int, int]]:
    """Where the query's words begin words of the text: starts and ends, in order."""
    words = sorted(re.findall(r"[^\W_]+", _letter_for_letter(query)), key=len, reverse=True)
    pattern = "|".join(word if re.match(_UNSPACED, word) else rf"(?<![a-z0-9]){word}" for word in words)
    return [found.span() for found in re.finditer(pattern, _letter_for_letter(text))] if words else []


def _plain(text: str) -> str:
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    for stroked, letter in _STROKED.items():
        bare = bare.replace(stroked, letter)
    return unicodedata.normalize("NFC", bare)


def _letter_for_letter(text: str) -> str:
    """As plain as it gets with every letter in its place."""
    return text.lower() if text.isascii() else "".join(map(_plain_letter, text))


@cache
def _plain_letter(letter: str) -> str:
    return _plain(letter)[:1] or letter
