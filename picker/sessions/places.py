"""Where a session works, in a word: its project, or else its folder's name."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from picker.config.paths import Paths
from picker.store.sessions import Session
from picker.system.checkouts import origins_of
from picker.system.worktrees import worktree_around


def place_of(paths: Paths, session: Session) -> str:
    return places_of_sessions(paths, [session])[session.id]


def places_of_sessions(paths: Paths, sessions: Iterable[Session]) -> dict[str, str]:
    """By id. A worktree of Picker's stands for the checkout that it was made from."""
    own = f"{paths.data.resolve()}{os.sep}"

    @cache
    def name_of(folder: str) -> str:
        path = Path(folder)
        # A subfolder has the same name in both, and most folders need no look at the disk.
        if not folder.startswith(own) or worktree_around(paths.data, path) != path:
            return path.name or folder
        origins = origins_of(path)
        # A worktree that has gone is known only by its name, which is the checkout's and a suffix.
        return origins[0].name if origins else path.name.rpartition("-")[0]

    return {session.id: session.project or name_of(session.folder) for session in sessions}
