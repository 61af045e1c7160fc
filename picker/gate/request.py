"""What a door asks the gate for."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from picker.agents.registry import AGENT_NAMES
from picker.config.settings import Payer
from picker.errors import InvalidValueError, Refusal
from picker.gate.plan import Plan
from picker.store.attachment import Attachment
from picker.text import truncate_name
from picker.validation import validated

LARGEST_REQUEST = 2 * 1024 * 1024
LONGEST_PROMPT = 1_000_000

Door = Literal["window", "cli", "file", "http", "task"]


@dataclass(frozen=True)
class Flags:
    """The flags of `picker session start`, which are also the keys of a request file or an HTTP body."""

    model: str | None = None
    agent: str | None = None
    thinking: str | None = None
    project: str | None = None  # a project's name, or a folder
    preset: str | None = None
    prompt: str | None = None
    headless: bool = False
    window: bool = False
    worktree: bool = False
    read_only: bool = False
    payer: Payer | None = None
    route: str | None = None  # a provider's id, in place of the one that the settings choose
    budget: float | None = None  # US dollars
    dry_run: bool = False


@dataclass(frozen=True)
class Request(Flags):
    """With what only the window and the command line can ask for."""

    attachments: tuple[Attachment, ...] = ()  # of the prompt
    replaces: int | None = None  # the id of a chat's message that the prompt edits, or sends again
    stop_first: bool = False  # a resume ends the agent that still runs, once the gate has agreed


def parse_request(content: bytes) -> Request:
    """From a request file or an HTTP body, whose keys may be spelled as the flags are: `read-only`."""
    if len(content) > LARGEST_REQUEST:
        raise Refusal("invalid_request", "the request is larger than the limit of 2 MB")
    try:
        fields = json.loads(content)
        if isinstance(fields, dict):
            fields = {name.replace("-", "_"): value for name, value in fields.items() if value is not None}
        return Request(**vars(validated(Flags, fields)))
    except (ValueError, RecursionError) as error:
        raise Refusal("invalid_request", f"the request is not JSON: {error}") from None
    except InvalidValueError as error:
        raise Refusal("invalid_request", f"the request is wrong: {error}") from None


def check_shape(request: Request) -> None:
    prompt = request.prompt or ""
    problems = {
        f'"{truncate_name(request.agent or "")}" is no agent; use one of {", ".join(AGENT_NAMES)}': (
            request.agent and request.agent not in AGENT_NAMES
        ),
        "a session is headless or in a window, not both": request.headless and request.window,
        "a headless session needs a prompt": request.headless and not request.dry_run and not prompt.strip(),
        "attached files need a message to go with them": request.attachments and not prompt.strip(),
        f"the prompt is longer than the limit of {LONGEST_PROMPT:,} characters": len(prompt) > LONGEST_PROMPT,
        "the prompt is not plain UTF-8 text": "\0" in prompt
        or prompt != prompt.encode(errors="replace").decode(),
    }
    if problem := next((text for text, is_so in problems.items() if is_so), None):
        raise Refusal("invalid_request", problem)
    if (request.model or "").strip() and request.preset:
        raise Refusal("model_or_entry", "give a model or a preset, not both")


class Caller(NamedTuple):
    """What the door knows, and a request cannot claim."""

    door: Door
    folder: Path  # where to start when the request names no project
    shown: Plan | None = None  # what the window said would start
    project: str | None = None  # rules that a running session cannot leave, wherever its folder is
    parent_id: str | None = None  # for a task, the session that asks for it, if Picker started that
    parent: Plan | None = None
    title: str | None = None
    resumed: Plan | None = None  # the plan of the session that the request carries on
    command: tuple[str, ...] = ()  # the program of `picker exec`
    attached: tuple[Attachment, ...] = ()  # the files in the history of the chat that is carried on

    @classmethod
    def resuming(
        cls, plan: Plan, door: Door, shown: Plan | None = None, attached: tuple[Attachment, ...] = ()
    ) -> "Caller":
        return cls(door, Path(plan.folder), shown, plan.project, resumed=plan, attached=attached)
