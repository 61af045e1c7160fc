"""The administrator's policy, in Xum's format."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from picker import __version__
from picker.catalog.tables import Policy
from picker.config.paths import Paths
from picker.config.text_files import decode, read_bytes, validate_once
from picker.errors import FileError, InvalidValueError


@dataclass(frozen=True)
class _ProviderAccess:
    id: str
    base_url: str | None = None
    model_access: list[str] | None = None


@dataclass(frozen=True)
class _PolicyFile:
    policy_format_version: Literal["0.1"]
    minimum_client_version: str | None = None
    server_version: str | None = None
    provider_access: list[_ProviderAccess] | None = None
    tools: Any = None
    runtimes: Any = None


class AdminPolicy(NamedTuple):
    state: Literal["none", "enforced", "blocked"] = "none"
    access: Policy | None = None
    base_urls: dict[str, str] = {}
    borrowed: dict[str, str] = {}  # the providers that it lists by name only, and why each is denied


BLOCKED = AdminPolicy("blocked", Policy({}))


def read_policy(paths: Paths) -> AdminPolicy:
    """Raises FileError for a policy that cannot be read, which the caller must not take for none."""
    path = paths.policy
    content = read_bytes(path)
    if content is None:
        if paths.policy_is_named:
            raise FileError(path, "PICKER_POLICY_FILE names this file, and it is missing")
        return AdminPolicy()
    text = decode(path, content)
    try:
        table = json.loads(text)
        validate_once(_PolicyFile, table, text, paths.cache)
    except json.JSONDecodeError as error:
        raise FileError(path, error.msg, error.lineno) from error
    except InvalidValueError as error:
        raise FileError(path, str(error), _line_of(error, text)) from error
    minimum = table.get("minimum_client_version")
    if minimum and _version(minimum) > _version(__version__):
        raise FileError(path, f"it needs version {minimum} or later, and this is Picker {__version__}")
    entries = list(reversed(table.get("provider_access") or ()))  # so that the first for a provider wins
    access = {
        e["id"].strip(): {m.strip() for m in e.get("model_access") or ()} - {""} or None for e in entries
    }
    base_urls = {e["id"].strip(): (e.get("base_url") or "").strip() for e in entries}
    return AdminPolicy("enforced", Policy(access) if access else None, base_urls)


def _version(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def _line_of(error: InvalidValueError, text: str) -> int | None:
    """Only where the key stands once, so that the line is never a wrong one."""
    key = json.dumps(error.key_path[-1]) if error.key_path else ""
    return text.count("\n", 0, text.find(key)) + 1 if key and text.count(key) == 1 else None
