"""From a press of Launch to a running session, or to the launch dialog."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from picker.catalog.abilities import CHAT
from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import in_background, spawn
from picker.state.projects import Project
from picker.system.imports import load

if TYPE_CHECKING:
    from picker.sessions.start import PendingSession


class LaunchInput(NamedTuple):
    request: Request
    project: Project
    shown: Plan | None = None
    resumes: str | None = None  # a session's id
    on_sent: Callable[[str | None], object] = lambda prompt: None

    @property
    def caller(self) -> Caller:
        return Caller("window", self.project.folder, self.shown, self.project.name)


class Launcher(QObject):
    started = Signal(object)  # a PendingSession
    busy_changed = Signal(bool)
    cure_asked = Signal(str, str, object)  # the cure, the provider, and what to call once it is done

    def __init__(self, live: LiveSnapshot, window: QWidget) -> None:
        super().__init__(window)
        self._live = live
        self._window = window
        self._warmed: set[str | None] = set()
        self.is_busy = False

    def warm_up(self, plan: Plan | None) -> None:
        """While a prompt is typed, loads what its launch will need: a chat's libraries take over a second."""
        if plan and (wire := plan.wire if plan.agent == CHAT else None) not in self._warmed:
            self._warmed.add(wire)
            spawn(in_background(_load_for, wire))

    def launch(self, attempt: LaunchInput) -> None:
        self._run(attempt, is_review=False)

    def review(self, attempt: LaunchInput) -> None:
        self._run(attempt._replace(shown=None), is_review=True)

    def _run(self, attempt: LaunchInput, *, is_review: bool) -> None:
        if not self.is_busy:
            self._set_busy(True)
            spawn(self._guarded(attempt, is_review))

    async def _guarded(self, attempt: LaunchInput, is_review: bool) -> None:
        try:
            await self._live.environment_read()
            await (self._show_plan(attempt) if is_review else self._start(attempt))
        except Refusal as refusal:
            await self._show_refusal(attempt, refusal)
        finally:
            self._set_busy(False)

    async def _start(self, attempt: LaunchInput) -> None:
        try:
            start = await in_background(self._begin, attempt)
        except Refusal as refusal:
            if refusal.code != "route_changed":
                raise
            await self._show_plan(attempt._replace(shown=None), has_changed=True)
            return
        attempt.on_sent(attempt.request.prompt)
        self.started.emit(start)

    def _begin(self, attempt: LaunchInput) -> "PendingSession":
        from picker.sessions.resume import resume
        from picker.sessions.start import begin

        context = self._live.context
        if attempt.resumes:
            start = resume(context, attempt.resumes, attempt.request, "window", attempt.shown)
        else:
            start = begin(context, attempt.request, attempt.caller)
        if start.plan.agent != CHAT:
            start.in_terminal()
        elif start.prompt:
            start.started()
        else:
            start.idle()
        return start

    async def _show_plan(self, attempt: LaunchInput, *, has_changed: bool = False) -> None:
        def plan_and_fields() -> tuple[Plan, dict[str, str]]:
            from picker.gate.authorize import authorize
            from picker.gate.report import plan_fields

            plan = authorize(self._live.context, attempt.request, attempt.caller)
            return plan, plan_fields(self._live.context, plan)

        plan, fields = await in_background(plan_and_fields)
        from picker.gui.dialogs.launch import PlanDialog

        dialog = PlanDialog(self._window, fields, has_changed=has_changed)
        dialog.accepted.connect(partial(self.launch, attempt._replace(shown=plan)))

    async def _show_refusal(self, attempt: LaunchInput, refusal: Refusal) -> None:
        await self._live.take_snapshot()  # with the lists that the gate has just read
        from picker.gui.dialogs.launch import RefusalDialog

        dialog = RefusalDialog(self._window, self._live.snapshot, attempt.project, attempt.request, refusal)
        dialog.chosen.connect(
            lambda request, shown: self.launch(attempt._replace(request=request, shown=shown))
        )
        retry = partial(self.launch, attempt)
        dialog.cure_asked.connect(lambda cure, provider: self.cure_asked.emit(cure, provider, retry))

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self.busy_changed.emit(is_busy)


def _load_for(chat_wire: str | None) -> None:
    load("picker.sessions.resume", "picker.providers.discovery")
    if chat_wire:
        from picker.chat.session import load_wire

        load("picker.gui.sessions.page")
        load_wire(chat_wire)
