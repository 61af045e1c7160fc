"""The runner of a coding agent that has no terminal, and is wanted for its answer."""

import asyncio
import re
import subprocess
from collections import deque
from contextlib import suppress
from functools import partial
from typing import IO

from picker.agents.agent import Agent, json_object
from picker.agents.job import Report
from picker.bridge.server import Bridge, open_bridge
from picker.errors import AgentError, PickerError
from picker.events import Activity, Event, Observation, OnEvent, Text, Thinking, Usage
from picker.gate.command import key_hider, prepare_launch
from picker.sessions.process import agent_process
from picker.sessions.runner import Ending, Run
from picker.sessions.stop import terminal_mark
from picker.system.http_server import Handler
from picker.system.programs import NO_WINDOW
from picker.system.threads import in_thread
from picker.wires.failures import cause_in
from picker.wires.stalls import stall_of

_POLL_SECONDS = 0.02
# For an agent that has saved its turn and called it complete, and then is slow to exit.
_LINGER_SECONDS = 0.15
_PARTING_SECONDS = 30
_GRACE_SECONDS = 0.05
_CAUSE_CHARACTERS = 1000
# Colours, stack frames, and what agents print on every run.
_NOISE = re.compile(r"\x1b\[[\d;]*m|^\s+at .*|^WARNING: proceeding.*|^Warning: .*color.*", re.MULTILINE)


async def run_headless(tools: Handler, run: Run, emit: OnEvent) -> Ending:
    async with open_bridge(run.context, run.session_id, run.plan, emit, tools) as bridge:
        try:
            ending = await _run_agent(run, bridge, emit)
        except AgentError as error:
            _check_key(bridge)
            raise bridge.meter.refusal or error from None
        if bridge.meter.refusal:
            bridge.meter.notice(str(bridge.meter.refusal))
        return ending


async def _run_agent(run: Run, bridge: Bridge, emit: OnEvent) -> Ending:
    loop = asyncio.get_running_loop()
    complaints: deque[bytes] = deque(maxlen=200)
    command = await in_thread(
        partial(prepare_launch, run.context, run.session_id, run.prompt, bridge.address, headless=True)
    )
    report = command.report
    terminal_mark(run.context.paths, run.session_id).unlink(missing_ok=True)

    def take(event: Event) -> None:
        if not isinstance(event, Usage):
            emit(Thinking(bridge.redact(event.text)) if isinstance(event, Thinking) else event)
        elif run.plan.payer == "login":  # the bridge has metered all else
            bridge.meter.record_login(event)

    def pass_on(event: Event) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(take, event)

    pipe = subprocess.PIPE
    async with agent_process(
        run, command, emit, stdout=pipe, stderr=pipe, start_new_session=True, creationflags=NO_WINDOW
    ) as agent:
        emit(Activity("working"))
        process = agent.process
        pipes = [
            asyncio.ensure_future(in_thread(_read_events, process.stdout, command.agent, report, pass_on)),
            asyncio.ensure_future(in_thread(_read_lines, process.stderr, complaints)),
        ]
        while (status := await agent.wait(_POLL_SECONDS)) is None and not report.is_complete:
            agent.keep_native_id(report.native_id)
            _check_key(bridge)
        patience = _PARTING_SECONDS if report.has_parting_work else _LINGER_SECONDS
        if status is None and (status := await agent.wait(patience)) is None:
            await agent.end(_GRACE_SECONDS)
            status = 0
    await asyncio.wait(pipes, timeout=2)  # a daemon that it has left may hold one open
    agent.keep_native_id(report.native_id)

    if (status == 0 or report.has_recovered) and not report.error and report.answer.strip():
        emit(Text(bridge.redact(report.answer)))
        return Ending(0)
    stderr = _NOISE.sub("", b"".join(complaints.copy()).decode(errors="replace")).strip()
    ending = f"it exited with status {status}" if status else "it ended without an answer"
    cause = key_hider(run.context)(bridge.redact(report.error or f"{ending}\n{stderr}".strip()))
    if report.error:  # what it has logged on the way may be about anything
        emit(Observation(stall=stall_of(_shortened(cause))))
    if cause.startswith("{"):  # the provider's error, as it came
        cause = cause_in(cause) or cause
    raise AgentError(f"{command.agent.abilities.label} failed: {_shortened(cause)}", status)


def _check_key(bridge: Bridge) -> None:
    """The session's key will not change, however long the agent tries."""
    if bridge.meter.key_rejection:
        raise PickerError(bridge.meter.key_rejection) from None


def _read_events(stdout: IO[bytes], agent: Agent, report: Report, emit: OnEvent) -> None:
    with stdout:
        for line in stdout:
            # The pipe must be drained even if a newer agent changes the shape of an event.
            with suppress(LookupError, TypeError, AttributeError):
                for event in agent.read_event(json_object(line), report):
                    emit(event)


def _read_lines(stream: IO[bytes], lines: deque[bytes]) -> None:
    with stream:
        for line in stream:
            lines.append(line)


def _shortened(text: str) -> str:
    half = _CAUSE_CHARACTERS // 2
    return text if len(text) <= _CAUSE_CHARACTERS else f"{text[:half]} … {text[-half:]}"
