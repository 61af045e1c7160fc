"""Finding a program, and running it without a shell."""

import errno
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

# Keeps Windows from flashing a console for a program that the window starts: CREATE_NO_WINDOW.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


def find_executable(name: str, env: Mapping[str, str]) -> str | None:
    """Unlike `shutil.which`, this never looks in the current folder, which may be a stranger's repository."""
    suffixes = (".exe", ".cmd") if sys.platform == "win32" else ("",)
    for folder in env.get("PATH", "").split(os.pathsep):
        # Strings until one is found, since every start looks for five agents in every folder.
        for candidate in (os.path.join(folder, name + suffix) for suffix in suffixes):  # noqa: PTH118
            # Not `is_file`, which denies the app aliases of Windows, such as wt.exe.
            if os.access(candidate, os.X_OK) and Path(folder).is_absolute() and not Path(candidate).is_dir():
                return str(Path(candidate))
    return None


def command_for(path: str, env: Mapping[str, str]) -> list[str]:
    """On Windows npm installs a batch file, and cmd.exe would read a prompt as commands. Run its target."""
    shim = Path(path)
    if shim.suffix.lower() != ".cmd":
        return [path]
    named = re.search(r'"%~?dp0%?\\([^"]+)"\s+%\*', shim.read_text(errors="replace"))
    if not named:
        raise OSError(errno.ENOEXEC, f"{path} is a batch file that npm did not write")
    target = shim.parent.joinpath(*named[1].split("\\"))
    if target.suffix == ".exe":
        return [str(target)]
    node = find_executable("node", {"PATH": f"{shim.parent}{os.pathsep}{env.get('PATH', '')}"})
    if not node:
        raise OSError(errno.ENOENT, "node is not on the PATH")
    return [node, str(target)]


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("USERPROFILE") or env.get("HOME") or Path.home())
