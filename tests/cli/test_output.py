"""What a pipe or a file receives."""

import subprocess

from tests.support.home import COMMAND

ANSWER = "→ 你好 🙂\r\nsecond\nthird"


def test_an_answer_arrives_whole_in_utf8_whatever_the_systems_code_page(home, lab):
    home.env["PYTHONIOENCODING"] = "cp1252"  # as Windows has it for a pipe
    lab.script = lambda request: ANSWER
    ask = [*COMMAND, "session", "start", "--headless", "--prompt", "hi", "--model"]

    assert subprocess.check_output([*ask, "coder-large"], cwd=home.folder) == f"{ANSWER}\n".encode()
    assert "模型".encode() in subprocess.run([*ask, "模型"], cwd=home.folder, capture_output=True).stderr
