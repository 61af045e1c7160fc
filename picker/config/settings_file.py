"""Reading `config.toml`, with the line of whatever is wrong in it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from picker.config.paths import Paths
from picker.config.settings import Settings, build_settings
from picker.config.text_files import validate_once
from picker.errors import FileError, InvalidValueError, KeyPath
from picker.system.files import expand_home
from picker.validation import did_you_mean

# Spaces around these values mean something; around any other they are a slip.
_VERBATIM = ("system_prompt", "args", "api_key_command", "terminal")


def parse_settings(text: str, paths: Paths, agent_names: Sequence[str]) -> Settings:
    try:
        table = _tidy(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(paths.settings, text, error) from error
    with locating(paths.settings, text):
        if table:
            validate_once(Settings, table, text, paths.cache)
        settings = build_settings(table)
        _check_agents(settings, agent_names)
        _check_folders(settings)
    return settings


@contextmanager
def locating(path: Path, text: str) -> Iterator[None]:
    """Gives a bad value the file and line that it stands on."""
    try:
        yield
    except InvalidValueError as error:
        raise FileError(path, str(error), _line_of(error.key_path, text)) from error


def _syntax_error(path: Path, text: str, error: tomllib.TOMLDecodeError) -> FileError:
    import unicodedata

    cause, _, place = str(error).rpartition(" (at ")
    found = re.match(r"line (\d+), column (\d+)", place)
    if found is None:
        return FileError(path, cause, len(text.splitlines()))
    # Curly quotes and no-break spaces come along with pasted text, and look right.
    letter = text.split("\n")[int(found[1]) - 1][int(found[2]) - 1 :][:1]
    culprit = (
        "" if letter.isascii() else f": there is a {unicodedata.name(letter, 'strange character').lower()}"
    )
    return FileError(path, cause + culprit, int(found[1]))


def _tidy(value: Any, key: str = "") -> Any:
    if key in _VERBATIM and not isinstance(value, dict):
        return value
    if isinstance(value, dict):
        return {name.strip(): _tidy(item, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [item for item in map(_tidy, value) if item != ""]
        return (
            [{"id": item} if isinstance(item, str) else item for item in items] if key == "models" else items
        )
    return value.strip() if isinstance(value, str) else value


def _check_agents(settings: Settings, agent_names: Sequence[str]) -> None:
    named: dict[KeyPath, str | None] = {("default_agent",): settings.default_agent}
    for name, project in settings.projects.items():
        named["projects", name, "agent"] = project.agent
        for preset_name, preset in project.presets.items():
            named["projects", name, "presets", preset_name, "agent"] = preset.agent
    for key_path, agent in named.items():
        if agent is not None and agent not in agent_names:
            raise InvalidValueError(key_path, f"unknown agent; {did_you_mean(agent, list(agent_names))}")
    for alias in settings.aliases:
        if alias in agent_names:
            raise InvalidValueError(("aliases", alias), "an agent's name cannot be an alias")


def _check_folders(settings: Settings) -> None:
    for name, project in settings.projects.items():
        if not project.path or "\0" in project.path or not expand_home(project.path).is_absolute():
            raise InvalidValueError(("projects", name, "path"), 'needs a full path, as in "~/src/shop"')


def _line_of(key_path: KeyPath, text: str) -> int | None:
    """The first line that mentions the key and by whose end the file has defined it."""
    lines = text.split("\n")
    for depth in range(len(key_path), 0, -1):  # a missing key is reported at its table
        key = key_path[depth - 1]
        for number, line in enumerate(lines, 1):
            is_mentioned = isinstance(key, str) and re.search(
                rf"(?<![\w-]){re.escape(key)}[\"' ]*[=.\]]", line
            )
            if (
                is_mentioned
                and not line.lstrip().startswith("#")
                and _defines(lines, number, key_path[:depth])
            ):
                return number
    return None


def _defines(lines: list[str], number: int, key_path: KeyPath) -> bool:
    # A value may run on for some lines, or the line may stand inside an open list.
    for end in range(number, len(lines) + 1):
        for closing in ("", "\n]"):
            with suppress(tomllib.TOMLDecodeError):
                value = _tidy(tomllib.loads("\n".join(lines[:end]) + "\n" + closing))
                try:
                    for key in key_path:
                        value = value[key]
                except (LookupError, TypeError):
                    return False
                return True
    return False
