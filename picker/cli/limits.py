"""The commands that get a session past a limit, as `picker session show` names them."""

import shlex
from typing import Any

from picker.gate.request import Request
from picker.sessions.limits import Limit


def limit_json(session_id: str, limit: Limit) -> dict[str, Any]:
    moves = [_command(session_id, detour.request) for detour in limit.detours]
    return {**limit.stall._asdict(), "commands": [*moves, _command(session_id, limit.again)]}


def limit_fields(session_id: str, limit: Limit) -> dict[str, str]:
    return {"Limit": limit.headline, "Carry on": "\n".join(limit_json(session_id, limit)["commands"])}


def _command(session_id: str, request: Request) -> str:
    words = ["picker", "session", "resume", session_id]
    for name in ("model", "route", "payer", "budget"):
        if value := getattr(request, name):
            words += [f"--{name}", str(value)]
    words += ["--retry"] if request.replaces else ["--stop-first"] if request.stop_first else []
    words += ["--prompt", request.prompt] if request.prompt and not request.replaces else []
    return shlex.join(words)
