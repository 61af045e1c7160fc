"""The five real agents, at the versions that Picker was checked against.

Run this file to install them ahead of tests that have no network.
"""

import json
import shutil
import subprocess
from pathlib import Path

PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.4",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@mariozechner/pi-coding-agent": "0.73.1",
}
FOLDER = Path(__file__).parents[2] / ".real" / "agents"


def install_agents():
    """The folder that holds their commands."""
    if any(_installed_version(package) != version for package, version in PACKAGES.items()):
        FOLDER.mkdir(parents=True, exist_ok=True)
        pinned = [f"{package}@{version}" for package, version in PACKAGES.items()]
        options = ["--prefix", FOLDER, "--no-audit", "--no-fund", "--no-package-lock", "--save-exact"]
        subprocess.run([shutil.which("npm") or "npm", "install", *options, *pinned], check=True)
    return FOLDER / "node_modules" / ".bin"


def _installed_version(package):
    manifest = FOLDER / "node_modules" / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


if __name__ == "__main__":
    print(install_agents())
