"""Git worktrees under Picker's data folder, so that a session can work beside the user's checkout."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from picker.errors import GitError, PickerError
from picker.system.checkouts import origins_of, record_origin
from picker.system.programs import NO_WINDOW, find_executable
from picker.system.shell import child_environment

# Set inside a git hook, these would point every command at that repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class KeptWorktree(NamedTuple):
    folder: str
    branch: str  # empty if git cannot tell


def check_repository(folder: Path, env: Mapping[str, str]) -> None:
    """Raise what `create_worktree` would, and create nothing."""
    _top_of(folder, env)


def create_worktree(data: Path, folder: Path, env: Mapping[str, str]) -> Path:
    """Check out the folder's commit on a new branch. Returns the same subfolder in the new worktree."""
    top = _top_of(folder, env)
    name = os.urandom(4).hex()
    worktree = _root(data) / f"{top.name}-{name}"
    # Git cannot have both a branch "picker" and branches under "picker/".
    branch = f"picker-{name}" if _branches(top, env, "picker") else f"picker/{name}"
    try:
        worktree.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _git(top, env, "worktree", "add", "--quiet", "-b", branch, str(worktree), "HEAD")
        record_origin(worktree, top)
        inside = worktree / folder.resolve().relative_to(top)
        inside.mkdir(parents=True, exist_ok=True)  # git has no record of an empty or untracked folder
    except (GitError, OSError) as error:
        # A hook can fail after the checkout. No session has been in it, so it holds no work.
        for undo in (("worktree", "remove", "--force", str(worktree)), ("branch", "-D", branch)):
            with suppress(GitError):
                _git(top, env, *undo)
        raise PickerError(f"a worktree of {top} could not be created: {error}") from error
    return inside


def worktree_around(data: Path, folder: Path) -> Path | None:
    """The worktree of Picker's that the folder is in."""
    root, folder = _root(data), folder.resolve()
    return root / folder.relative_to(root).parts[0] if root in folder.parents else None


def all_worktrees(data: Path) -> list[Path]:
    return sorted(_root(data).glob("*/"))


def work_in(worktree: Path, env: Mapping[str, str]) -> KeptWorktree | None:
    """None only if git says that the worktree is still as it was created."""
    branch = ""
    with suppress(GitError):
        branch = _own_branch(worktree, env)
        every_change = ("--porcelain", "--ignored", "--untracked-files=all", "--ignore-submodules=none")
        changes = _git(worktree, env, "status", *every_change)
        # A lower-case tag or an S marks a file whose changes `status` has been told not to show.
        is_hiding = any(
            line[0].islower() or line[0] == "S" for line in _git(worktree, env, "ls-files", "-v").splitlines()
        )
        # Its log holds every commit that it was ever on, also those that a reset has left behind.
        visited = set(_git(worktree, env, "reflog", "--format=%H", "HEAD").split())
        tips = set(_git(worktree, env, "rev-parse", "HEAD", branch).split())
        if not (changes or is_hiding) and len(visited) == 1 and tips == visited:
            return None
    with suppress(GitError):
        branch = _git(worktree, env, "branch", "--show-current") or branch
    return KeptWorktree(str(worktree), branch)


def remove_if_unused(data: Path, folder: Path, env: Mapping[str, str]) -> bool:
    """Remove the worktree that the folder is in, if it is Picker's and still as it was created."""
    worktree = worktree_around(data, folder)
    if worktree is None or work_in(worktree, env):
        return False
    try:
        branch = _own_branch(worktree, env)
        repository = Path(_git(worktree, env, "rev-parse", "--path-format=absolute", "--git-common-dir"))
        _git(repository, env, "worktree", "remove", str(worktree))
    except GitError:
        return False
    with suppress(GitError):
        _git(repository, env, "branch", "-D", branch)
    return True


def main_checkout(folder: Path) -> Path | None:
    """For a folder in a linked worktree, the matching folder in the checkout that it was made from."""
    origins = origins_of(folder)
    return next((origin for origin in origins if origin.is_dir()), origins[0] if origins else None)


def _root(data: Path) -> Path:
    return (data / "worktrees").resolve()


def _own_branch(worktree: Path, env: Mapping[str, str]) -> str:
    return _branches(worktree, env, f"picker?{worktree.name.rpartition('-')[2]}")


def _branches(folder: Path, env: Mapping[str, str], pattern: str) -> str:
    return _git(folder, env, "branch", "--list", "--ignore-case", "--format=%(refname:lstrip=2)", pattern)


def _top_of(folder: Path, env: Mapping[str, str]) -> Path:
    try:
        top = Path(_git(folder, env, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        raise PickerError(
            f"a worktree needs a git repository, and {folder} is not in one: {error}"
        ) from error
    try:
        _git(top, env, "rev-parse", "--verify", "HEAD")
    except GitError as error:
        raise PickerError(f"a worktree needs a commit to start from, and {top} has none") from error
    return top


def _git(folder: Path, env: Mapping[str, str], *arguments: str) -> str:
    import subprocess

    if not (git := find_executable("git", env)):
        raise GitError("git is not installed")
    result = subprocess.run(
        [git, "-C", str(folder), *arguments],
        env={name: value for name, value in child_environment(env).items() if name not in _REDIRECTIONS},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=NO_WINDOW,
    )
    if result.returncode != 0:
        said = result.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(said or f"git exited with status {result.returncode}")
    return os.fsdecode(result.stdout).rstrip("\r\n")
