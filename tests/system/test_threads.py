"""The worker loop: what a caller gets from it, and what a cancel does."""

import asyncio
import subprocess
import sys
import threading
from collections import Counter

import pytest

from picker.errors import PickerError
from picker.system.threads import on_worker_loop, wait_for_worker_loop


async def running_loop():
    return asyncio.get_running_loop()


def test_callers_that_await_and_callers_that_block_share_one_loop():
    assert asyncio.run(on_worker_loop(running_loop())) is wait_for_worker_loop(running_loop())


def test_an_error_reaches_the_caller():
    async def fail():
        raise PickerError("no")

    with pytest.raises(PickerError, match="no"):
        asyncio.run(on_worker_loop(fail()))


@pytest.mark.parametrize("is_worker_busy", [False, True])
def test_a_cancelled_caller_returns_after_the_clean_up(is_worker_busy):
    steps, released = [], threading.Event()

    async def work():
        try:
            await asyncio.sleep(30)
        finally:
            await asyncio.sleep(0.02)
            steps.append("cleaned up")

    async def hold_the_loop():
        released.wait(30)

    async def scenario():
        holding = asyncio.ensure_future(on_worker_loop(hold_the_loop() if is_worker_busy else running_loop()))
        await asyncio.sleep(0.02)
        caller = asyncio.ensure_future(on_worker_loop(work()))
        await asyncio.sleep(0.02)
        caller.cancel()
        await asyncio.sleep(0.005)
        released.set()
        with pytest.raises(asyncio.CancelledError):
            await caller
        steps.append("returned")
        await holding

    asyncio.run(scenario())
    assert steps == ["cleaned up", "returned"]


def test_calls_that_are_stuck_leave_room_for_others():
    everyone = threading.Barrier(64, timeout=30)

    async def crowd():
        return await asyncio.gather(*(asyncio.to_thread(everyone.wait) for _ in range(everyone.parties)))

    assert sorted(wait_for_worker_loop(crowd())) == list(range(64))


def test_the_loop_refuses_to_wait_for_itself():
    async def block():
        wait_for_worker_loop(running_loop())

    with pytest.raises(RuntimeError, match="wait for itself"):
        wait_for_worker_loop(block())


STUCK_READINGS = """
import socket, threading
from picker.providers import credentials
from picker.state.context import Context

socket.getaddrinfo = credentials.read_key = lambda *arguments, **options: threading.Event().wait()
context = Context()
snapshot = context.snapshot()
listings = context.read_lists([snapshot.providers[name] for name in snapshot.listings], seconds=2)
print(*(listing.failure.kind if listing.failure else "read" for listing in listings.values()), sep=",")
"""


def test_stuck_name_lookups_and_keys_hold_up_neither_an_answer_nor_the_exit(home, serve):
    url = serve().url
    tables = [f'[providers.lost{n}]\nbase_url = "http://lost{n}.invalid"' for n in range(40)]
    tables += [f'[providers.locked]\nbase_url = "{url}"\napi_key_command = ["unlock"]']
    home.write("\n".join([*tables, f'[providers.lab]\nbase_url = "{url}"']))
    printed = subprocess.check_output(
        [sys.executable, "-c", STUCK_READINGS], env=home.env, text=True, timeout=60
    )
    assert Counter(printed.strip().split(",")) == {"timed out": 41, "read": 1}
