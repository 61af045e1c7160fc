"""Git worktrees under Picker's data folder, so that a session can work beside the user's checkout."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from picker.errors import GitError, PickerError
from picker.system.checkouts import origins_of, record_origin
from picker.system.files import write_atomically
from picker.system.git import Git, is_checkout, remove_folder
from picker.system.losses import Losses, losses_in

Outcome = Literal["", "unused", "merged", "discarded"]

_LONGEST_NAME = 40
_LONGEST_WORD = 20  # anything longer is more likely a key or a hash


class Worktree(NamedTuple):
    """What is known of one. That outlasts its folder, so that its sessions can still be resumed."""

    folder: Path
    origin: Path | None  # the checkout that it was made from; None if git cannot tell
    branch: str
    start: str  # the commit that it was made from
    base: str = ""  # the branch that the origin was on, if any
    outcome: Outcome = ""

    def save(self) -> None:
        fields = json.dumps([self.origin and str(self.origin), *self[2:]])
        write_atomically(_record_of(self.folder), fields.encode())


class KeptWorktree(NamedTuple):
    folder: str
    branch: str  # empty if git cannot tell


def check_repository(folder: Path, env: Mapping[str, str]) -> None:
    """Raise what `create_worktree` would, and create nothing."""
    _top_of(folder, env)


def create_worktree(data: Path, folder: Path, env: Mapping[str, str], purpose: str = "") -> Path:
    """Check out the folder's commit on a new branch. Returns the same subfolder in the new worktree."""
    top, mark = _top_of(folder, env), os.urandom(4).hex()
    worktree = _root(data) / f"{top.name}-{mark}"
    inside = worktree / folder.resolve().relative_to(top)
    _check_out(Git(top, env), worktree, inside, _branch_words(purpose) or mark)
    return inside


def restore_worktree(worktree: Worktree, inside: Path, env: Mapping[str, str]) -> None:
    """Make a removed one again, at the same path, by which agents find their histories."""
    if worktree.folder.exists() or not worktree.origin:
        if worktree.outcome:
            worktree._replace(outcome="").save()
        return
    git = Git(worktree.origin, env)
    git.ask("worktree", "remove", str(worktree.folder))  # git's note of one that was deleted by hand
    has_branch = not worktree.outcome and _branches(git, worktree.branch)
    name = worktree.branch[len("picker/") :] or "resumed"
    _check_out(git, worktree.folder, inside, name, worktree if has_branch else None)


def worktree_around(data: Path, folder: Path) -> Path | None:
    """The worktree of Picker's that the folder is in."""
    root, folder = _root(data), folder.resolve()
    return root / folder.relative_to(root).parts[0] if root in folder.parents else None


def find_worktree(data: Path, folder: Path, env: Mapping[str, str]) -> Worktree | None:
    """The one that the folder is in, or was."""
    top = worktree_around(data, folder)
    return _described(top, env) if top else None


def all_worktrees(data: Path) -> list[Path]:
    return sorted(_root(data).glob("*/"))


def losses_of(worktree: Worktree, env: Mapping[str, str]) -> Losses:
    """What would go with the worktree and its branch."""
    try:
        return losses_in(Git(worktree.folder, env), worktree.origin, worktree.start, worktree.branch)
    except (GitError, OSError) as error:
        return Losses([], [], [], unknown=str(error))


def work_in(folder: Path, env: Mapping[str, str]) -> KeptWorktree | None:
    """None only if git says that the worktree has nothing to merge, and nothing to lose."""
    worktree, git = _described(folder, env), Git(folder, env)
    if worktree and worktree.origin and losses_of(worktree, env).is_nothing:
        head = git.ask("rev-parse", "HEAD")
        if head and (head == worktree.start or git.at(worktree.origin).is_ancestor(head, "HEAD")):
            return None
    return KeptWorktree(
        str(folder), git.ask("branch", "--show-current") or (worktree.branch if worktree else "")
    )


def remove_if_unused(data: Path, folder: Path, env: Mapping[str, str]) -> bool:
    """Remove the worktree that the folder is in, if it is Picker's and holds no work."""
    worktree = find_worktree(data, folder, env)
    if worktree is None or work_in(worktree.folder, env):
        return False
    try:
        has_moved = Git(worktree.folder, env)("rev-parse", "HEAD") != worktree.start
        remove_worktree(worktree, env, "merged" if has_moved else "unused")
    except (GitError, OSError):
        return False
    return True


def remove_worktree(worktree: Worktree, env: Mapping[str, str], outcome: Outcome) -> None:
    """With its branch, and whatever either holds."""
    git = Git(worktree.folder, env)
    worktree.save()
    if is_checkout(worktree.folder) and (common := git.ask("rev-parse", "--git-common-dir")):
        git = git.at((worktree.folder / common).resolve())
        git("worktree", "remove", "--force", str(worktree.folder))
        git.ask("branch", "-D", worktree.branch)
    else:  # its repository has gone
        remove_folder(worktree.folder)
    worktree._replace(outcome=outcome).save()


