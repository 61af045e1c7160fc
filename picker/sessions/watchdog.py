"""A small process that ends an agent whose runner has been killed.

A session counts as live while its runner lives, so an agent that went on alone would work and spend unseen.
The watchdog waits on a pipe from the runner, which the system closes however the runner dies.
"""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from picker.errors import PickerError
from picker.gate.command import onward_environment
from picker.state.context import Context
from picker.system.processes import family_of
from picker.system.programs import NO_WINDOW
from picker.system.shell import own_command


@contextmanager
def watched(context: Context, session_id: str) -> Iterator[None]:
    try:
        watchdog = subprocess.Popen(
            [*own_command(), "watchdog", session_id],
            env=onward_environment(context),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of the terminal's signals
            creationflags=NO_WINDOW,
        )
    except OSError as error:
        raise PickerError(f"Picker could not start its own command: {error}") from error
    try:
        yield
    finally:
        # With its family, because a bundle or a virtual environment on Windows runs as two processes.
        for process in family_of(watchdog.pid):
            with suppress(psutil.Error):
                process.kill()
        watchdog.communicate()
