"""Finding and running a user's command."""

import subprocess

import pytest

from picker.system.programs import run_captured, runnable
from tests.agents.fakes import install, is_gone, notes, until
from tests.support.programs import python, write_program
from tests.support.systems import windows_only

resolved_by_picker = windows_only("elsewhere a command is run as it is")


def output(home, *command):
    return subprocess.check_output(runnable(command, home.env), env=home.env, encoding="utf-8").strip()


@resolved_by_picker
@pytest.mark.parametrize("suffix", [".cmd", ".bat"])
def test_a_batch_file_is_found_by_name_or_path_with_or_without_its_suffix(home, suffix):
    (home.bin / f"vault{suffix}").write_text("@echo got %1 %2")

    for name in ("vault", f"vault{suffix}", str(home.bin / "vault"), str(home.bin / f"vault{suffix}")):
        assert output(home, name, "read", "two words") == 'got read "two words"'


@resolved_by_picker
@pytest.mark.parametrize("text", ["a&b", "%PATH%", 'a"b', "a\nb"])
def test_a_batch_file_is_given_nothing_that_it_would_take_for_a_command(home, text):
    (home.bin / "vault.cmd").write_text("@echo %*")

    with pytest.raises(OSError, match="is a batch file, which cannot be given"):
        runnable(["vault", text], home.env)


@resolved_by_picker
def test_npms_batch_file_is_passed_over_and_so_takes_any_text(home):
    home.add_program("node", "import sys; print(sys.argv[2])")
    (home.bin / "vault.cmd").write_text('"%_prog%" "%dp0%\\node_modules\\vault\\bin.js" %*')

    assert output(home, "vault", "a&b %PATH%") == "a&b %PATH%"


@resolved_by_picker
def test_a_program_in_the_current_folder_runs_only_if_it_is_named_so(home, monkeypatch):
    write_program(home.folder / "vault", "print('the folder’s')")
    monkeypatch.chdir(home.folder)

    with pytest.raises(FileNotFoundError):
        output(home, "vault")
    assert output(home, "./vault") == "the folder’s"


def test_a_program_that_takes_too_long_is_ended_with_what_it_has_started(home, monkeypatch):
    child = install(home, "child", "note(os.getpid()); time.sleep(600)")
    communicate = subprocess.Popen.communicate
    # The time counts from when the child is there, however slow the machine.
    monkeypatch.setattr(
        subprocess.Popen, "communicate", lambda *given: until(lambda: notes(home)) and communicate(*given)
    )

    with pytest.raises(subprocess.TimeoutExpired):
        run_captured(python(f"import subprocess; subprocess.call([{str(child)!r}])"), 0.05)

    assert is_gone(*notes(home))
