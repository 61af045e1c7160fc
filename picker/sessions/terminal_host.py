"""The process in a new terminal, which takes a session over from the one that opened it."""

import json
import os
import sys
from contextlib import suppress
from multiprocessing.connection import Client

from picker.config.keys import take_held_keys
from picker.errors import PickerError, StoppedError
from picker.gate.command import LOCATION_VARIABLES
from picker.gate.request import Caller
from picker.sessions.pending import PendingSession
from picker.sessions.resume import plan_of
from picker.sessions.runner import BuiltIns, Run
from picker.state.context import Context
from picker.system.signals import until_interrupted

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


def host_session(ticket: str, built_ins: BuiltIns) -> int:
    """The exit status of `picker run-session`."""
    try:
        _run_handed_session(ticket, built_ins)
    except (StoppedError, KeyboardInterrupt):
        pass
    except PickerError as error:
        # Most terminals close with their command, and the reason would go with them.
        with suppress(EOFError, KeyboardInterrupt, OSError):
            print(f"\npicker: {error}", file=sys.stderr)
            if sys.stdin.isatty():
                input("Press Enter to close. ")
        return 1
    return 0


def _run_handed_session(ticket: str, built_ins: BuiltIns) -> None:
    try:
        opener = Client(os.fsdecode(bytes.fromhex(ticket)))
        opener.send_bytes(b"ready")
        handed = json.loads(opener.recv_bytes())
    except (OSError, EOFError, ValueError) as error:
        raise PickerError(
            "Picker is no longer waiting for this terminal; launch the session again"
        ) from error

    def answer(failure: BaseException | None) -> None:
        with suppress(OSError), opener:  # the window may have closed
            opener.send_bytes((str(failure) or type(failure).__name__ if failure else "").encode())

    # This process's own, because the keyring and the platform's folders are found through it.
    os.environ.update(
        {name: value for name, value in handed["env"].items() if not name.startswith(_OF_A_TERMINAL)}
    )
    for name in {*LOCATION_VARIABLES} - handed["env"].keys():
        os.environ.pop(name, None)
    context, session_id = Context(dict(os.environ)), handed["session"]
    take_held_keys(context.paths, handed["keys"])
    try:
        if not context.store.sessions.take_over(session_id):
            raise StoppedError
        plan = plan_of(context, session_id)
        # The opener logs the launch, and clears up after one that fails.
        pending = PendingSession(
            Run(context, session_id, plan, handed["prompt"]), Caller.resuming(plan, "cli"), is_logged=True
        )
    except PickerError as error:
        answer(error)
        raise
    pending.started.add_done_callback(lambda started: answer(started.exception()))
    until_interrupted(pending.run(built_ins))
