"""Threads for work that blocks, and the process's one worker loop for I/O. Neither holds up an exit.

asyncio is imported late, because the window paints, and `picker models` answers, without it.
"""

import os
import threading
from collections.abc import Callable, Coroutine
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Future

T = TypeVar("T")
_WORKER = "worker loop"
_starting = threading.Lock()


async def in_thread(work: Callable[..., T], *arguments: Any) -> T:
    """The result of work that blocks, from a thread of its own: it never waits for a place in a pool."""
    import asyncio

    return await asyncio.wrap_future(_start_thread(partial(work, *arguments)))


async def on_worker_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    """Its result, for a caller on another loop. A cancel reaches the coroutine, whose clean-up is awaited."""
    import asyncio

    outcome, cancel = _start_task(coroutine)
    ended = asyncio.wrap_future(outcome)
    while not ended.done():
        try:
            await asyncio.wait([ended])
        except asyncio.CancelledError:
            if ended.done():
                raise
            cancel()
    return ended.result()


def wait_for_worker_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    """Its result, for a caller that may block."""
    if threading.current_thread().name == _WORKER:
        coroutine.close()
        raise RuntimeError("the worker loop would wait for itself: make this call through in_thread")
    return _start_task(coroutine)[0].result()


def _start_thread(work: Callable[[], T]) -> "Future[T]":
    from concurrent.futures import Future

    outcome: Future[T] = Future()
    threading.Thread(target=_settle, args=(outcome, work), daemon=True).start()
    return outcome


def _start_task(coroutine: Coroutine[Any, Any, T]) -> tuple["Future[T]", Callable[[], object]]:
    """Its outcome, and a function that cancels it."""
    import asyncio
    from concurrent.futures import Future

    outcome: Future[T] = Future()
    task: Future[asyncio.Task[T]] = Future()
    with _starting:
        loop = _worker_loop(os.getpid())

    def start() -> None:
        task.set_result(loop.create_task(coroutine))
        task.result().add_done_callback(lambda ended: _settle(outcome, ended.result))

    loop.call_soon_threadsafe(start)
    # One turn later, so that the coroutine has begun, and cleans up after itself.
    return outcome, lambda: loop.call_soon_threadsafe(loop.call_soon, lambda: task.result().cancel())


def _settle(outcome: "Future[T]", work: Callable[[], T]) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)


@cache
def _worker_loop(pid: int) -> "AbstractEventLoop":
    """One for each process, since a fork keeps no threads."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    class ThreadPerCall(ThreadPoolExecutor):
        """For name lookups and `asyncio.to_thread`: a few stuck calls would fill a pool, and Python's exit joins it."""

        def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> "Future[T]":
            return _start_thread(partial(work, *arguments, **options))

    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPerCall())
    threading.Thread(target=loop.run_forever, name=_WORKER, daemon=True).start()
    return loop
