"""The user's shell environment, and Picker's own command."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from picker.system.programs import NO_WINDOW

LOGIN_SECONDS = 5
# Start-up files that exec a multiplexer, which cannot start without a terminal, look at these first.
_PRETENCES = dict.fromkeys(("PICKER_READING_ENVIRONMENT", "TMUX", "STY", "ZELLIJ"), "1")
# These describe the shell that was asked, not the user's set-up.
_OF_THAT_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "PS1", *_PRETENCES)
_KNOWN_SHELLS = ("bash", "zsh", "fish", "ksh", "tcsh")
_PRINT_VARIABLES = "/usr/bin/env -0"
_PRINT_SHELL = (
    "/bin/sh -c 'PATH=/usr/bin:/bin:$PATH; readlink /proc/$PPID/exe || ps -o comm= -p $PPID || echo'"
)


def _log(problem: str) -> None:
    import logging

    logging.getLogger(__name__).warning(problem)


def login_environment(env: Mapping[str, str], on_problem: Callable[[str], object] = _log) -> dict[str, str]:
    """`env` with what the user's shell adds to it. A desktop icon starts Picker without their PATH and keys.

    A variable that `env` has keeps its value, but for PATH, where the shell's folders come first.
    `on_problem` gets a sentence if the shell could not be read, or only in part.
    """
    if sys.platform == "win32" or not (shell := env.get("SHELL")):
        return dict(env)
    found, cause = _shell_variables(shell, child_environment(env) | _PRETENCES)
    if cause:
        on_problem(f"Your shell, {shell}, {cause}, so keys and PATH folders that it sets may be missing.")
    if not found:
        return dict(env)
    found = {name: value for name, value in found.items() if name not in _OF_THAT_SHELL}
    folders = (folder for source in (found, env) for folder in source.get("PATH", "").split(os.pathsep))
    return found | dict(env) | {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}


def _shell_variables(shell: str, env: Mapping[str, str]) -> tuple[dict[str, str], str | None]:
    """With the cause, if they are not all."""
    login = [] if Path(shell).name in ("csh", "tcsh") else ["-l"]  # which those take only alone
    try:
        found = _variables_in(_ask([shell, "-i", *login], _PRINT_VARIABLES, env))
        if found := found or _variables_after_exec([shell, "-i", *login], env):
            return found, None
        return _variables_in(_ask([shell, *login], _PRINT_VARIABLES, env)), "ended in its start-up files"
    except TimeoutError:
        return {}, f"did not finish starting within {LOGIN_SECONDS} s"
    except OSError as error:
        return {}, f"could not be run ({error.strerror})"


def _variables_after_exec(shell: list[str], env: Mapping[str, str]) -> dict[str, str]:
    """A shell that a start-up file execs never sees the command, but it reads the input that it inherits."""
    answer = _ask(shell, f"{_PRINT_SHELL}; {_PRINT_VARIABLES}", env, is_typed_too=True)
    program, _, listing = answer.partition("\n")
    found = _variables_in(listing)
    # With no terminal it has skipped its own interactive start-up files.
    if Path(program).name in _KNOWN_SHELLS:
        with suppress(OSError):
            return _variables_in(_ask([program, "-i"], _PRINT_VARIABLES, found)) or found
    return found


def _variables_in(listing: str) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in listing.split("\0"))
    return {name: value for name, equals, value in pairs if name and equals}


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


def _ask(shell: list[str], command: str, env: Mapping[str, str], *, is_typed_too: bool = False) -> str:
    """What the command prints; nothing if the shell ends first. Raises OSError, such as TimeoutError."""
    import select
    import signal
    import subprocess

    # Start-up files print greetings, so the answer is fenced. The quotes tell it from an echo of the script.
    word = os.urandom(8).hex()
    script, fence = f"echo '{word}'; {command}; echo '{word}'", f"{word}\n".encode()
    deadline = time.monotonic() + LOGIN_SECONDS
    # A session of its own, because an interactive shell would take over the terminal.
    with subprocess.Popen(
        [*shell, "-c", script],
        bufsize=0,
        env=env,
        cwd=env.get("HOME"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(f"{script}\n".encode() if is_typed_too else b"")
        output = b""
        # The end of its output is not awaited: a daemon may keep the pipe open.
        while output.count(fence) < 2:
            if time.monotonic() > deadline:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise TimeoutError
            has_ended = process.poll() is not None
            is_ready = select.select([process.stdout], [], [], 0 if has_ended else 0.05)[0]
            chunk = os.read(process.stdout.fileno(), 65536) if is_ready else b""
            if not chunk and (is_ready or has_ended):
                process.kill()
                return ""
            output += chunk
        process.kill()
    return os.fsdecode(output.split(fence)[1])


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
