"""`picker serve`: the list and the gate over HTTP, for this machine's editors and scripts only."""

import asyncio
import hmac
import json
import logging
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from picker.agents.registry import AGENT_NAMES
from picker.chat.runner import run_chat
from picker.errors import PickerError, Refusal
from picker.gate.authorize import authorize
from picker.gate.report import plan_report
from picker.gate.request import LARGEST_REQUEST, Caller, Request, parse_request
from picker.server.refresher import Refresher
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.start import begin
from picker.state.context import Context
from picker.state.projects import find_project
from picker.system.files import locked, write_atomically
from picker.tools import models as model_tools

Reply = tuple[int, dict[str, Any]]
_log = logging.getLogger(__name__)


def token_file(context: Context) -> Path:
    return context.paths.data / "http-token"


def _token(context: Context) -> str:
    if token := context.env.get("PICKER_TOKEN", "").strip():
        return token
    path = token_file(context)
    with locked(path.with_suffix(".lock")):
        if not path.exists() or not path.read_bytes().strip():
            write_atomically(path, secrets.token_urlsafe(32).encode())
        path.chmod(0o600)
        return path.read_text("utf-8").strip()


class ApiServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, context: Context, port: int) -> None:
        self.context = context
        self.token = _token(context)
        self.refresher = Refresher(context)
        self.folder = Path.cwd()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise PickerError(f"port {port} cannot be used: {error.strerror}") from error
        self.refresher.refresh_due(wait=False)

    def models(self, query: dict[str, str]) -> Reply:
        agent = query.get("agent")
        if agent not in (None, *AGENT_NAMES):
            raise Refusal("invalid_request", f"agent must be one of {', '.join(AGENT_NAMES)}")
        self.refresher.refresh_due()
        try:
            snapshot = self.context.snapshot()
            result = model_tools.models_list(
                snapshot, find_project(snapshot.settings, query.get("project"), self.folder), agent
            )
        except Refusal:
            raise
        except Exception:
            result = model_tools.FAILED
        return 200 if result["success"] else 503, result

    def start(self, body: bytes) -> Reply:
        caller = Caller("http", self.folder)
        with logging_refusals(self.context, Request(), caller):
            request = parse_request(body)
        if request.dry_run:
            return 200, plan_report(self.context, authorize(self.context, request, caller))
        pending = begin(self.context, request, caller)
        if request.headless:
            return 201, pending.report() | {"answer": asyncio.run(pending.run(run_chat))}
        threading.Thread(target=_run_unattended, args=(pending,), daemon=True).start()
        pending.started.result()
        return 201, pending.report()


def _run_unattended(pending: PendingSession) -> None:
    with suppress(PickerError):  # the session keeps its cause, for the window to show
        asyncio.run(pending.run(run_chat))


class _Handler(BaseHTTPRequestHandler):
    server: ApiServer
    timeout = 30
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        try:
            status, result = self._turned_away() or self._route()
        except Refusal as refusal:
            status, result = refusal.status, refusal.to_json()
        except PickerError as error:
            status, result = _error(502, "launch_failed", str(error))
        except Exception as error:
            _log.error("a request failed with %s", type(error).__name__)
            status, result = _error(500, "internal_error", "the request failed unexpectedly")
        content = json.dumps(result).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        if status == 401:
            self.send_header("WWW-Authenticate", "Bearer")
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_GET  # noqa: N815

    def _turned_away(self) -> Reply | None:
        """A web page can reach loopback too, by a name that it controls or with a form."""
        hosts = [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]
        if self.headers.get("Host", "").lower() not in hosts:
            return _error(403, "forbidden_host", "the Host header must name this server")
        if self.headers.get("Origin") not in (None, *(f"http://{host}" for host in hosts)):
            return _error(403, "forbidden_origin", "requests from web pages are not accepted")
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(
            token.strip().encode(), self.server.token.encode()
        ):
            return _error(401, "unauthorized", "send the token as `Authorization: Bearer TOKEN`")
        return None

    def _route(self) -> Reply:
        url = urlsplit(self.path)
        method = {"/api/models": "GET", "/api/sessions": "POST"}.get(url.path)
        if method is None:
            return _error(404, "not_found", "use GET /api/models or POST /api/sessions")
        if self.command != method:
            return _error(405, "method_not_allowed", f"use {method}")
        if method == "GET":
            return self.server.models({name: values[0] for name, values in parse_qs(url.query).items()})
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return _error(411, "invalid_request", "the request needs a Content-Length")
        if int(length) > LARGEST_REQUEST:
            self._discard(int(length))
            return _error(413, "invalid_request", "the request is larger than the limit of 2 MB")
        return self.server.start(self.rfile.read(int(length)))

    def _discard(self, length: int) -> None:
        """A client that is cut off while sending never reads the refusal."""
        self.connection.settimeout(0.2)
        with suppress(OSError):
            self.rfile.read(min(length, 16 * LARGEST_REQUEST))
        self.connection.settimeout(self.timeout)

    def log_message(self, format: str, *arguments: object) -> None:
        """Events are the record; a request line could hold anything."""


def _error(status: int, code: str, message: str) -> Reply:
    return status, {"error": code, "message": message}
