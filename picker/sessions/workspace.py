"""What happens to a session's folder around each run."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial

from picker.agents.registry import AGENTS
from picker.errors import PickerError
from picker.events import OnEvent
from picker.sessions.changes import baseline_of
from picker.sessions.runner import Ending, Run, Runner
from picker.system.threads import in_thread

# How long a launch waits for its baseline. In a larger folder the rest is read while the agent starts.
_BASELINE_SECONDS = 0.1


async def run_in_workspace(runner: Runner, run: Run, emit: OnEvent) -> Ending:
    """For a runner that works in this process: a coding agent's changes are recorded."""
    if run.plan.agent not in AGENTS:
        return await runner(run, emit)
    baseline, moment = (
        baseline_of(run.context, run.session_id, run.plan.folder),
        time.time() + _BASELINE_SECONDS,
    )
    noting = asyncio.ensure_future(_aside(partial(baseline.begin, moment)))
    try:
        await asyncio.wait([noting], timeout=_BASELINE_SECONDS)
        return await runner(run, emit)
    finally:
        await noting
        await _aside(partial(baseline.end, moment))


async def _aside(work: Callable[[], object]) -> None:
    """Its failure is not the session's."""
    try:
        await in_thread(work)
    except (PickerError, OSError) as error:
        logging.getLogger(__name__).warning("a session's folder was not looked after: %s", error)
