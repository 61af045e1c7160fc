import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from picker.state.doctor import examine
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


def with_real_shell(home, shell, files):
    """Its start-up files may name other shells in capitals: `exec FISH`."""
    paths = {name: shutil.which(name, path=os.defpath) for name in ("bash", "zsh", "fish", "tcsh", "sh")}
    for name, path in paths.items():
        if not path and (name == shell or name.upper() in str(files)):
            pytest.skip(f"{name} is not installed")
    # Without this folder, fish's first start reads every manual page in the background.
    (home.user / ".local/share/fish/generated_completions").mkdir(parents=True)
    for name, text in ({".bash_profile": ". ~/.bashrc"} | files).items():
        (home.user / name).parent.mkdir(parents=True, exist_ok=True)
        (home.user / name).write_text(
            re.sub(r"\b(BASH|ZSH|FISH|SH)\b", lambda n: paths[n[0].lower()], text) + "\n"
        )
    return dict(home.env, SHELL=paths[shell])


FISH = ".config/fish/config.fish"
FIRST = "export ONE_KEY=1 PATH=/agents:$PATH\n"
IN_FISH = "if status is-interactive; set -gx TWO_KEY 2; end"


@posix_only("Windows has no login shell")
@pytest.mark.parametrize(
    ("shell", "files"),
    [
        ("bash", {".bashrc": f"{FIRST}read answer; export TWO_KEY=2$answer"}),
        ("zsh", {".zprofile": FIRST, ".zshrc": "export TWO_KEY=2"}),
        ("fish", {FISH: f"set -gx ONE_KEY 1; set -gx PATH /agents $PATH; {IN_FISH}"}),
        ("tcsh", {".tcshrc": "setenv ONE_KEY 1; setenv TWO_KEY 2; setenv PATH /agents:$PATH"}),
        ("bash", {".bashrc": f"{FIRST}export TWO_KEY=2; case $- in *i*) exec SH;; esac"}),
        ("bash", {".bashrc": f"{FIRST}exec ZSH -l", ".zshrc": "export TWO_KEY=2"}),
        ("bash", {".bashrc": f"{FIRST}sleep 2 & exec FISH", FISH: IN_FISH}),
        ("zsh", {".zshrc": f"{FIRST}exec FISH", FISH: IN_FISH}),
        ("zsh", {".zshrc": f"{FIRST}exec BASH", ".bashrc": "export TWO_KEY=2"}),
        (
            "fish",
            {FISH: "set -gx ONE_KEY 1; set -gx PATH /agents $PATH; exec ZSH", ".zshrc": "export TWO_KEY=2"},
        ),
        ("bash", {".bashrc": f'{FIRST}[ -z "$TMUX" ] && exec false\nexport TWO_KEY=2'}),
    ],
)
def test_real_shells_yield_their_keys_even_if_they_exec_another(home, monkeypatch, shell, files):
    monkeypatch.setattr("picker.system.shell.LOGIN_SECONDS", 30)

    found = login_environment(with_real_shell(home, shell, files), pytest.fail)

    assert (found["ONE_KEY"], found["TWO_KEY"], "TMUX" in found) == ("1", "2", False)
    assert "/agents" in found["PATH"].split(":")


@posix_only("Windows has no login shell")
def test_a_shell_that_ends_when_interactive_gives_the_rest_and_is_reported(home):
    env = with_real_shell(home, "zsh", {".zprofile": FIRST, ".zshrc": "export TWO_KEY=2; exec false"})
    said = []

    found = login_environment(env, said.append)

    assert (found["ONE_KEY"], "TWO_KEY" in found) == ("1", False)
    assert len(said) == 1 and f"{env['SHELL']}, ended in its start-up files" in said[0]


@posix_only("Windows has no login shell")
def test_a_shell_that_cannot_be_read_is_named_in_the_log_and_by_doctor(home, monkeypatch, caplog):
    monkeypatch.setattr(shell, "LOGIN_SECONDS", 0.1)
    login_environment(shell_that(home, "sleep 60"))
    assert "did not finish starting within 0.1 s" in caplog.text

    home.env["SHELL"] = "/no/such/shell"
    (check,) = (check for check in examine(home.context()) if check.name == "Shell")
    assert check.verdict == "problem" and "/no/such/shell, could not be run" in check.finding
