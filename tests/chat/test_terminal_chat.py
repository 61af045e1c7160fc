"""The chat on a real pseudo-terminal."""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from tests.support.home import COMMAND, lab_settings
from tests.support.provider import Raw

pty = pytest.importorskip("pty")
PASTE = "  indented " + "word " * 2000 + "\nEND"


class Terminal:
    def __init__(self, home, *arguments):
        self._keyboard, device = pty.openpty()
        command = [*COMMAND, "session", "start", "--model", "lab:coder-large", *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        self.process = subprocess.Popen(
            command, env={**home.env, "TERM": "xterm"}, cwd=home.folder, **streams
        )
        os.close(device)
        self.screen = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError):
            while shown := os.read(self._keyboard, 65536):
                self.screen += shown

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text.encode() not in self.screen:
            assert time.monotonic() < deadline, self.screen[-500:]
            time.sleep(0.01)

    def type(self, text):
        os.write(self._keyboard, text.encode())

    def paste(self, text):
        """Marked as a paste only if the program has asked for that, as a terminal does it."""
        is_marked = self.screen.rfind(b"\x1b[?2004h") > self.screen.rfind(b"\x1b[?2004l")
        text = text.replace("\n", "\r")
        self.type(f"\x1b[200~{text}\x1b[201~" if is_marked else text)


@pytest.fixture
def terminal(home, lab):
    opened = []
    yield lambda *arguments: opened.append(Terminal(home, *arguments)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()


def said(lab):
    return [call.body["messages"][-1]["content"] for call in lab.calls]


def test_a_paste_is_one_whole_turn_also_while_an_answer_is_printed(lab, terminal):
    go_on = threading.Event()

    def slowly():
        yield "Begun."
        go_on.wait(30)

    lab.script = lambda request: slowly()
    chat = terminal()
    chat.wait_for("›")
    chat.paste(PASTE)
    chat.type("\r")
    chat.wait_for("Begun.")
    threading.Timer(0.2, go_on.set).start()
    chat.paste(PASTE)
    chat.type("\r\x04")
    assert (chat.process.wait(30), said(lab)) == (0, [PASTE, PASTE])


def test_all_that_is_piped_is_one_turn_as_it_was_written(home, lab):
    start = ("session", "start", "--model", "lab:coder-large")
    text = "  def f():\n      return 1\n\nexplain this\n"
    assert (home.run(*start, stdin=text).returncode, said(lab)) == (0, [text])
    assert "limit of 1,000,000" in home.run(*start, stdin="x\n" * 500_001).stderr
    assert len(lab.calls) == 1


def test_each_reply_passes_the_gate(home, lab, serve, terminal):
    other = serve()
    changes = [lambda: home.write(lab_settings(other)), lambda: home.write_policy({"id": "nobody"})]
    lab.script = other.script = lambda request: changes.pop(0)() or "Done."
    chat = terminal()
    chat.wait_for("›")
    chat.type("one\rtwo\rthree\rfour\r\x04")
    assert (chat.process.wait(30), said(lab), said(other)) == (1, ["one"], ["three"])
    chat.wait_for("Not sent. Send it again for: Chat → coder-large on lab")
    chat.wait_for(other.url)
    assert [event.get("reason") for event in home.events()[-2:]] == [None, "policy_denied"]


def test_a_failed_message_is_said_to_be_unsent_and_up_recalls_it(home, lab, terminal):
    lab.script = lambda request: "Fine." if lab.calls[1:] else Raw({"error": {"message": "no"}}, 400)
    chat = terminal("--prompt", "first")
    chat.wait_for("not sent again. Press Up")
    chat.wait_for("›")
    time.sleep(0.3)  # the editor loads its history after it has drawn
    chat.type("\x1b[A\r\x04")
    assert (chat.process.wait(30), said(lab)) == (0, ["first", "first"])
    assert [m.role for m in home.context().store.messages.of(home.sessions()[0].id)] == ["user", "assistant"]


@pytest.mark.parametrize("flags", [(), ("--headless", "--json")])
def test_notices_go_to_standard_error_and_headless_json_has_the_receipt(home, lab, flags):
    busy = Raw({"error": {"message": "slow down"}}, 429, {"retry-after": "0"})
    lab.script = lambda request: "Fine." if lab.calls[1:] else busy
    result = home.run("session", "start", "--model", "lab:coder-large", "--prompt", "hi", *flags)
    assert "trying again" in result.stderr and "trying again" not in result.stdout
    if flags:
        report = json.loads(result.stdout)
        assert (report["answer"], report["answered_by"]) == ("Fine.", ["coder-large"])
        assert report["usage"]["output_tokens"] > 0
