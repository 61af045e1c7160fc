"""What exists only in a worktree, and would go with it."""

import os
from pathlib import Path
from typing import NamedTuple

from picker.errors import GitError
from picker.system.git import Git, is_checkout

# Tools leave these by themselves, and make them again. Running the tests once must not keep a worktree for ever.
_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"})


class Losses(NamedTuple):
    files: list[str]  # changed or new, and not committed
    ignored: list[str]  # a folder stands for all in it
    commits: list[str]  # that no other branch or tag has: a short id and a subject
    unknown: str = ""  # why git cannot tell

    @property
    def is_nothing(self) -> bool:
        return not any(self)

    def is_within(self, named: "Losses") -> bool:
        """Whether someone who has agreed to lose those has agreed to these."""
        is_known = bool(named.unknown) or not self.unknown
        return is_known and all({*own} <= {*theirs} for own, theirs in zip(self[:3], named[:3], strict=True))

    def by_kind(self) -> dict[str, list[str]]:
        kinds = {
            "uncommitted file": self.files,
            "unmerged commit": self.commits,
            "ignored path": self.ignored,
        }
        return {kind: names for kind, names in kinds.items() if names}


def losses_in(git: Git, origin: Path | None, start: str, branch: str) -> Losses:
    """Of a worktree that was made from the commit `start`, and whose own `branch` goes with it."""
    _check_is_checkout(git)
    # Their logs hold every commit that they were ever on, also those that a reset has left behind.
    own = ["HEAD", *([f"refs/heads/{branch}"] if branch else [])]
    visited = [
        commit for name in own for commit in (git.ask("reflog", "--format=%H", name, "--") or "").split()
    ]
    # Nothing is safe on another worktree's branch, which goes by itself if it has no work of its own.
    elsewhere = ("--not", f"--exclude={branch}", "--exclude=picker[-/]*", "--branches", "--tags", "--remotes")
    return _with_files(git, origin, start, _commits(git, [*own, *visited], [start], *elsewhere))


def _in_submodule(git: Git, origin: Path | None, start: str) -> Losses:
    """It is a clone, so its branches and stashes go too."""
    _check_is_checkout(git)
    tips = git.at(origin).ask("rev-parse", "HEAD", "--all") if origin and is_checkout(origin) else None
    commits = _commits(git, [], [start, *(tips or "").split()], "--all", "--reflog", "--not", "--remotes")
    return _with_files(git, origin, start, commits)


def _with_files(git: Git, origin: Path | None, start: str, commits: list[str]) -> Losses:
    status = git.status("--ignored=matching", "--ignore-submodules=dirty")
    ignored = [
        path for path, letters in status.items() if letters == "!!" and _CACHES.isdisjoint(path.split("/"))
    ]
    files = [path for path, letters in status.items() if letters != "!!"]
    # A lower-case tag or an S marks a file whose changes `status` has been told not to show.
    hidden = (entry[2:] for entry in git.names("ls-files", "-v") if entry[0].islower() or entry[0] == "S")
    files += [path for path in hidden if os.path.lexists(git.folder / path)]
    for path in git.submodules():
        if is_checkout(folder := git.folder / path):
            pinned = git.ask("rev-parse", "--verify", f"{start}:{path}") if start else None
            inner = _in_submodule(git.at(folder), origin and origin / path, pinned or "")
            files += [f"{path}/{name}" for name in inner.files]
            ignored += [f"{path}/{name}" for name in inner.ignored]
            commits += [f"{commit} (in {path})" for commit in inner.commits]
        elif folder.is_dir() and any(folder.iterdir()):  # git does not look into one that is not checked out
            files.append(f"{path}/")
    return Losses(sorted(files), ignored, commits)


def _commits(git: Git, tips: list[str], kept: list[str], *options: str) -> list[str]:
    listed = "".join(f"{name}\n" for name in (*tips, *(f"^{commit}" for commit in kept if commit)))
    command = ("rev-list", "--oneline", "--ignore-missing", "--stdin", *options, "--")
    return git(*command, stdin=os.fsencode(listed)).splitlines()


def _check_is_checkout(git: Git) -> None:
    """Git would otherwise answer for a repository that lies around it."""
    if git("rev-parse", "--show-cdup"):
        raise GitError(f"{git.folder} is no longer a git checkout")
