"""`picker mcp` as an agent sees it: JSON-RPC over a pipe."""

import json
import subprocess
from contextlib import contextmanager
from itertools import count

from tests.support.home import COMMAND


class McpPipe:
    def __init__(self, process):
        self.process = process
        self.heard = []  # every line, as it came
        self._ids = count(1)

    def send(self, method, params, has_id=True):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | (
            {"id": next(self._ids)} if has_id else {}
        )
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()
        return message.get("id")

    def read(self):
        self.heard.append(self.process.stdout.readline())
        return json.loads(self.heard[-1])

    def ask(self, method, params):
        asked = self.send(method, params)
        while (message := self.read()).get("id") != asked:
            pass
        return message["result"]

    def call(self, tool, **arguments):
        return json.loads(
            self.ask("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"]
        )

    def models(self):
        return [model["model"] for model in self.call("models_list")["models"]]


@contextmanager
def mcp_server(home, *arguments, command=COMMAND):
    pipe = subprocess.PIPE
    with (
        (home.root / "mcp.stderr").open("w") as errors,
        subprocess.Popen(
            [*command, "mcp", *arguments],
            env=home.env,
            cwd=home.folder,
            stdin=pipe,
            stdout=pipe,
            stderr=errors,
            encoding="utf-8",
        ) as process,
    ):
        server = McpPipe(process)
        client = {"name": "test agent", "version": "1"}
        server.greeting = server.ask(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        )
        server.send("notifications/initialized", {}, has_id=False)
        try:
            yield server
            process.stdin.close()
            process.wait(20)
        finally:
            process.kill()
