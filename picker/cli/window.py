"""Opening the window, or raising the one that is open."""

import os
import sys

from picker.system.display import has_display
from picker.system.ipc import summon


def open_window(folder: str | None = None, session_id: str | None = None, *, demo: bool = False) -> int:
    folder = folder and os.path.abspath(folder)  # noqa: PTH100 - pathlib takes longer to load than a summon
    if not demo and summon(folder, session_id):
        return 0
    if not has_display():
        print(
            "picker: there is no display for the window; `picker --help` lists the commands", file=sys.stderr
        )
        return 1
    from picker.gui.app import run

    return run(folder, session_id, demo=demo)
