"""Carrying a session on with its history, on the same model or another."""

import shutil
from dataclasses import replace
from pathlib import Path

from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.catalog.offer import Scope
from picker.errors import Refusal, UnknownSessionError
from picker.gate.authorize import authorize, check_agent, check_shape
from picker.gate.choices import choices_for
from picker.gate.command import session_folder
from picker.gate.plan import Plan
from picker.gate.request import Caller, Door, Request
from picker.sessions.start import PendingSession, logging_refusals
from picker.state.context import Context
from picker.state.projects import find_project
from picker.store.sessions import Session, State
from picker.system.worktrees import main_checkout, remove_if_unused
from picker.text import truncate_name

_OVER: tuple[State, ...] = ("ended", "failed", "stopped", "interrupted")


def find_session(context: Context, session_id: str) -> Session:
    try:
        return context.store.sessions.require(session_id)
    except UnknownSessionError as error:
        raise Refusal("invalid_request", str(error)) from None


def plan_of(context: Context, session_id: str) -> Plan:
    return Plan.from_json(context.store.sessions.plan(session_id))


def resume(
    context: Context, session_id: str, request: Request, door: Door, shown: Plan | None = None
) -> PendingSession:
    """The request's model and level replace the session's. Without a model, no list is read."""
    session = find_session(context, session_id)
    old = plan_of(context, session_id)
    caller = Caller(door, Path(old.folder), shown, old.project)
    with logging_refusals(
        context, replace(request, model=request.model or old.model, agent=old.agent), caller
    ):
        check_shape(request)
        if old.agent != CHAT and not session.native_id and not session.is_live:
            raise Refusal(
                "invalid_request", f"session {session_id} has no history to resume; launch it again"
            )
        if request.model or request.thinking:
            plan = moved_plan(context, old, request, caller)
        else:
            plan = rechecked(context, old)
        if not context.store.sessions.claim(session_id, "starting", only_from=_OVER):
            raise Refusal("invalid_request", f"session {session_id} is still running")
    # What a task was allowed to do unasked ended with the task.
    plan = replace(plan, headless=request.headless, task_access=None)
    context.store.sessions.set_plan(session_id, plan.to_json())
    if request.prompt:
        context.store.messages.add(session_id, "user", request.prompt)
    return PendingSession(context, caller, plan, session, request.prompt)


def moved_plan(context: Context, old: Plan, request: Request, caller: Caller) -> Plan:
    """The session's plan on another model or level, through the whole gate."""
    asked = Request(
        model=request.model or old.model,
        agent=old.agent,
        thinking=request.thinking,
        payer=request.payer or (None if request.model else "login" if old.payer == "login" else "key"),
        read_only=old.read_only and old.agent != CHAT,
    )
    plan = authorize(context, asked, caller)
    if request.thinking is None and old.thinking and plan.model:
        found = context.snapshot().inventory.find(plan.model, plan.agent, Scope(), asked.payer)
        if isinstance(found, Entry) and old.thinking in found.levels:
            plan = replace(plan, thinking=old.thinking)
    kept = ("preset", "args", "system_prompt", "read_only", "worktree", "headless", "task_access")
    return replace(plan, **{name: getattr(old, name) for name in kept})


def rechecked(context: Context, plan: Plan) -> Plan:
    """The plan under today's project rules, policy and address. Raises a Refusal if they rule it out."""
    snapshot = context.snapshot()
    project = find_project(snapshot.settings, None, Path(plan.folder), plan.project)
    scope, provider = snapshot.scope(project), snapshot.providers.get(plan.provider)

    def refusal(code: str, why: str) -> Refusal:
        choices = choices_for(snapshot, plan.agent, scope, plan.model or "", None)
        return Refusal(
            code, f'model "{truncate_name(plan.model or "default")}" {why}', choices, provider=plan.provider
        )

    if not scope.allows(plan.model or "*:*"):
        raise refusal("model_not_allowed", f"is not allowed in {project.name}")
    check_agent(snapshot, plan.agent)
    access = snapshot.policy.access
    is_rerouted = plan.payer == "login" and provider is not None and provider.is_forced
    if is_rerouted or (access and not access.allows(plan.provider, plan.wire_model or "")):
        raise refusal(
            "policy_denied", f"cannot run: the policy does not allow it on {snapshot.label(plan.provider)}"
        )
    if provider and not provider.settings.enabled:
        raise refusal("provider_disabled", f"cannot run: {provider.label} is disabled")
    if plan.payer == "login":
        return replace(plan, project=project.name)
    if provider is None or plan.wire is None or plan.wire not in provider.bases:
        raise refusal("provider_disabled", f"cannot run: {plan.provider} is no longer set up for it")
    if provider.missing_key:
        raise refusal(
            "api_key_not_found", f"cannot run: {provider.label} needs a key; {provider.missing_key}"
        )
    return replace(plan, project=project.name, endpoint=provider.bases[plan.wire], paid_by=provider.paid_by)


def request_like(plan: Plan, prompt: str | None) -> Request:
    """To launch a session again, afresh."""
    return Request(
        model=None if plan.preset else plan.model,
        agent=plan.agent,
        thinking=plan.thinking,
        project=str((plan.worktree and main_checkout(Path(plan.folder))) or plan.folder),
        preset=plan.preset,
        prompt=prompt,
        worktree=plan.worktree,
        read_only=plan.read_only and plan.agent != CHAT,
        payer="login" if plan.payer == "login" else "key",
    )


def delete_session(context: Context, session_id: str) -> None:
    """Its history and its generated files go; a worktree only if it holds no work."""
    plan = plan_of(context, session_id)
    context.store.sessions.delete(session_id)
    shutil.rmtree(session_folder(context.paths, session_id), ignore_errors=True)
    if plan.worktree:
        remove_if_unused(context.paths.data, Path(plan.folder), context.env)
