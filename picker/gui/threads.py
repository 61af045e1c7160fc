"""Keeping work off the UI thread. asyncio is imported late, because the first paint needs none of it."""

import gc
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from picker.system.threads import in_thread, on_worker_loop

if TYPE_CHECKING:
    from asyncio import Task

T = TypeVar("T")
_running: set[object] = set()  # the loop keeps only weak references to tasks
_WORTH_COLLECTING = 5_000
_TOO_MANY_TO_SCAN = 50_000


def tune_gil_and_gc() -> None:
    # The UI thread waits for the interpreter at each call from Qt, by default for 5 ms.
    sys.setswitchinterval(0.00005)
    # A full collection stalls the window, and one on a worker could destroy a widget there: `_collect` does it instead.
    gc.disable()


def _collect() -> None:
    fresh = gc.get_count()[0]
    if fresh > _TOO_MANY_TO_SCAN:
        gc.freeze()  # a library or a long list: a scan would stall the window, and find no garbage
    elif fresh > _WORTH_COLLECTING:
        gc.collect(1)


def collect_everything() -> None:
    """For when the window is out of sight."""
    gc.unfreeze()
    gc.collect()


async def in_background(work: Callable[..., T], *arguments: Any) -> T:
    """The result of work that blocks, from a thread that never holds up quitting."""
    try:
        return await in_thread(work, *arguments)
    finally:
        _collect()


async def on_worker(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine, from the worker loop. All the window's I/O shares it, so it must not block.

    Cancelling the caller cancels the coroutine, and returns once that has cleaned up.
    """
    try:
        return await on_worker_loop(coroutine)
    finally:
        _collect()


async def next_frame() -> None:
    """Lets Qt handle input and paint, between two pieces of work for the UI thread."""
    import asyncio

    await asyncio.sleep(0.001)


def spawn(work: Coroutine[Any, Any, object]) -> "Task[object]":
    """Starts it on the window's loop. An error that it does not handle goes to `sys.excepthook`."""
    import asyncio

    def finished(task: "Task[object]") -> None:
        _running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            sys.excepthook(type(error), error, error.__traceback__)

    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(finished)
    return task


def is_idle() -> bool:
    return not _running


class CoalescedJob:
    """A job that runs again after each request, but never twice at once: a burst of requests ends on the last."""

    def __init__(self, job: Callable[[], Awaitable[object]]) -> None:
        self._job = job
        self._is_wanted = self._is_running = False

    def __call__(self, *_: object) -> None:
        self._is_wanted = True
        if not self._is_running:
            self._is_running = True
            spawn(self._drain())

    async def _drain(self) -> None:
        try:
            while self._is_wanted:
                self._is_wanted = False
                await self._job()
        finally:
            self._is_running = False
            if self._is_wanted:  # the job failed, with a newer request waiting
                self()
