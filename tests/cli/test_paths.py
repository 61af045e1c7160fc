"""Paths and arguments as people have them."""

import os
import subprocess
import sys

import click
import pytest

from picker import __main__ as entry
from picker.cli import window
from tests.support.home import COMMAND, lab_settings
from tests.support.systems import needs_raw_names, posix_only

START = ("session", "start", "--model", "coder-large")
ASK = (*START, "--headless", "--prompt", "hi")


@posix_only("Windows lets nobody delete a working folder")
@pytest.mark.parametrize("command", [("models",), ASK, ("mcp",), (".",)])
def test_a_deleted_working_folder(home, lab, command):
    script = 'rmdir "$PWD"; exec "$@"'
    (home.bin / "rmdir").symlink_to("/bin/rmdir")
    done = subprocess.run(
        ["sh", "-c", script, "sh", *COMMAND, *command],
        cwd=home.folder,
        capture_output=True,
        text=True,
        input="",
    )
    assert (done.returncode, lab.calls) == (1, [])
    assert done.stderr.removeprefix("picker: ") == f"{window.WORKING_FOLDER_GONE}\n"


@needs_raw_names
def test_a_name_that_is_not_utf8(home, lab):
    folder = home.root / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    assert "lab:coder-large" in home.run("models", cwd=folder).stdout
    assert home.run(*ASK, cwd=folder).stderr.startswith(f"the name of {home.root}/caf\ufffd is not UTF-8")
    assert home.run("session", "stop", folder.name).stderr.startswith("there is no session")


@posix_only("a name on Windows holds no control character")
def test_a_folders_escape_sequences_are_not_printed(home, lab):
    folder = home.root / "a\x1b]0;title\x07\nb"
    folder.mkdir()
    home.run(*START, cwd=folder)
    _, row = home.run("session", "list").stdout.splitlines()
    assert row.isprintable() and "title" in row


def test_a_mistyped_tilde(home, lab):
    assert "there is no folder '~src/shop'" in home.run("~src/shop").stderr
    home.write('terminal = ["~bin/term"]\n' + lab_settings(lab))
    assert "~bin/term: not found" in home.run("doctor").stdout
    home.write('[projects.shop]\npath = "~src/shop"')
    assert "line 4: projects.shop.path: needs a full path" in home.run("models").stderr
    home.env["PICKER_HOME"] = "~picker-home"
    assert home.run("models").stderr.startswith('PICKER_HOME is "~picker-home"')


def test_a_project_whose_folder_is_gone_is_reported(home, lab):
    home.write(lab_settings(lab) + '[projects.shop]\npath = "~/renamed"')
    lost = "shop's folder, ~/renamed, does not exist"
    assert lost in home.run(*ASK).stderr and lost in home.run("models").stderr
    assert f"✗ Project: {lost}" in home.run("doctor").stdout


@pytest.mark.parametrize("arguments", [["~", "--demo"], ["--demo", "~"]])
def test_a_folder_and_the_demo(home, monkeypatch, arguments):
    monkeypatch.setattr(sys, "argv", ["picker", *arguments])
    monkeypatch.setattr(window, "open_window", lambda folder, demo: (folder, demo))
    with pytest.raises(SystemExit) as ended:
        entry.main()
    assert ended.value.code == (str(home.user), True)


def test_windows_expands_nothing_in_a_prompt(home, lab, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(click.core, "os", Windows())
    monkeypatch.setattr(entry.gc, "set_threshold", lambda count: None)
    monkeypatch.setattr(sys, "argv", ["picker", *ASK[:-1], "$LAB_KEY"])
    monkeypatch.chdir(home.folder)
    with pytest.raises(SystemExit):
        entry.main()
    assert lab.calls[0].body["messages"][-1]["content"] == "$LAB_KEY"


def test_the_demo_takes_no_command_since_that_would_use_the_real_keys(home, lab):
    result = home.run("--demo", "session", "start", "--model", "coder-large", "--prompt", "hi", "--headless")
    assert result.returncode == 2 and "--demo is for the window" in result.stderr and not lab.requests
