"""The one gate. Its checks run in the order of docs/refusals.md, and the first failure answers."""

from dataclasses import replace
from typing import NoReturn

from picker.agents.registry import AGENT_NAMES
from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.catalog.levels import read_level
from picker.catalog.names import read_model_string
from picker.catalog.reasons import Reason
from picker.config.settings import PresetSettings
from picker.errors import PickerError, Refusal
from picker.gate.choices import choices_for, hint_for
from picker.gate.command import check_prompt, describe
from picker.gate.consent import require_consent
from picker.gate.fresh_lists import FreshLists
from picker.gate.plan import Plan, login_plan, plan_for
from picker.gate.request import Caller, Request
from picker.state.context import Context
from picker.state.explanations import explain
from picker.state.projects import find_project
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.system.worktrees import check_repository
from picker.text import truncate_name

LONGEST_PROMPT = 1_000_000
_ROUTE_CODES = {
    "policy_denied": "policy_denied",
    "provider_disabled": "provider_disabled",
    "no_key": "api_key_not_found",
}


def authorize(context: Context, request: Request, caller: Caller) -> Plan:
    """The plan for exactly what was asked, or a Refusal. It blocks while lists are read, and starts nothing."""
    check_shape(request)
    try:
        return _Gate(context, request, caller).plan()
    except Refusal:
        raise
    except PickerError as error:  # broken settings, a worktree with no repository, a preset's arguments
        raise Refusal("invalid_request", str(error)) from error


def check_shape(request: Request) -> None:
    prompt = request.prompt or ""
    problems = {
        f'"{truncate_name(request.agent or "")}" is no agent; use one of {", ".join(AGENT_NAMES)}': (
            request.agent and request.agent not in AGENT_NAMES
        ),
        "a session is headless or in a window, not both": request.headless and request.window,
        "a headless session needs a prompt": request.headless and not request.dry_run and not prompt.strip(),
        f"the prompt is longer than the limit of {LONGEST_PROMPT:,} characters": len(prompt) > LONGEST_PROMPT,
        "the prompt is not plain UTF-8 text": "\0" in prompt
        or prompt != prompt.encode(errors="replace").decode(),
    }
    if problem := next((text for text, is_so in problems.items() if is_so), None):
        raise Refusal("invalid_request", problem)
    if (request.model or "").strip() and request.preset:
        raise Refusal("model_or_entry", "give a model or a preset, not both")


def check_agent(snapshot: Snapshot, agent: str) -> None:
    if agent not in snapshot.inventory.installed:
        abilities = ALL_ABILITIES[agent]
        raise Refusal(
            "agent_not_installed",
            f"{abilities.label} is not installed; install it with `{abilities.install_hint}`",
        )


