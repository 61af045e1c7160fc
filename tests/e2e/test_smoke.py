"""The checks that need no X server, and so run on macOS and Windows too."""

import json
import sys

import pytest

from tests.e2e.desktop import Installed, wait
from tests.support.mcp import mcp_server

pytestmark = pytest.mark.parametrize("picker", ["frozen"], indirect=True)


def test_the_command_lists_chats_and_serves_mcp(picker, lab, home):
    assert picker.models() == ["lab:coder-large", "lab:coder-small"]
    answer = picker.run("session", "start", "--headless", "--model", "coder-small", "--prompt", "Hello")
    assert answer.strip() == "Hello from coder-small."
    with mcp_server(home, command=[picker.executable]) as server:
        assert server.models() == picker.models()


def test_the_window_opens_and_takes_a_chat_from_the_command(picker, lab, home):
    command = Installed(picker.executable, home)
    if sys.platform != "linux":
        del home.env["QT_QPA_PLATFORM"]
        picker.executable = picker.executable.with_stem("picker-window")
    window = picker.start()
    wait(lambda: lab.requests)  # it reads the lists once it has painted

    command.run("session", "start", "--window", "--model", "coder-small", "--prompt", "Smoke")

    assert "Smoke" in json.dumps(wait(lambda: lab.calls)[0].body)
    assert window.poll() is None
