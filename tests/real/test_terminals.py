"""Every Linux terminal that Picker knows and that is installed here, opened for real."""

import os

import pytest

from picker.system.terminals import installed_terminals
from tests.support.home import lab_settings
from tests.support.window import wait

# foot draws only on Wayland.
TERMINALS = [
    terminal.name for terminal in installed_terminals({"PATH": os.defpath}) if terminal.name != "foot"
]


@pytest.mark.parametrize("terminal", TERMINALS)
def test_the_prompt_arrives_whole(home, lab, qapp, session_bus, terminal):
    (home.bin / "codex").write_text(
        '#!/bin/sh\n[ "$1" = --version ] && exec echo 1.0.0\n'
        'for last; do :; done\ntest -t 0 && printf %s "$last" > "$0.ran"\n'
    )
    (home.bin / "codex").chmod(0o755)
    home.write(f'terminal = ["{terminal}"]\n' + lab_settings(lab))
    home.env["PATH"] += os.pathsep + os.defpath
    prompt = "two\nlines; $(false) 'é' \"日本\""
    result = home.run("session", "start", "--model", "codex/coder-large", "--prompt", prompt, "--window")
    assert result.returncode == 0, result.stderr
    wait(lambda: home.sessions()[0].state == "ended")
    assert (home.bin / "codex.ran").read_text() == prompt
