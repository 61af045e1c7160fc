"""What the person has chosen so far, and what it would come to."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from picker.catalog.abilities import CHAT
from picker.catalog.levels import in_order
from picker.gate.plan import Plan
from picker.gate.preview import Preview, preview
from picker.gate.request import Request
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import in_background
from picker.state.model_list import FoldedList, ListView
from picker.state.projects import project_at
from picker.state.route_options import RouteOption, route_options

# Nobody knows how hard a model thinks by default, so that stands in the middle.
_LADDER = ("off", "low", None, "medium", "high", "xhigh", "max")


def session_request(plan: Plan) -> Request:
    return Request(
        model=plan.model,
        agent=plan.agent,
        thinking=plan.thinking,
        payer="key" if plan.payer == "key" else None,
    )


class Choice(QObject):
    changed = Signal()
    scope_changed = Signal()  # what is on offer may differ
    confirmed = Signal()  # the person has asked, away from the composer, to launch it

    def __init__(
        self, live: LiveSnapshot, parent: QObject, folder: Path, request: Request, resumed: Plan | None = None
    ) -> None:
        super().__init__(parent)
        self.live = live
        self.request = self._before_preset = request
        self.payer = request.payer  # as the person set it; a route that is used once may bring another
        self.models: FoldedList | None = None  # the list that it was last chosen from
        self._usual_ids: dict[str, str] = {}  # a copy that is used once -> the id to go back to
        self._agent_is_routes = False  # nobody named it: it came with a route that is used once
        self._folder = folder
        self._resumed = resumed
        self._known_as = resumed.project if resumed else None
        self._look()
        live.changed.connect(self._rescope)

    @property
    def model_id(self) -> str | None:
        return self.preview.entry.id if self.preview.entry else None

    @property
    def thinking(self) -> str | None:
        """The level that is shown and sent. One that this model lacks waits for the next model that has it."""
        if self.preview.plan:
            return self.preview.plan.thinking
        return self.request.thinking if self.has_levels else None

    @property
    def has_levels(self) -> bool:
        """False only for a model that is known to have none."""
        return self.preview.entry is None or bool(self.preview.entry.levels or self.levels())

    @property
    def is_new(self) -> bool:
        return self._resumed is None

    @property
    def takes_worktree(self) -> bool:
        """A chat changes no files."""
        return self.preview.agent != CHAT

    @property
    def worktree(self) -> bool:
        return self.request.worktree and self.takes_worktree

    def levels(self) -> tuple[str, ...]:
        """With no agent named, the level may decide which one runs."""
        entry = self.live.snapshot.offer(self.request.agent, self.project, self.request.payer).entry(
            self.model_id or ""
        )
        return in_order([*self.preview.levels, *(entry.levels if entry else ())])

    def update(self, **changes: Any) -> None:
        self.payer = changes.get("payer", self.payer)
        if changes.keys() & {"model", "payer"}:
            changes = {"payer": self.payer, "route": None} | changes
            if self._agent_is_routes:
                changes, self._agent_is_routes = {"agent": None} | changes, False
        self._apply(changes)

    async def _listed(self) -> FoldedList:
        snapshot, view = self.live.snapshot, ListView(self.project, self.request.agent, self.listed_payer)
        models = self.models
        if not models or models.snapshot.inventory is not snapshot.inventory or models.view[:3] != view[:3]:
            models = self.models = await in_background(lambda: FoldedList(snapshot, view).prepare_search())
        return models

    async def routes(self) -> list[RouteOption]:
        """Of the chosen model, with the settings' own first."""
        models = await self._listed()
        found = models.row_of(self.model_id)
        return route_options(models, found) if found else []

    @property
    def listed_payer(self) -> str | None:
        """A session's payer was chosen for its model, and does not narrow the list of others."""
        return self.payer if self.is_new else None

    def is_on(self, option: RouteOption) -> bool:
        entry = self.preview.entry if self.preview.plan else None
        return bool(entry and (entry.route[:2], entry.login) == (option.entry.route[:2], option.entry.login))

    def use_route(self, option: RouteOption) -> None:
        """For the next launch only."""
        if found := self.models and self.models.row_of(option.entry.id):
            ids = [entry.id for entry in found.copies]
            before = self.model_id if self.model_id in ids else ids[0]
            self._usual_ids[option.entry.id] = self._usual_ids.get(before, before)
        self._agent_is_routes |= "agent" in option.once
        self._apply({"route": None} | option.once)

    async def step_route(self) -> None:
        if options := await self.routes():
            position = next((n for n, option in enumerate(options, 1) if self.is_on(option)), 0)
            self.use_route(options[position % len(options)])

    async def keep_route(self, option: RouteOption) -> None:
        """Makes it the settings' own."""
        edits = await in_background(import_module, "picker.config.edits")
        await self.live.edit(edits.setting(option.always))
        self._usual_ids, self._agent_is_routes = {}, False

    def end_launch(self) -> None:
        """Takes back a route that was for that launch only."""
        if self.model_id and not self.request.preset:
            self.update(model=self._usual_ids.get(self.model_id, self.model_id))
        self._usual_ids = {}

    def _apply(self, changes: dict[str, Any]) -> None:
        if self.request.preset and changes.keys() & {"model", "agent", "read_only"}:
            # These are the preset's own, so it is left. What the other chips show stays.
            changes = {"preset": None, "model": self.model_id} | changes
        before, self.request = self.request, replace(self.request, **changes)
        if (before.agent, before.payer) != (self.request.agent, self.request.payer):
            self._rescope()
        elif before != self.request:
            self._preview()
            self.changed.emit()

    def toggle_preset(self, name: str) -> None:
        """Fills the chips from one of the project's presets, or puts back what they held before it."""
        is_on = self.request.preset == name
        self._leave_preset()
        if not is_on:
            preset, self._before_preset = self.project.rules.presets[name], self.request
            self.request = replace(
                self.request,
                preset=name,
                model=None,
                payer=self.payer,
                route=None,
                agent=preset.agent,
                thinking=preset.thinking,
                read_only=preset.read_only or self.request.read_only,
                budget=preset.budget or self.request.budget,
            )
        self._rescope()

    def _leave_preset(self) -> None:
        if self.request.preset:
            self.request = self._before_preset

    def move_to(self, folder: Path, known_as: str | None = None) -> None:
        """A registered project brings its own model and agent."""
        self._leave_preset()
        self._folder, self._known_as = folder, known_as
        rules = project_at(self.live.snapshot.settings, folder, known_as).rules
        if rules.model or rules.agent:
            model = rules.model or self.request.model
            self.request = replace(self.request, model=model, agent=rules.agent, payer=self.payer, route=None)
            self._agent_is_routes = False
        self._rescope()

    def follow_session(self, plan: Plan) -> None:
        """The session's stored plan has changed."""
        before, self._resumed = self._resumed, plan
        if before and (before.model, before.thinking, before.payer) != (
            plan.model,
            plan.thinking,
            plan.payer,
        ):
            self.request = session_request(plan)
            self.payer = self.request.payer
        self._rescope()

    async def step_model(self) -> None:
        """To the next row, wrapping round; from a model that is in none, to the first."""
        models = await self._listed()
        if models.offered_count > 1:
            position = models.position_of(self.model_id)
            self.update(
                model=models.rows[0 if position is None else (position + 1) % models.offered_count].id
            )

    def step_level(self, step: int) -> None:
        """Among the levels of the plan that is shown: any other would bring another agent or payer."""
        taken = (None, *(self.preview.levels if self.preview.plan else self.levels()))
        levels = [level for level in _LADDER if level in taken]
        position = levels.index(self.thinking if self.thinking in levels else None)
        self.update(thinking=levels[max(0, min(position + step, len(levels) - 1))])

    def launch_request(self, prompt: str) -> Request:
        """Exactly what is shown: the agent is named, so that it cannot turn out to be another."""
        agent = self.preview.agent if self.preview.plan else self.request.agent
        thinking = self.thinking or ("default" if self.request.preset else None)
        return replace(self.request, agent=agent, thinking=thinking, prompt=prompt, worktree=self.worktree)

    def preview_with(self, agent: str) -> Preview:
        """The chosen model with this agent. A session's own agent has it on the session's route."""
        if self._resumed and agent == self._resumed.agent:
            return self.preview
        return preview(self.live.snapshot, self.project, Request(model=self.model_id, agent=agent))

    def _preview(self) -> None:
        request = replace(self.request, thinking=self.request.thinking or "default")
        self.preview = preview(self.live.snapshot, self.project, request, self._resumed)

    def _look(self) -> None:
        self.project = project_at(self.live.snapshot.settings, self._folder, self._known_as)
        self._preview()
        # An alias or a bare id is followed once. If it later means another model, the one that was shown stays.
        if self.preview.plan and not (self.preview.has_prefix or self.request.preset):
            self.request = replace(self.request, model=self.model_id)

    def _rescope(self) -> None:
        self._look()
        self.changed.emit()
        self.scope_changed.emit()
