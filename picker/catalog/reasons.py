"""Why a model is left out."""

from typing import Literal, NamedTuple

Code = Literal[
    "hidden",
    "malformed",
    "policy_denied",
    "provider_disabled",
    "no_key",
    "key_rejected",
    "not_listed",
    "no_route",
    "login_only",
    "not_on_login",
    "no_login",
    "system_only",
    "not_allowed",
    "no_wire",
    "no_tools",
    "altered_id",
    "small_context",
]


class Reason(NamedTuple):
    code: Code
    provider: str = ""  # the one in the way
    agent: str = ""  # the one that cannot run it
