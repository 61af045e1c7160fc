"""What agents ask a person for. Asking changes nothing; `approvals` is the other half."""

import json
from pathlib import Path
from typing import Any

from picker.errors import Consent, Refusal
from picker.gate.authorize import authorize
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.sessions.resume import find_session, plan_of
from picker.state.context import Context
from picker.state.projects import Project, find_project
from picker.store.database import now
from picker.store.proposals import StoredProposal
from picker.text import truncate_name

CODER = "coder"
SET_MODEL, TASK_CONSENT = "set_model", "task_consent"
LONGEST_JUSTIFICATION = 2000
MOST_PENDING = 20


def propose_model(
    context: Context, caller: Caller, task_id: str, model: str, scope: str, justification: str
) -> dict[str, Any]:
    """Checks the task, the scope and the model, and records the proposal. Raises a Refusal."""
    if not model.strip() or not 0 < len(justification.strip()) <= LONGEST_JUSTIFICATION:
        raise Refusal(
            "invalid_request",
            f"give a model, and a justification of up to {LONGEST_JUSTIFICATION} characters",
        )
    session = find_session(context, task_id)
    own_project = find_project(context.snapshot().settings, None, caller.folder, caller.project)
    is_own = (
        caller.parent_id in (session.id, session.parent_id)
        if caller.parent_id
        else session.project == own_project.name
    )
    if not is_own:
        raise Refusal(
            "invalid_request", f"task {task_id} is neither the caller's own nor one that it started"
        )
    checked_change(context, task_id, model, scope)
    record = {
        "type": SET_MODEL,
        "proposed_model": model.strip(),
        "scope": scope,
        "justification": justification.strip(),
        "proposed_by": "agent",
        "timestamp": now(),
    }
    for earlier in context.store.proposals.in_state("pending"):
        if earlier.task_id == task_id and read_record(earlier).get("scope") == scope:
            context.store.proposals.move(earlier, "superseded")
            log_step(context, "superseded", earlier)
    _add(context, task_id, record)
    return record


def consent_question(consent: Consent, caller_id: str, tree: str, prompt: str) -> dict[str, Any]:
    return {"type": TASK_CONSENT, **consent._asdict(), "caller": caller_id, "tree": tree, "prompt": prompt}


def is_alike(record: dict[str, Any], question: dict[str, Any]) -> bool:
    """Whether they differ in the prompt at most."""
    return record | {"prompt": None} == question | {"prompt": None}


def ask_for_consent(context: Context, question: dict[str, Any]) -> None:
    """An agent that keeps trying puts one question to the person, not one for each try."""
    pending = context.store.proposals.in_state("pending")
    if len(pending) < MOST_PENDING and not any(is_alike(read_record(asked), question) for asked in pending):
        _add(context, question["caller"], question)


def checked_change(context: Context, task_id: str, model: str, scope: str) -> tuple[Project, Plan]:
    """The project that a change would apply to, and the plan that the gate gives the model there."""
    session = plan_of(context, find_session(context, task_id).id)
    project = find_project(context.snapshot().settings, None, Path(session.folder), session.project)
    if project.name is None:
        raise Refusal(
            "project_not_available", "this task is in no registered project, so there is no model to set"
        )
    scopes = [CODER, *project.rules.presets]
    if scope not in scopes:
        raise Refusal("entry_not_found", f'{project.name} has no scope "{truncate_name(scope)}"', scopes)
    if scope == CODER:
        return project, authorize(context, Request(model=model), Caller.resuming(session, "cli"))
    preset = project.rules.presets[scope]
    request = Request(model=model, agent=preset.agent, thinking=preset.thinking, read_only=preset.read_only)
    return project, authorize(context, request, Caller("cli", project.folder, project=project.name))


def read_record(proposal: StoredProposal) -> dict[str, Any]:
    """Empty for a row that is no record at all."""
    try:
        record = json.loads(proposal.record)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def log_step(
    context: Context, step: str, proposal: StoredProposal, status: str = "ok", **more: object
) -> None:
    record = read_record(proposal)
    about = {"type": record.get("type"), "scope": record.get("scope"), "model": record.get("proposed_model")}
    context.store.events.add(
        f"proposal.{step}", status, proposal_id=proposal.id, task_id=proposal.task_id, **about, **more
    )


def _add(context: Context, task_id: str, record: dict[str, Any]) -> None:
    if len(context.store.proposals.in_state("pending")) >= MOST_PENDING:
        raise Refusal("task_limit", f"{MOST_PENDING} proposals are already waiting for the person")
    log_step(context, "created", context.store.proposals.add(task_id, json.dumps(record)))
