"""Stand-ins for what the gate only needs to find: agents, a terminal and a keyring."""

import json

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


def install_agent(home, name, signed_in=False, signed_in_with="ChatGPT"):
    """It answers the questions that detection asks, and notes any other run in `<name>.ran`."""

    def say(value):
        return f"print({json.dumps(value)!r})"

    listing = {"type": "control_response", "response": {"response": {"models": _CLAUDE_MODELS}}}
    script = f"""
        import sys
        asked = " ".join(sys.argv[1:])
        if "--version" in asked: print("1.0.0")
        elif "auth status" in asked: {say({"loggedIn": signed_in, "authMethod": "claude.ai"})}
        elif "--input-format" in asked: sys.stdin.buffer.read(); {say(listing)}
        elif "login status" in asked:
            print("Logged in using {signed_in_with}", file=sys.stderr)
            sys.exit({int(not signed_in)})
        elif "debug models" in asked: {say({"models": _CODEX_MODELS})}
        else:
            with open({str(home.bin / f"{name}.ran")!r}, "a") as file: print(asked, file=file)
            sys.stdin.isatty() or sys.stdin.buffer.read()
            {say({"type": "result", "result": "done", "is_error": False})}
    """
    home.add_program(name, script)
    if signed_in:
        login = home.user / {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}[name]
        login.parent.mkdir(exist_ok=True)
        login.write_text("{}")


def terminal_setting(home, code="sys.exit(subprocess.call(sys.argv[1:]))"):
    """The line of settings that names a terminal with no window, which by default just runs its command."""
    home.add_program("terminal", f"import subprocess, sys\n{code}")
    return 'terminal = ["terminal"]\n'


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
