"""The one owner of a session's life: where it runs, its state, its messages and its launch event."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from picker.catalog.abilities import CHAT
from picker.errors import AgentError, PickerError, StoppedError
from picker.events import Activity, Event, Notice, Observation, OnEvent, Stall
from picker.gate.request import Caller
from picker.sessions.headless import run_headless
from picker.sessions.launch_log import log_launch
from picker.sessions.new_terminal import run_in_new_terminal
from picker.sessions.program import run_program
from picker.sessions.receipt import receipt_of
from picker.sessions.recorder import Recorder
from picker.sessions.runner import BuiltIns, Ending, Run, Runner
from picker.sessions.stop import stop_session
from picker.sessions.terminal import run_in_terminal
from picker.sessions.tracker import Tracker
from picker.sessions.window import show_in_window
from picker.sessions.workspace import run_in_workspace
from picker.store.messages import Message
from picker.system.threads import in_thread
from picker.system.worktrees import remove_if_unused

# While a chat answers, how often it is saved and a stop from another process is looked for.
_WATCH_SECONDS = 0.25


class PendingSession:
    """A session that the gate has agreed to, and that is `starting` until it is run or abandoned."""

    def __init__(self, run: Run, caller: Caller, *, in_window: bool = False, is_logged: bool = False) -> None:
        self._context, self.id, self.plan, self.prompt = self._run = run
        self._caller = caller
        self._in_window = in_window
        self._is_logged = is_logged  # by the process that has handed it to this one
        self._sessions = self._context.store.sessions
        self._notices: list[str] = []
        self._answer: list[str] = []
        # For a door that does not wait for the end. It holds the error of a run that never began.
        self.started: Future[None] = Future()
        self.started.set_running_or_notify_cancel()

    def report(self) -> dict[str, Any]:
        shown = ("agent", "model", "thinking", "provider", "endpoint", "payer", "project", "folder")
        return {"session_id": self.id} | {name: getattr(self.plan, name) for name in shown}

    def receipt(self) -> dict[str, Any]:
        """`usage`, `answered_by` and any `notices` of this run, for a result's JSON."""
        return receipt_of(self._context, self.id).to_json() | (
            {"notices": self._notices} if self._notices else {}
        )

    def remains(self) -> dict[str, Any]:
        """For the JSON of a run that has failed: where to find it, what had arrived, and what it cost."""
        return {"session_id": self.id, "answer": "\n\n".join(self._answer), **self.receipt()}

    async def run(
        self,
        built_ins: BuiltIns,
        on_event: OnEvent = lambda event: None,
        on_message: Callable[[Message], None] = lambda message: None,
    ) -> str:
        """Returns the answer, if there is one. Cancelling stops the session, and keeps what has arrived.

        `on_message` gets each message as it grows.
        """
        recorder = Recorder(self._context.store.messages, self.id, self.plan.model, on_message)
        self._answer = recorder.answer
        tracker = Tracker(self._run)

        def emit(event: Event) -> None:
            tracker.record(event)
            if isinstance(event, Observation | Stall):  # doors read these from the store
                return
            if isinstance(event, Activity):
                self._note(event)
            elif isinstance(event, Notice) and event.is_lasting:
                self._notices.append(event.text)
            recorder.record(event)
            on_event(event)

        try:
            if (runner := self._runner(built_ins)) is not run_in_new_terminal:
                runner = partial(run_in_workspace, runner)
            ending = await self._watch(asyncio.ensure_future(runner(self._run, emit)), recorder)
            recorder.close(whole=ending.is_whole)
            tracker.close()
            if not (ending.is_handed_over or self._sessions.finish(self.id, ending.exit_status)):
                raise StoppedError
            if self._in_window and self.plan.agent == CHAT:
                await in_thread(show_in_window, self.id)
        except BaseException as error:
            await self._end_badly(error, recorder, tracker)
            raise
        self._announce()
        on_event(Activity("done"))
        return "\n\n".join(recorder.answer)

    def abandon(self) -> None:
        """For a session that is no longer wanted by the time the gate has agreed."""
        stop_session(self._context, self.id)
        self._give_up(StoppedError())

    def _runner(self, built_ins: BuiltIns) -> Runner:
        """The one place that decides where a session runs."""
        if self.plan.agent == CHAT:
            return built_ins.chat if self.prompt and not self._in_window else _leave_waiting
        if self._caller.command:
            return partial(run_program, self._caller.command)
        tools = built_ins.tools(self._run)
        if self.plan.headless:
            return partial(run_headless, tools)
        has_terminal = self._caller.door in ("cli", "file")
        return (
            partial(run_in_terminal, tools) if has_terminal and not self._in_window else run_in_new_terminal
        )

    def _note(self, activity: Activity) -> None:
        is_working = activity.state == "working"
        if not (self._sessions.mark_running if is_working else self._sessions.is_ours)(self.id):
            raise StoppedError
        if is_working:
            self._announce()

    async def _watch(self, running: asyncio.Future[Ending], recorder: Recorder) -> Ending:
        # Whoever stops an agent ends its process. A chat has none, so it has to look.
        patience = _WATCH_SECONDS if self.plan.agent == CHAT else None
        try:
            while not (await asyncio.wait([running], timeout=patience))[0]:
                recorder.flush()
                if not self._sessions.is_ours(self.id):
                    raise StoppedError
            return running.result()
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError, Exception):
                await running  # so that its process, its connection and its tasks are gone

    async def _end_badly(self, error: BaseException, recorder: Recorder, tracker: Tracker) -> None:
        """Raises StoppedError for a failure that was only the effect of a stop, or of a deletion."""
        try:
            recorder.close(whole=False)
            if self.plan.agent == CHAT and self.prompt and not self._in_window:
                self._context.store.messages.mark_unsent(self.id)
            if not isinstance(error, Exception):
                error = StoppedError()
                await in_thread(stop_session, self._context, self.id)
            elif not isinstance(error, StoppedError):
                cause = (
                    str(error) if isinstance(error, PickerError) else f"Picker failed: {type(error).__name__}"
                )
                status = error.exit_status if isinstance(error, AgentError) else None
                if self._sessions.fail(self.id, cause, status):
                    tracker.fail(cause)
                    if self.plan.agent == CHAT:
                        recorder.add("error", cause)
                elif (session := self._sessions.get(self.id)) is None or session.state == "stopped":
                    raise (error := StoppedError()) from None
        finally:
            tracker.close()
            if not self.started.done():
                await in_thread(self._give_up, error)

    def _give_up(self, error: BaseException) -> None:
        """For a run that never began."""
        try:
            # A resumed session's worktree is where its history belongs, a live one's is in use,
            # and a chat that no window could show has ended, and can still be resumed.
            is_new = self._caller.resumed is None and self.plan.worktree
            if is_new and self._sessions.require(self.id).state in ("failed", "stopped", "interrupted"):
                remove_if_unused(self._context.paths.data, Path(self.plan.folder), self._context.env)
        finally:
            self._announce(error)

    def _announce(self, error: BaseException | None = None) -> None:
        if self.started.done():
            return
        if not self._is_logged:
            log_launch(self._context, self._caller, self.plan, self.id, error)
        if error:
            self.started.set_exception(error)
        else:
            self.started.set_result(None)


async def _leave_waiting(run: Run, emit: OnEvent) -> Ending:
    """The runner of a chat that has nothing to answer yet, or that the window will answer."""
    return Ending()
