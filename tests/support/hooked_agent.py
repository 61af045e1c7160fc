"""A real runner in a terminal, with a stand-in for Claude Code whose hooks the caller fires. POSIX only."""

import json
import os
import subprocess
from contextlib import contextmanager

from picker.agents.hooks import FOLDER_VARIABLE, POSIX_COMMAND
from tests.agents.fakes import until

_AGENT = f"""
import os, time
time.sleep(600) if {FOLDER_VARIABLE!r} in os.environ else print("1.0.0")
"""


@contextmanager
def hooked_agent(home, command, *options):
    """A function that runs Picker's hook for an event about a shell command."""

    def tell(name):
        event = {"hook_event_name": name, "tool_name": "Bash", "tool_input": {"command": "ls"}}
        subprocess.run(POSIX_COMMAND, shell=True, env=env, input=json.dumps(event).encode(), check=True)

    home.add_program("claude", _AGENT)
    keyboard, device = os.openpty()
    start = [*command, "session", "start", "--agent", "claude", *options]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(start, env=home.env, cwd=home.folder, start_new_session=True, **streams) as runner:
        try:
            [bell] = until(lambda: list(home.picker.glob("**/bell")))
            env = home.env | {FOLDER_VARIABLE: str(bell.parent)}
            yield tell
        finally:
            runner.terminate()
    for descriptor in (keyboard, device):
        os.close(descriptor)
