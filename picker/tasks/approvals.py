"""A person's decisions. Only the window and a terminal prompt call this; no tool or route does."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from picker.catalog.names import read_model_string
from picker.config.edits import Change, Document, membership, setting
from picker.config.settings import TaskAccess
from picker.errors import PickerError
from picker.gate.consent import ACCESSES
from picker.gate.plan import summary
from picker.sessions.resume import plan_of
from picker.sessions.stop import restart_session
from picker.state.context import Context
from picker.state.explanations import prices
from picker.state.projects import project_at
from picker.state.snapshot import ALL_ABILITIES
from picker.store.proposals import StoredProposal
from picker.system.files import locked
from picker.tasks.proposals import CODER, SET_MODEL, TASK_CONSENT, checked_change, log_step, read_record
from picker.tasks.signatures import Signer
from picker.tasks.trees import MOST_IN_A_TREE

ACCESS_MEANINGS: dict[TaskAccess, str] = {
    "read": "It reads files, and changes none.",
    "edit": "It also writes files in its folder. It has no shell, or only a sandboxed one.",
    "full": "It edits files and runs any shell command as you, unasked: in any folder, and on the network.",
}
ONCE = "Once"
_LONGEST_SHOWN_PROMPT = 20_000


class Review(NamedTuple):
    """What the person is shown, which is exactly what an approval signs."""

    proposal: StoredProposal
    title: str
    fields: dict[str, str]
    change: dict[str, Any]
    problem: str | None = None  # why it cannot be approved now
    accesses: tuple[TaskAccess, ...] = ()  # to choose from, when a coding agent wants to run
    answers: dict[str, str] = {}  # for a task, each way to say yes and what it allows


def headline(context: Context, proposal: StoredProposal) -> str:
    record = read_record(proposal)
    if record.get("type") == TASK_CONSENT:
        where = record.get("project") or Path(str(record.get("folder"))).name
        wanted = record.get("agent") or record.get("route")
        return f"{where} › task on {wanted}" if wanted else f"{where} › more tasks"
    session = context.store.sessions.get(proposal.task_id)
    where = session.project if session and record.get("scope") == CODER else record.get("scope")
    return f"{where} › {record.get('proposed_model')}"


def review(context: Context, proposal: StoredProposal) -> Review:
    """Blocks, because the model goes through the gate again."""
    record = read_record(proposal)
    try:
        if record.get("type") == SET_MODEL:
            return _review_model(context, proposal, record)
        return _review_consent(context, proposal, record)
    except PickerError as error:
        problem = str(error)
    except (KeyError, TypeError, AttributeError, ValueError):
        problem = "its record is damaged"
    return Review(
        proposal,
        headline(context, proposal),
        {"Justification": str(record.get("justification", ""))},
        {},
        problem,
    )


def _review_model(context: Context, proposal: StoredProposal, record: dict[str, Any]) -> Review:
    scope = record["scope"]
    project, plan = checked_change(context, proposal.task_id, record["proposed_model"], scope)
    snapshot = context.snapshot()
    inventory = snapshot.inventory
    old = (None if scope == CODER else project.rules.presets[scope].model) or project.rules.model
    old = old or snapshot.settings.default_model
    old_id = read_model_string(old or "", inventory).model_id
    old_price = prices(inventory.described(old_id).facts) if old_id else None
    fields = {
        "Old model": f"{old} ({old_price or 'price unknown'})" if old else "none set",
        "New model": f"{plan.model} ({prices(plan.facts) or 'price unknown'})",
        "Route": summary(snapshot, plan),
        "Justification": record["justification"],
        "Task": proposal.task_id,
    }
    if scope == CODER:
        fields["Also"] = "the task's session moves to it, with its history; in a terminal it restarts"
    prefix = read_model_string(record["proposed_model"], inventory).agent
    model = f"{prefix}/{plan.model}" if prefix and scope != CODER else plan.model
    what = "model" if scope == CODER else f"{scope} preset"
    change = {"type": SET_MODEL, "project": project.name, "scope": scope, "model": model}
    return Review(proposal, f"Change {project.name}'s {what}?", fields, change)


def _review_consent(context: Context, proposal: StoredProposal, record: dict[str, Any]) -> Review:
    settings = context.snapshot().settings
    project = project_at(settings, Path(record["folder"]), record["project"])
    stem = project.folder.name or "project"
    free_names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    name = project.name or next(name for name in free_names if name not in settings.projects)
    agent, route, limit = record["agent"], record["route"], record.get("limit")
    lasting = (
        agent and f"any coding agent may run unattended as a task in {name}, with the access that you choose",
        route and f"tasks in {name} may bill {route if ':' in route else f'any model on {route}'}",
        limit and f"this session may start {MOST_IN_A_TREE} more tasks",
        (agent or route) and not project.name and f"{project.folder} becomes the project {name}",
    )
    prompt = record.get("prompt", "")  # a question that an earlier version stored names no task
    unshown = len(prompt) - _LONGEST_SHOWN_PROMPT
    fields = {
        "Model": record.get("model") or (agent and ALL_ABILITIES[agent].label),
        "Price": record.get("price"),
        "Folder": str(project.folder),
        "So far": limit and f"this session has reached its limit of {limit} tasks",
        "Prompt": prompt[:_LONGEST_SHOWN_PROMPT]
        + (f"… and {unshown:,} more characters" if unshown > 0 else ""),
    }
    answers = {ONCE: "this one task may run, when the agent asks for it again"} if prompt else {}
    answers["Always" if agent or route else "More"] = "; ".join(effect for effect in lasting if effect)
    change = {
        "type": TASK_CONSENT,
        "project": name,
        "path": None if project.name else str(project.folder),
        "agent": agent,
        "route": route,
        "limit": limit,
        "tree": record.get("tree"),
    }
    return Review(
        proposal,
        f"Allow this task in {name}?" if prompt else f"Allow tasks in {name}?",
        {label: text for label, text in fields.items() if text},
        change,
        accesses=ACCESSES[: ACCESSES.index(record.get("most_access", "full")) + 1] if agent else (),
        answers=answers,
    )


def approve(context: Context, shown: Review, access: TaskAccess = "read", *, once: bool = False) -> None:
    """Raises PickerError if what would happen is no longer what was shown."""
    current = review(context, shown.proposal)
    if current.problem:
        log_step(context, "approved", shown.proposal, "denied")
        raise PickerError(f"it cannot be approved: {current.problem}")
    signer = Signer(context.paths.data)
    with locked(signer.lock):
        content = {
            "shown": shown.fields | shown.answers,
            "change": shown.change,
            "access": access,
            "once": once,
        }
        approval = signer.sign(shown.proposal, content)
        if current != shown or not context.store.proposals.move(shown.proposal, "approved", approval):
            log_step(context, "approved", shown.proposal, "denied")
            raise PickerError("it has changed since it was shown, so nothing was approved")
    log_step(context, "approved", shown.proposal)
    apply_approved(context)


def reject(context: Context, proposal: StoredProposal) -> None:
    if context.store.proposals.move(proposal, "rejected"):
        log_step(context, "rejected", proposal)


def apply_approved(context: Context) -> None:
    """Applies each verified approval once, newest first, so that an older one for the same setting lapses."""
    proposals = context.store.proposals
    if not proposals.in_state("approved"):
        return
    signer = Signer(context.paths.data)
    with locked(signer.lock):
        verified = []
        for proposal in proposals.in_state("approved"):
            signed = signer.approval_of(proposal)
            if signed is None:
                proposals.move(proposal, "invalid")
                log_step(context, "applied", proposal, "denied", reason="not_verified")
            elif not signed.get("once"):  # which waits for its task
                verified.append((proposal, signed))
        for proposal, signed in sorted(verified, key=lambda pair: -pair[1]["sequence"]):
            change = signed["change"]
            target = repr([change["type"], change["project"], change.get("scope", proposal.id)])
            if signer.is_spent(target, signed["sequence"]):
                proposals.move(proposal, "superseded")
                log_step(context, "applied", proposal, "denied", reason="used_or_outdated")
                continue
            if change["type"] == SET_MODEL or change["agent"] or change["route"]:
                context.edit_settings(_settings_change(change, signed["access"]))
            signer.spend(target, signed["sequence"])
            proposals.move(proposal, "applied")
            log_step(context, "applied", proposal)
            if change.get("scope") == CODER:
                _move_session(context, proposal, change["model"])


def _settings_change(change: dict[str, Any], access: TaskAccess) -> Change:
    project = ("projects", change["project"])
    if change["type"] == SET_MODEL:
        table = project if change["scope"] == CODER else (*project, "presets", change["scope"])
        return setting({(*table, "model"): change["model"]})

    def consent(document: Document) -> None:
        values = {"path": change["path"], "task_access": change["agent"] and access}
        setting({(*project, key): value for key, value in values.items() if value})(document)
        if change["route"]:
            membership((*project, "task_routes"), change["route"], True)(document)

    return consent


def _move_session(context: Context, proposal: StoredProposal, model: str) -> None:
    """One in a terminal restarts. Any other takes the model at its next turn."""
    try:
        old = plan_of(context, proposal.task_id)
        _, plan = checked_change(context, proposal.task_id, model, CODER)
        plan = replace(plan, headless=old.headless, task_access=old.task_access)
        context.store.sessions.set_plan(proposal.task_id, plan.to_json())
        if restart_session(context, proposal.task_id):
            log_step(context, "restarted", proposal)
    except PickerError as error:
        log_step(context, "restarted", proposal, "error")
        raise PickerError(
            f"the project's model is set, but the session was not restarted: {error}"
        ) from error
