"""A run's events as its session's activity, which is saved whenever it changes."""

import asyncio
import logging
from typing import Any

from picker.catalog.abilities import CHAT, EXEC
from picker.errors import StoreError
from picker.events import Activity, ActivityState, Event, Observation, Stall, Text, Usage
from picker.sessions.alerts import Alerts
from picker.sessions.runner import Run
from picker.store.activities import SessionActivity
from picker.store.database import now

# A write holds up every stream, so figures that change with each request share one.
_FIGURES_SECONDS = 0.2
_TOLD = ("answer", "context_tokens", "context_window", "limits")


class Tracker:
    def __init__(self, run: Run) -> None:
        store, self._session_id, self._plan = run.context.store, run.session_id, run.plan
        self._activities = store.activities
        earlier = store.activities.stored(run.session_id)
        # The answer and the size of the context outlast a run. The window and the limits may be another route's.
        self._activity = self._saved = SessionActivity(
            "starting",
            answer=None if self._plan.headless else earlier.answer,
            context_tokens=earlier.context_tokens,
            context_window=self._plan.facts.context,
        )
        is_in_terminal = not self._plan.headless and self._plan.agent not in (CHAT, EXEC)
        self._alerts = Alerts(run.context, run.session_id) if is_in_terminal else None
        self._saving: asyncio.TimerHandle | None = None
        self._is_observed = False  # the agent says for itself what it does
        self._metered: Stall | None = None  # of the last request, which Picker has sent itself
        self._reported: Stall | None = None  # by the agent
        self._largest_request = 0

    def record(self, event: Event) -> None:
        match event:
            case Activity("working") if not self._is_observed:
                self._change("working")
            case Observation():
                self._observe(event)
            # What fails while the agent is idle is background work, such as a title.
            case Stall() if self._activity.state != "done":
                self._metered = event
                self._change()
            case Usage(input_tokens, _, output_tokens) if output_tokens:
                self._count(input_tokens + output_tokens)
            case Text() if self._metered:
                self._metered = None
                self._change()

    def fail(self, cause: str) -> None:
        self._reported = self._reported or Stall("other", cause)
        self._change("error")

    def close(self) -> None:
        """An agent that is left after an error stays in it. A run that was only handed on leaves no word."""
        if self._alerts:
            self._alerts.close()
        self._alerts = None
        if self._activity.since:
            self._change("error" if self._activity.state == "error" else "done")
            self._save()

    def _observe(self, seen: Observation) -> None:
        is_new_turn = seen.state == "working" and self._activity.state in ("done", "error")
        if is_new_turn or seen.state == "starting" or (seen.state == "done" and seen.answer):
            self._metered = self._reported = None
        self._is_observed = self._is_observed or seen.state is not None
        self._reported = seen.stall or self._reported
        told = {name: value for name in _TOLD if (value := getattr(seen, name)) is not None}
        self._change(seen.state, seen.question, **told)

    def _count(self, tokens: int) -> None:
        """An answer has come. Its size is the context's, if it is known to be of the conversation itself."""
        if self._activity.state != "error":
            self._metered = self._reported = None
        self._largest_request = max(self._largest_request, tokens)
        if self._plan.agent in (CHAT, EXEC):
            self._change(context_tokens=tokens)
        elif self._plan.headless and self._plan.payer != "login":
            self._change(context_tokens=self._largest_request)
        else:
            self._change()

    def _change(self, state: ActivityState | None = None, question: str | None = None, **told: Any) -> None:
        earlier, activity = self._activity, self._activity._replace(**told)
        if state == earlier.state and earlier.since:
            activity = activity._replace(question=question or earlier.question)
        elif state:
            activity = activity._replace(state=state, since=now(), question=question)
        # The provider's own status says more than the agent's words for it.
        stall = self._metered or self._reported
        # An agent gets over most other failures by itself, as it does over a full context.
        is_shown = stall and (stall.kind != "other" or activity.state == "error")
        self._activity = activity._replace(stall=stall if is_shown else None)
        if self._activity._replace(context_tokens=self._saved.context_tokens) != self._saved:
            self._save()
        elif self._activity != self._saved and not self._saving:
            self._saving = asyncio.get_running_loop().call_later(_FIGURES_SECONDS, self._save)

    def _save(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = None
        if self._activity != self._saved:
            self._saved = self._activity
            try:
                self._activities.save(self._session_id, self._activity)
            except StoreError as error:  # the session matters more than its record
                logging.getLogger(__name__).warning("an activity was not recorded: %s", error)
            if self._alerts:
                self._alerts.tell(self._activity)
