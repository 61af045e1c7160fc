"""A provider that needs no key and runs no model."""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

_WORD_SECONDS = 0.02
# Name, context, and made-up dollars per million tokens in and out.
_MODELS = {
    "echo-large": ("Echo Large", 1_000_000, 3, 15),
    "echo-medium": ("Echo Medium", 200_000, 1, 5),
    "echo-small": ("Echo Small", 128_000, 0.1, 0.5),
    "echo-coder": ("Echo Coder", 256_000, 2, 10),
    "echo-embed": ("Echo Embeddings", 8_000, 0.02, 0),
}


def start_echo() -> ThreadingTCPServer:
    # Not an HTTPServer, which looks up its own name: on macOS that can take half a minute.
    server = ThreadingTCPServer(("127.0.0.1", 0), _EchoHandler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


class _EchoHandler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        rows = [
            {
                "id": model,
                "name": name,
                "context_length": context,
                "pricing": {"input": paid_in / 1e6, "output": paid_out / 1e6},
            }
            for model, (name, context, paid_in, paid_out) in _MODELS.items()
        ]
        self._begin("application/json")
        self.wfile.write(json.dumps({"data": rows}).encode())

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._begin("text/event-stream")
        with suppress(ConnectionError):  # the reader pressed Stop
            for delta in (reply := _reply(request)):
                self._send(request, delta)
                time.sleep(_WORD_SECONDS)
            heard = sum(len(str(message.get("content")).split()) for message in request["messages"])
            self._send(
                request, {}, {"prompt_tokens": heard, "completion_tokens": len(reply)}
            )  # a token a word

    def _begin(self, content_type: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _send(
        self, request: dict[str, Any], delta: dict[str, Any], usage: dict[str, int] | None = None
    ) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": "stop" if usage else None}
        chunk = {"id": "echo", "created": 1, "model": request["model"], "choices": [choice], "usage": usage}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, format: str, *arguments: object) -> None:
        """A tour keeps no log."""


def _reply(request: dict[str, Any]) -> list[dict[str, Any]]:
    last, tools = request["messages"][-1], [tool["function"]["name"] for tool in request.get("tools", ())]
    said = _words_in(last["content"])
    is_chat = "models_list" in tools  # agents know it under their own prefixes
    level = request.get("reasoning_effort", "default")
    arrival = f"reached me as **{request['model']}** with thinking at **{level}**: exactly what you chose."
    if not is_chat:
        text = (
            f"I am no model, only an echo, and I speak only OpenAI's chat API. This agent's request, with its "
            f"{len(tools)} tools, {arrival}\n\nPicker's bridge carried it here, and wrote the receipt."
        )
    elif last["role"] == "tool":
        listed = "\n".join(f"- `{model['model']}`" for model in json.loads(said).get("models", ()))
        text = f"I called `models_list`, as any agent can. These can run:\n\n{listed}"
    elif "models" in said.lower():
        function = {"name": "models_list", "arguments": "{}"}
        return [{"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}]
    else:
        quoted = "\n".join(f"> {line}" for line in said.splitlines())
        text = (
            f"You said:\n\n{quoted}\n\nI am no model, only an echo. Your request {arrival}\n\n"
            "Ask me *which models can run?* to see a tool call."
        )
    return [{"content": word} for word in re.findall(r"\S+\s*", text)]


def _words_in(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
