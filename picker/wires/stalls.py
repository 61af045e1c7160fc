"""What kind of obstacle a failure is, by its status and by the words of a provider or an agent."""

import re

from picker.events import Stall, StallKind

# In this order: providers send a spent quota with the status of a rate limit, and Google words both alike.
_WORDS: tuple[tuple[StallKind, str], ...] = (
    ("rate_limit", r"per[ _-]?min|\b[tr]pm\b"),
    (
        "quota",
        r"quota|(?<!not your )usage.?limit|credit balance|billing.error|out of credits"
        r"|insufficient.(credit|balance|funds)|(hit|reached) your .{,30}limit|per[ _-]?day|payment required",
    ),
    ("rate_limit", r"rate.?limit|too many requests|resource.exhausted"),
    (
        "dead_provider",
        r"overloaded|server.?error|service unavailable|bad gateway|timed out|unreachable|fetch failed"
        r"|connection (error|failed|refused|reset)|(unable to|cannot) connect|stream disconnected",
    ),
)
_STATUS = re.compile(r"(?:^|\b(?:http|status|code|error)\W{1,3})([45]\d\d)\b", re.IGNORECASE)


def stall_of(cause: str, status: int | None = None) -> Stall:
    """Without a status, one that the words quote counts."""
    if status is None and (quoted := _STATUS.search(cause)):
        status = int(quoted[1])
    worded = next((kind for kind, words in _WORDS if re.search(words, cause, re.IGNORECASE)), None)
    if status == 402:
        return Stall("quota", cause)
    if status == 429:
        return Stall("quota" if worded == "quota" else "rate_limit", cause)
    return Stall(worded or ("dead_provider" if status and status >= 500 else "other"), cause)
