"""The tour's home, which holds none of the user's settings, keys or agents."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from picker.demo.echo import start_echo

_SETTINGS = """\
# The demo's settings. Change anything and save: the window follows at once.
default_model = "demo:echo-large"
hidden_models = []
aliases = {{ fast = "demo:echo-small" }}
detect_local = false
fetch_facts = false

[providers.demo]
base_url = "http://127.0.0.1:{port}"
"""


@contextmanager
def demo_environment() -> Iterator[dict[str, str]]:
    server = start_echo()
    with TemporaryDirectory(prefix="picker-demo-") as parent:
        Path(home := str(Path(parent, "demo"))).mkdir()
        Path(home, "config.toml").write_text(_SETTINGS.format(port=server.server_address[1]), "utf-8")
        policy = {name: value for name, value in os.environ.items() if name == "PICKER_POLICY_FILE"}
        yield {"HOME": home, "PICKER_HOME": home, "PATH": home, **policy}
    server.server_close()
