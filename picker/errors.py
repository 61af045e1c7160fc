"""Every error that Picker raises.

PickerError
    InvalidValueError, FileError, SavedMeanwhileError   the settings and the policy
    KeyNotFoundError, ProviderError, ProbeError         providers and agents
    DoubtError, ByHandError                             the window
    Refusal                                             the gate
        ConsentNeeded
    WireError                                           a request or an answer on a wire
    AgentError, StoppedError                            a session's run
    GitError, StoreError, UnknownSessionError           worktrees and the history
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

KeyPath = tuple[str | int, ...]
FailureKind = Literal[
    "name lookup failed",
    "TLS failed",
    "proxy failed",
    "unreachable",
    "timed out",
    "no key",
    "key rejected",
    "rate limited",
    "refused",
    "not a model list",
    "too large",
    "redirected",
    "server error",
]
# What the window can do about an obstacle in a click.
Cure = Literal[
    "add_key", "enable", "unhide", "retry", "declare", "add_provider", "allow", "use_chat", "unroute"
]
# Each refusal's code, and its HTTP status.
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
    "agent_cannot_start": 400,
    "policy_denied": 403,
    "provider_disabled": 400,
    "api_key_not_found": 400,
    "models_unavailable": 503,
    "model_not_offered": 400,
    "thinking_not_offered": 400,
    "budget_exceeded": 402,
    "approval_required": 403,
    "route_changed": 409,
    "task_limit": 429,
}


class PickerError(Exception):
    """Its message names the cause, holds no secret, and is shown as it is."""


class InvalidValueError(PickerError):
    """A value that cannot be used. Whoever read it from a file adds the file's name and the line."""

    def __init__(self, key_path: KeyPath, cause: str) -> None:
        dotted = ".".join(part for part in key_path if isinstance(part, str))
        super().__init__(f"{dotted}: {cause}" if dotted else cause)
        self.key_path = key_path


class FileError(PickerError):
    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
        self.path = path
        self.cause = cause
        self.line = line


class SavedMeanwhileError(PickerError):
    """Another program's save of a file that Picker was editing."""


class KeyNotFoundError(PickerError):
    """A key that its variable, command or keyring did not give."""


class ProviderError(PickerError):
    """A provider's failure to answer."""

    def __init__(self, kind: FailureKind, cause: str, status: int | None = None) -> None:
        super().__init__(f"{kind}: {cause}")
        self.kind = kind
        self.cause = cause
        self.status = status  # the HTTP status, if it got as far as one


class ProbeError(PickerError):
    """An agent's failure to tell its version, logins or models."""


class ByHandError(PickerError):
    """Nothing is wrong, but what was asked for is left to the person, who is told how."""


class DoubtError(PickerError):
    """What is about to be saved looks wrong, but the person may know better."""


class BrokenAgentError(ProbeError):
    """The cause for which an agent does not start at all."""


class Refusal(PickerError):  # noqa: N818 - the product's own word for it
    """The gate's no, which every door passes on unchanged. Its message is `why`, then `remedy`."""

    def __init__(
        self,
        code: str,
        why: str,
        choices: Sequence[str] = (),
        *,
        remedy: str = "",
        lists_choices: bool = False,
        detail: str | None = None,
        provider: str | None = None,
        cures: Sequence[Cure] = (),
    ) -> None:
        super().__init__(f"{why}; {remedy}" if remedy else why)
        self.code = code
        self.status = STATUSES[code]
        self.why = why
        self.remedy = remedy
        self.choices = list(choices)
        self.lists_choices = lists_choices  # the remedy spells the choices out
        self.detail = detail
        self.provider = provider  # the one to mend, when the cure is not another model
        self.cures = list(cures)  # the likeliest first
        # What the request came to, as far as the gate got.
        self.agent: str | None = None
        self.project: str | None = None
        self.model: str | None = None
        self.payers: dict[str, str] = {}  # for people: where each model among the choices runs, and who pays

    def to_json(self) -> dict[str, Any]:
        fields = {"error": self.code, "message": str(self), "choices": self.choices, "detail": self.detail}
        return {name: value for name, value in fields.items() if value}


class Consent(NamedTuple):
    """What the person has yet to allow a task."""

    project: str | None
    folder: str
    agent: str | None  # a coding agent that wants to run
    route: str | None  # a paid model that it wants to bill, as `task_routes` names it
    limit: int | None  # the number of tasks that its tree wants to go past
    most_access: str  # that its callers can pass on
    model: str  # this and the price as the person reads them
    price: str


class ConsentNeeded(Refusal):
    """A refusal that the person can lift."""

    def __init__(self, message: str, consent: Consent) -> None:
        super().__init__("approval_required", message)
        self.consent = consent


class WireError(PickerError):
    """A request or an event that is malformed, or cannot be translated."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


class AgentError(PickerError):
    """A coding agent's run that has ended badly."""

    def __init__(self, cause: str, exit_status: int) -> None:
        super().__init__(cause)
        self.exit_status = exit_status


class StoppedError(PickerError):
    """The end of a run that someone has stopped."""

    def __init__(self) -> None:
        super().__init__("the session was stopped")


class GitError(PickerError):
    """A git command's failure, in git's words."""


class StoreError(PickerError):
    """A database that cannot be read or written."""


class UnknownSessionError(PickerError):
    """An id that no stored session has."""

    def __init__(self, session_id: str) -> None:
        super().__init__(f"there is no session {session_id[:64]!r}")


def failure_json(error: PickerError) -> dict[str, Any]:
    return (
        error.to_json() if isinstance(error, Refusal) else {"error": "launch_failed", "message": str(error)}
    )
