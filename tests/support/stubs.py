"""Stand-ins for what the gate only needs to find: agents, and a keyring."""

import json
import shlex

from keyring.backend import KeyringBackend

_CLAUDE_MODELS = [
    {
        "resolvedModel": model,
        "description": name,
        "supportsEffort": True,
        "supportedEffortLevels": ["low", "high"],
    }
    for model, name in (("claude-opus-9", "Opus 9"), ("claude-sonnet-9", "Sonnet 9"))
]
_CODEX_MODELS = [{"slug": "gpt-9", "visibility": "list", "supported_reasoning_levels": [{"effort": "high"}]}]


def install_agent(home, name, signed_in=False):
    """It answers the questions that detection asks, and notes any other run in `<name>.ran`."""

    def say(value):
        return f"echo {shlex.quote(json.dumps(value))}"

    listing = {"type": "control_response", "response": {"response": {"models": _CLAUDE_MODELS}}}
    script = f"""#!/bin/sh
case "$*" in
  *--version*) echo 1.0.0 ;;
  *"auth status"*) {say({"loggedIn": signed_in, "authMethod": "claude.ai"})} ;;
  *--input-format*) cat >/dev/null; {say(listing)} ;;
  *"login status"*) echo "Logged in using ChatGPT" >&2; exit {int(not signed_in)} ;;
  *"debug models"*) {say({"models": _CODEX_MODELS})} ;;
  *) echo "$@" >> "$0.ran"; cat >/dev/null; {say({"type": "result", "result": "done", "is_error": False})} ;;
esac
"""
    (home.bin / name).write_text(script)
    (home.bin / name).chmod(0o755)
    if signed_in:
        login = home.user / {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}[name]
        login.parent.mkdir(exist_ok=True)
        login.write_text("{}")


class MemoryKeyring(KeyringBackend):
    priority = 5

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]
