"""A loopback provider that records every request and answers on all four wires."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support import wires


class Recorded(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict  # names in lower case
    body: object

    @property
    def wire(self):
        return wires.wire_of(self.path)

    @property
    def model(self):
        return (
            self.path.split("/models/")[1].rpartition(":")[0] if self.wire == "gemini" else self.body["model"]
        )

    @property
    def keys(self):
        """Every credential that the request carried."""
        found = (self.headers.get(name) for name in ("authorization", "x-api-key", "x-goog-api-key"))
        return {value.removeprefix("Bearer ") for value in found if value}


class Raw(NamedTuple):
    """An answer that is sent as it is. The body is JSON, bytes, or an iterator of bytes."""

    body: object
    status: int = 200
    headers: dict = {}


class _Server(ThreadingTCPServer):
    """Not an HTTPServer, which looks up its own name: on macOS that can take half a minute."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class FakeProvider:
    """Set `models`, `routes` (path -> JSON, Raw, or a function of the request) or `script` as a test needs.

    `script(request)` gives a model's answer: text, an iterator of pieces of text, a wires.Call, or a Raw.
    """

    def __init__(self, models=("coder-large", "coder-small"), key=None, port=0, tls=None):
        self.models = list(models)
        self.key = key
        self.routes = {}
        self.script = lambda request: f"Hello from {request.model}."
        self.requests = []
        self.keeps_connections = False  # as hosted providers do
        self.stopping = threading.Event()  # for answers that hang until the test is over
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.provider = self
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def calls(self):
        """The requests that asked a model for an answer."""
        return [request for request in self.requests if request.wire]

    def stop(self):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        self.requests.append(request)
        if request.path in self.routes:
            route = self.routes[request.path]
            answer = route(request) if callable(route) else route
            return answer if isinstance(answer, Raw) else Raw(answer)
        if self.key and self.key not in request.keys:
            return Raw({"error": {"message": "bad key", "type": "authentication_error"}}, 401)
        if request.method == "GET" and request.path.endswith("/v1/models"):
            rows = [{"id": model} if isinstance(model, str) else model for model in self.models]
            return Raw({"object": "list", "data": rows})
        if request.method == "GET" and request.path.endswith("/v1beta/models"):
            return Raw({"models": [{"name": f"models/{model}"} for model in self.models]})
        if request.method == "POST" and request.wire:
            if not request.body:
                return Raw({"error": {"message": "the request is empty"}}, 400)
            reply = self.script(request)
            if isinstance(reply, Raw):
                return reply
            return Raw(wires.stream(request, reply), headers={"content-type": "text/event-stream"})
        return Raw({"error": {"message": "no such path"}}, 404)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    @property
    def protocol_version(self):
        return "HTTP/1.1" if self.server.provider.keeps_connections else "HTTP/1.0"

    def do_GET(self):
        url = urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        body, status, headers = self.server.provider.answer(
            Recorded(self.command, url.path, query, headers, json.loads(content) if content else None)
        )
        if isinstance(body, dict | list | None):
            body = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"content-type": "application/json"} | headers).items():
                self.send_header(name, value)
            if is_kept := self.server.provider.keeps_connections:
                self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            for chunk in filter(None, [body] if isinstance(body, bytes) else body):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk) if is_kept else chunk)
            self.wfile.write(b"0\r\n\r\n" if is_kept else b"")

    do_POST = do_HEAD = do_CONNECT = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
