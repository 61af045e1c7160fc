"""From a press of Launch to a running session, or to the launch dialog."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.data.running_chats import RunningChats
from picker.gui.threads import in_background, spawn
from picker.state.projects import Project
from picker.system.imports import load

if TYPE_CHECKING:
    from picker.gui.home.page import Home
    from picker.sessions.pending import PendingSession

_FOR_A_LAUNCH = (
    "picker.chat.runner",
    "picker.sessions.start",
    "picker.sessions.resume",
    "picker.providers.discovery",
)


class LaunchInput(NamedTuple):
    request: Request
    project: Project
    shown: Plan | None = None
    resumes: str | None = None  # a session's id
    resumed: Plan | None = None  # and its plan
    on_sent: Callable[[str | None], object] = lambda prompt: None

    @property
    def caller(self) -> Caller:
        return Caller("window", self.project.folder, self.shown, self.project.name, resumed=self.resumed)


class Launcher(QObject):
    started = Signal(object)  # a PendingSession
    compared = Signal(list)  # the ids of sessions that run side by side
    busy_changed = Signal(bool)
    cure_asked = Signal(str, str, object)  # the cure, the provider, and what to call once it is done

    def __init__(self, live: LiveSnapshot, running: RunningChats, window: QWidget) -> None:
        super().__init__(window)
        self._live = live
        self._running = running
        self._window = window
        self._is_warm = False
        self.is_busy = self._is_cancelled = False

    def warm_up(self) -> None:
        """While a prompt is typed, loads what the first paint went without and a launch will need."""
        if not self._is_warm:
            self._is_warm = True
            spawn(in_background(load, *_FOR_A_LAUNCH, "picker.gui.sessions.page"))

    def launch(self, launch_input: LaunchInput) -> None:
        self._run(launch_input, is_review=False)

    def review(self, launch_input: LaunchInput) -> None:
        self._run(launch_input._replace(shown=None), is_review=True)

    def compare(self, home: "Home", models: list[str]) -> None:
        """Asks how these models are to be tried side by side, on what the composer holds."""
        spawn(self._set_up_comparison(home, models))

    def cancel(self) -> None:
        """Nothing starts that the gate is still deciding on, and what was typed stays."""
        self._is_cancelled = True

    def _run(self, launch_input: LaunchInput, *, is_review: bool) -> None:
        if not self.is_busy:
            self._is_cancelled = False
            self._set_busy(True)
            spawn(self._guarded(launch_input, is_review))

    async def _guarded(self, launch_input: LaunchInput, is_review: bool) -> None:
        try:
            await self._live.environment_read()
            await (self._show_plan(launch_input) if is_review else self._start(launch_input))
        except Refusal as refusal:
            if not self._is_cancelled:
                await self._show_refusal(launch_input, refusal)
        finally:
            self._set_busy(False)

    async def _start(self, launch_input: LaunchInput) -> None:
        try:
            pending = await in_background(self._begin, launch_input)
        except Refusal as refusal:
            if refusal.code != "route_changed":
                raise
            await self._show_plan(launch_input._replace(shown=None), has_changed=True)
            return
        if self._is_cancelled:
            await in_background(pending.abandon)
            return
        await self._running.start(pending)
        launch_input.on_sent(launch_input.request.prompt)
        self.started.emit(pending)

    async def _set_up_comparison(self, home: "Home", models: list[str]) -> None:
        await in_background(load, *_FOR_A_LAUNCH, "picker.gui.compare.setup")
        from picker.gui.compare.setup import CompareDialog
        from picker.sessions.compare import begin_comparison

        async def start(requests: list[Request], shown: list[Plan | None]) -> None:
            await self._live.environment_read()
            requests = list(map(home.composer.with_files, requests))
            caller = LaunchInput(requests[0], home.choice.project).caller
            started = await in_background(begin_comparison, self._live.context, requests, caller, shown)
            for pending in started:
                spawn(self._running.start(pending))
            home.composer.clear_if_sent(requests[0].prompt)
            self.compared.emit([pending.id for pending in started])

        CompareDialog(self._window, home.choice, models, home.composer.prompt.text(), start)

    def _begin(self, launch_input: LaunchInput) -> "PendingSession":
        load(*_FOR_A_LAUNCH)
        from picker.sessions.resume import resume
        from picker.sessions.start import begin

        if launch_input.resumes:
            return resume(
                self._live.context, launch_input.resumes, launch_input.request, "window", launch_input.shown
            )
        return begin(self._live.context, launch_input.request, launch_input.caller)

    async def _show_plan(self, launch_input: LaunchInput, *, has_changed: bool = False) -> None:
        def plan_and_fields() -> tuple[Plan, dict[str, str]]:
            from picker.gate.authorize import authorize
            from picker.gate.report import plan_fields

            plan = authorize(self._live.context, launch_input.request, launch_input.caller)
            return plan, plan_fields(self._live.context, plan, is_resumed=bool(launch_input.resumes))

        plan, fields = await in_background(plan_and_fields)
        from picker.gui.dialogs.launch import PlanDialog

        dialog = PlanDialog(self._window, fields, has_changed=has_changed)
        dialog.accepted.connect(partial(self.launch, launch_input._replace(shown=plan)))

    async def _show_refusal(self, launch_input: LaunchInput, refusal: Refusal) -> None:
        await self._live.take_snapshot()  # with the lists that the gate has just read
        from picker.gui.dialogs.launch import RefusalDialog

        dialog = RefusalDialog(
            self._window,
            self._live.snapshot,
            launch_input.project,
            launch_input.request,
            refusal,
            launch_input.resumed,
        )
        dialog.chosen.connect(
            lambda request, shown: self.launch(launch_input._replace(request=request, shown=shown))
        )
        dialog.budget_raised.connect(
            lambda budget: self.launch(
                launch_input._replace(request=replace(launch_input.request, budget=budget))
            )
        )
        dialog.cure_asked.connect(
            lambda cure, subject: self.cure_asked.emit(
                cure, subject, partial(self._retry, launch_input, cure, subject)
            )
        )

    def _retry(self, launch_input: LaunchInput, cure: str, subject: str) -> None:
        shown = launch_input.shown
        if cure == "add_key" and shown and shown.provider == subject:
            # The key that the person has just given is no change of route to warn them of.
            shown = replace(shown, paid_by=self._live.snapshot.providers[subject].paid_by)
        self.launch(launch_input._replace(shown=shown))

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self.busy_changed.emit(is_busy)
