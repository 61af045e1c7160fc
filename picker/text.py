"""Numbers, names and quoted text as people read them."""

import math
import re
import time


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def tokens(count: int | None) -> str:
    if count is None:
        return "unknown"
    if count >= 1_000_000:
        return f"{count // 100_000 / 10:g}M"
    # Sizes are quoted in thousands or in powers of two, and people say "128k" for both.
    return f"{round(count / (1024 if count % 1000 else 1000))}k" if count >= 1000 else str(count)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def age(moment: float) -> str:
    seconds = time.time() - moment
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"


def truncate_name(name: str, longest: int = 64) -> str:
    """A name as a message repeats it: short, and with nothing in it that a terminal would obey."""
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in name[:longest])
    return f"{shown}…" if len(name) > longest else shown


def one_line(text: str) -> str:
    """A provider's own words, as a message repeats them."""
    return "".join(filter(str.isprintable, " ".join(text[:5000].split())))[:500]


_NOT_UTF8 = range(0xDC80, 0xDD00)  # how Python holds such bytes of a name
_CONTROLS = {
    code: "\ufffd" for code in (*range(32), *range(127, 160), *_NOT_UTF8) if chr(code) not in "\n\t"
} | {13: ""}


def strip_controls(text: str) -> str:
    """Text from a model or an agent, less the characters that a terminal would obey."""
    return text.translate(_CONTROLS)


def dollars(amount: float) -> str:
    """To the cent, or to two figures where that would hide it."""
    if amount >= 0.1 or round(amount, 2) == amount:
        return f"${amount:,.2f}".removesuffix(".00")
    return f"${amount:.{1 - math.floor(math.log10(amount))}f}".rstrip("0")


def fenced(text: str, language: str = "") -> str:
    """In a fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, text.removesuffix("\n"), fence])
