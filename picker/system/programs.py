"""Finding a program, and running it without a shell."""

import errno
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# CREATE_NO_WINDOW gives a program an unseen console of its own. None flashes up, and the program is out of
# reach of Picker's own console and its Ctrl-C, which elsewhere is the work of `start_new_session`.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
_BATCH_SUFFIXES = (".cmd", ".bat")
_WINDOWS_SUFFIXES = (".exe", *_BATCH_SUFFIXES)


def find_executable(name: str, env: Mapping[str, str]) -> str | None:
    """Unlike `shutil.which`, this never looks in the current folder, which may be a stranger's repository."""
    suffixes = _suffixes_for(name)
    for folder in env.get("PATH", "").split(os.pathsep):
        # Strings until one is found, since every start looks for five agents in every folder.
        for candidate in (os.path.join(folder, name + suffix) for suffix in suffixes):  # noqa: PTH118
            # Not `is_file`, which denies the app aliases of Windows, such as wt.exe.
            if os.access(candidate, os.X_OK) and Path(folder).is_absolute() and not Path(candidate).is_dir():
                return str(Path(candidate))
    return None


def _suffixes_for(name: str) -> tuple[str, ...]:
    is_whole = sys.platform != "win32" or name.lower().endswith((".com", *_WINDOWS_SUFFIXES))
    return ("",) if is_whole else _WINDOWS_SUFFIXES


def runnable(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """A user's command, as `subprocess` needs it.

    Left to itself, Windows finds no batch file, such as az.cmd, and looks in the current folder first.
    """
    if sys.platform != "win32":
        return list(command)
    name, *arguments = command
    if Path(name).name == name:
        path = find_executable(name, env)
    else:
        path = next(filter(os.path.exists, (name + suffix for suffix in _suffixes_for(name))), name)
    if not path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    try:
        return [*command_for(path, env), *arguments]
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    if special := re.search(r'[&|<>^%"\r\n]', " ".join(arguments)):
        raise OSError(errno.EINVAL, f"{path} is a batch file, which cannot be given {special[0]!r} as text")
    return [path, *arguments]


def command_for(path: str, env: Mapping[str, str]) -> list[str]:
    """On Windows npm installs a batch file, and cmd.exe would read a prompt as commands. Run its target."""
    shim = Path(path)
    if shim.suffix.lower() not in _BATCH_SUFFIXES:
        return [path]
    named = re.search(r'"%~?dp0%?\\([^"]+)"\s+%\*', shim.read_text("utf-8", errors="replace"))
    if not named:
        raise OSError(errno.ENOEXEC, f"{path} is a batch file that npm did not write")
    target = shim.parent.joinpath(*named[1].split("\\"))
    if target.suffix == ".exe":
        return [str(target)]
    node = find_executable("node", {"PATH": f"{shim.parent}{os.pathsep}{env.get('PATH', '')}"})
    if not node:
        raise OSError(errno.ENOENT, "node is not on the PATH")
    return [node, str(target)]


def run_captured(
    command: str | Sequence[str], seconds: float | None, stdin: bytes = b"", **options: Any
) -> "CompletedProcess[bytes]":
    """Raises TimeoutExpired once it has ended a program that took longer, and all that the program started.

    `subprocess.run` ends only the first, and on Windows then waits for as long as the others hold its pipes.
    """
    from subprocess import PIPE, CompletedProcess, Popen

    process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, creationflags=NO_WINDOW, **options)
    try:
        stdout, stderr = process.communicate(stdin, seconds)
    except BaseException:
        from picker.system.processes import end_processes, family_of

        end_processes(family_of(process.pid), grace=0.2)  # enough for git to remove its locks
        process.wait()
        raise
    return CompletedProcess(command, process.returncode, stdout, stderr)


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("USERPROFILE") or env.get("HOME") or Path.home())
