"""Small programs for Picker to run. They are Python, so that they run on every system."""

import io
import os
import sys
import textwrap
import zipfile
from importlib.resources import files

from tests.support.systems import IS_WINDOWS

# What a process needs of its environment in order to run Picker at all. Wine keeps the user's name in one.
_NEEDED = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TMPDIR", "TEMP", "TMP", "PYTHONPATH", "WINEUSERNAME")
BARE_ENVIRONMENT = {name: os.environ[name] for name in _NEEDED if name in os.environ}


def python(code):
    """The argument list that runs this code."""
    return [sys.executable, "-S", "-Xutf8", "-c", textwrap.dedent(code)]


def program_path(path):
    return path.with_name(f"{path.name}.exe") if IS_WINDOWS else path


def write_program(path, code):
    """Returns where it is: on Windows its name ends in .exe."""
    path, code = program_path(path), textwrap.dedent(code)
    if IS_WINDOWS and path.exists():  # one that is running can be moved, but not changed
        path.rename(path.with_suffix(f".{os.urandom(4).hex()}"))
    path.write_bytes(_as_exe(code) if IS_WINDOWS else f"#!{sys.executable} -S\n{code}".encode())
    path.chmod(0o755)
    return path


def _as_exe(code):
    """As pip makes a command: a launcher, the interpreter's name, and an archive for that to run."""
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as contents:
        contents.writestr("__main__.py", code)
    launcher = (files("distlib") / "t64.exe").read_bytes()
    return launcher + f'#!"{sys.executable}" -S -Xutf8\n'.encode() + archive.getvalue()
