"""`picker serve`: the list and the gate over HTTP, for this machine's editors and scripts only."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from picker.agents.registry import AGENT_NAMES
from picker.chat.runner import BUILT_INS
from picker.errors import PickerError, Refusal, failure_json
from picker.gate.authorize import authorize
from picker.gate.report import plan_report
from picker.gate.request import LARGEST_REQUEST, Caller, Request, parse_request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.start import begin
from picker.state.context import Context
from picker.state.projects import find_project
from picker.state.refresher import Refresher
from picker.system.files import locked, write_atomically
from picker.system.http_server import HttpCall
from picker.system.threads import in_thread
from picker.tools import models as model_tools

Reply = tuple[int, dict[str, Any]]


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


class Api:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._token = _token(context)
        self._refresher = Refresher(context)
        self._folder = Path.cwd()
        self._unattended: set[asyncio.Future[None]] = set()  # the loop keeps only weak references to tasks
        self._refresher.refresh_due(wait=False)

    async def answer(self, http: HttpCall) -> None:
        try:
            status, result = self._turned_away(http) or await self._route(http)
        except Refusal as refusal:
            status, result = refusal.status, refusal.to_json()
        except PickerError as error:
            status, result = _error(502, "launch_failed", str(error))
        await http.answer(status, result, {"www-authenticate": "Bearer"} if status == 401 else {})

    def _turned_away(self, http: HttpCall) -> Reply | None:
        if not http.is_for_this_host:
            return _error(403, "forbidden_host", "the Host header must name this server")
        if http.is_from_a_web_page:
            return _error(403, "forbidden_origin", "requests from web pages are not accepted")
        if not http.carries(self._token):
            return _error(401, "unauthorized", "send the token as `Authorization: Bearer TOKEN`")
        return None

    async def _route(self, http: HttpCall) -> Reply:
        method = {"/api/models": "GET", "/api/sessions": "POST"}.get(http.path)
        if method is None:
            return _error(404, "not_found", "use GET /api/models or POST /api/sessions")
        if http.method != method:
            return _error(405, "method_not_allowed", f"use {method}")
        if method == "GET":
            return await in_thread(
                self._models, {name: values[0] for name, values in parse_qs(http.query).items()}
            )
        if (body := await http.body(LARGEST_REQUEST)) is None:
            return _error(413, "invalid_request", "the request is larger than the limit of 2 MB")
        return await self._start(body)

    def _models(self, query: dict[str, str]) -> Reply:
        agent = query.get("agent")
        if agent not in (None, *AGENT_NAMES):
            raise Refusal("invalid_request", f"agent must be one of {', '.join(AGENT_NAMES)}")
        self._refresher.refresh_due()
        try:
            snapshot = self._context.snapshot()
            result = model_tools.models_list(
                snapshot, find_project(snapshot.settings, query.get("project"), self._folder), agent
            )
        except Refusal:
            raise
        except Exception:
            result = model_tools.FAILED
        return 200 if result["success"] else 503, result

    async def _start(self, body: bytes) -> Reply:
        context, caller = self._context, Caller("http", self._folder)
        with logging_refusals(context, Request(), caller):
            request = parse_request(body)
        if request.dry_run:
            return 200, await in_thread(lambda: plan_report(context, authorize(context, request, caller)))
        pending = await in_thread(begin, context, request, caller)
        if request.headless:
            try:
                answer = await pending.run(BUILT_INS)
            except PickerError as error:
                return error.status if isinstance(error, Refusal) else 502, failure_json(
                    error
                ) | pending.remains()
            return 201, pending.report() | {"answer": answer} | pending.receipt()
        self._unattended.add(running := asyncio.ensure_future(_run_unattended(pending)))
        running.add_done_callback(self._unattended.discard)
        await asyncio.wrap_future(pending.started)
        return 201, pending.report()


async def _run_unattended(pending: PendingSession) -> None:
    with suppress(PickerError):  # the session keeps its cause, for the window to show
        await pending.run(BUILT_INS)


def _error(status: int, code: str, message: str) -> Reply:
    return status, {"error": code, "message": message}
