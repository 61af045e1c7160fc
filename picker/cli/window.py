"""Opening the window, or raising the one that is open."""

import os
import sys

from picker.system.display import has_display
from picker.system.ipc import summon

WORKING_FOLDER_GONE = "the working folder has been deleted; change to one that exists"


def open_window(folder: str | None = None, session_id: str | None = None, *, demo: bool = False) -> int:
    if is_working_folder_gone():
        if folder and not os.path.isabs(folder):  # noqa: PTH117
            return _fail(WORKING_FOLDER_GONE)
        os.chdir(os.sep)  # as when a desktop starts it
    folder = folder and os.path.abspath(folder)  # noqa: PTH100 - pathlib takes longer to load than a summon
    if not demo and summon(folder, session_id):
        return 0
    if not has_display():
        return _fail("there is no display for the window; `picker --help` lists the commands")
    from picker.errors import PickerError
    from picker.gui.app import run
    from picker.text import strip_controls

    try:
        return run(folder, session_id, demo=demo)
    except PickerError as error:
        return _fail(strip_controls(str(error)))


def is_working_folder_gone() -> bool:
    try:
        os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        return True
    return False


def _fail(cause: str) -> int:
    print(f"picker: {cause}", file=sys.stderr)
    return 1
