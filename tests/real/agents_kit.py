"""The five real agents, at the versions that Picker was checked against.

Run this file to install them ahead of tests that have no network.
"""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.4",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
}
PI = {"@earendil-works/pi-coding-agent": "1.11.0"}
PI_NODE = "nodejs=22"  # it needs a newer Node than the others
FOLDER = Path(__file__).parents[2] / ".real" / "agents"


def install_agents():
    """The folder that holds the five commands."""
    commands = _install(FOLDER, PACKAGES)
    pi, script = commands / "pi", f'#!/bin/sh\nexec {shlex.join(map(str, _install_pi()))} "$@"\n'
    if not pi.exists() or pi.read_text() != script:
        pi.unlink(missing_ok=True)
        pi.write_text(script)
        pi.chmod(0o755)
    return commands


def _install_pi():
    """Its command: a Node of its own, and its script."""
    node = FOLDER.with_name("pi-node")
    if not (node / "bin/node").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", node, "-c", "conda-forge", PI_NODE], check=True)
    return [node / "bin/node", _install(FOLDER.with_name("pi"), PI) / "pi"]


def _install(folder, packages):
    if any(_installed_version(folder, package) != version for package, version in packages.items()):
        folder.mkdir(parents=True, exist_ok=True)
        pinned = [f"{package}@{version}" for package, version in packages.items()]
        options = ["--prefix", folder, "--no-audit", "--no-fund", "--no-package-lock", "--save-exact"]
        subprocess.run([shutil.which("npm") or "npm", "install", *options, *pinned], check=True)
    return folder / "node_modules" / ".bin"


def _installed_version(folder, package):
    manifest = folder / "node_modules" / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


if __name__ == "__main__":
    print(install_agents())
