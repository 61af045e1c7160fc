"""Running Picker on a pseudo-terminal. A test that does so is marked `needs_pty`."""

import os
import select
import subprocess
import time

from tests.support.home import COMMAND


def shown_on_a_terminal(*arguments, typed="", streams=("stdin", "stdout"), columns=0):
    """The exit status and what was shown. It is read as it comes, since macOS keeps little of it."""
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    os.write(ours, typed.encode())
    files = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL) | dict.fromkeys(streams, theirs)
    shown, deadline = b"", time.monotonic() + 60
    process = subprocess.Popen([*COMMAND, *arguments], **files)
    try:
        while True:
            assert time.monotonic() < deadline, shown
            status = process.poll()
            if select.select([ours], [], [], 0.05)[0]:
                shown += os.read(ours, 4096)
            elif status is not None:
                return status, shown.decode()
    finally:
        process.kill()
        os.close(theirs)
        os.close(ours)
