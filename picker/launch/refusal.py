"""The gate's no, which every door passes on unchanged."""

from collections.abc import Sequence
from typing import Any

from picker.errors import PickerError

STATUSES = {
    "invalid_request": 400,
    "model_or_entry": 400,
    "project_not_available": 403,
    "entry_not_found": 404,
    "model_required": 400,
    "model_system_only": 403,
    "model_not_allowed": 403,
    "read_only_needs_claude": 400,
    "agent_not_installed": 400,
    "policy_denied": 403,
    "provider_disabled": 400,
    "api_key_not_found": 400,
    "models_unavailable": 503,
    "model_not_offered": 400,
    "thinking_not_offered": 400,
    "approval_required": 403,
    "route_changed": 409,
    "task_limit": 429,
}


class Refusal(PickerError):  # noqa: N818 - the product's own word for it
    def __init__(
        self,
        code: str,
        message: str,
        choices: Sequence[str] = (),
        *,
        detail: str | None = None,
        provider: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = STATUSES[code]
        self.choices = list(choices)
        self.detail = detail
        self.provider = provider  # the one to mend, when the cure is not another model
        # What the request came to, as far as the gate got.
        self.agent: str | None = None
        self.project: str | None = None
        self.model: str | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {"error": self.code, "message": str(self), "choices": self.choices, "detail": self.detail}
        return {name: value for name, value in fields.items() if value}


def cut(name: str) -> str:
    """A name as a message repeats it: short, and with nothing in it that a terminal would obey."""
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in name[:64])
    return f"{shown}…" if len(name) > 64 else shown
