"""A folder's files as they were at a launch, and what has changed since. Nothing is written to the folder."""

import json
import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from picker.errors import GitError
from picker.system.diffs import ChangedFile
from picker.system.files import locked, write_atomically
from picker.system.git import Git, is_checkout, remove_folder
from picker.system.programs import home
from picker.system.scans import Scan, Scanner, Stamps

_LONGEST_SECONDS = 20
_MOST_REPOSITORIES = 40


class Changes(NamedTuple):
    files: list[ChangedFile]  # by path, which is relative to the folder
    unknown: str = ""  # why they cannot be told


@dataclass
class _Part:
    """The checkout or plain folder at the top, or a repository inside it."""

    index: str | None  # git's own
    objects: str
    tree: str = ""  # at the launch, as is the next
    unread: Stamps = field(default_factory=dict)
    # What a run that has ended leaves to the next: how the files that it changed were before.
    undoing: list[str] = field(default_factory=list)
    touched_unread: list[str] = field(default_factory=list)


@dataclass
class _Record:
    began: float = 0  # 0 once the run has ended
    top: str = ""
    parts: dict[str, _Part] = field(default_factory=dict)  # by their paths from the top
    unknown: str = ""


class Baseline:
    """It lies in a `store` of its own. Any process may use it, and every method blocks."""

    def __init__(self, store: Path, folder: Path, env: Mapping[str, str], skipped: Path) -> None:
        """`skipped` is a folder whose files never count."""
        self._store, self._folder, self._skipped = store, folder.resolve(), skipped.resolve()
        self._git = Git(self._folder, env, seconds=_LONGEST_SECONDS)
        self._scratch = store / "scratch"

    def begin(self, moment: float) -> None:
        """Notes the files as they are up to that moment, which may be just ahead.

        After an earlier run, what that changed still counts, and what has changed since its end does not.
        """
        with locked(self._store / "lock"):
            earlier = self._load()[0]
            if earlier.began:
                earlier = self._end(earlier, self._load()[1])
            files, record = self._load()[1], _Record(moment)
            try:
                self._note_files(record, earlier)
            except (GitError, OSError) as error:
                record = _Record(unknown=str(error))
            self._save(record, files)

    def changes(self) -> Changes:
        """Up to now, or up to the end of a run that has ended."""
        if not self._store.exists():
            return Changes([], "they were not recorded")
        with locked(self._store / "lock"):
            record, files = self._load()
            try:
                return Changes(self._compare(record) if record.began else files, record.unknown)
            except (GitError, OSError) as error:
                return Changes(files, str(error))

    def end(self, moment: float | None = None) -> None:
        """Keeps the changes as they are now. With the moment that `begin` was given, it ends only that run."""
        if self._store.exists():
            with locked(self._store / "lock"):
                record, files = self._load()
                if record.began and moment in (None, record.began):
                    self._end(record, files)

    def _note_files(self, record: _Record, earlier: _Record) -> None:
        remove_folder(self._scratch)
        (self._scratch / "objects/pack").mkdir(parents=True)
        for pack in self._store.glob("kept-*"):
            write_atomically(self._scratch / "objects/pack" / pack.name, pack.read_bytes())
        record.top, record.parts[""] = self._top()
        for prefix, scanner, scan in self._scans(record, record.began):
            part, before = record.parts[prefix], earlier.parts.get(prefix)
            part.tree, part.unread = scan
            if before and earlier.top == record.top:
                part.tree = scanner.tree_with(before.undoing) if before.undoing else scan.tree
                for path in before.touched_unread:
                    part.unread.pop(path, None)
                    part.unread |= {path: before.unread[path]} if path in before.unread else {}

    def _top(self) -> tuple[str, _Part]:
        paths = self._git.ask("rev-parse", "--show-cdup", "--git-path", "index", "--git-path", "objects")
        if paths and paths.count("\n") == 2:
            up, index, objects = paths.split("\n")
            # To a repository that ignores the folder, nothing in it ever changes.
            if not up or self._git.ask("check-ignore", "--quiet", ".") is None:
                part = _Part(str(self._folder / index), str(self._folder / objects))
                return str((self._folder / up).resolve()), part
        if home(self._git.env).resolve().is_relative_to(self._folder):
            raise GitError("the folder holds your whole home, and is no git repository")
        self._git("init", "--quiet", "--bare", "--template=", str(self._scratch / "plain"))
        return str(self._folder), _Part(None, str(self._scratch / "plain/objects"))

    def _scans(self, record: _Record, until: float | None = None) -> Iterator[tuple[str, Scanner, Scan]]:
        """Of the top and each repository inside it. One that is new joins the record."""
        waiting = [("", "")]
        for prefix, pinned in waiting:
            git = self._git.at(Path(record.top, prefix))
            if is_new := prefix not in record.parts:
                if len(record.parts) > _MOST_REPOSITORIES or git.ask("rev-parse", "--show-cdup") != "":
                    continue
                record.parts[prefix] = _Part(str(git.path_of("index")), str(git.path_of("objects")))
            part = record.parts[prefix]
            if part.index is None:
                git = git.given(GIT_DIR=self._scratch / "plain", GIT_WORK_TREE=git.folder)
            scratch = self._scratch / str(list(record.parts).index(prefix))
            scanner = Scanner(git, scratch, Path(part.index) if part.index else None, Path(part.objects))
            if is_new:  # a submodule that has been checked out since, or a repository that has been made
                part.tree = pinned or scanner.git("mktree")
            scan, inner = scanner.scan(part.unread, self._skipped, until)
            yield prefix, scanner, scan
            # Listing them reads the whole index, which most launches can do without.
            submodules = scanner.git.submodules() if (git.folder / ".gitmodules").exists() else {}
            for path, commit in (dict.fromkeys(inner, "") | submodules).items():
                if is_checkout(git.folder / path):
                    waiting.append((posixpath.join(prefix, path), commit))

    def _compare(self, record: _Record, *, is_last: bool = False) -> list[ChangedFile]:
        files, known = [], len(record.parts)
        gone = {prefix for prefix in record.parts if not Path(record.top, prefix).exists()}
        for prefix, scanner, after in self._scans(record):
            part = record.parts[prefix]
            if after == (before := Scan(part.tree, part.unread)):
                continue
            for file in scanner.changes(before, after):
                old_path = file.old_path and self._shown(record, prefix, file.old_path)
                files.append(file._replace(path=self._shown(record, prefix, file.path), old_path=old_path))
            if is_last:
                self._keep_originals(part, scanner, before, after)
        if len(record.parts) > known:
            self._save(record, [])
        files += [ChangedFile(self._shown(record, path), "deleted", note="A repository") for path in gone]
        return sorted(files)

    def _keep_originals(self, part: _Part, scanner: Scanner, before: Scan, after: Scan) -> None:
        part.undoing = scanner.undoing(before, after)
        unread = before.unread.keys() | after.unread.keys()
        part.touched_unread = [path for path in unread if before.unread.get(path) != after.unread.get(path)]
        if blobs := [entry.split()[1] for entry in part.undoing if int(entry.split()[0])]:
            scanner.git("pack-objects", "--quiet", str(self._store / "kept"), stdin="\n".join(blobs).encode())

    def _end(self, record: _Record, files: list[ChangedFile]) -> _Record:
        try:
            files = self._compare(record, is_last=True)
        except (GitError, OSError) as error:
            record.unknown = str(error)
        record.began = 0
        for part in record.parts.values():
            part.unread = {path: part.unread[path] for path in part.touched_unread if path in part.unread}
        self._save(record, files)
        with suppress(OSError):
            remove_folder(self._scratch)  # with its copies of the files that did not change
        return record

    def _shown(self, record: _Record, *path: str) -> str:
        return Path(os.path.relpath(Path(record.top, *path), self._folder)).as_posix()

    def _save(self, record: _Record, files: list[ChangedFile]) -> None:
        """A line of JSON, then the patches as they are."""
        heading = json.dumps([asdict(record), [(*file[:-1], len(file.patch)) for file in files]])
        patches = (file.patch for file in files)
        write_atomically(self._store / "record", b"".join([heading.encode(), b"\n", *patches]))

    def _load(self) -> tuple[_Record, list[ChangedFile]]:
        try:
            with (self._store / "record").open("rb") as stored:
                fields, files = json.loads(stored.readline())
                parts = {prefix: _Part(**part) for prefix, part in fields["parts"].items()}
                return _Record(**fields | {"parts": parts}), [
                    ChangedFile._make([*about, stored.read(length)]) for *about, length in files
                ]
        except (OSError, ValueError):
            return _Record(unknown="they were not recorded"), []
