import os
import shlex
import tempfile

import pytest

from picker.system.terminals import find_terminal, installed_terminals
from tests.agents.fakes import install, notes
from tests.support.systems import windows_only

COMMAND = ['/My Apps/it\'s; "here"/picker', "run-session", "00ff"]


def test_the_users_own_choice_comes_first(home):
    for name in ("xterm", "kitty", "xdg-terminal-exec", "foot"):
        install(home, name, "")

    assert [t.name for t in installed_terminals(home.env, "linux")] == ["xdg-terminal-exec", "kitty", "xterm"]
    assert find_terminal(dict(home.env, TERMINAL="/usr/bin/xterm"), None, "linux").name == "xterm"


@pytest.mark.parametrize(
    ("setting", "flags"),
    [
        (["wezterm"], ["start", "--"]),
        (["wezterm", "start", "--new-tab"], ["start", "--new-tab"]),
        (["mine"], []),
    ],
)
def test_a_setting_is_a_name_or_a_whole_command(home, setting, flags):
    path = install(home, setting[0], "")

    assert find_terminal(home.env, setting, "linux").running(COMMAND) == [str(path), *flags, *COMMAND]


def test_a_terminal_that_is_set_but_missing_is_not_replaced(home):
    install(home, "xterm", "")

    assert find_terminal(home.env, ["kitty", "--"], "linux") is None


@pytest.mark.parametrize(
    ("app", "name"), [("iTerm.app", "iTerm2"), ("Terminal.app", "Terminal"), ("Ghostty.app", "Ghostty")]
)
def test_on_macos_the_command_is_one_quoted_argument_and_never_script_text(home, app, name):
    (home.user / "Applications" / app).mkdir(parents=True)

    *fixed, line = find_terminal(home.env, [name], "darwin").running(COMMAND)

    assert shlex.split(line.removeprefix("--initial-command=")) == COMMAND
    assert "00ff" not in str(fixed)


def test_windows_terminal_does_not_split_at_a_semicolon(home):
    path = install(home, "wt", "")

    assert find_terminal(home.env, None, "win32").running([r"C:\a;b\picker.exe"]) == [
        str(path),
        "-w",
        "new",
        "new-tab",
        r"C:\a\;b\picker.exe",
    ]


@windows_only("conhost opens no window if it is given a handle")
def test_on_windows_a_terminal_has_a_console_of_its_own_and_none_of_pickers_handles(home):
    code = """
        import ctypes, msvcrt
        console, room = ctypes.windll.kernel32, (ctypes.c_ulong * 64)()
        handles = [bool(console.GetConsoleMode(msvcrt.get_osfhandle(number), room)) for number in range(3)]
        count = console.GetConsoleProcessList(room, len(room))
        note([handles, room[:count]])
    """
    install(home, "conhost", code)

    with tempfile.TemporaryFile() as complaints:
        find_terminal(home.env, None).open(["picker"], home.env, complaints).wait()

    [(are_consoles, sharing_it)] = notes(home)
    assert are_consoles == [True] * 3 and os.getpid() not in sharing_it
