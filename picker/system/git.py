"""Running git."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from picker.errors import GitError
from picker.system.programs import find_executable, run_captured
from picker.system.shell import child_environment

# Set inside a git hook, these would point every command at that repository.
_REDIRECTIONS = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
)
# Without the first, even `git status` rewrites the index.
_UNOBTRUSIVE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
# With these, writing an index runs no program of the repository's, and leaves no file in it.
_FOR_A_SCRATCH_INDEX = (f"core.hooksPath={os.devnull}", "core.splitIndex=false", "core.safecrlf=false")
_SUBMODULE_MODE = "160000"


class Git(NamedTuple):
    """Git in one folder. A command that fails raises GitError."""

    folder: Path
    env: Mapping[str, str]
    variables: Mapping[str, str] = {}
    settings: tuple[str, ...] = ()
    seconds: float | None = None  # that one command may take

    def __call__(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).rstrip("\r\n")

    def ask(self, *arguments: str) -> str | None:
        """For a question that git answers with no by failing."""
        try:
            return self(*arguments)
        except GitError:
            return None

    def names(self, command: str, *arguments: str) -> list[str]:
        """What a command lists, with no name quoted."""
        return os.fsdecode(self.output(command, "-z", *arguments)).split("\0")[:-1]

    def feed(self, names: Iterable[str], *arguments: str) -> None:
        """Runs a command that reads such a list, unless it is empty."""
        if listed := b"".join(os.fsencode(name) + b"\0" for name in names):
            self.output(*arguments, stdin=listed)

    def output(self, *arguments: str, stdin: bytes = b"", statuses: tuple[int, ...] = (0,)) -> bytes:
        import subprocess

        if not (program := find_executable("git", self.env)):
            raise GitError("git is not installed")
        env = {name: text for name, text in child_environment(self.env).items() if name not in _REDIRECTIONS}
        settings = [part for setting in ("core.fsmonitor=", *self.settings) for part in ("-c", setting)]
        try:
            result = run_captured(
                [program, "-C", str(self.folder), *settings, *arguments],
                self.seconds,
                stdin,
                env={**env, **_UNOBTRUSIVE, **self.variables},
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git took more than {self.seconds:g} s in {self.folder}") from None
        if result.returncode not in statuses:
            said = result.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise GitError(said or f"git exited with status {result.returncode}")
        return result.stdout

    def at(self, folder: Path) -> "Git":
        return Git(folder, self.env, seconds=self.seconds)

    def given(self, **variables: str | Path) -> "Git":
        return self._replace(variables={**self.variables, **{n: str(v) for n, v in variables.items()}})

    def with_index(self, index: Path) -> "Git":
        """On a scratch index, in place of the person's."""
        return self.given(GIT_INDEX_FILE=index)._replace(settings=(*self.settings, *_FOR_A_SCRATCH_INDEX))

    def with_objects(self, scratch: Path, own: Path) -> "Git":
        """It reads the repository's `own` objects, and writes new ones to a scratch folder."""
        # Quoted, since the variable is a list and a path may hold its separator.
        quoted = own.as_posix().replace("\\", "\\\\").replace('"', '\\"')
        return self.given(GIT_OBJECT_DIRECTORY=scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{quoted}"')

    def path_of(self, name: str) -> Path:
        """Of one of git's own files, such as `index`."""
        return self.folder / self("rev-parse", "--git-path", name)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def status(self, *options: str) -> dict[str, str]:
        """For each path that is not as it was committed, its two letters: `??` is new, and `!!` ignored."""
        entries = self.names("status", "--porcelain", "--no-renames", "--untracked-files=all", *options)
        return {entry[3:]: entry[:2] for entry in entries}

    def submodules(self) -> dict[str, str]:
        """Each one's path, and the commit that the index holds for it. `.gitmodules` need not name it."""
        entries = (entry.partition("\t") for entry in self.names("ls-files", "--stage"))
        return {path: about.split()[1] for about, _, path in entries if about.startswith(_SUBMODULE_MODE)}


def is_checkout(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def remove_folder(folder: Path) -> None:
    """One that may hold git's objects, which are read-only, so that Windows would not delete them."""
    if folder.exists():
        for file in folder.rglob("*") if os.name == "nt" else ():
            if not file.is_symlink():
                file.chmod(0o700)
        shutil.rmtree(folder)


def copy_index(index: Path, copy: Path) -> None:
    """With its time, by which git knows the entries that it cannot trust. A new repository has none."""
    with suppress(FileNotFoundError):
        shutil.copy2(index, copy)
