"""The files of one checkout or plain folder at one moment, as a git tree that its repository never sees."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from picker.system.diffs import ChangedFile, Status, read_diff
from picker.system.git import Git, copy_index, is_checkout

LARGEST_FILE = 4 * 1024 * 1024
# What one scan reads at most, beyond the files that git already has.
MOST_FILES = 2000
MOST_BYTES = 32 * 1024 * 1024
_NOBODYS_WORK = ("node_modules/", "__pycache__/", ".venv/", "venv/", ".DS_Store")

Stamps = dict[str, list[int]]  # by path: size and time


class Scan(NamedTuple):
    tree: str
    unread: Stamps = {}  # the files that are not in the tree, being too large, too many or unreadable


class Scanner:
    """It works on a copy of the index, so that only the files that differ from that are read."""

    def __init__(self, git: Git, scratch: Path, own_index: Path | None, own_objects: Path) -> None:
        """`scratch` is for this folder alone, and its objects go beside it. A plain folder has no index."""
        self._own = git if own_index else None
        self._index = scratch.with_suffix(".index")
        self.git = git.with_index(self._index).with_objects(scratch.with_name("objects"), own_objects)
        if own_index and not self._index.exists():
            copy_index(own_index, self._index)

    def scan(self, earlier: Stamps, skipped: Path, until: float | None = None) -> tuple[Scan, list[str]]:
        """With the repositories inside it that are no submodules.

        The first scan is given a time, `until`, after which a write does not count. Every later one starts from it.
        """
        git = self._on_a_copy() if until is None else self.git
        excluded = [] if self._own else [f"--exclude={name}" for name in _NOBODYS_WORK]
        if self.git.folder in skipped.parents:
            excluded += ["--", f":(exclude,literal){skipped.relative_to(self.git.folder).as_posix()}"]
        paths = git.names("ls-files", "--modified", "--others", "--exclude-standard", *excluded)
        if self._own and until is None:  # an ignored file that has been added by force
            forced = ("ls-files", "--cached", "--ignored", "--exclude-standard")
            if tracked := self._own.names(*forced):
                paths += {*tracked} - {*git.names(*forced)}
        read, gone, room = list[str](), list[str](), MOST_BYTES
        unread: Stamps = {}
        inner = [path.removesuffix("/") for path in paths if path.endswith("/")]
        # The shallowest first, since a flood of files is mostly a build's or a package's.
        for path in sorted({*paths, *earlier}, key=lambda path: (path.count("/"), path)):
            file = self.git.folder / path
            if (status := self._status(file)) is None:
                gone += [] if is_checkout(file) else [path]
            elif until is None or not until < status.st_mtime <= time.time():
                stamp = [status.st_size, status.st_mtime_ns]
                fits = status.st_size <= min(room, LARGEST_FILE) and len(read) < MOST_FILES
                if fits and earlier.get(path) != stamp and (file.is_symlink() or os.access(file, os.R_OK)):
                    read.append(path)
                    room -= status.st_size
                else:
                    unread[path] = stamp
        git.feed([*gone, *unread], "update-index", "--force-remove", "-z", "--stdin")
        git.feed(read, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        return Scan(git("write-tree", "--missing-ok"), unread), inner

    def changes(self, before: Scan, after: Scan) -> Iterator[ChangedFile]:
        git = self.git._replace(settings=(*self.git.settings, f"core.bigFileThreshold={LARGEST_FILE}"))
        options = ("-r", "-z", "--raw", "--patch", "--find-renames", "--ignore-submodules=all")
        unread = before.unread.keys() | after.unread.keys()
        in_a_tree = set()
        for file in read_diff(git.output("diff-tree", *options, before.tree, after.tree)):
            if file.path in unread:
                in_a_tree.add(file.path)
            else:
                yield file
        for path in unread:
            if before.unread.get(path) != after.unread.get(path):
                is_in_both = path in in_a_tree or (path in before.unread and path in after.unread)
                status: Status = "modified" if is_in_both else "added" if path in after.unread else "deleted"
                yield ChangedFile(path, status, note="Too large to show, or one of too many")

    def undoing(self, before: Scan, after: Scan) -> list[str]:
        """The index entries that would take the later tree back to the earlier."""
        fields = self.git.names(
            "diff-tree", "-r", "--raw", "--ignore-submodules=all", before.tree, after.tree
        )
        records = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
        return [f"{mode[1:]} {blob}\t{path}" for (mode, _, blob, _, _), path in records]

    def tree_with(self, entries: list[str]) -> str:
        """That of the first scan, but for these entries."""
        git = self._on_a_copy()
        git.feed(entries, "update-index", "--replace", "-z", "--index-info")
        return git("write-tree", "--missing-ok")

    def _on_a_copy(self) -> Git:
        copy = self._index.with_suffix(".copy")
        copy.unlink(missing_ok=True)
        copy_index(self._index, copy)
        return self.git.with_index(copy)

    def _status(self, file: Path) -> os.stat_result | None:
        """None for anything but a file or a link, and for what lies beyond a link."""
        with suppress(OSError):
            status = file.lstat()
            is_file = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
            if is_file and file.parent.resolve() == file.parent:
                return status
        return None
