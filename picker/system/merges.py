"""Bringing a worktree's work into the checkout that it was made from.

The result is put together away from both, and the checkout then only moves forward to it. So a merge that
cannot be made leaves no conflict markers, and nothing to abort.
"""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from picker.errors import GitError, PickerError
from picker.system.git import Git, copy_index, is_checkout
from picker.system.worktrees import Worktree
from picker.text import truncate_name

_NAMES_SHOWN = 8
_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
}
_STAND_IN = ("user.name=Picker", "user.email=picker@localhost")


class Merge(NamedTuple):
    into: str  # the branch
    files: list[str]  # that change there
    work: str  # the commit that holds all the worktree's work
    result: str  # the commit that the branch moves to


def preview_merge(worktree: Worktree, env: Mapping[str, str], into: str | None = None) -> Merge:
    """What `merge` would do, or the error that it would raise. It writes nothing."""
    git = Git(worktree.folder, env)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        target = _target(worktree, env, into)
        aside = git.with_objects(Path(scratch), git.path_of("objects"))
        return _prepare(worktree, aside, target, "A trial", signing=())


def merge(worktree: Worktree, env: Mapping[str, str], subject: str, into: str | None = None) -> Merge:
    """`subject` is for the commit of uncommitted work. `into` is needed for another branch than its base."""
    preview_merge(worktree, env, into)
    git, target = Git(worktree.folder, env), _target(worktree, env, into)
    signing = ("--gpg-sign",) if git.ask("config", "--bool", "commit.gpgSign") == "true" else ()
    ready = _prepare(worktree, git, target, subject, signing)
    moved = _fetch_submodules(git, target.git, worktree.branch, ready.files)
    # Git checks again that nothing is in the way, and no setting may turn this into anything else.
    forward = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
    target.git("merge", *forward, ready.result)
    for submodule, commit in moved:
        submodule.ask("checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit)
    git.ask("reset", "--quiet", "--mixed", ready.work, "--")
    return ready


def branch_at_origin(worktree: Worktree, env: Mapping[str, str]) -> str | None:
    """The one that a merge would change."""
    return (Git(worktree.origin, env).ask("branch", "--show-current") or None) if worktree.origin else None


class _Target(NamedTuple):
    git: Git
    branch: str
    commit: str


def _target(worktree: Worktree, env: Mapping[str, str], into: str | None) -> _Target:
    origin = worktree.origin
    if not (origin and is_checkout(origin) and is_checkout(worktree.folder)):
        raise PickerError("the checkout that this worktree was made from is no longer there")
    git = Git(origin, env)
    _check_finished(git, str(origin))
    _check_finished(git.at(worktree.folder), "the worktree")
    _check_inner_repositories(git.at(worktree.folder), origin)
    branch, wanted = branch_at_origin(worktree, env), into or worktree.base
    if not branch:
        raise PickerError(f"{origin} is on no branch; check one out there")
    if wanted and wanted != branch:
        raise PickerError(f"{origin} is on {branch}, not {wanted}; check that out, or merge into {branch}")
    return _Target(git, branch, git("rev-parse", "HEAD"))


def _check_finished(git: Git, place: str) -> None:
    own = Path(git("rev-parse", "--absolute-git-dir"))
    if doing := next((what for name, what in _UNFINISHED.items() if (own / name).exists()), None):
        raise PickerError(f"{place} is in the middle of {doing}; finish or abort that first")
    if git("ls-files", "--unmerged"):
        raise PickerError(f"{place} has conflicts that are not resolved")


def _prepare(worktree: Worktree, git: Git, target: _Target, subject: str, signing: tuple[str, ...]) -> Merge:
    if not (git.ask("var", "GIT_AUTHOR_IDENT") and git.ask("var", "GIT_COMMITTER_IDENT")):
        git = git._replace(settings=_STAND_IN)

    def commit(tree: str, message: str, *parents: str) -> str:
        return git(
            "commit-tree", *signing, *(f"-p{parent}" for parent in parents), tree, stdin=message.encode()
        )

    head, tree, start = git("rev-parse", "HEAD"), _working_tree(git), worktree.start
    work = head if tree == git("rev-parse", "HEAD^{tree}") else commit(tree, f"{subject}\n", head)
    if git.is_ancestor(start, work) and not git.is_ancestor(start, target.commit):
        # The branch lacks commits that the worktree began with, which a true merge would bring back.
        as_if_on_start = commit(f"{target.commit}^{{tree}}", "A trial", start)
        result = commit(_merged_tree(git, as_if_on_start, work, target), f"{subject}\n", target.commit)
    elif git.is_ancestor(target.commit, work):
        result = work
    else:
        tree = _merged_tree(git, target.commit, work, target)
        result = commit(tree, f"Merge branch '{worktree.branch}'\n", target.commit, work)
    changed = git.names("diff-tree", "-r", "--name-status", "--ignore-submodules=none", target.commit, result)
    if not changed:
        raise PickerError(f"there is nothing to merge: {target.branch} has all that the worktree has")
    _check_clear(target.git, dict(zip(changed[1::2], changed[::2], strict=True)))
    return Merge(target.branch, changed[1::2], work, result)


def _check_inner_repositories(git: Git, origin: Path) -> None:
    """Of each, git would commit a pointer and none of the files."""
    strays = [
        path[:-1] for path in git.names("ls-files", "--others", "--exclude-standard") if path[-1] == "/"
    ]
    declared = git.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    for path in (path for path in git.submodules() if is_checkout(git.folder / path)):
        if not (f"\n{path}\0" in declared or is_checkout(origin / path)):
            strays.append(path)
        elif git.at(git.folder / path).status():
            raise PickerError(f"the submodule {_listed([path])} has uncommitted work; commit it there first")
    if strays:
        raise PickerError(
            f"{_listed(strays)} is a repository of its own; make it plain files, or move it out"
        )


def _working_tree(git: Git) -> str:
    """The worktree's files as they are, but for the ignored ones."""
    with tempfile.TemporaryDirectory() as scratch:
        copy_index(git.path_of("index"), index := Path(scratch, "index"))
        git.with_index(index)("add", "--all")
        return git.with_index(index)("write-tree")


def _merged_tree(git: Git, ours: str, theirs: str, target: _Target) -> str:
    command = ("merge-tree", "--write-tree", "-z", "--name-only", ours, theirs)
    try:
        output = os.fsdecode(git.output(*command, statuses=(0, 1)))
    except GitError as error:
        if str(error).startswith("usage:"):
            raise PickerError(f"{target.branch} has moved on, and merging into it needs git 2.38") from None
        raise
    # Only a merge that is not clean has a section of messages, after an empty name.
    names, is_conflicted, _ = output.partition("\0\0")
    tree, *conflicts = names.removesuffix("\0").split("\0")
    if is_conflicted or not tree:
        raise PickerError(
            f"it conflicts with {target.branch} in {_listed(conflicts) or 'a folder that moved'}; "
            f"ask the agent to merge {target.branch} into its branch, and then try again"
        )
    return tree


def _check_clear(git: Git, changed: dict[str, str]) -> None:
    """That the checkout has no work of its own where files change. `changed` has git's letter for each."""
    dirty = {path.removesuffix("/") for path in git.status("--ignore-submodules=none")}
    blocked = dirty & changed.keys()
    for path in (path for path, letter in changed.items() if letter == "A"):
        # Ignored files are not in the status, and may stand where a new file or its folder is to go.
        for place in (path, *map(str, PurePosixPath(path).parents[:-1])):
            file = git.folder / place
            if (file.is_symlink() or file.is_file()) and changed.get(place) != "D":
                blocked.add(place)
        if (git.folder / path).is_dir():
            blocked.update(git.names("ls-files", "--others", "--", f":(literal){path}"))
    if blocked:
        raise PickerError(
            f"it would touch your uncommitted work in {_listed(blocked)}; commit or stash that first"
        )


def _fetch_submodules(git: Git, origin: Git, branch: str, changed: list[str]) -> list[tuple[Git, str]]:
    """The origin's submodules that the merge points to another commit, each of which is given that commit."""
    moved = []
    for path in git.submodules().keys() & changed:
        clone, own = git.at(git.folder / path), origin.at(origin.folder / path)
        if is_checkout(clone.folder) and is_checkout(own.folder):
            commit = clone("rev-parse", "HEAD")
            own("fetch", "--quiet", "--no-tags", str(clone.folder), f"HEAD:refs/heads/{branch}-{commit[:7]}")
            moved.append((own, commit))
    return moved


def _listed(paths: Iterable[str]) -> str:
    names = [truncate_name(path, 200) for path in sorted(paths)]
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
