"""Which project's rules hold in a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from picker.config.settings import ProjectSettings, Settings
from picker.errors import Refusal
from picker.system.checkouts import in_separate_git_folder, origins_of
from picker.system.files import expand_home
from picker.text import strip_controls, truncate_name


class Project(NamedTuple):
    folder: Path  # where a session starts
    name: str | None = None  # None outside every registered project
    rules: ProjectSettings = ProjectSettings()


def project_at(settings: Settings, folder: Path, known_as: str | None = None) -> Project:
    """The project that a session was started in, else the innermost around the folder.

    Its rules hold through symlinks and in its worktrees.
    """
    real = folder.resolve()
    if known_as in settings.projects:
        return Project(real, known_as, settings.projects[known_as])
    roots = [
        (spelling, name)
        for name, rules in settings.projects.items()
        for spelling in (
            Path(os.path.realpath(_root(rules))),
            _root(rules),
            *in_separate_git_folder(_root(rules)),
        )
    ]
    for place in (real, folder.absolute(), *origins_of(real)) if roots else ():
        if around := [(len(root.parts), name) for root, name in roots if place.is_relative_to(root)]:
            name = max(around, key=lambda found: found[0])[1]
            return Project(real, name, settings.projects[name])
    return Project(real)


def find_project(
    settings: Settings, name_or_folder: str | None, here: Path, known_as: str | None = None
) -> Project:
    if name_or_folder in settings.projects:
        rules = settings.projects[name_or_folder]
        if lost := lost_projects(settings).get(name_or_folder):
            raise Refusal("project_not_available", lost)
        return Project(_root(rules).resolve(), name_or_folder, rules)
    try:
        folder = here / expand_home(name_or_folder or "")
        if folder.is_dir():
            # With ".." left in, a path could seem to lie inside a project that it has left.
            return project_at(settings, folder.resolve() if ".." in folder.parts else folder, known_as)
    except (OSError, RuntimeError, ValueError):
        pass  # a name too long for a path, a circle of links, or a NUL
    raise Refusal(
        "project_not_available",
        f'there is no project or folder "{truncate_name(name_or_folder or str(here))}"',
    )


def check_folder_name(folder: Path) -> None:
    """The history, and agents' own files, can hold only UTF-8."""
    try:
        str(folder).encode()
    except UnicodeEncodeError:
        why = f"the name of {strip_controls(str(folder))} is not UTF-8"
        raise Refusal("project_not_available", why, remedy="rename it to start a session there") from None


def lost_projects(settings: Settings) -> dict[str, str]:
    """Each project whose folder is gone, and a sentence that says so."""
    return {
        name: f"{name}'s folder, {rules.path}, does not exist, so its rules hold nowhere"
        for name, rules in settings.projects.items()
        if not os.path.isdir(_root(rules))  # noqa: PTH112 - pathlib raises for a folder that may not be entered
    }


def projects_on(settings: Settings, folder: Path) -> list[str]:
    """Those whose own folder this is, however it is spelled. The first one's rules hold there."""
    real = os.path.realpath(folder)
    return [name for name, rules in settings.projects.items() if os.path.realpath(_root(rules)) == real]


def shadowed_projects(settings: Settings) -> dict[str, str]:
    """Each project whose folder is an earlier one's, and a sentence that says so."""
    return {
        name: f"{name}'s folder, {rules.path}, is also {first}'s, so {name}'s rules hold only when it is named"
        for name, rules in settings.projects.items()
        if (first := projects_on(settings, _root(rules))[0]) != name
    }


def _root(rules: ProjectSettings) -> Path:
    return expand_home(rules.path or "")
