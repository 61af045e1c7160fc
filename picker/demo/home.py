"""The tour's home, which holds none of the user's settings, keys or logins."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from picker.agents.registry import AGENTS
from picker.demo.echo import start_echo
from picker.system.files import write_atomically
from picker.system.git import Git

_SETTINGS = """\
# The demo's settings. Change anything and save: the window follows at once.
default_model = "demo:echo-large"
default_agent = "chat"
hidden_models = []
aliases = {{ fast = "demo:echo-small" }}
detect_local = false
fetch_facts = false

[providers.demo]
base_url = "http://127.0.0.1:{port}"
wires = ["chat"]
"""
# What finds the installed agents and opens a terminal for them, and the administrator's policy.
_KEPT = (
    *("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TEMP", "TMPDIR", "LANG", "TERMINAL", "PICKER_POLICY_FILE"),
    *("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP"),
)


@contextmanager
def demo_environment() -> Iterator[dict[str, str]]:
    server = start_echo()
    # Windows deletes no file that is still open, as the log is.
    with TemporaryDirectory(prefix="picker-demo-", ignore_cleanup_errors=True) as home:
        Path(home, "config.toml").write_text(_SETTINGS.format(port=server.server_address[1]), "utf-8")
        kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
        kept.setdefault("XAUTHORITY", str(Path.home() / ".Xauthority"))
        env = kept | dict.fromkeys(("HOME", "USERPROFILE", "PICKER_HOME"), home)
        _make_sample_folder(env)
        yield env
    server.shutdown()
    server.server_close()


def sample_folder(env: Mapping[str, str]) -> Path:
    return Path(env["HOME"], "demo").resolve()


def _make_sample_folder(env: Mapping[str, str]) -> None:
    """Headless, some agents work only in a repository, or in a folder that they have been told to trust."""
    folder = sample_folder(env)
    folder.mkdir()
    Git(folder, env).ask("init")
    for agent in AGENTS.values():
        for name, text in agent.files_that_trust(folder).items():
            write_atomically(Path(env["HOME"], name), text.encode())
