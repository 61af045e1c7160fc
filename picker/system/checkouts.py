"""Which checkout a linked git worktree stands for. It reads git's files and runs nothing."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# In git's own folder for the worktree, so that it goes when the worktree does.
_ORIGIN = "picker-origin"


def origins_of(folder: Path) -> list[Path]:
    """For a folder in a linked worktree, the matching folder in each checkout that it may stand for, best first."""
    folder = folder.resolve()
    for top in (folder, *folder.parents):
        # A repository or a submodule on the way has no `commondir`, and may itself lie in a worktree.
        with suppress(OSError, ValueError):
            own = _named_in(top / ".git")
            common = _named_in(own / "commondir")
            # The repository must name it too, or any folder could claim a project's consent with one file.
            if own.parent == common / "worktrees" and _named_in(own / "gitdir") == top / ".git":
                return [checkout / folder.relative_to(top) for checkout in _checkouts(top, own, common)]
    return []


def in_separate_git_folder(folder: Path) -> list[Path]:
    """How `origins_of` spells a folder of a clone whose git folder lies elsewhere, and does not name the clone."""
    for top in (folder, *folder.parents):
        with suppress(OSError, ValueError):
            return [_named_in(top / ".git") / folder.relative_to(top)]
        if os.path.lexists(top / ".git"):
            break
    return []


def record_origin(worktree: Path, checkout: Path) -> None:
    """Git does not note which of a repository's checkouts a worktree was made from."""
    with suppress(OSError):  # one of Picker's own may go first, so its origin is passed on
        checkout = _named_in(_named_in(checkout / ".git") / _ORIGIN)
    (_named_in(worktree / ".git") / _ORIGIN).write_bytes(os.fsencode(checkout))


def _checkouts(top: Path, own: Path, common: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield _named_in(own / _ORIGIN)
    config = ""
    with suppress(OSError):
        config = os.fsdecode((common / "config").read_bytes())
    if submodule := re.search(r'^\s*worktree = "?(.+?)"?\s*$', config, re.MULTILINE):
        yield (common / submodule[1]).resolve()
    elif re.search(r"^\s*bare = true", config, re.MULTILINE):
        linked = []
        for entry in sorted(common.glob("worktrees/*/gitdir")):
            with suppress(OSError):
                linked.append(_named_in(entry).parent)
        # Picker names a worktree after its origin.
        others = (checkout for checkout in linked if checkout != top)
        yield from sorted(others, key=lambda checkout: not top.name.startswith(f"{checkout.name}-"))
    yield common.parent if common.name == ".git" else common


def _named_in(file: Path) -> Path:
    """The path that one of git's one-line files holds."""
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
