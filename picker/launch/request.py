"""What a door asks the gate for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from picker.config.settings import Payer
from picker.launch.plan import Plan

Door = Literal["window", "cli", "file", "http", "task"]


@dataclass(frozen=True)
class Request:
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
    dry_run: bool = False


class Caller(NamedTuple):
    """What the door knows, and a request cannot claim."""

    door: Door
    folder: Path  # where to start when the request names no project
    shown: Plan | None = None  # what the window said would start
    parent_id: str | None = None  # for a task, the session that asks for it
    parent: Plan | None = None
    resumes: str | None = None  # the session to carry on, in place of a new one
    title: str | None = None
