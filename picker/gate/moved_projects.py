"""Knowing a project's folder again after it is renamed, since its rules stay behind at the old path."""

import json
from contextlib import suppress
from pathlib import Path

from picker.config.paths import Paths
from picker.config.settings import Settings
from picker.errors import Refusal
from picker.state.projects import Project, lost_projects, projects_on
from picker.system.files import expand_home, write_atomically


def check_not_moved(paths: Paths, settings: Settings, project: Project) -> None:
    """Refuses a folder that was a project's, or lies in one, while that project's path leads nowhere."""
    identities = _note_folders(paths, settings)
    for name in lost_projects(settings).keys() - {project.name}:
        path = settings.projects[name].path or ""
        for folder in (project.folder, *project.folder.parents) if identities[path] else ():
            if _identity(folder) == identities[path] and not projects_on(settings, folder):
                raise Refusal(
                    "project_not_available",
                    f"{name}'s folder seems to have moved from {path} to {folder}, without its rules",
                    remedy=f"correct projects.{name}.path, or remove the project",
                )


def _note_folders(paths: Paths, settings: Settings) -> dict[str, list[int] | None]:
    """For each project's path, which folder was last seen there."""
    noted = {}
    with suppress(OSError, ValueError, TypeError):
        noted = dict(json.loads(paths.project_folders.read_bytes()))
    places = (rules.path or "" for rules in settings.projects.values())
    identities = {path: _identity(expand_home(path)) or noted.get(path) for path in places}
    if identities != noted:
        with suppress(OSError):
            write_atomically(paths.project_folders, json.dumps(identities).encode())
    return identities


def _identity(folder: Path) -> list[int] | None:
    with suppress(OSError, ValueError):
        status = folder.stat()
        return [status.st_dev, status.st_ino]
    return None
