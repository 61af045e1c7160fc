"""A new session: the gate, its worktree and its row."""

import re
from dataclasses import replace
from pathlib import Path

from picker.errors import PickerError
from picker.gate.authorize import authorize
from picker.gate.command import key_hider
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.sessions.launch_log import log_launch, logging_refusals
from picker.sessions.pending import PendingSession
from picker.sessions.runner import Run
from picker.state.context import Context
from picker.system.worktrees import create_worktree, remove_if_unused

_LONGEST_TITLE, _READ_FOR_A_NAME = 60, 2000
_VENDORS_KEY = re.compile(
    r"\b(sk[-_]|gsk_|xai-|hf_|gh[pousr]_|github_pat_|glpat-|AIza|AKIA)(?=[\w-]*\d)[\w-]{16,}"
)


def begin(context: Context, request: Request, caller: Caller) -> PendingSession:
    """Raises a Refusal, which leaves nothing but its event."""
    with logging_refusals(context, request, caller):
        plan = authorize(context, request, caller)
    return open_session(context, request, caller, plan)


def open_session(context: Context, request: Request, caller: Caller, plan: Plan) -> PendingSession:
    prompt = request.prompt if request.prompt and request.prompt.strip() else None
    folder = None
    try:
        purpose = _without_keys(context, (caller.title or prompt or "").strip()[:_READ_FOR_A_NAME])
        if plan.worktree:
            folder = create_worktree(context.paths.data, Path(plan.folder), context.env, purpose)
            plan = replace(plan, folder=str(folder))
        parent_id = (caller.parent_id or "") if caller.door == "task" else None
        session = context.store.sessions.create(_title(purpose, plan), plan.to_json(), parent_id)
        if prompt:
            context.store.messages.add(session.id, "user", prompt, attachments=request.attachments)
    except PickerError as error:
        log_launch(context, caller, plan, None, error)
        if folder:
            remove_if_unused(context.paths.data, folder, context.env)
        raise
    return PendingSession(Run(context, session.id, plan, prompt), caller, in_window=request.window)


def _without_keys(context: Context, text: str) -> str:
    """A title goes into notifications, a terminal's title and the commit of a merge."""
    # Knowing the person's own keys takes reading the agents' settings, which most prompts can do without.
    return _VENDORS_KEY.sub("[hidden]", key_hider(context)(text)) if re.search(r"\S{16}", text) else text


def _title(text: str, plan: Plan) -> str:
    line = " ".join(text.partition("\n")[0][: 4 * _LONGEST_TITLE].split())
    line = "".join(filter(str.isprintable, line)) or f"{plan.agent} in {Path(plan.folder).name}"
    return line if len(line) <= _LONGEST_TITLE else f"{line[: _LONGEST_TITLE - 1]}…"