class _Gate:
    def __init__(self, context: Context, request: Request, caller: Caller) -> None:
        self._context = context
        self._request = request
        self._caller = caller
        self._lists = FreshLists(context)
        snapshot = self._snapshot

        asked = (request.model or "").strip()
        prefix = read_model_string(asked, snapshot.inventory).agent
        if prefix and request.agent and prefix != request.agent:
            raise Refusal(
                "invalid_request",
                f'model "{truncate_name(asked)}" names {prefix}, but the agent is {request.agent}',
            )
        self._project = find_project(snapshot.settings, request.project, caller.folder, caller.project)
        self._preset = self._find_preset()
        self._scope = snapshot.scope(self._project)
        self._model = (
            asked or self._preset.model or self._project.rules.model or snapshot.settings.default_model or ""
        )
        self._thinking = request.thinking if request.thinking not in ("", "default") else None
        self._thinking = self._thinking or (None if request.thinking else self._preset.thinking)
        self._named = read_model_string(self._model, snapshot.inventory)
        self._given_agent = request.agent or self._preset.agent
        self._agent = self._choose_agent()

    def plan(self) -> Plan:
        try:
            return self._checked_plan()
        except Refusal as refusal:
            refusal.agent, refusal.project, refusal.model = (
                self._agent,
                self._project.name,
                self._model or None,
            )
            raise

    def _checked_plan(self) -> Plan:
        request, caller, preset = self._request, self._caller, self._preset
        if request.worktree:
            check_repository(self._project.folder, self._context.env)
        self._learn_names()
        plan = replace(
            self._model_plan() if self._model else self._default_plan(),
            preset=request.preset,
            args=tuple(preset.args),
            system_prompt=preset.system_prompt,
            read_only=request.read_only or preset.read_only or self._inherits_read_only(),
            worktree=request.worktree,
            headless=request.headless,
        )
        if caller.door == "task":
            require_consent(self._snapshot, self._project, plan, caller.parent)
            access = self._project.rules.task_access
            was_limited = plan.read_only or (
                caller.parent is not None and caller.parent.task_access == "read"
            )
            plan = replace(plan, task_access="read" if access and was_limited else access)
        if plan.agent != CHAT:
            describe(self._context, plan)  # raises for a plan that the agent cannot keep to
            if request.prompt:
                check_prompt(plan, request.prompt)
        if caller.shown and caller.shown.destination != plan.destination:
            raise Refusal("route_changed", "the route or the payer is no longer the one that was shown")
        return plan

    def _find_preset(self) -> PresetSettings:
        name, presets = self._request.preset, self._project.rules.presets
        if name and name not in presets:
            where = self._project.name or "this folder"
            raise Refusal("entry_not_found", f'{where} has no preset "{truncate_name(name)}"', list(presets))
        return presets[name] if name else PresetSettings()

    def _inherits_read_only(self) -> bool:
        return self._caller.parent is not None and self._caller.parent.read_only

    def _choose_agent(self) -> str:
        return (
            self._given_agent
            or self._named.agent
            or self._snapshot.inventory.choose_agent(
                self._named.model_id, self._scope, self._thinking, self._request.payer
            )
        )

    @property
    def _snapshot(self) -> Snapshot:
        return self._lists.snapshot

    def _look_again(self) -> None:
        self._named = read_model_string(self._model, self._snapshot.inventory)
        self._agent = self._choose_agent()

    def _agents_lists(self) -> list[str]:
        named = self._given_agent or self._named.agent
        return self._lists.usable_by(
            [named] if named else self._snapshot.inventory.agents_for(None, self._scope)
        )

    def _learn_names(self) -> None:
        """A name means what today's lists say, so whatever could change its meaning is read first."""
        provider = self._snapshot.providers.get((self._named.model_id or "").partition(":")[0])
        could_be_login = provider is None or (provider.preset.needs_key and not provider.has_own_address)
        if could_be_login and self._request.payer != "key":
            self._lists.detect_logins(self._given_agent or self._named.agent)
            self._look_again()
        inventory, (_, name, model_id, _) = self._snapshot.inventory, self._named
        if name and name != model_id and name not in inventory.tables.aliases:
            # A bare id: a list that is due may share it, and any list may have gained one that has no route.
            has_route = model_id and (inventory.routed(model_id) or inventory.login_agents(model_id))
            self._lists.read(self._lists.due() if has_route else self._agents_lists())
            self._look_again()

    def _model_plan(self) -> Plan:
        while True:
            found = self._check_before_list()
            provider = found.route.provider if isinstance(found, Entry) else found.provider if found else ""
            is_login = isinstance(found, Entry) and found.login is not None
            about_to_run = found.route.model if isinstance(found, Entry) and self._agent != CHAT else None
            if isinstance(found, Reason) and found.code == "small_context":
                about_to_run = (self._named.model_id or "").partition(":")[2]
            if is_login or not self._lists.read([provider], about_to_run):
                break
            # The fresh list can move the model to another route, or to another agent, so all is judged again.
            self._look_again()
        if not is_login:
            self._check_lists([provider] if found else self._agents_lists(), is_routed=found is not None)
        if not isinstance(found, Entry):
            self._refuse_not_offered(found)
        return plan_for(self._snapshot, self._project, self._agent, found, self._level(found.levels))

    def _check_before_list(self) -> Entry | Reason | None:
        """None for a name that resolves to nothing, which has no route to check."""
        snapshot, named, project = self._snapshot, self._named, self._project
        model_id, shown = named.model_id, truncate_name(self._model)
        if model_id and snapshot.inventory.described(model_id).facts.chat is False:
            self._refuse("model_system_only", f'model "{shown}" is reserved, or is not a chat model')
        if not any(map(self._scope.allows, named.matches or [model_id or self._model])):
            self._refuse(
                "model_not_allowed",
                f'model "{shown}" is not allowed in {project.name}{hint_for(self._model)}',
            )
        self._check_agent()
        if snapshot.policy.state == "blocked":
            raise Refusal(
                "policy_denied", f"the policy cannot be read, which denies everything: {snapshot.problems[0]}"
            )
        if model_id is None:
            return None
        found = snapshot.inventory.find(model_id, self._agent, self._scope, self._request.payer)
        if isinstance(found, Reason) and found.code in _ROUTE_CODES:
            message = f'model "{shown}" cannot run: {explain(snapshot, model_id, found, project)}'
            self._refuse(_ROUTE_CODES[found.code], message, provider=found.provider)
        return found

    def _check_agent(self) -> None:
        # The chat has no tool that writes, so it may serve a read-only session's task.
        is_read_only = self._request.read_only or self._preset.read_only
        able = [name for name, abilities in ALL_ABILITIES.items() if abilities.offers_read_only]
        if self._agent not in able and (is_read_only or (self._inherits_read_only() and self._agent != CHAT)):
            message = f"a read-only session needs {' or '.join(able)}, not {self._agent}"
            raise Refusal("read_only_needs_claude", message)
        check_agent(self._snapshot, self._agent)

    def _check_lists(self, names: list[str], is_routed: bool) -> None:
        """Refuses unless one of these lists was read and holds a model."""
        snapshot = self._snapshot
        states = snapshot.inventory.tables.providers or {}
        causes = []
        for name in (name for name in names if name in snapshot.listings):
            failure, label = snapshot.listings[name].failure, snapshot.label(name)
            if failure and failure.kind == "no key" and is_routed:
                self._refuse("api_key_not_found", f"{label} has no key: {failure.cause}", provider=name)
            if failure is None and (states[name].models or states[name].catalog is None):
                return
            causes.append((name, f"{label}: {failure or 'it lists no models'}"))
        if not is_routed:
            keyless = (
                p for p in snapshot.providers.values() if p.is_wanted and p.missing_key and p.settings.enabled
            )
            causes += [(p.id, f"{p.label}: needs a key; {p.missing_key}") for p in keyless]
        if is_routed and not causes:
            return  # the route is a login's
        if not is_routed and any(login.agent == self._agent for login in snapshot.inventory.logins):
            return
        self._refuse(
            "models_unavailable",
            f"the model list for {self._agent} could not be read",
            detail="; ".join(cause for _, cause in causes)
            or f"no provider is set up that {self._agent} can use",
            provider=causes[0][0] if causes else None,
        )

    def _refuse_not_offered(self, reason: Reason | None) -> NoReturn:
        choices, named = self._choices(), self._named
        if choices:
            tail = f"models: {', '.join(choices)}"
        elif self._scope.allowed_models:
            tail = f"{self._project.name} allows none of the offered models"
        else:
            tail = f"{self._agent} can run none of the listed models"
        detail = f"{len(named.matches)} providers have a model of that name" if named.matches else None
        if reason and named.model_id:
            detail = str(explain(self._snapshot, named.model_id, reason, self._project))
        shown = truncate_name(self._model)
        message = f'model "{shown}" is not offered for {self._agent}; {tail}{hint_for(self._model)}'
        raise Refusal(
            "model_not_offered", message, choices, detail=detail, provider=reason.provider if reason else None
        )

    def _default_plan(self) -> Plan:
        snapshot, agent = self._snapshot, self._agent
        logins = snapshot.inventory.logins_of(agent, self._request.payer)
        access = snapshot.policy.access
        # Nobody knows which model the default is, so it serves only where any model would do.
        is_unrestricted = len(logins) == 1 and (
            access is None or access.access.get(logins[0].provider, ()) is None
        )
        if not is_unrestricted or not self._scope.allows("*:*"):
            self._refuse(
                "model_required", "no model was given, and none is set for this folder or as the default"
            )
        self._check_agent()
        return login_plan(self._project, logins[0], self._level(ALL_ABILITIES[agent].levels(None, None)))

    def _level(self, offered: tuple[str, ...]) -> str | None:
        level = read_level(self._thinking, offered) if self._thinking else None
        if self._thinking and level is None:
            where = f'"{truncate_name(self._model)}" with {self._agent}' if self._model else self._agent
            tail = f"levels: {', '.join(offered)}" if offered else "it has no level to choose"
            asked = truncate_name(self._thinking)
            message = f'thinking level "{asked}" is not offered for {where}; {tail}'
            raise Refusal("thinking_not_offered", message, offered)
        return level

    def _choices(self) -> list[str]:
        if self._lists.has_time_to_spare:
            self._lists.read(self._lists.due())
        _, name, _, matches = self._named
        return choices_for(self._snapshot, self._agent, self._scope, name, self._request.payer, matches)

    def _refuse(
        self, code: str, message: str, detail: str | None = None, provider: str | None = None
    ) -> NoReturn:
        raise Refusal(code, message, self._choices(), detail=detail, provider=provider)
