"""What Picker needs from a coding agent. Each agent's file fills this in."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from picker.catalog.abilities import Abilities, Login


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Ask(Protocol):
    """Runs the agent's executable for a short while, without a terminal."""

    def __call__(self, *arguments: str, stdin: str = "") -> Output: ...


class Agent(ABC):
    abilities: Abilities

    @abstractmethod
    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        """The files that change when the user signs in or out."""

    @abstractmethod
    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        """The credentials that the agent itself has stored, each with the models that it lists."""


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("USERPROFILE") or env.get("HOME") or Path.home())


def folder_from(env: Mapping[str, str], variable: str, default: str) -> Path:
    """The folder that the variable names, else the default one under the user's home."""
    return Path(env[variable]) if env.get(variable) else home(env) / default


def json_object(text: str | bytes) -> dict[str, Any]:
    """The object in the text. Agents mix warnings into their JSON, so anything else is an empty one."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def json_file(path: Path) -> dict[str, Any]:
    try:
        return json_object(path.read_bytes())
    except OSError:
        return {}
