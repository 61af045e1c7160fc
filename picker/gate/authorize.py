"""The one gate: a ruling on lists that have just been read, and the checks that need the disk."""

from dataclasses import replace

from picker.agents.registry import AGENTS
from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.errors import Cure, PickerError, ProviderError, Refusal
from picker.gate.budget import check_unspent, lineage_of
from picker.gate.choices import choices_for, whereabouts
from picker.gate.command import check_prompt, describe
from picker.gate.consent import Standing, with_consent
from picker.gate.fresh_lists import FreshLists
from picker.gate.moved_projects import check_not_moved
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request, check_shape
from picker.gate.ruling import Ruling
from picker.state.context import Context
from picker.state.explanations import payer_label
from picker.state.projects import check_folder_name, find_project
from picker.system.worktrees import check_repository, main_checkout, worktree_around


def authorize(context: Context, request: Request, caller: Caller, standing: Standing | None = None) -> Plan:
    """The plan for exactly what was asked, or a Refusal. It blocks while lists are read, and starts nothing."""
    check_shape(request)
    resumed = caller.resumed
    # A session's worktree that has been removed is made again as it runs, from the checkout that is judged here.
    worktree = worktree_around(context.paths.data, caller.folder) if resumed else None
    origin = main_checkout(caller.folder) if worktree and not worktree.exists() else None
    caller = caller._replace(folder=origin or caller.folder)
    try:
        plan = _Gate(context, request, caller, standing or Standing((caller.parent,))).plan()
        if resumed:
            plan = replace(plan, compared=resumed.compared, folder=resumed.folder if origin else plan.folder)
        return plan
    except Refusal:
        raise
    except PickerError as error:  # broken settings, a worktree with no repository, a preset's arguments
        raise Refusal("invalid_request", str(error)) from error


