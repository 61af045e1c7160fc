import os
import subprocess
import sys
from pathlib import Path

import pytest

from picker.system import shell
from picker.system.shell import child_environment, login_environment, own_command
from tests.agents.fakes import install, notes, until
from tests.support.programs import program_path
from tests.support.systems import posix_only


def shell_that(home, start_up):
    path = home.bin / "login-shell"
    path.write_text(f'#!/bin/sh\n{start_up}\neval "$4"\necho goodbye\n')
    path.chmod(0o755)
    return dict(home.env, SHELL=str(path))


@posix_only("Windows has no login shell")
def test_the_shell_adds_its_path_and_keys_whatever_it_prints(home):
    start_up = """printf 'Welcome\\nFAKE=1'; export PATH=/agents:$PATH NEW_KEY='two
lines=✓' LAB_KEY=older; sleep 1 &"""
    env = shell_that(home, start_up)

    assert login_environment(env) == env | {"PATH": f"/agents:{home.bin}", "NEW_KEY": "two\nlines=✓"}


@posix_only("Windows has no login shell")
@pytest.mark.parametrize("start_up", ["exit 1", "sleep 60", "while :; do echo noise; done"])
def test_a_shell_that_fails_or_hangs_changes_nothing(home, monkeypatch, start_up):
    monkeypatch.setattr(shell, "LOGIN_SECONDS", 0.1)
    env = shell_that(home, start_up)

    assert login_environment(env) == env


def test_a_missing_shell_changes_nothing():
    assert login_environment({"SHELL": "/no/such/shell"}) == {"SHELL": "/no/such/shell"}


def test_a_bundle_keeps_its_libraries_from_other_programs(monkeypatch):
    env = {"PATH": os.pathsep.join(["/app/lib/PySide6", "/mine"]), "QT_PLUGIN_PATH": "/my/plugins"}
    assert child_environment(env) == env

    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_MEIPASS", "/app/lib", raising=False)
    monkeypatch.setattr(sys, "executable", "/app/picker-window")

    assert child_environment(env) == env | {"PATH": "/mine"}
    assert own_command() == [str(program_path(Path("/app/picker")))]


def test_a_repositorys_own_picker_folder_is_never_run(home):
    (home.folder / "picker").mkdir()
    (home.folder / "picker/__init__.py").write_text("raise SystemExit('theirs')")

    assert subprocess.run([*own_command(), "--help"], cwd=home.folder, capture_output=True).returncode == 0


def test_another_picker_is_out_of_reach_of_this_ones_terminal(home, monkeypatch):
    code = """
        import ctypes
        if sys.platform == "win32":
            room = (ctypes.c_ulong * 64)()
            count = ctypes.windll.kernel32.GetConsoleProcessList(room, len(room))
            note(count > 0 and int(sys.argv[1]) not in room[:count])
        else:
            note(os.getsid(0) != os.getsid(int(sys.argv[1])))
    """
    monkeypatch.setattr(shell, "own_command", lambda: [install(home, "picker", code)])

    shell.start_picker(str(os.getpid()))

    assert until(lambda: notes(home)) == [True]
