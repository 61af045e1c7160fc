"""Errors that nothing else has handled: shown in the window, written to the log, and never fatal."""

import logging
import sys
import traceback
from contextlib import suppress
from functools import partial
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Signal

from picker.errors import ByHandError, PickerError
from picker.gui.threads import spawn
from picker.gui.window.actions import open_in_editor
from picker.gui.window.main_window import Window
from picker.text import sentence

_LOG_BYTES, _OLD_LOGS = 1_000_000, 3
_log = logging.getLogger("picker")


def start_log(data: Path) -> Path:
    path = data / "picker.log"
    with suppress(OSError):  # a home that cannot be written to is reported where something is lost by it
        data.mkdir(parents=True, exist_ok=True, mode=0o700)
        handler = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        _log.addHandler(handler)
        _log.setLevel(logging.INFO)
    return path


class _Warnings(QObject):
    """A stream that carries any thread's logged warnings to the status bar."""

    logged = Signal(str)

    def write(self, text: str) -> None:
        self.logged.emit(sentence(text.strip()))


def report_errors(window: Window, log: Path) -> None:
    warnings = _Warnings(window)
    warnings.logged.connect(window.status.say)
    handler = logging.StreamHandler(warnings)
    handler.addFilter(lambda record: record.levelno == logging.WARNING and record.name != _log.name)
    _log.addHandler(handler)
    window.destroyed.connect(lambda: _log.removeHandler(handler))

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, ByHandError):
            window.error.say(str(error))
            return
        if isinstance(error, PickerError):
            _log.warning("%s", error)
            window.error.say(sentence(str(error)), "danger")
            return
        # Without its message, which a library may have built from a header or a prompt.
        _log.error("unexpected %s\n%s", kind.__name__, "".join(traceback.format_tb(trace)))
        text = f"Something went wrong ({kind.__name__}). Your prompt is safe, and the details are in the log."
        window.error.say(text, "danger", "Open the log", partial(open_in_editor, log))
        spawn(window.save_state())

    sys.excepthook = report
