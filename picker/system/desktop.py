"""Giving an installed Picker its place among the desktop's applications."""

import os
import sys
from pathlib import Path

from picker.errors import PickerError
from picker.system.programs import find_executable
from picker.system.resources import RESOURCES
from picker.system.shell import own_command

APP_ID = "app.picker.Picker"
# macOS lets an app script a terminal only if it gives this reason.
APPLE_EVENTS = {"NSAppleEventsUsageDescription": "Picker opens coding agents in your terminal."}


def install() -> Path:
    """Returns what was written."""
    try:
        return {"darwin": _install_app, "win32": _install_shortcut}.get(sys.platform, _install_entry)()
    except OSError as error:
        raise PickerError(f"{error.filename} could not be written: {error.strerror}") from error


def _install_entry() -> Path:
    share = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    entry = (RESOURCES / f"{APP_ID}.desktop").read_text("utf-8")
    command = " ".join(map(_quoted_for_entry, own_command()))
    _write(share / f"icons/hicolor/scalable/apps/{APP_ID}.svg", (RESOURCES / "picker.svg").read_text("utf-8"))
    return _write(share / f"applications/{APP_ID}.desktop", entry.replace("Exec=picker", f"Exec={command}"))


def _quoted_for_entry(argument: str) -> str:
    """The Desktop Entry specification escapes twice: inside the quotes, and again as a string."""
    escaped = "".join(f"\\{letter}" if letter in '"`$\\' else letter for letter in argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'


def _install_app() -> Path:
    import plistlib
    import shlex
    import shutil

    contents = Path.home() / "Applications/Picker.app/Contents"
    program = contents / "MacOS/picker"
    if program.exists() and not _is_script(program):
        if program.samefile(own_command()[0]):
            return contents.parent
        raise PickerError(f"{contents.parent} is another copy of Picker; remove it to use this one instead")
    about = {
        "CFBundleName": "Picker",
        "CFBundleIdentifier": APP_ID,
        "CFBundleExecutable": "picker",
        "CFBundleIconFile": "picker",
        # An app whose program is a script is otherwise taken for an Intel one, and needs Rosetta.
        "LSArchitecturePriority": ["arm64", "x86_64"],
        **APPLE_EVENTS,
    }
    _write(contents / "Info.plist", plistlib.dumps(about).decode())
    _write(program, f"#!/bin/sh\nexec {shlex.join(own_command())}\n").chmod(0o755)
    (contents / "Resources").mkdir(exist_ok=True)
    shutil.copy(RESOURCES / "picker.icns", contents / "Resources")
    return contents.parent


def _is_script(program: Path) -> bool:
    with program.open("rb") as file:
        return file.read(2) == b"#!"


def _install_shortcut() -> Path:
    import subprocess

    shortcut = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Picker.lnk")
    program, *arguments = own_command()
    # The twin that opens no console.
    windowed = Path(program).with_name("pythonw.exe" if arguments else "picker-window.exe")
    values = {
        "LINK": shortcut,
        "TARGET": windowed,
        "ARGUMENTS": " ".join(arguments),
        "ICON": RESOURCES / "picker.ico",
    }
    script = (
        "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK); $link.TargetPath = $env:TARGET; "
        "$link.Arguments = $env:ARGUMENTS; $link.IconLocation = $env:ICON; $link.Save()"
    )
    env = os.environ | {name: str(value) for name, value in values.items()}
    if not (powershell := find_executable("powershell", env)):
        raise PickerError(f"{shortcut} could not be written: powershell is not on the PATH")
    if subprocess.run([powershell, "-NoProfile", "-Command", script], env=env, check=False).returncode:
        raise PickerError(f"{shortcut} could not be written")
    return shortcut


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", "surrogateescape")
    return path