def forget_if_removed(folder: Path) -> None:
    """For a worktree that no session needs any more."""
    if not folder.exists():
        _record_of(folder).unlink(missing_ok=True)


def main_checkout(folder: Path) -> Path | None:
    """For a folder in a linked worktree, the matching folder in the checkout that it was made from."""
    for top in (folder, *folder.parents):
        if not top.exists() and (removed := _recorded(top)) and removed.origin:
            return removed.origin / folder.relative_to(top)
    origins = origins_of(folder)
    return next((origin for origin in origins if origin.is_dir()), origins[0] if origins else None)


def _check_out(git: Git, folder: Path, inside: Path, name: str, earlier: Worktree | None = None) -> None:
    branch = ""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        start = git("rev-parse", "HEAD")
        branch = "" if earlier else _new_branch(git, name, start)
        git("worktree", "add", "--quiet", str(folder), earlier.branch if earlier else branch)
        record_origin(folder, git.folder)
        _clone_submodules(git.at(folder), git.folder)
        inside.mkdir(parents=True, exist_ok=True)  # git has no record of an empty or untracked folder
        if not earlier:
            origin = main_checkout(folder) or git.folder
            Worktree(
                folder, origin, branch, start, git.at(origin).ask("branch", "--show-current") or ""
            ).save()
    except (GitError, OSError) as error:
        # A hook can fail after the checkout. No session has been in it, so it holds no work.
        git.ask("worktree", "remove", "--force", str(folder))
        if branch:
            git.ask("branch", "-D", branch)
        raise PickerError(f"a worktree of {git.folder} could not be created: {error}") from error


def _branch_words(purpose: str) -> str:
    """The first few words of a prompt."""
    name = ""
    for written in purpose[:1000].lower().split():
        word = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", written)))
        if word and len(word) <= _LONGEST_WORD:
            if len(name) + len(word) > _LONGEST_NAME:
                break
            name += f"{word}-"
    return name.removesuffix("-")


def _new_branch(git: Git, name: str, start: str) -> str:
    # Git cannot have both a branch "picker" and branches under "picker/".
    stem = f"picker-{name}" if _branches(git, "picker") else f"picker/{name}"
    numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    while True:
        branch = next(numbered)
        try:
            git("branch", "--no-track", branch, start)
        except GitError:
            if not _branches(git, branch, f"{branch}/*"):
                raise
        else:
            return branch


def _clone_submodules(git: Git, origin: Path) -> None:
    """Those that the origin has checked out, from there, so that no network is needed.

    `git submodule` would write to the settings that the worktree shares with the origin.
    """
    for path, commit in git.submodules().items():
        source, clone = git.at(origin / path), git.at(git.folder / path)
        if is_checkout(source.folder) and source.ask("cat-file", "-e", commit) is not None:
            git("clone", "--quiet", "--no-checkout", "--origin=origin", str(source.folder), str(clone.folder))
            clone("checkout", "--quiet", "--detach", commit)
            if url := source.ask("remote", "get-url", "origin"):
                clone("remote", "set-url", "origin", "--", url)
            _clone_submodules(clone, source.folder)


def _described(folder: Path, env: Mapping[str, str]) -> Worktree | None:
    """One that has no record is known by its folder's name, which ends as its branch's does."""
    if (recorded := _recorded(folder)) or not folder.exists():
        return recorded
    git, branch, start = Git(folder, env), "", ""
    with suppress(GitError):
        branch = _branches(git, f"picker?{folder.name.rpartition('-')[2]}")
        start = git("reflog", "--format=%H", "HEAD").rpartition("\n")[2]
    return Worktree(folder, main_checkout(folder), branch, start)


def _recorded(folder: Path) -> Worktree | None:
    with suppress(OSError, ValueError):
        origin, *rest = json.loads(_record_of(folder).read_bytes())
        return Worktree(folder, origin and Path(origin), *rest)
    return None


def _record_of(folder: Path) -> Path:
    return folder.parent.with_name(f"{folder.parent.name}-records") / f"{folder.name}.json"


def _root(data: Path) -> Path:
    return (data / "worktrees").resolve()


def _branches(git: Git, *patterns: str) -> str:
    return git("branch", "--list", "--ignore-case", "--format=%(refname:lstrip=2)", *patterns)


def _top_of(folder: Path, env: Mapping[str, str]) -> Path:
    try:
        top = Path(Git(folder, env)("rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        raise PickerError(
            f"a worktree needs a git repository, and {folder} is not in one: {error}"
        ) from error
    if not Git(top, env).ask("rev-parse", "--verify", "HEAD"):
        raise PickerError(f"a worktree needs a commit to start from, and {top} has none")
    return top
