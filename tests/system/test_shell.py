import os
import subprocess
import sys

import pytest

from picker.system import shell
from picker.system.shell import child_environment, login_environment, own_command


def shell_that(home, start_up):
    path = home.bin / "login-shell"
    path.write_text(f'#!/bin/sh\n{start_up}\neval "$4"\necho goodbye\n')
    path.chmod(0o755)
    return dict(home.env, SHELL=str(path))


def test_the_shell_adds_its_path_and_keys_whatever_it_prints(home):
    start_up = """printf 'Welcome\\nFAKE=1'; export PATH=/agents:$PATH NEW_KEY='two
lines=✓' LAB_KEY=older; sleep 1 &"""
    env = shell_that(home, start_up)

    assert login_environment(env) == env | {"PATH": f"/agents:{home.bin}", "NEW_KEY": "two\nlines=✓"}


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
    assert own_command() == ["/app/picker"]


def test_a_repositorys_own_picker_folder_is_never_run(home):
    (home.folder / "picker").mkdir()
    (home.folder / "picker/__init__.py").write_text("raise SystemExit('theirs')")

    assert subprocess.run([*own_command(), "--help"], cwd=home.folder, capture_output=True).returncode == 0
