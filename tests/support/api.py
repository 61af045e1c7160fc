"""`picker serve`, running, and a client that has its token."""

import re
import subprocess
from contextlib import contextmanager

import httpx

from tests.support.home import COMMAND


@contextmanager
def api_server(home, command=COMMAND):
    with subprocess.Popen(
        [*command, "serve", "--port", "0"], env=home.env, cwd=home.folder, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
            token = home.env.get("PICKER_TOKEN") or (home.picker / "http-token").read_text()
            with httpx.Client(
                base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60
            ) as client:
                yield client
        finally:
            process.kill()
