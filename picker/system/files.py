"""Paths as people write them, and files that several processes share: stamps, atomic writes and locks."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

BUSY_SECONDS = 1
_RETRY_SECONDS = 0.01


def expand_home(path: str) -> Path:
    """A mistyped "~name" stays as it is, and so names nothing. pathlib would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def stamp(path: Path) -> tuple[int, ...] | None:
    """A value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def once_free(use: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is open, and to open one that is being replaced. Both soon pass."""
    deadline = time.monotonic() + BUSY_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return use()
        time.sleep(_RETRY_SECONDS)
    return use()


def write_atomically(path: Path, content: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Replace the file, or a symlink's target, keeping its permissions. A new file is private.

    `last_check` runs just before the replacement, and calls it off by raising.
    """
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")

    def replace() -> None:
        last_check()
        draft.replace(target)

    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if sys.platform != "win32":
            with suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode)
        try:
            once_free(replace)
        except PermissionError:
            if sys.platform != "win32" or not target.exists():
                raise
            # A reader that stays still lets it be written where it is. A crash meanwhile leaves the whole draft.
            with target.open("r+b") as file:
                file.write(content)
                file.truncate()
                os.fsync(file.fileno())
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock file. Without `wait`, a lock that someone else holds raises BlockingIOError."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            # LK_LOCK would try only once a second, and give up after ten.
            while True:
                try:
                    msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                    break
                except OSError as error:
                    if error.errno == errno.EINVAL:  # the file system has no locks
                        raise
                    if not wait:
                        raise BlockingIOError from error
                    time.sleep(_RETRY_SECONDS)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
