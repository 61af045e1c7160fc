"""Real model servers at pinned versions, and a small real model. Run this file to install them ahead of time."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

FOLDER = Path(__file__).parents[2] / ".real"
SERVERS = {"ollama": "ollama=0.24.0=cpu*", "llama-server": "llama.cpp=9222=cpu*"}
LITELLM = "litellm[proxy]==1.108.22"
WEIGHTS = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main"
WEIGHT_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "model.safetensors",
)


def _once(name, wanted, install):
    folder, done = FOLDER / name, FOLDER / f"{name}.installed"
    if not done.exists() or done.read_text() != repr(wanted):
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        done.write_text(repr(wanted))
    return folder


def install_server(program):
    """Each apart, because both bring libraries of the same names."""

    def install(folder):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", SERVERS[program]], check=True
        )

    return _once(program, SERVERS[program], install) / "bin" / program


def install_litellm():
    return install_from_pypi("litellm", LITELLM)


def install_from_pypi(name, requirement):
    """Into an environment of its own. Returns the folder of its commands."""

    def install(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True)

    return _once(name, requirement, install) / "bin"


def download_weights():
    def download(folder):
        folder.mkdir(parents=True)
        for name in WEIGHT_FILES:
            reply = httpx.get(f"{WEIGHTS}/{name}", follow_redirects=True, timeout=300)
            (folder / name).write_bytes(reply.raise_for_status().content)

    return _once("smollm2", WEIGHTS, download)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, folder, ready_url, **variables):
    """A server with a home of its own and none of the caller's variables."""
    env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", **variables}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 180
        while not _answers(ready_url):
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[
                -2000:
            ]
            time.sleep(0.2)
        yield env
    finally:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()


def _answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(url, trust_env=False).is_success
    return False


if __name__ == "__main__":
    print(*map(install_server, SERVERS), install_litellm(), download_weights(), sep="\n")
