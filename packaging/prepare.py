"""Makes a checkout ready to run: `python3 packaging/prepare.py [NEED ...]`. It does only what is left to do."""

from __future__ import annotations  # so that an older Python gets as far as being told

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from system_packages import NEEDS, provide

ROOT = Path(__file__).resolve().parents[1]
LOCK = ROOT / "requirements.lock"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
STAMP = VENV / "installed-from"
# Many distributions have none of these, or one that is too old.
LEFT_TO_THE_PERSON = {
    "npm": "install Node.js 20 or later, from https://nodejs.org",
    "micromamba": "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
}


def main(needs: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what tells an older Python
        sys.exit("Picker needs Python 3.11 or later. Name one: make PYTHON=python3.11")
    tools = [name for name in needs if name in LEFT_TO_THE_PERSON]
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        sys.exit("\n".join(f"{tool} is missing: {LEFT_TO_THE_PERSON[tool]}" for tool in missing))
    groups = [name for name in needs if name not in tools]
    has_venv = PYTHON.exists() and any(PYTHON.parent.glob("pip*"))
    if sys.platform == "linux":
        provide(need for group in (groups if has_venv else ["venv", *groups]) for need in NEEDS[group])
    if not has_venv:
        run(sys.executable, "-m", "venv", "--clear", VENV)
    if not STAMP.exists() or STAMP.read_text() != inputs_digest():
        print(f"Installing {LOCK.name} into {VENV.name}", flush=True)
        pip_install = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps")
        run(*pip_install, "--requirement", LOCK)
        run(*pip_install, "--no-build-isolation", "--editable", ROOT)
        STAMP.write_text(inputs_digest())
    # Python may have been told to write no byte code, and would then compile Picker at every start.
    run(PYTHON, "-m", "compileall", "-q", ROOT / "picker")


def inputs_digest() -> str:
    """With the checkout's path, because an editable install points at it."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return hashlib.sha256(repr((ROOT, project, LOCK.read_bytes())).encode()).hexdigest()


def run(*command: str | Path) -> None:
    if status := subprocess.run(command).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
