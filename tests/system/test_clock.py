"""A step of the clock, as Linux shows it: the time of the boot moves."""

import subprocess

import psutil
import pytest

from picker.gate.command import session_folder
from picker.sessions.stop import end_agent, record_process
from picker.system import processes
from tests.sessions.test_transitions import PLAN
from tests.support.programs import python
from tests.support.systems import linux_only


@pytest.fixture
def step_clock(monkeypatch):
    from psutil import _pslinux as linux

    boot = linux.boot_time()
    return lambda seconds: monkeypatch.setattr(linux, "boot_time", lambda: boot + seconds)


@pytest.fixture
def agent():
    with subprocess.Popen(python("import time; time.sleep(60)")) as process:
        yield process
        process.kill()


@linux_only("elsewhere a process's start does not count from the boot")
@pytest.mark.parametrize("seconds", [10, -3600])
def test_a_session_runs_on_and_its_agent_can_be_stopped(home, step_clock, agent, seconds):
    context = home.context()
    sessions = context.store.sessions
    session_id = sessions.create("A test", PLAN).id
    session_folder(context.paths, session_id).mkdir(parents=True, exist_ok=True)
    record_process(context.paths, session_id, agent.pid)

    step_clock(seconds)

    assert sessions.get(session_id).is_live
    end_agent(context.paths, session_id)
    assert agent.poll() is not None


def test_a_mark_is_one_processs_in_one_boot(agent, monkeypatch):
    mark = processes.start_mark(psutil.Process(agent.pid))
    assert processes.is_still(agent.pid, mark)
    assert not processes.is_still(psutil.Process().pid, mark)
    monkeypatch.setattr(processes, "_boot_id", lambda: "the next")
    assert not processes.is_still(agent.pid, mark)


def test_the_first_releases_marks_are_still_read(agent):
    started = psutil.Process(agent.pid).create_time()
    assert [processes.is_still(agent.pid, started + off) for off in (0, -60)] == [True, False]
