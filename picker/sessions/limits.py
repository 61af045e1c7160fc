"""What a session that has hit a limit can carry on with. Nothing here moves it: the person chooses."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.errors import Refusal
from picker.events import Stall
from picker.gate.budget import lineage_of, tightest_allowance
from picker.gate.choices import choices_for, whereabouts
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.gate.ruling import Ruling
from picker.sessions.resume import plan_of, sending_again
from picker.state.context import Context
from picker.state.model_list import FoldedList, ListView, is_down
from picker.state.projects import project_at
from picker.state.route_options import route_options
from picker.state.snapshot import Snapshot
from picker.store.sessions import Session

MOST_DETOURS = 5
# Resumed with no message, an agent would wait, and its unfinished turn would show as done.
CARRY_ON = "Carry on where you were interrupted."
_HEADLINES = {
    "rate_limit": "Rate limited by {}",
    "quota": "The quota on {} is spent",
    "budget": "The budget is spent",
    "dead_provider": "{} is not answering",
}


class Detour(NamedTuple):
    """Another route or model for the session."""

    request: Request  # for `resume`
    plan: Plan
    entry: Entry
    is_same_model: bool
    leaves_computer: bool  # which the session has not so far


class Limit(NamedTuple):
    stall: Stall
    headline: str
    again: Request  # resumes where it was; for a spent budget, with a larger one
    detours: list[Detour]  # none for a budget, which goes along to any route


def limit_of(context: Context, session: Session, snapshot: Snapshot | None = None) -> Limit | None:
    """None unless a limit holds the session up, and a resume could get it past that. It reads no list."""
    stall = context.store.activities.of(session).stall
    if not stall or stall.kind not in _HEADLINES or not (again := _carrying_on(context, session)):
        return None
    snapshot, plan = snapshot or context.snapshot(), plan_of(context, session.id)
    place = plan.paid_by if plan.payer == "login" else snapshot.label(plan.provider)
    headline = _HEADLINES[stall.kind].format(place)
    if stall.kind != "budget":
        history = context.store.messages.attachments_in_history(session.id, again.replaces)
        caller = Caller.resuming(plan, "window", attached=history)
        detours = _Detours(snapshot, plan, caller, again, stall).found()
        return Limit(stall, headline, again, list(islice(detours, MOST_DETOURS)))
    allowance = tightest_allowance(context, lineage_of(context, session.id), plan.budget)
    if allowance is None or allowance.session_id != session.id:  # its caller's, to raise there
        return None
    # As much again as it had, beyond what it has spent.
    larger = math.ceil(round((allowance.spent + allowance.limit) * 100, 6)) / 100
    return Limit(stall, headline, replace(again, budget=larger), [])


def _carrying_on(context: Context, session: Session) -> Request | None:
    """A chat asks its last question again, once it has given up. An agent may go on retrying for minutes."""
    if session.agent != CHAT:
        return Request(prompt=CARRY_ON, stop_first=session.is_live) if session.native_id else None
    last = None if session.is_live else context.store.messages.last_prompt(session.id)
    return last and sending_again(last)


class _Detours:
    def __init__(self, snapshot: Snapshot, plan: Plan, caller: Caller, again: Request, stall: Stall) -> None:
        self._snapshot, self._plan, self._caller, self._again = snapshot, plan, caller, again
        # Only a rate limit is a single model's. A dead provider or a spent quota stops all on that account.
        self._stuck = None if stall.kind == "rate_limit" else _account(plan)
        self._has_images = any(each.is_image for each in (*again.attachments, *caller.attached))
        self._project = project_at(snapshot.settings, Path(plan.folder), plan.project)
        own = Ruling(snapshot, self._project, again, caller).found
        self._here = whereabouts(snapshot, own if isinstance(own, Entry) else plan.provider)

    def found(self) -> Iterator[Detour]:
        """The same model on its other routes, its name on other providers, and then the gate's choices."""
        seen = {_destination(self._plan)}
        namesakes = self._choices(lambda entry: entry.route.model == self._plan.wire_model)
        for detour in filter(None, chain(self._same_model(), namesakes, self._choices(self._may_serve))):
            if _account(detour.plan) != self._stuck and _destination(detour.plan) not in seen:
                seen.add(_destination(detour.plan))
                yield detour

    def _same_model(self) -> Iterator[Detour | None]:
        models = FoldedList(self._snapshot, ListView(self._project, self._plan.agent))
        row = models.row_of(self._plan.model)
        for entry in (option.entry for option in (route_options(models, row) if row else ())):
            plain = replace(self._again, model=entry.id)
            exact = replace(plain, route=entry.route.provider, payer="login" if entry.login else "key")
            ruled: Iterable[Detour] = filter(None, (self._ruled(each, True) for each in (plain, exact)))
            wanted = (entry.route.provider, entry.login)
            yield next((d for d in ruled if (d.plan.provider, d.entry.login) == wanted), None)

    def _may_serve(self, entry: Entry) -> bool:
        """The choices are few, and a large provider's own models would take every place."""
        account = (entry.route.provider, "login" if entry.login else "key")
        return account != self._stuck and not (self._has_images and entry.facts.vision is False)

    def _choices(self, only: Callable[[Entry], bool]) -> Iterator[Detour | None]:
        snapshot, plan = self._snapshot, self._plan
        scope = snapshot.scope(self._project)
        for choice in choices_for(
            snapshot, plan.agent, scope, plan.model or "", None, asked=self._here, only=only
        ):
            yield self._ruled(replace(self._again, model=choice.removeprefix(f"{plan.agent}/")), False)

    def _ruled(self, request: Request, is_same_model: bool) -> Detour | None:
        ruling = Ruling(self._snapshot, self._project, request, self._caller)
        try:
            plan = ruling.plan()
        except Refusal:
            return None
        if not isinstance(ruling.found, Entry) or is_down(self._snapshot, ruling.found):
            return None
        there = whereabouts(self._snapshot, ruling.found)
        leaves_computer = bool(self._here and not self._here.machine and (not there or there.machine))
        return Detour(request, plan, ruling.found, is_same_model, leaves_computer)


def _account(plan: Plan) -> tuple[str, str]:
    return plan.provider, plan.account


def _destination(plan: Plan) -> tuple[str | None, ...]:
    return *_account(plan), plan.wire_model
