"""A throwaway home for Picker, and the command as a user runs it there."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from picker.state.context import Context
from tests.support.programs import BARE_ENVIRONMENT, program_path, write_program
from tests.support.systems import IS_WINDOWS, WINDOWS_FONTS

LAB_KEY = "sk-made-up-lab-key-0123456789"
QUIET = "detect_local = false\nfetch_facts = false\n"
ALL_WIRES = '["chat", "responses", "messages", "gemini"]'
COMMAND = [sys.executable, "-P", "-m", "picker"]
# Only these programs are within reach, so no agent or terminal of this machine is ever found.
_PROGRAMS = ("git", "sh", "bash", "env", "printenv", "cat", "sleep", "true", "false")
# Windows has only git of those, and git must stay beside its libraries.
_GIT_FOLDERS = [str(Path(git).parent)] if IS_WINDOWS and (git := shutil.which("git")) else []


class Home:
    def __init__(self, root):
        self.root = Path(root)
        self.user = self.root / "home"
        self.picker = self.root / "picker"
        self.bin = self.root / "bin"
        self.folder = self.root / "work"
        for folder in (self.user, self.picker, self.bin, self.folder):
            folder.mkdir(parents=True, exist_ok=True)
        for program in () if IS_WINDOWS else _PROGRAMS:
            if found := shutil.which(program, path=os.defpath):
                (self.bin / program).symlink_to(found)
        self.settings = self.picker / "config.toml"
        self.policy = self.root / "site" / "picker" / "policy.json"
        self.env = BARE_ENVIRONMENT | {
            "HOME": str(self.user),
            "USERPROFILE": str(self.user),
            "PICKER_HOME": str(self.picker),
            "XDG_CONFIG_DIRS": str(self.root / "site"),
            "PATH": os.pathsep.join([str(self.bin), *_GIT_FOLDERS]),
            "LANG": "C.UTF-8",
            "QT_QPA_PLATFORM": "offscreen",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "LAB_KEY": LAB_KEY,
        }
        if IS_WINDOWS:
            self.env |= {
                "QT_QPA_FONTDIR": str(WINDOWS_FONTS),
                "APPDATA": str(self.user / "AppData/Roaming"),
                "LOCALAPPDATA": str(self.user / "AppData/Local"),
                "WIN_PD_OVERRIDE_APPDATA": str(self.user / "AppData/Roaming"),  # platformdirs reads these
                "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(self.user / "AppData/Local"),
                "WIN_PD_OVERRIDE_COMMON_APPDATA": str(self.root / "site"),
            }
        self.write("")

    def add_program(self, name, code=""):
        """Put a Python program on the PATH."""
        return write_program(self.bin / name, code)

    def program(self, name):
        """Where a program of this name is, or would be."""
        return program_path(self.bin / name)

    def write(self, text):
        """Settings, after the lines that keep Picker off this machine's servers and off the network."""
        self.settings.write_text(QUIET + text, "utf-8")

    def write_policy(self, *provider_access):
        self.policy.parent.mkdir(parents=True, exist_ok=True)
        self.policy.write_text(
            json.dumps({"policy_format_version": "0.1", "provider_access": provider_access})
        )

    def context(self, **options):
        return Context(self.env, **options)

    def run(self, *arguments, stdin="", cwd=None, timeout=60):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.env,
            cwd=cwd or self.folder,
            input=stdin.encode(),  # as text, Windows would change its line ends
            capture_output=True,
            timeout=timeout,
        )
        done.stdout, done.stderr = (
            said.decode().replace("\r\n", "\n") for said in (done.stdout, done.stderr)
        )
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def events(self):
        return [json.loads(line) for line in self.context().store.events.lines()]

    def sessions(self):
        return self.context().store.sessions.newest_first()


def lab_settings(provider, wires=ALL_WIRES, name="lab", extra=""):
    return f'[providers.{name}]\nbase_url = "{provider.url}"\nwires = {wires}\napi_key_env = "LAB_KEY"\n{extra}\n'
