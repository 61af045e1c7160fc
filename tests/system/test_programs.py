"""Finding a user's command on Windows."""

import subprocess

import pytest

from picker.system.programs import runnable
from tests.support.programs import write_program
from tests.support.systems import windows_only

pytestmark = windows_only("elsewhere a command is run as it is")


def output(home, *command):
    return subprocess.check_output(runnable(command, home.env), env=home.env, encoding="utf-8").strip()


@pytest.mark.parametrize("suffix", [".cmd", ".bat"])
def test_a_batch_file_is_found_by_name_or_path_with_or_without_its_suffix(home, suffix):
    (home.bin / f"vault{suffix}").write_text("@echo got %1 %2")

    for name in ("vault", f"vault{suffix}", str(home.bin / "vault"), str(home.bin / f"vault{suffix}")):
        assert output(home, name, "read", "two words") == 'got read "two words"'


@pytest.mark.parametrize("text", ["a&b", "%PATH%", 'a"b', "a\nb"])
def test_a_batch_file_is_given_nothing_that_it_would_take_for_a_command(home, text):
    (home.bin / "vault.cmd").write_text("@echo %*")

    with pytest.raises(OSError, match="is a batch file, which cannot be given"):
        runnable(["vault", text], home.env)


def test_npms_batch_file_is_passed_over_and_so_takes_any_text(home):
    home.add_program("node", "import sys; print(sys.argv[2])")
    (home.bin / "vault.cmd").write_text('"%_prog%" "%dp0%\\node_modules\\vault\\bin.js" %*')

    assert output(home, "vault", "a&b %PATH%") == "a&b %PATH%"


def test_a_program_in_the_current_folder_runs_only_if_it_is_named_so(home, monkeypatch):
    write_program(home.folder / "vault", "print('the folder’s')")
    monkeypatch.chdir(home.folder)

    with pytest.raises(FileNotFoundError):
        output(home, "vault")
    assert output(home, "./vault") == "the folder’s"
