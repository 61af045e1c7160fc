"""Choosing a terminal's window. tests/real raises them."""

import json
import os
import subprocess
import sys

import pytest

from picker.system.raising import DesktopWindow, raise_terminal, window_of
from tests.agents.fakes import install, notes
from tests.support.systems import posix_only

WINDOWS = [
    DesktopWindow(1, 10, "Picker abc123: a page that names it"),
    DesktopWindow(2, 20, "a shell"),
    DesktopWindow(3, 30, "a shell"),
    DesktopWindow(4, 30, "Picker abc123: Fix it"),
    DesktopWindow(5, None, "Picker def456: Test it"),
]


@pytest.mark.parametrize(
    ("title", "owners", "own_id", "window"),
    [
        ("Picker abc123", [99, 20, 30], "3", 2),
        ("Picker abc123", [30], "3", 4),
        ("Picker hidden", [30], "3", 3),
        ("Picker hidden", [30], "2", None),
        ("Picker def456", [99], "2", 5),
        ("Picker hidden", [99], "2", None),
    ],
)
def test_the_window_is_the_terminal_processs_own_or_else_the_one_with_the_title(
    title, owners, own_id, window
):
    assert window_of(WINDOWS, title, owners, own_id) == window


@posix_only("Windows raises no terminal")
@pytest.mark.parametrize(
    ("program", "app"), [("Apple_Terminal", "Terminal"), ("iTerm.app", "iTerm"), ("ghostty", "Ghostty")]
)
@pytest.mark.parametrize("answer", ["raised", ""])
def test_on_macos_the_terminals_own_app_is_asked(home, program, app, answer):
    install(home, "osascript", f"note(sys.argv[1:]); print({json.dumps(answer)})")
    env = {"TERM_PROGRAM": program, "PATH": os.defpath}
    command = [sys.executable, "-Sc", "print(flush=True); input()"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as seated:
        seated.stdout.readline()
        hint = raise_terminal(seated.pid, "/dev/ttys001", "Picker abc123", home.env)
        seated.communicate(b"\n")

    [[_, script, *arguments]] = notes(home)
    assert f'tell application "{app}"' in script and arguments == ["/dev/ttys001", "Picker abc123"]
    assert hint == (None if answer else 'Look for the terminal with "Picker abc123" in its title.')
