"""The terminals that Picker can open, and how each one takes a command."""

import os
import shlex
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple

from picker.system.files import expand_home
from picker.system.programs import find_executable, home

if TYPE_CHECKING:
    from subprocess import Popen

# What comes between the program and the command's own arguments. The user's declared choice comes first, then
# terminals that people install on purpose, then those that come with a desktop.
_LINUX: dict[str, tuple[str, ...]] = {
    "xdg-terminal-exec": ("--",),
    "ghostty": ("-e",),
    "kitty": ("--",),
    "wezterm": ("start", "--"),
    "alacritty": ("-e",),
    "foot": ("--",),
    "ptyxis": ("--new-window", "--"),
    "gnome-terminal": ("--",),
    "kgx": ("--",),
    "konsole": ("-e",),
    "xfce4-terminal": ("-x",),
    "mate-terminal": ("-x",),
    "terminator": ("-x",),
    "x-terminal-emulator": ("-e",),
    "urxvt": ("-e",),
    "xterm": ("-e",),
}
_APPLICATIONS = ("/Applications", "/System/Applications/Utilities")


class Terminal(NamedTuple):
    name: str
    prefix: tuple[str, ...]
    takes: Literal["arguments", "line", "ghostty", "wt"] = "arguments"

    def running(self, command: Sequence[str]) -> list[str]:
        """The argument list that opens this terminal on the command."""
        if self.takes == "line":
            return [*self.prefix, shlex.join(command)]
        if self.takes == "ghostty":
            return [*self.prefix, f"--initial-command={shlex.join(command)}"]
        if self.takes == "wt":  # which splits at a semicolon even inside quotes
            return [*self.prefix, *(part.replace(";", r"\;") for part in command)]
        return [*self.prefix, *command]

    def open(self, command: Sequence[str], env: Mapping[str, str], complaints: IO[bytes]) -> "Popen[bytes]":
        """Start it on the command, apart from this process's own terminal, so that it outlives both."""
        import subprocess

        apart: dict[str, Any]
        if sys.platform == "win32":
            # conhost takes any handle that it is given, even NUL, for a terminal to draw in, and opens no window.
            apart = {"creationflags": subprocess.CREATE_NEW_CONSOLE}
        else:
            quiet = subprocess.DEVNULL
            apart = {"stdin": quiet, "stdout": quiet, "stderr": complaints, "start_new_session": True}
        process = subprocess.Popen(self.running(command), env=env, cwd=home(env), **apart)
        threading.Thread(target=process.wait, daemon=True).start()
        return process


def _scripted(name: str, app: str, statement: str) -> Terminal:
    """The command is an argument of the script, never a part of its text."""
    lines = ("on run argv", f'tell application "{app}"', statement, "activate", "end tell", "end run")
    return Terminal(name, ("/usr/bin/osascript", *(part for line in lines for part in ("-e", line))), "line")


_MACOS = {
    # With `-e`, macOS takes the program's path for a file to open, and Ghostty runs it twice.
    "Ghostty.app": Terminal(
        "Ghostty",
        (
            "/usr/bin/open",
            "-na",
            "Ghostty.app",
            "--args",
            "--quit-after-last-window-closed=true",
            "--window-save-state=never",
        ),
        "ghostty",
    ),
    "iTerm.app": _scripted("iTerm2", "iTerm", "create window with default profile command (item 1 of argv)"),
    "Terminal.app": _scripted("Terminal", "Terminal", 'do script "exec " & (item 1 of argv)'),
}
_WINDOWS = (
    Terminal("Windows Terminal", ("wt", "-w", "new", "new-tab"), "wt"),
    Terminal("Console", ("conhost",)),
)


def installed_terminals(env: Mapping[str, str], platform: str = sys.platform) -> list[Terminal]:
    """The terminals on this computer, the likeliest choice first."""
    if platform == "darwin":
        folders = (*map(Path, _APPLICATIONS), home(env) / "Applications")
        return [
            terminal for app, terminal in _MACOS.items() if any((folder / app).exists() for folder in folders)
        ]
    if platform == "win32":
        paths = {terminal: find_executable(terminal.prefix[0], env) for terminal in _WINDOWS}
        return [t._replace(prefix=(path, *t.prefix[1:])) for t, path in paths.items() if path]
    preferred = Path(env.get("TERMINAL", "")).name
    names = sorted(_LINUX, key=lambda name: name != preferred)
    return [
        Terminal(name, (path, *_LINUX[name]))
        for name in names
        if (path := find_executable(name, env)) and (name != "foot" or env.get("WAYLAND_DISPLAY"))
    ]


def find_terminal(
    env: Mapping[str, str], setting: Sequence[str] | None, platform: str = sys.platform
) -> Terminal | None:
    """The `terminal` setting: a known terminal's name alone, or a command that Picker's is appended to."""
    installed = installed_terminals(env, platform)
    if not setting:
        return next(iter(installed), None)
    program, *flags = setting
    for terminal in installed:
        if not flags and terminal.name.lower() == program.lower():
            return terminal
    written = expand_home(program)
    path = str(written) if written.is_absolute() else find_executable(program, env)
    if not path or not os.access(path, os.X_OK):
        return None
    return Terminal(written.name, (path, *(flags or _LINUX.get(written.name, ()))))
