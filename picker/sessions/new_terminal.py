"""Handing a session to a new terminal.

The terminal runs `picker run-session TICKET`. The ticket names a private socket, over which that process gets
the session, the prompt and the environment, and answers once the agent runs. Many terminals start their
command from a server with another environment, and some through a shell, so they are given nothing else.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import IO, Any

from picker.errors import PickerError, StoppedError
from picker.gate.command import LOCATION_VARIABLES, check_prompt, onward_environment
from picker.gate.plan import Plan
from picker.sessions.process import claim, recording_failure
from picker.sessions.terminal import run_claimed
from picker.sessions.watchdog import GUARD_PREFIX, stand_guard
from picker.state.context import Context
from picker.system.programs import home
from picker.system.shell import own_command
from picker.system.terminals import Terminal, find_terminal

# Long enough to answer macOS, which asks before one app may control another.
OPEN_SECONDS = 60 if sys.platform == "darwin" else 20
START_SECONDS = 120  # a keyring or a key command may ask for a password
# Variables that describe a terminal. The new one's hold, and those of the one that Picker was started in go.
_OF_A_TERMINAL = (
    "TERM",
    "COLORTERM",
    "COLORFGBG",
    "COLUMNS",
    "LINES",
    "WINDOWID",
    "TMUX",
    "STY",
    "ZELLIJ",
    "VTE_",
    "XTERM_",
    "KITTY_",
    "WEZTERM_",
    "ALACRITTY_",
    "GHOSTTY_",
    "KONSOLE_",
    "GNOME_TERMINAL_",
    "ITERM_",
    "LC_TERMINAL",
    "WT_",
    "GPG_TTY",
)


def open_in_terminal(
    context: Context, session_id: str, terminal: list[str] | None, prompt: str | None = None
) -> None:
    """Start the session in a new terminal, and return once its agent runs. Blocks."""
    claim(context, session_id)
    with recording_failure(context, session_id):
        check_prompt(replace(Plan.from_json(context.store.sessions.plan(session_id)), headless=False), prompt)
        chosen = find_terminal(context.env, terminal)
        if not chosen:
            missing = f"the terminal {terminal[0]} was not found" if terminal else "no terminal was found"
            raise PickerError(f'{missing}; set one in config.toml, such as terminal = ["kitty", "--"]')
        env = onward_environment(context)
        try:
            with _open_and_accept(chosen, env) as runner:
                runner.send_bytes(json.dumps({"session": session_id, "prompt": prompt, "env": env}).encode())
                if not runner.poll(START_SECONDS):
                    raise PickerError(f"the agent did not start within {START_SECONDS} s")
                failure = runner.recv_bytes().decode()
        except (EOFError, ConnectionError) as error:
            raise PickerError(f"{chosen.name} closed before the agent started") from error
        except OSError as error:
            raise PickerError(f"{chosen.name} could not be opened: {error.strerror or error}") from error
        if failure:
            raise PickerError(failure)


def run_session_command(argument: str) -> int:
    """`picker run-session`: the terminal's end of the handoff, or a runner's guard."""
    if argument.startswith(GUARD_PREFIX):
        return stand_guard(argument.removeprefix(GUARD_PREFIX))
    try:
        return _run_handed_session(argument)
    except StoppedError:
        return 1
    except PickerError as error:
        # Most terminals close with their command, and the reason would go with them.
        with suppress(EOFError, KeyboardInterrupt, OSError):
            print(f"\npicker: {error}", file=sys.stderr)
            if sys.stdin.isatty():
                input("Press Enter to close. ")
        return 1


def _run_handed_session(ticket: str) -> int:
    try:
        opener = Client(os.fsdecode(bytes.fromhex(ticket)))
        opener.send_bytes(b"ready")
        handed = json.loads(opener.recv_bytes())
    except (OSError, EOFError, ValueError) as error:
        raise PickerError(
            "Picker is no longer waiting for this terminal; launch the session again"
        ) from error

    def answer(failure: str = "") -> None:
        with suppress(OSError), opener:  # the window may have closed, or have had its answer
            opener.send_bytes(failure.encode())

    # This process's own, because the keyring and the platform's folders are found through it.
    os.environ.update(
        {name: value for name, value in handed["env"].items() if not name.startswith(_OF_A_TERMINAL)}
    )
    for name in {*LOCATION_VARIABLES} - handed["env"].keys():
        os.environ.pop(name, None)
    context, session_id = Context(dict(os.environ)), handed["session"]
    try:
        if not context.store.sessions.claim(session_id, "starting", only_from=["starting"]):
            raise StoppedError
        status = run_claimed(context, session_id, handed["prompt"], answer)
    except PickerError as error:
        answer(str(error))
        raise
    session = context.store.sessions.get(session_id)
    if session and session.state == "failed":
        raise PickerError(session.detail)
    return 0 if session and session.state == "stopped" else status


@contextmanager
def _open_and_accept(terminal: Terminal, env: Mapping[str, str]) -> Iterator[Any]:
    """Open the terminal, and wait for the runner in it to connect."""
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _private_address() as address, Listener(address) as listener, tempfile.TemporaryFile() as complaints:
        accepting = threading.Thread(target=lambda: calls.put(listener.accept()), daemon=True)
        accepting.start()
        try:
            # In hexadecimal, so that no terminal finds anything in it to split or expand.
            process = _open(
                terminal, [*own_command(), "run-session", os.fsencode(address).hex()], env, complaints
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


def _open(
    terminal: Terminal, command: list[str], env: Mapping[str, str], stderr: IO[bytes]
) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        terminal.running(command),
        env=env,
        cwd=home(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,  # so that it outlives the window
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process
