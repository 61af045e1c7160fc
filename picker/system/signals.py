"""Letting a command clean up when it is told to end."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

T = TypeVar("T")


def until_interrupted(work: Awaitable[T]) -> T:
    """Runs it, and lets it clean up on Ctrl-C or a plain `kill`, either of which raises KeyboardInterrupt."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@contextmanager
def keys_left_to_the_child() -> Iterator[None]:
    """Ctrl+C and Ctrl+\\ reach every process of a terminal."""
    with ExitStack() as restore:
        for name in ("SIGINT", "SIGQUIT"):
            if number := getattr(signal, name, None):
                # A handler and not SIG_IGN, which the child would inherit.
                restore.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield
