"""The user's shell environment, and Picker's own command."""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from picker.system.programs import NO_WINDOW

LOGIN_SECONDS = 5
# These describe the shell that was asked, not the user's set-up.
_OF_THAT_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "PS1", "PICKER_READING_ENVIRONMENT")


def login_environment(env: Mapping[str, str]) -> dict[str, str]:
    """`env` with what the user's shell adds to it. A desktop icon starts Picker without their PATH and keys.

    A variable that `env` has keeps its value, but for PATH, where the shell's folders come first.
    """
    if sys.platform == "win32" or not (shell := env.get("SHELL")):
        return dict(env)
    # Start-up files print greetings, so the answer is fenced.
    fence = os.urandom(8).hex()
    script = f"echo {fence}; /usr/bin/env -0; echo {fence}"
    flags = ["-i", "-c"] if Path(shell).name in ("csh", "tcsh") else ["-i", "-l", "-c"]
    shell_env = child_environment(env) | {"PICKER_READING_ENVIRONMENT": "1"}
    try:
        listing = os.fsdecode(_read_fenced([shell, *flags, script], shell_env, f"{fence}\n".encode()))
    except OSError:
        return dict(env)
    pairs = (entry.partition("=") for entry in listing.split("\0"))
    found = {name: value for name, equals, value in pairs if name and equals and name not in _OF_THAT_SHELL}
    folders = (folder for source in (found, env) for folder in source.get("PATH", "").split(os.pathsep))
    return found | dict(env) | {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}


def child_environment(env: Mapping[str, str]) -> dict[str, str]:
    """A bundle hides its library paths as it starts, but on Windows PySide later adds its folder to PATH."""
    bundle = getattr(sys, "_MEIPASS", None)
    if bundle is None or "PATH" not in env:
        return dict(env)
    folders = (folder for folder in env["PATH"].split(os.pathsep) if not Path(folder).is_relative_to(bundle))
    return {**env, "PATH": os.pathsep.join(folders)}


def own_command() -> list[str]:
    """The argument list that runs Picker's console command."""
    executable = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [str(executable.with_name("picker.exe" if sys.platform == "win32" else "picker"))]
    if executable.name.lower() == "pythonw.exe":  # which has no console
        executable = executable.with_name("python.exe")
    # -P keeps the working folder off the import path, so a repository's own `picker/` never runs.
    return [str(executable), "-P", "-m", "picker"]


def _read_fenced(command: list[str], env: Mapping[str, str], fence: bytes) -> bytes:
    """What the command prints between two fences. Its end is not awaited: a daemon may keep the pipe open."""
    import select
    import signal
    import subprocess

    deadline = time.monotonic() + LOGIN_SECONDS
    quiet = subprocess.DEVNULL
    # A session of its own, because an interactive shell would take over the terminal.
    with subprocess.Popen(
        command,
        env=env,
        cwd=env.get("HOME"),
        stdin=quiet,
        stdout=subprocess.PIPE,
        stderr=quiet,
        start_new_session=True,
    ) as shell:
        assert shell.stdout
        output = b""
        while output.count(fence) < 2:
            is_ready = select.select([shell.stdout], [], [], max(0, deadline - time.monotonic()))[0]
            chunk = os.read(shell.stdout.fileno(), 65536) if is_ready and time.monotonic() < deadline else b""
            if not chunk:
                os.killpg(shell.pid, signal.SIGKILL)
                raise OSError("the shell did not print its environment")
            output += chunk
        shell.kill()
    return output.split(fence)[1]


def start_picker(*arguments: str) -> None:
    """Another Picker, which outlives this one."""
    import subprocess

    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [*own_command(), *arguments],
        env=child_environment(os.environ),
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
        creationflags=NO_WINDOW,
    )
