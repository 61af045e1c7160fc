"""The one place that gives a runner its provider's address and key."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from picker.config.redaction import redact
from picker.errors import PickerError
from picker.gate.plan import Plan
from picker.providers.credentials import unlocked
from picker.providers.provider import Provider
from picker.state.context import Context

_ACCOUNT_VARIABLES = {
    "openai": {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}
}


class Connection(NamedTuple):
    provider: Provider
    key: str | None
    account: Mapping[str, str] = {}  # headers that say which of the key's accounts is billed
    renew: Callable[[], "Connection"] | None = (
        None  # blocks; for a key that a command prints, and so may expire
    )
    fresh_until: float = math.inf

    def __repr__(self) -> str:
        return f"Connection({self.provider.id})"

    @property
    def is_stale(self) -> bool:
        return time.time() >= self.fresh_until

    def headers(self, wire: str) -> dict[str, str]:
        return dict(self.account) | self.provider.request_headers(self.key, wire)

    def redact(self, text: str) -> str:
        return redact(text, self.key, {**self.provider.extras.query, **self.provider.settings.headers})


def connect(context: Context, plan: Plan) -> Connection:
    """Blocks, for a key command or the keyring. The settings may have changed since the gate read them."""
    provider = context.snapshot().providers.get(plan.provider)
    if provider is None or provider.bases.get(plan.wire or "") != plan.endpoint:
        raise PickerError(f"{plan.provider} is no longer at {plan.endpoint}; start the session again")
    if provider.missing_key:
        raise PickerError(f"{provider.label} has no key; {provider.missing_key}")
    if provider.paid_by != plan.paid_by:
        raise PickerError(
            f"{provider.label} now has {provider.paid_by}, not {plan.paid_by}; start the session again"
        )
    variables = _ACCOUNT_VARIABLES.get(provider.id, {}) if provider.is_vendor else {}
    account = {header: context.env[name] for name, header in variables.items() if context.env.get(name)}
    return _connection(provider, context.env, account)


def _connection(provider: Provider, env: Mapping[str, str], account: Mapping[str, str]) -> Connection:
    sources = [source for source in (provider.key, *provider.extras.headers.values()) if source]
    lifetimes = [
        s.helper.fresh_seconds if s.helper else math.inf for s in sources if s.helper or s.kind == "command"
    ]
    renew = partial(_connection, provider, env, account) if lifetimes else None
    fresh_until = time.time() + min(lifetimes, default=math.inf)
    return Connection(*unlocked(provider, env), account, renew, fresh_until)
