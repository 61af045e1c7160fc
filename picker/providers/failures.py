"""What a provider's answer says went wrong. Its status alone often misleads."""

import re
from typing import Any

from picker.errors import FailureKind, ProviderError
from picker.providers.json_fields import at
from picker.wires.failures import cause_in, cause_of

_LONGEST_QUOTE = 160
_LOCATION = (
    r"location is not supported|(country|region|territory)\b.{0,30}not supported|not available in your"
)
_NO_CREDIT = (
    r"insufficient.(account )?(balance|credit|funds|quota)|credit balance|(any|available) credits"
    r"|(余额|额度)(不足|已用尽)"
)
_WRONG_KEY = (
    r"(incorrect|invalid|wrong|expired|missing)\W{1,3}((x.)?api.?key|(access |auth\w* )?token\b(?!s| count| limit))"
    r"|(api.?key|token)(: \S+)?( is| has)? (not valid|invalid|expired|incorrect)"
    r"|authenticat\w+ (failed|error)|unauthori[sz]ed|login fail|令牌"
)
# The key is right, but it may not do this, or not from here. The provider's words say what to change.
_NOT_PERMITTED = (
    r"missing scopes|has not been used in project|request not allowed|account.{0,20}suspended"
    r"|\bIP\b.{0,40}(not (authori[sz]ed|allowed)|(allow|white).?list|restriction)"
)
# A gateway that has no list may take the request for a completion.
_NO_LIST = (
    r"no route|not found|not supported for|(missing|required)\b.{0,20}\bmodel\b|\bmodel\b.{0,12}required"
)
# AWS's API Gateway answers 403 for a path that it does not have.
_NO_PATH_AT_AWS = r"^missing authentication token$|missing equal-sign"
_FIREWALL = rb"(?i)<html.*(been blocked|was blocked|cloudflare|zscaler|firewall|web filter)"
_LONGEST_PAGE = 20_000


def failure_in(status: int, body: bytes) -> ProviderError | None:
    """None for a success. Only a refusal quotes the provider, and the caller hides any key in that."""
    if status < 300:
        return None
    if status == 403 and re.search(_FIREWALL, body[:_LONGEST_PAGE], re.DOTALL):
        return ProviderError("refused", "a firewall blocked the request with HTTP 403", status)
    words = cause_of(body) if body.lstrip().startswith((b"{", b"[")) else ""
    return _named(status, words, f"it answered HTTP {status}", status)


def failure_in_success(reply: Any) -> ProviderError | None:
    """For an answer that should have been a list: some providers send their errors with status 200."""
    codes = map(str, (at(reply, "error.code"), at(reply, "code"), at(reply, "status")))
    status = next((int(code) for code in codes if re.fullmatch(r"[45][0-9][0-9]", code)), None)
    is_error = at(reply, "error") or at(reply, "success") is False or at(reply, "base_resp.status_code")
    if not (status or is_error):
        return None
    words = cause_in(reply)
    # Z.ai wraps a path that it does not have in a code of 500.
    status = 404 if re.search(r"\b404\b", words) else status
    return _named(status or 400, words, "it answered with an error", None)


def _named(status: int, words: str, cause: str, http_status: int | None) -> ProviderError:
    def says(pattern: str) -> bool:
        return status < 500 and re.search(pattern, words, re.IGNORECASE) is not None

    kind: FailureKind
    if says(_LOCATION):
        kind, cause = "refused", "it does not serve your location"
    elif status == 402 or says(_NO_CREDIT):
        kind, cause = "refused", "the account has no credit left"
    elif says(_NOT_PERMITTED):
        kind, cause = "refused", f"{cause}: {_shortened(words)}"
    elif status == 501 or (status == 403 and says(_NO_PATH_AT_AWS)):
        kind = "not a model list"
    elif status in (401, 403) or (status == 400 and says(_WRONG_KEY)):
        kind = "key rejected"
    elif status == 407:
        kind = "proxy failed"
    elif status == 429 or says(r"rate.?limit|too many requests"):
        kind = "rate limited"
    elif status >= 500:
        kind = "server error"
    elif words and status in (400, 451) and not says(_NO_LIST):
        kind, cause = "refused", f"{cause}: {_shortened(words)}"
    else:
        kind = "not a model list"
    return ProviderError(kind, cause, http_status)


def _shortened(words: str) -> str:
    """Between words, since half a key could not be recognised and hidden."""
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE].rpartition(' ')[0]}…"
