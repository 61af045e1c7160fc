"""Which project's rules hold in a folder."""

from pathlib import Path
from typing import NamedTuple

from picker.config.settings import ProjectSettings, Settings
from picker.errors import Refusal
from picker.system.worktrees import main_checkout
from picker.text import truncate_name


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
        for spelling in (_root(rules).resolve(), _root(rules))
    ]
    for place in (real, folder.absolute(), main_checkout(real)) if roots else ():
        if around := [
            (len(root.parts), name) for root, name in roots if place and place.is_relative_to(root)
        ]:
            name = max(around, key=lambda found: found[0])[1]
            return Project(real, name, settings.projects[name])
    return Project(real)


def find_project(
    settings: Settings, name_or_folder: str | None, here: Path, known_as: str | None = None
) -> Project:
    if name_or_folder in settings.projects:
        rules = settings.projects[name_or_folder]
        if not _root(rules).is_dir():
            raise Refusal("project_not_available", f"{name_or_folder}'s folder, {rules.path}, does not exist")
        return Project(_root(rules).resolve(), name_or_folder, rules)
    try:
        folder = here / Path(name_or_folder or "").expanduser()
        if folder.is_dir():
            # With ".." left in, a path could seem to lie inside a project that it has left.
            return project_at(settings, folder.resolve() if ".." in folder.parts else folder, known_as)
    except (OSError, RuntimeError):
        pass  # a name too long for a path, or "~someone" who does not exist
    raise Refusal(
        "project_not_available",
        f'there is no project or folder "{truncate_name(name_or_folder or str(here))}"',
    )


def _root(rules: ProjectSettings) -> Path:
    return Path(rules.path or "").expanduser()
