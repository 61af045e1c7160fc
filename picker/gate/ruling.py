"""The gate's rules. They read one snapshot and do no I/O, so a preview and a launch cannot disagree."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from picker.catalog.abilities import CHAT, EXEC
from picker.catalog.enrichment import Entry
from picker.catalog.levels import read_level
from picker.catalog.names import Named, read_model_string
from picker.catalog.reasons import Reason
from picker.catalog.routes import Route
from picker.config.settings import Payer, PresetSettings
from picker.errors import Refusal
from picker.gate.attachments import attachment_problem, check_amount
from picker.gate.budget import check_priced
from picker.gate.choices import hint_for
from picker.gate.plan import Plan, login_plan, plan_for
from picker.gate.request import Caller, Request
from picker.state.explanations import Explanation, explain
from picker.state.health import lacking_key
from picker.state.overrides import find_on_route, missed_override
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import truncate_name

_ROUTE_CODES = {
    "policy_denied": "policy_denied",
    "provider_disabled": "provider_disabled",
    "no_key": "api_key_not_found",
}


class Ruling:
    """What a request comes to in a project. Its checks run in the order of docs/refusals.md."""

    def __init__(
        self,
        snapshot: Snapshot,
        project: Project,
        request: Request,
        caller: Caller,
        find_choices: Callable[["Ruling"], list[str]] = lambda ruling: [],
    ) -> None:
        self.snapshot = snapshot
        self.project = project
        self.scope = snapshot.scope(project)
        self._request = request
        self._caller = caller
        self._find_choices = find_choices
        self._preset = preset = project.rules.presets.get(request.preset or "", PresetSettings())
        resumed = caller.resumed

        default = (
            resumed.model
            if resumed
            else preset.model or project.rules.model or snapshot.settings.default_model
        )
        self.model = (request.model or "").strip() or default or ""
        is_sessions_own = resumed and resumed.model == self.model
        self.named = (
            Named(None, self.model, self.model)
            if is_sessions_own
            else read_model_string(self.model, snapshot.inventory)
        )
        self._thinking = None if request.thinking == "default" else request.thinking or preset.thinking
        given_agent = EXEC if caller.command else resumed.agent if resumed else request.agent or preset.agent
        self.named_agent = given_agent or self.named.agent
        self.agent = self.named_agent or snapshot.inventory.choose_agent(
            self.named.model_id, self.scope, self._thinking, request.payer
        )
        # A session stays on its route until the person names another model or payer.
        self.keeps_route = (
            resumed is not None
            and (resumed.model or "") == (self.named.model_id or self.model)
            and request.payer in (None, resumed.account)
            and request.route in (None, resumed.provider)
        )
        self.payer = request.payer or self._sessions_payer()
        self.found = self._find(self.payer)

    @property
    def levels(self) -> tuple[str, ...]:
        if isinstance(self.found, Entry):
            return self.found.levels
        return () if self.model else ALL_ABILITIES[self.agent].levels(None, None)

    def check_request(self) -> None:
        """What no list can change."""
        request, presets = self._request, self.project.rules.presets
        prefix, is_named = self.named.agent, request.agent or self._caller.resumed or self._caller.command
        if request.model and is_named and prefix not in (None, self.agent):
            raise Refusal(
                "invalid_request", f'model "{self._shown}" names {prefix}, but the agent is {self.agent}'
            )
        if request.route and not (self.model and request.route in self.snapshot.inventory.provider_ids):
            why = f'the route "{truncate_name(request.route)}" must be a provider\'s id, and needs a model'
            raise Refusal("invalid_request", why)
        if request.preset and request.preset not in presets:
            where = self.project.name or "this folder"
            raise Refusal(
                "entry_not_found", f'{where} has no preset "{truncate_name(request.preset)}"', list(presets)
            )

    def check_route(self) -> None:
        """What is checked before the route's list is read."""
        snapshot, named, found = self.snapshot, self.named, self.found
        if named.model_id and snapshot.inventory.described(named.model_id).facts.chat is False:
            raise self.refusal(
                "model_system_only", f'model "{self._shown}" is reserved, or is not a chat model'
            )
        if not any(map(self.scope.allows, named.matches or [named.model_id or self.model])):
            why = f'model "{self._shown}" is not allowed in {self.project.name}{hint_for(self.model)}'
            raise self.refusal("model_not_allowed", why, cures=["allow"] if named.model_id else [])
        self._check_agent()
        if snapshot.policy.state == "blocked":
            raise Refusal(
                "policy_denied", f"the policy cannot be read, which denies everything: {snapshot.problems[0]}"
            )
        if isinstance(found, Reason) and found.code in _ROUTE_CODES and (obstacle := self.obstacle):
            raise self.refusal(
                _ROUTE_CODES[found.code],
                f'model "{self._shown}" cannot run: {obstacle.why}',
                remedy=obstacle.remedy,
                detail=snapshot.policy.borrowed.get(found.provider or ""),
                provider=found.provider,
                cures=[obstacle.cure] if obstacle.cure else [],
            )

    def plan(self) -> Plan:
        """Raises a Refusal."""
        self.check_request()
        plan = self._model_plan() if self.model else self._default_plan()
        request, preset, resumed = self._request, self._preset, self._caller.resumed
        plan = replace(
            plan,
            thinking=self._level(),
            preset=resumed.preset if resumed else request.preset,
            args=resumed.args if resumed else tuple(preset.args),
            system_prompt=resumed.system_prompt if resumed else preset.system_prompt,
            worktree=resumed.worktree if resumed else request.worktree,
            read_only=request.read_only or preset.read_only or self._inherits_read_only,
            headless=request.headless,
            budget=self._budget,
        )
        check_priced(plan)
        self._check_attachments(plan)
        return plan

    @property
    def obstacle(self) -> Explanation | None:
        """Why the agent cannot run the model, if that is known."""
        if isinstance(self.found, Reason) and self.named.model_id:
            return explain(self.snapshot, self.named.model_id, self.found, self.project)
        return None

    def refusal(self, code: str, why: str, **more: Any) -> Refusal:
        """With other models as its choices."""
        return Refusal(code, why, self._find_choices(self), **more)

    @property
    def _shown(self) -> str:
        return truncate_name(self.model)

    @property
    def _inherits_read_only(self) -> bool:
        earlier = self._caller.resumed or self._caller.parent
        return earlier is not None and earlier.read_only

    @property
    def _is_login_rerouted(self) -> bool:
        """The policy forces an address on the session's vendor, and a login would go past it."""
        resumed = self._caller.resumed
        provider = resumed and resumed.payer == "login" and self.snapshot.providers.get(resumed.provider)
        return bool(provider and provider.is_forced)

    @property
    def _budget(self) -> float | None:
        earlier = self._caller.resumed or self._caller.parent
        budgets = (
            self._request.budget,
            self._preset.budget,
            earlier.budget if earlier else None,
            self.project.rules.budget,
        )
        return next((budget for budget in budgets if budget is not None), None)

    def _sessions_payer(self) -> Payer | None:
        """On another model too, unless that payer does not serve it."""
        resumed = self._caller.resumed
        if resumed and (self.keeps_route or isinstance(self._find(resumed.account), Entry)):
            return resumed.account
        return None

    def _find(self, payer: Payer | None) -> Entry | Reason | None:
        """None for a name that resolves to nothing."""
        inventory, model_id, resumed = self.snapshot.inventory, self.named.model_id, self._caller.resumed
        if model_id is None:
            return None
        if resumed and self.keeps_route:
            if self._is_login_rerouted:
                return Reason("policy_denied", resumed.provider)
            route = Route(resumed.provider, resumed.wire_model or "")
            return inventory.on_route(model_id, route, resumed.facts, self.agent, self.scope, resumed.account)
        if provider := self._request.route:
            return find_on_route(inventory, model_id, provider, self.agent, self.scope, payer)
        return inventory.find(model_id, self.agent, self.scope, payer)

    def _check_agent(self) -> None:
        # The chat has no tool that writes, so it may serve a read-only session's task.
        is_read_only = self._request.read_only or self._preset.read_only
        able = [name for name, abilities in ALL_ABILITIES.items() if abilities.offers_read_only]
        if self.agent not in able and (is_read_only or (self._inherits_read_only and self.agent != CHAT)):
            why = f"a read-only session needs {' or '.join(able)}, not {self.agent}"
            raise Refusal("read_only_needs_claude", why)
        if self.agent not in self.snapshot.inventory.installed:
            abilities = ALL_ABILITIES[self.agent]
            raise Refusal(
                "agent_not_installed",
                f"{abilities.label} is not installed",
                remedy=f"install it with `{abilities.install_hint}`",
                cures=["retry"],
            )
        self._check_agent_starts()

    def _check_agent_starts(self) -> None:
        if (status := self.snapshot.agents.get(self.agent)) and status.breakage:
            why = f"{ALL_ABILITIES[self.agent].label} does not start: {status.breakage}"
            raise Refusal("agent_cannot_start", why, remedy=status.remedy, cures=["retry"])

    def _check_attachments(self, plan: Plan) -> None:
        attached, earlier = self._request.attachments, self._caller.attached
        check_amount(attached, earlier)
        if not (problem := attachment_problem(plan, attached, earlier)):
            return
        if plan.agent != CHAT:
            raise Refusal("invalid_request", problem, cures=["use_chat"])
        choices = list(filter(self._reads_images, self._find_choices(self)))
        raise Refusal("model_not_offered", problem, choices)

    def _reads_images(self, model: str) -> bool:
        request = replace(self._request, model=model, preset=None, route=None)
        found = Ruling(self.snapshot, self.project, request, self._caller).found
        return isinstance(found, Entry) and bool(found.facts.vision)

    def _model_plan(self) -> Plan:
        self.check_route()
        if isinstance(self.found, Entry):
            is_settled = self.keeps_route or self._request.route
            if not is_settled and (problem := missed_override(self.snapshot, self.found)):
                raise Refusal("invalid_request", problem, cures=["unroute"])
            return plan_for(self.snapshot, self.project, self.agent, self.found)
        choices, matches, obstacle = self._find_choices(self), self.named.matches, self.obstacle
        if choices:
            remedy = f"models: {', '.join(choices)}"
        elif self.scope.allowed_models:
            remedy = f"{self.project.name} allows none of the offered models"
        else:
            paid = f" on a {self._request.payer}" if self._request.payer else ""
            remedy = f"{self.agent} can run none of the listed models{paid}"
        ambiguity = f"{len(matches)} providers have a model of that name" if matches else None
        raise Refusal(
            "model_not_offered",
            f'model "{self._shown}" is not offered for {self.agent}',
            choices,
            remedy=remedy + hint_for(self.model),
            lists_choices=bool(choices),
            detail=str(obstacle) if obstacle else ambiguity,
            provider=obstacle.provider if obstacle else None,
            cures=[obstacle.cure] if obstacle and obstacle.cure else [],
        )

    def _default_plan(self) -> Plan:
        self._check_agent_starts()  # one that does not cannot tell of its logins
        logins = self.snapshot.inventory.logins_of(self.agent, self.payer)
        if (resumed := self._caller.resumed) and self.keeps_route:
            logins = [login for login in logins if login.provider == resumed.provider]
            self._check_sessions_default(resumed.provider, has_login=bool(logins))
        # Nobody knows which model the default is, so it serves only where any model would do.
        if (
            len(logins) != 1
            or not self._policy_allows_all(logins[0].provider)
            or not self.scope.allows("*:*")
        ):
            why = "no model was given, and none is set for this folder or as the default"
            if self.snapshot.offer().models:
                raise self.refusal("model_required", why)
            if keyless := lacking_key(self.snapshot):
                raise self.refusal("model_required", why, provider=keyless.id, cures=["add_key"])
            raise self.refusal("model_required", why, cures=["add_provider"])
        self._check_agent()
        return login_plan(self.project, logins[0])

    def _check_sessions_default(self, provider_id: str, *, has_login: bool) -> None:
        """A session that began on its login's default is told what has changed since."""
        shown, label = "the session's default model", self.snapshot.label(provider_id)
        if not self.scope.allows("*:*"):
            raise self.refusal("model_not_allowed", f"{shown} is not allowed in {self.project.name}")
        self._check_agent()
        if self._is_login_rerouted or not self._policy_allows_all(provider_id):
            raise self.refusal(
                "policy_denied", f"{shown} cannot run: the policy does not allow it on {label}"
            )
        provider = self.snapshot.providers.get(provider_id)
        if provider and not provider.settings.enabled:
            why = f"{shown} cannot run: {label} is disabled"
            raise self.refusal("provider_disabled", why, provider=provider_id, cures=["enable"])
        if not has_login:
            why = f"{shown} cannot run: {ALL_ABILITIES[self.agent].label} has no login for {label}"
            raise self.refusal("model_required", why, remedy="sign in there, or name a model")

    def _policy_allows_all(self, provider_id: str) -> bool:
        policy = self.snapshot.policy.access
        return policy is None or policy.access.get(provider_id, ()) is None

    def _level(self) -> str | None:
        offered, asked, resumed = self.levels, self._thinking, self._caller.resumed
        # A session's level goes along to another model only if that takes it.
        if resumed and not self._request.thinking and (self.keeps_route or resumed.thinking in offered):
            asked = resumed.thinking
        level = read_level(asked, offered) if asked else None
        if asked and level is None:
            where = f'"{self._shown}" with {self.agent}' if self.model else self.agent
            raise Refusal(
                "thinking_not_offered",
                f'thinking level "{truncate_name(asked)}" is not offered for {where}',
                offered,
                remedy=f"levels: {', '.join(offered)}" if offered else "it has no level to choose",
                lists_choices=bool(offered),
            )
        return level
