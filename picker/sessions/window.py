"""Handing a chat to Picker's window."""

from picker.errors import PickerError
from picker.system.display import has_display
from picker.system.ipc import summon
from picker.system.shell import start_picker


def show_in_window(session_id: str) -> None:
    """The window is opened in a process of its own if need be."""
    if not has_display():
        raise PickerError(f"there is no display; carry on here with `picker session resume {session_id}`")
    if not summon(None, session_id):
        start_picker("open", "--session", session_id)
