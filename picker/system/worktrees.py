"""Git worktrees under Picker's data folder, so that a session can work beside the user's checkout."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from picker.errors import GitError, PickerError
from picker.system.programs import NO_WINDOW, find_executable
from picker.system.shell import child_environment

_BRANCH_PREFIX = "picker/"
# Set inside a git hook, these would point every command at that repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def check_repository(folder: Path, env: Mapping[str, str]) -> None:
    """Raise what `create_worktree` would, and create nothing."""
    _top_of(folder, env)


def create_worktree(data: Path, folder: Path, env: Mapping[str, str]) -> Path:
    """Check out the folder's commit on a new branch. Returns the same subfolder in the new worktree."""
    top = _top_of(folder, env)
    name = os.urandom(4).hex()
    worktree = _root(data) / f"{top.name}-{name}"
    try:
        worktree.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _git(top, env, "worktree", "add", "--quiet", "-b", _BRANCH_PREFIX + name, str(worktree), "HEAD")
        inside = worktree / folder.resolve().relative_to(top)
        inside.mkdir(parents=True, exist_ok=True)  # git has no record of an empty or untracked folder
    except (GitError, OSError) as error:
        # A hook can fail after the checkout. No session has been in it, so it holds no work.
        for undo in (
            ("worktree", "remove", "--force", str(worktree)),
            ("branch", "-D", _BRANCH_PREFIX + name),
        ):
            with suppress(GitError):
                _git(top, env, *undo)
        raise PickerError(f"a worktree of {top} could not be created: {error}") from error
    return inside


def remove_if_unused(data: Path, folder: Path, env: Mapping[str, str]) -> bool:
    """Remove the worktree that the folder is in, if it is Picker's and still as it was created."""
    root, folder = _root(data), folder.resolve()
    if root not in folder.parents:
        return False
    worktree = root / folder.relative_to(root).parts[0]
    branch = _BRANCH_PREFIX + worktree.name.rpartition("-")[2]
    try:
        changes = _git(
            worktree,
            env,
            "status",
            "--porcelain",
            "--ignored",
            "--untracked-files=all",
            "--ignore-submodules=none",
        )
        # A lower-case tag or an S marks a file whose changes `status` has been told not to show.
        is_hiding = any(
            line[0].islower() or line[0] == "S" for line in _git(worktree, env, "ls-files", "-v").splitlines()
        )
        # Its log holds every commit that it was ever on, also those that a reset has left behind.
        visited = set(_git(worktree, env, "reflog", "--format=%H", "HEAD").split())
        tips = set(_git(worktree, env, "rev-parse", "HEAD", branch).split())
        if changes or is_hiding or len(visited) != 1 or tips != visited:
            return False
        repository = Path(_git(worktree, env, "rev-parse", "--path-format=absolute", "--git-common-dir"))
        _git(repository, env, "worktree", "remove", str(worktree))
    except GitError:
        return False
    with suppress(GitError):
        _git(repository, env, "branch", "-D", branch)
    return True


def main_checkout(folder: Path) -> Path | None:
    """For a folder in a linked worktree, the matching folder in the main checkout."""
    folder = folder.resolve()
    for top in (folder, *folder.parents):
        # A repository or a submodule on the way has no `commondir`, and may itself lie in a worktree.
        with suppress(OSError, ValueError):
            own = top / (top / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
            common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
            # The repository must name it too, or any folder could claim a project's consent with one file.
            named = own / (own / "gitdir").read_text("utf-8").strip()
            if own.resolve().parent == common / "worktrees" and named.resolve() == top / ".git":
                checkout = common.parent if common.name == ".git" else common
                return checkout / folder.relative_to(top)
    return None


def _root(data: Path) -> Path:
    return (data / "worktrees").resolve()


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
