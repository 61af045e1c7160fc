"""Recognising processes, and ending those that an agent has started."""

import sys
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def family_of(pid: int) -> set[psutil.Process]:
    """The process and its descendants."""
    try:
        process = psutil.Process(pid)
        return {process, *process.children(recursive=True)}
    except psutil.Error:
        return set()


def end_processes(processes: Collection[psutil.Process], grace: float) -> None:
    """Ask them to end, and kill those that still run after `grace` seconds."""
    for end, patience in ((psutil.Process.terminate, grace), (psutil.Process.kill, 2)):
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        # Not `psutil.wait_procs`, which would take a child's exit status from the code that waits for it.
        deadline = time.monotonic() + patience
        while (processes := list(filter(is_running, processes))) and time.monotonic() < deadline:
            time.sleep(0.02)


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def marked_with(variable: str, value: str) -> Iterator[psutil.Process]:
    """The processes that were started with this variable."""
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(variable) == value:
                yield process


def open_files(pid: int) -> Iterator[str]:
    """The files that the process and its descendants have open."""
    for process in family_of(pid):
        with suppress(psutil.Error):
            yield from (file.path for file in process.open_files())


def start_mark(process: psutil.Process) -> float:
    """What tells a process from a later one with its pid, whatever is done to the clock meanwhile.

    It is below zero, where no start time is: see `is_still`.
    """
    # psutil hashes the pid with the kernel's own start time, which on Linux counts from the boot.
    return -1.0 - zlib.crc32(f"{_boot_id()} {hash(process)}".encode())


def is_still(pid: int, mark: float) -> bool:
    """Whether the process that left this mark still runs. Version 0.1 stored its start by the wall clock."""
    try:
        process = psutil.Process(pid)
        is_same = mark == start_mark(process) if mark < 0 else abs(process.create_time() - mark) < 5
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text() if sys.platform == "linux" else ""
    except OSError:
        return ""
