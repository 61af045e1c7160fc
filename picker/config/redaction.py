"""Hiding secrets in text. Servers quote the key that they reject, and agents repeat them."""

import re
from collections.abc import Mapping

_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|password|cookie|credential|signature", re.IGNORECASE)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.-]{24,}")
# What local servers take in place of a key: "ollama", "lm-studio", "EMPTY", "123".
_PLACEHOLDER = re.compile(r"[A-Za-z_-]{,11}|.{,5}")


def redact(text: str, key: str | None, headers: Mapping[str, str]) -> str:
    # The longest first, since one may hold another.
    for secret in sorted({key or "", *secrets_among(headers)}, key=len, reverse=True):
        if not is_placeholder(secret):
            text = text.replace(secret, "[hidden]")
    return text


def secrets_among(headers: Mapping[str, str]) -> set[str]:
    """A header is a secret if its name or its value looks like a credential's. A team's name is none."""
    return {
        secret
        for name, value in headers.items()
        if _CREDENTIAL_HEADER.search(name) or _TOKEN.fullmatch(value)
        for secret in (value, value.rpartition(" ")[2])  # also without its "Bearer"
    }


def is_placeholder(key: str) -> bool:
    return _PLACEHOLDER.fullmatch(key) is not None
