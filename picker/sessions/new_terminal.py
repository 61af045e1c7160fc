"""The runner that hands a session to a new terminal.

The terminal runs `picker run-session TICKET`. The ticket names a private socket, over which that process gets
the session, the prompt, the environment and any key that is only in memory, and answers once the agent runs.
Many terminals start their command from a server with another environment, and some through a shell, so they are
given nothing else.
"""

import json
import os
import queue
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from picker.config.keys import held_keys
from picker.errors import PickerError
from picker.events import Activity, OnEvent
from picker.gate.command import onward_environment
from picker.sessions.runner import Ending, Run
from picker.system.shell import own_command
from picker.system.terminals import Terminal, find_terminal
from picker.system.threads import in_thread

# Long enough to answer macOS, which asks before one app may control another.
OPEN_SECONDS = 60 if sys.platform == "darwin" else 20
START_SECONDS = 120  # a keyring or a key command may ask for a password


async def run_in_new_terminal(run: Run, emit: OnEvent) -> Ending:
    """It ends once the agent runs there."""
    emit(Activity("starting"))
    await in_thread(_hand_over, run)
    return Ending(is_handed_over=True)


def _hand_over(run: Run) -> None:
    setting = run.context.snapshot().settings.terminal
    terminal = find_terminal(run.context.env, setting)
    if not terminal:
        missing = f"the terminal {setting[0]} was not found" if setting else "no terminal was found"
        raise PickerError(f'{missing}; set one in config.toml, such as terminal = ["kitty", "--"]')
    env = onward_environment(run.context)
    try:
        with _open_and_accept(terminal, env) as host:
            keys = held_keys(run.context.paths)
            handed = {"session": run.session_id, "prompt": run.prompt, "env": env, "keys": keys}
            host.send_bytes(json.dumps(handed).encode())
            if not host.poll(START_SECONDS):
                raise PickerError(f"the agent did not start within {START_SECONDS} s")
            failure = host.recv_bytes().decode()
    except (EOFError, ConnectionError) as error:
        raise PickerError(f"{terminal.name} closed before the agent started") from error
    except OSError as error:
        raise PickerError(f"{terminal.name} could not be opened: {error.strerror or error}") from error
    if failure:
        raise PickerError(failure)


@contextmanager
def _open_and_accept(terminal: Terminal, env: Mapping[str, str]) -> Iterator[Any]:
    """Open the terminal, and wait for the runner in it to connect."""
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _private_address() as address, Listener(address) as listener, tempfile.TemporaryFile() as complaints:
        accepting = threading.Thread(target=lambda: calls.put(listener.accept()), daemon=True)
        accepting.start()
        try:
            # In hexadecimal, so that no terminal finds anything in it to split or expand.
            process = terminal.open(
                [*own_command(), "run-session", os.fsencode(address).hex()], env, complaints
            )
            deadline = time.monotonic() + OPEN_SECONDS
            # Many terminals pass the command to a server and exit with 0.
            while accepting.is_alive() and not process.poll() and time.monotonic() < deadline:
                accepting.join(0.05)
            if accepting.is_alive():
                complaints.seek(0)
                said = complaints.read().decode(errors="replace").strip()[-500:]
                how = (
                    f"exited with status {process.returncode}"
                    if process.returncode
                    else f"did not run Picker within {OPEN_SECONDS} s"
                )
                raise PickerError(f"{terminal.name} {how}" + (f": {said}" if said else ""))
        except BaseException:
            with suppress(OSError):
                Client(address).close()  # nothing else ends `accept`
            accepting.join()
            calls.get().close()
            raise
    with calls.get() as runner:
        # It speaks first: on Windows other users may read from a pipe, but not write to it.
        runner.recv_bytes()
        yield runner


@contextmanager
def _private_address() -> Iterator[str]:
    if sys.platform == "win32":
        yield rf"\\.\pipe\picker-{os.urandom(16).hex()}"
        return
    # A socket's path can have about 100 bytes.
    parent = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="picker-", dir=parent) as folder:
        yield str(Path(folder, "socket"))
