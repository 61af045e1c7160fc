"""Setting up a gateway in each agent's own settings, and seeing what Picker makes of it."""

import shlex
import subprocess
import sys

from picker.providers.credentials import unlocked
from tests.agents.fakes import store

KEY, OTHER = "sk-made-up-gateway-key-1", "sk-made-up-other-key-2"
FAR = "https://gateway.test"
CLAUDE, CODEX, PI = ".claude/settings.json", ".codex/config.toml", ".pi/agent/models.json"
OPENCODE, OPENCODE_AUTH = ".config/opencode/opencode.json", ".local/share/opencode/auth.json"


def printing(code):
    """A program and its arguments."""
    return [sys.executable, "-S", "-c", f"import os; print({code})"]


def line(command):
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)


def claude(home, address=FAR, env=(), **settings):
    store(home, CLAUDE, {"env": {"ANTHROPIC_BASE_URL": address, **dict(env)}, **settings})


def codex(home, address=f"{FAR}/v1", more="", top=""):
    store(home, CODEX, f'{top}\n[model_providers.mine]\nbase_url = "{address}"\n{more}')


def opencode(home, address=f"{FAR}/v1", row=(), name="mine", **options):
    store(home, OPENCODE, {"provider": {name: {"options": {"baseURL": address, **options}, **dict(row)}}})


def pi(home, address=f"{FAR}/v1", name="mine", **row):
    store(home, PI, {"providers": {name: {"baseUrl": address, **row}}})


def providers(home):
    return home.context().snapshot().providers


def pairings(home):
    return [name for name, provider in providers(home).items() if provider.extras.place]


def carried(home, name):
    """Its key, and its other headers."""
    provider, key = unlocked(providers(home)[name], home.env)
    return key, provider.settings.headers


def offered(home):
    return home.context().refresh().offer().models


def chat(home, model):
    return home.run("session", "start", "--model", model, "--headless", "--prompt", "hi")
