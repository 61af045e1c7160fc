"""A long diff in the real window, and what noting a folder's files costs a launch."""

import os
import shutil
import subprocess
import time
from unittest import mock

from picker.sessions.changes import baseline_of
from picker.system.ipc import summon
from tests.bench import screen
from tests.bench.measuring import heading, median, report, timed
from tests.bench.window import focus, longest_stall, on_screen, opened, rest
from tests.bench.worlds import world
from tests.support.gate import ended_session
from tests.support.repositories import install_writer, make_project, play

LINES, FILES = 20_000, 10_000
# In a window of the default size, whose first tab has the diff beside the answer.
IN_THE_DIFF, DIFF_LINES = (1250, 400), (700, 300, 300, 100)
_XDOTOOL = shutil.which("xdotool")  # now, since a stall is measured in the throwaway home's environment


def measure(builds):
    heading(f"A diff of {LINES:,} lines")
    with world(100) as home:
        on_screen(home)
        session_id = _session_with_a_long_diff(home)

        def show():
            summon(None, session_id)
            screen.until(lambda: _is_red(screen.picture((*IN_THE_DIFF, 1, 1)).pixelColor(0, 0)))

        def read_through():
            """By the wheel, since each knock on the window takes the keyboard's focus."""
            before = screen.picture(DIFF_LINES)
            wheel = ("click", "--repeat", "150", "--delay", "10", "5")
            subprocess.run([_XDOTOOL, "mousemove", *map(str, IN_THE_DIFF), *wheel], check=True)
            screen.until(lambda: screen.picture(DIFF_LINES) != before)

        for build, command in builds.items():
            with opened(command, home) as (process, _):
                focus()
                for work, action in (("opening it", show), ("scrolling through it", read_through)):
                    rest(process)
                    report(
                        f"Longest stall while {work}",
                        build,
                        100,
                        longest_stall(home, process, action),
                        most=32,
                    )
    _measure_baseline()


def _is_red(colour):
    return colour.red() > colour.green() + 8


def _session_with_a_long_diff(home):
    def write(word):
        for file in range(20):
            lines = (
                f"    total_{file}_{n} = {word}(rows[{n}], limit={n}, strict=True)\n"
                for n in range(LINES // 40)
            )
            (home.folder / f"src/part_{file}.py").write_text("".join(lines))

    install_writer(home)
    make_project(home.folder)
    write("before")
    play(home.folder, "git add .; git commit -m Parts")
    session_id = ended_session(home, model=f"claude/{home.models[0]}", prompt="Rename it everywhere")
    baseline = baseline_of(home.context(), session_id, home.folder)
    baseline.begin(time.time())
    write("after")
    baseline.end()
    assert sum(file.added + file.removed for file in baseline.changes().files) == LINES
    return session_id


def _measure_baseline():
    """A launch waits for it for 100 ms at most."""
    with world(100) as home, mock.patch.dict(os.environ, home.env, clear=True):
        make_project(home.folder)
        play(home.folder, ";".join(f"echo {n} > src/{n % 100}/{n}" for n in range(FILES)))
        time.sleep(1)  # git reads again every file that is as new as its index
        play(home.folder, "git add .; git -c gc.auto=0 commit -m Many; echo mine >> b")
        ids = map(str, range(1000))

        def begin():
            baseline_of(home.context(), next(ids), home.folder).begin(time.time())

        status = ("git status", median(lambda: timed(lambda: play(home.folder, "git status"))))
        report(f"Noting {FILES:,} files at a launch", "installed", 100, median(lambda: timed(begin)), status)
