"""A session's own home for Gemini CLI, which shares all but the settings and the history with the user's."""

import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# A link to a lock can never be released, and Gemini CLI would wait for it with a blank screen.
_NOT_SHARED = ("settings.json", "tmp", "history", "projects.json*", "*.lock")


def share_users_files(users: Path, home: Path, written: Collection[str]) -> None:
    """`written` names what Picker has put there in place of the user's."""
    shared = [entry for entry in users.glob("*") if not any(map(entry.match, (*_NOT_SHARED, *written)))]
    for entry in (*shared, users.parent / ".env", users.parent / ".agents"):
        link = home / entry.relative_to(users.parent)
        with suppress(OSError):
            target = entry.resolve(strict=True)
            if link.is_file() and not link.samefile(target):  # from an earlier run, and since replaced
                link.unlink()
            if not link.exists():
                _link(link, target)


def _link(link: Path, target: Path) -> None:
    """Windows allows symbolic links only in Developer Mode, and hard ones only within a drive."""
    try:
        link.symlink_to(target, target.is_dir())
    except OSError:
        if target.is_file():
            try:
                link.hardlink_to(target)
            except OSError:
                shutil.copy2(target, link)
        elif sys.platform == "win32":
            import _winapi

            _winapi.CreateJunction(str(target), str(link))