class _Gate:
    def __init__(self, context: Context, request: Request, caller: Caller, standing: Standing) -> None:
        self._context = context
        self._request = request
        self._caller = caller
        self._standing = standing
        self._lists = FreshLists(context)
        self._project = find_project(
            self._lists.snapshot.settings, request.project, caller.folder, caller.project
        )
        self._ruling = self._rule()

    def plan(self) -> Plan:
        self._ruling.check_request()
        try:
            return self._checked_plan()
        except Refusal as refusal:
            refusal.agent, refusal.project, refusal.model = (
                self._ruling.agent,
                self._project.name,
                self._ruling.model or None,
            )
            refusal.payers = self._payers(refusal.choices)
            raise

    def _checked_plan(self) -> Plan:
        request, caller = self._request, self._caller
        check_folder_name(self._project.folder)
        check_not_moved(self._context.paths, self._lists.snapshot.settings, self._project)
        if request.worktree:
            check_repository(self._project.folder, self._context.env)
        if self._lists.retry_if_broken(self._ruling.agent):
            self._ruling = self._rule()
        self._learn_logins()
        if self._ruling.model and not self._ruling.keeps_route:
            self._learn_names()
            self._read_routes_list()
        plan = self._ruling.plan()
        if caller.parent:
            check_unspent(self._context, lineage_of(self._context, caller.parent_id), caller.parent.budget)
        if caller.door == "task":
            plan = with_consent(self._lists.snapshot, self._project, plan, self._standing)
        if plan.agent in AGENTS:
            describe(self._context, plan)  # raises for a plan that the agent cannot keep to
            if request.prompt:
                check_prompt(plan, request.prompt)
        if caller.shown and caller.shown.destination != plan.destination:
            raise Refusal(
                "route_changed", "the model, level, route or payer is no longer the one that was shown"
            )
        return plan

    def _rule(self) -> Ruling:
        return Ruling(self._lists.snapshot, self._project, self._request, self._caller, self._choices)

    def _learn_logins(self) -> None:
        ruling = self._ruling
        provider = ruling.snapshot.providers.get((ruling.named.model_id or "").partition(":")[0])
        could_be_login = provider is None or (provider.preset.needs_key and not provider.has_own_address)
        if could_be_login and ruling.payer != "key":
            self._lists.detect_logins(ruling.named_agent)
            self._ruling = self._rule()

    def _learn_names(self) -> None:
        """A name means what today's lists say, so whatever could change its meaning is read first."""
        inventory, (_, name, model_id, _) = self._lists.snapshot.inventory, self._ruling.named
        if name != model_id and name not in inventory.tables.aliases:
            # A bare id: a list that is due may share it, and any list may have gained one that has no route.
            has_route = model_id and (inventory.routed(model_id) or inventory.login_agents(model_id))
            self._lists.read(self._lists.due() if has_route else self._agents_lists())
            self._ruling = self._rule()

    def _read_routes_list(self) -> None:
        while True:
            self._ruling.check_route()
            found = self._ruling.found
            if isinstance(found, Entry) and found.login:
                if not self._read_sessions_lists(found):
                    return
                self._ruling = self._rule()
                continue
            provider = found.route.provider if isinstance(found, Entry) else found.provider if found else ""
            if not self._lists.read([provider], self._model_to_load()):
                break
            # The fresh list can move the model to another route, or to another agent, so all is judged again.
            self._ruling = self._rule()
        self._check_lists([provider] if found else self._agents_lists(), is_routed=found is not None)

    def _read_sessions_lists(self, on_login: Entry) -> bool:
        """A session leaves its key for a login only if today's lists say that the key lacks the model."""
        resumed = self._caller.resumed
        if resumed is None or resumed.account == "login" or self._request.payer:
            return False
        return self._lists.read({resumed.provider, on_login.route.provider})

    def _model_to_load(self) -> str | None:
        """The one whose served context decides whether a coding agent can run on it."""
        ruling, found = self._ruling, self._ruling.found
        if isinstance(found, Entry):
            return None if ruling.agent == CHAT else found.route.model
        return (
            (ruling.named.model_id or "").partition(":")[2]
            if found and found.code == "small_context"
            else None
        )

    def _agents_lists(self) -> list[str]:
        ruling = self._ruling
        named = ruling.named_agent
        return self._lists.usable_by(
            [named] if named else ruling.snapshot.inventory.agents_for(None, ruling.scope)
        )

    def _check_lists(self, names: list[str], is_routed: bool) -> None:
        """Refuses unless one of these lists was read and holds a model."""
        ruling, snapshot = self._ruling, self._lists.snapshot
        states = snapshot.inventory.tables.providers
        causes: list[tuple[str, str, list[Cure]]] = []
        for name in (name for name in names if name in snapshot.listings):
            failure, label = snapshot.listings[name].failure, snapshot.label(name)
            if failure and failure.kind == "no key" and is_routed:
                why = f"{label} has no key: {failure.cause}"
                raise ruling.refusal("api_key_not_found", why, provider=name, cures=["add_key"])
            if failure is None and (states[name].models or states[name].catalog is None):
                return
            causes.append((name, f"{label}: {failure or 'it lists no models'}", _cures_for(failure)))
        if is_routed and not causes:
            return  # the route is a login's
        if not is_routed:
            if any(login.agent == ruling.agent for login in snapshot.inventory.logins):
                return
            keyless = (
                p for p in snapshot.providers.values() if p.is_wanted and p.missing_key and p.settings.enabled
            )
            causes += [(p.id, f"{p.label}: needs a key; {p.missing_key}", ["add_key"]) for p in keyless]
        provider, _, cures = causes[0] if causes else (None, "", ["add_provider"])
        raise ruling.refusal(
            "models_unavailable",
            f"the model list for {ruling.agent} could not be read",
            detail="; ".join(cause for _, cause, _ in causes)
            or f"no provider is set up that {ruling.agent} can use",
            provider=provider,
            cures=[*cures, "retry"],
        )

    def _payers(self, choices: list[str]) -> dict[str, str]:
        snapshot, payers = self._lists.snapshot, {}
        for choice in choices:
            request = replace(self._request, model=choice, preset=None, route=None)
            if isinstance(found := Ruling(snapshot, self._project, request, self._caller).found, Entry):
                payers[choice] = payer_label(snapshot, found)
        return payers

    def _choices(self, ruling: Ruling) -> list[str]:
        if self._lists.has_time_to_spare:
            self._lists.read(self._lists.due())
        _, name, _, matches = ruling.named
        snapshot, found = self._lists.snapshot, ruling.found
        route = found if isinstance(found, Entry) else found.provider if found else name.partition(":")[0]
        asked = whereabouts(snapshot, route or "")
        choices = choices_for(snapshot, ruling.agent, ruling.scope, name, self._request.payer, matches, asked)
        # Sent back, the session's own model means the session's route, whichever the offer has for it.
        if (resumed := self._caller.resumed) and (own := resumed.model):
            request = replace(self._request, model=own)
            if not isinstance(
                Ruling(self._lists.snapshot, self._project, request, self._caller).found, Entry
            ):
                return [choice for choice in choices if choice not in (own, f"{ruling.agent}/{own}")]
        return choices


def _cures_for(failure: ProviderError | None) -> list[Cure]:
    if failure is None or failure.kind in ("not a model list", "too large"):
        return ["declare"]
    return ["add_key"] if failure.kind in ("key rejected", "no key") else []
