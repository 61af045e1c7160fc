"""The real window's process, timed from outside: by the pixels on the screen, and by its summon socket."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from unittest import mock

import psutil

from picker.system.ipc import summon
from tests.bench import screen
from tests.bench.measuring import command_time, heading, median, report, timed
from tests.bench.worlds import world
from tests.support.gate import ended_session
from tests.support.home import lab_settings

SELECTED = "ebebfb"  # a chosen row's colour, which only real rows have
ROWS_X = 236
# Left, top, width, height, in a window of the default size.
SEARCH_TEXT, SECOND_ROW, JSON_LINES = (270, 212, 190, 16), (272, 316, 220, 20), (945, 260, 200, 30)
FIRST_SESSION, LAST_MESSAGE, TOOL_TAB = (30, 152, 150, 22), (240, 560, 500, 60), (1040, 64)
QUERIES = ("claude sonnet", "gpt-4.1 mini", "cdrlg", "nmtrnthk", "zqx", "tools pro")
EMPTY_WINDOW = f"""
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget
app = QApplication([])
window = QWidget(windowTitle="Picker", palette=QPalette(QColor("#{SELECTED}")))
if TYPING:
    QLineEdit(window).setGeometry(270, 205, 300, 30)
window.resize(1280, 780)
window.show()
app.exec()
"""


def on_screen(home):
    home.env |= {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
    home.env |= {"QT_QPA_PLATFORM": "xcb", "XDG_RUNTIME_DIR": str(home.root)}


@contextmanager
def opened(command, home):
    """The process, and how long it took to paint."""
    (home.picker / "window.json").write_text("{}")
    screen.until(lambda: screen.row_with(SELECTED, ROWS_X) is None)
    began = time.perf_counter()
    with subprocess.Popen(command, env=home.env, cwd=home.folder) as process:
        try:
            screen.until(lambda: screen.row_with(SELECTED, ROWS_X) is not None)
            yield psutil.Process(process.pid), (time.perf_counter() - began) * 1000
        finally:
            process.kill()


def cold_start(command, home):
    with opened(command, home) as (_, milliseconds):
        return milliseconds


def rest(process):
    while process.cpu_percent(0.3) > 5:
        pass


def focus():
    subprocess.run(
        ["xdotool", "search", "--onlyvisible", "--name", "^Picker$", "windowfocus", "--sync"], check=True
    )
    time.sleep(0.2)


def worst_keystroke():
    """Of every key that types and then erases the queries, each taken as its median of three."""

    def stroke(key):
        time.sleep(0.07)
        return screen.until_changed(SEARCH_TEXT, lambda: screen.press(key))

    keys = "".join(query + "\b" * len(query) for query in QUERIES)
    return max(map(statistics.median, zip(*([stroke(key) for key in keys] for _ in range(3)), strict=True)))


def longest_stall(home, process, action):
    """The window answers a summon on its UI thread, so the slowest answer is the longest that it stood still."""
    answers, is_over = [], threading.Event()

    def knock():
        while not is_over.wait(0.003):
            answers.append(timed(lambda: summon(None, None)))

    with mock.patch.dict(os.environ, home.env, clear=True):
        assert summon(None, None)
        knocking = threading.Thread(target=knock)
        knocking.start()
        action()
        time.sleep(0.2)
        while max(answers[-100:]) > 8 or process.cpu_percent(0.4) > 50:
            time.sleep(0.1)
        is_over.set()
        knocking.join()
    return max(answers)


def measure(size, builds):
    heading(f"The window, {size:,} models")
    with world(size) as home:
        on_screen(home)
        floors = _floors(home)
        for build, command in builds.items():
            cold_start(command, home)
            starts = [(cold_start(command, home), cold_start(_empty_window(False), home)) for _ in range(7)]
            ours, empty = map(statistics.median, zip(*starts, strict=True))
            report(
                "Cold start to rows painted",
                build,
                size,
                ours,
                ("empty window", empty),
                2 * empty if size == 1000 else None,
            )
            with opened(command, home) as (process, _):
                _measure_open_window(home, process, build, command, size, floors)


def _empty_window(typing):
    return [sys.executable, "-c", f"TYPING = {typing}\n{EMPTY_WINDOW}"]


def _floors(home):
    with opened(_empty_window(True), home) as (process, _):
        focus()
        return {
            "key": ("empty window", worst_keystroke()),
            "memory": ("empty window", process.memory_info().rss / 1e6),
            "python": ("bare Python", command_time([sys.executable, "-c", ""], home)),
        }


def _measure_open_window(home, process, build, command, size, floors):
    turns = itertools.count(1)

    def save():
        hidden = [home.models[1]] * (next(turns) % 2)
        home.write(f"hidden_models = {json.dumps(hidden)}\n" + lab_settings(home.provider))

    def saved_to_painted():
        rest(process)
        return screen.until_changed(SECOND_ROW, save)

    focus()
    time.sleep(1)
    rest(process)
    report(
        "Memory before a chat",
        build,
        size,
        process.memory_info().rss / 1e6,
        floors["memory"],
        {10_000: 130}.get(size),
        "MB",
    )
    report(
        "Summon",
        build,
        size,
        command_time(command, home),
        floors["python"],
        60 if build == "installed" else None,
    )
    report(
        "Saved setting to painted",
        build,
        size,
        median(saved_to_painted),
        None,
        {1_000: 50, 10_000: 200}.get(size),
    )
    rest(process)
    screen.press("Control_L", "k")
    time.sleep(0.2)
    report(
        "Worst keystroke to painted",
        build,
        size,
        worst_keystroke(),
        floors["key"],
        {10_000: 8}.get(size),
    )
    rest(process)
    shown = timed(lambda: (screen.click(*TOOL_TAB), screen.until(lambda: _has_json())))
    report("Catalog JSON shown", build, size, shown, None, {10_000: 50}.get(size))
    for name, action in (
        ("reload", save),
        ("refresh", lambda: _refresh(home)),
        ("a streaming answer", lambda: _chat(home)),
    ):
        rest(process)
        report(f"Longest stall in {name}", build, size, longest_stall(home, process, action), None, 32)
    first, second = (_memory_after_rapid_saves(home, process) for _ in range(2))
    report("Memory after 2,000 rapid saves", build, size, second, ("after 1,000", first), None, "MB")
    # With the focus away from any text box, whose cursor would blink.
    screen.click(100, 600)
    time.sleep(6)
    # The quieter of two spells, since a timer that fires once is not polling.
    report(
        "Wake-ups in 3 idle seconds",
        build,
        size,
        min(wakeups(process, 3) for _ in range(2)),
        None,
        0,
        "times",
    )
    for session in home.sessions():
        home.context().store.sessions.delete(session.id)
    home.write(lab_settings(home.provider))


def _memory_after_rapid_saves(home, process, count=1000):
    for number in range(count):
        home.write(f'hidden_models = ["{home.models[number % 50 + 1]}"]\n' + lab_settings(home.provider))
        time.sleep(0.003)
    rest(process)
    return process.memory_info().rss / 1e6


def _has_json():
    image = screen.picture(JSON_LINES)
    # Strings are green, and nothing on the other tab is.
    return any(
        image.pixelColor(x, y).green() - image.pixelColor(x, y).red() > 50
        for x in range(100, 200, 3)
        for y in range(0, 30, 3)
    )


def wakeups(process, seconds):
    def so_far():
        return sum(psutil.Process(thread.id).num_ctx_switches().voluntary for thread in process.threads())

    before = so_far()
    time.sleep(seconds)
    return so_far() - before


def _refresh(home):
    """With one model more or fewer, so that everything is worked out again."""
    listed = home.provider.routes["/v1/models"]
    extra = b'{"id": "one-more"}]}'
    body = (
        listed.body.replace(b"," + extra, b"]}") if extra in listed.body else listed.body[:-2] + b"," + extra
    )
    home.provider.routes["/v1/models"] = listed._replace(body=body)
    asked = len(home.provider.requests)
    screen.press("Control_L", "r")
    screen.until(lambda: len(home.provider.requests) > asked)


def _chat(home):
    done = threading.Event()
    section = (
        "## Step\n\nSome **bold** words and `code`, in a sentence that runs on for a while.\n\n- one\n- two\n\n```python\n"
        + "x = 1\n" * 12
        + "```\n\n"
    )

    def answer():
        for word in (section * 40).split(" "):
            time.sleep(0.002)
            yield f"{word} "
        done.set()

    home.provider.script = lambda request: answer()
    for key in "hi\n":
        screen.press(key)
    assert done.wait(60)


def measure_history(builds, count=10_000):
    heading(f"A sidebar of {count:,} sessions and a transcript of {count:,} messages")
    with world(100) as home:
        on_screen(home)
        newest = ended_session(home, model=home.models[0], prompt="the long one")
        store = home.context().store
        _fill(store, newest, count)
        titles = itertools.cycle(("renamed", "the long one"))

        def rename():
            store.sessions._database.write("UPDATE sessions SET title = ? WHERE id = ?", next(titles), newest)

        for build, command in builds.items():
            with opened(command, home) as (process, _):
                rest(process)
                report(
                    "A change to the sidebar painted",
                    build,
                    100,
                    median(lambda: screen.until_changed(FIRST_SESSION, rename), 6),
                )
                rest(process)
                report(
                    "The transcript opened",
                    build,
                    100,
                    screen.until_changed(LAST_MESSAGE, lambda: screen.click(100, 172)),
                )


def _fill(store, session_id, count):
    text = "A paragraph with **bold** words in it. " * 8
    with store.sessions._database.transaction() as database:
        columns = "started, title, agent, model, folder, state, plan"
        copy = (
            f"INSERT INTO sessions (rowid, id, {columns}) SELECT ?, ?, {columns} FROM sessions WHERE id = ?"
        )
        database.executemany(copy, ((-number, f"old-{number}", session_id) for number in range(1, count)))
        rows = ((session_id, ("user", "assistant")[number % 2], text) for number in range(count))
        database.executemany("INSERT INTO messages (session_id, role, text, whole) VALUES (?, ?, ?, 1)", rows)
