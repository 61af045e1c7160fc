"""Following, finding and adding up sessions in a long history, by the pixels of the real window."""

import itertools
import json
import random
import statistics
import time

from tests.bench import screen
from tests.bench.measuring import heading, median, report, timed
from tests.bench.window import focus, on_screen, opened, rest, wakeups
from tests.bench.worlds import world
from tests.support.history import metered, moment, stored_session
from tests.support.hooked_agent import hooked_agent

SESSIONS, MESSAGES, REQUESTS, DAYS = 10_000, 40_000, 100_000, 90
# Left, top, width, height, in a window of the default size.
FIRST_HEADING, FIRST_ROWS, PAGE_TITLE, CHART = (
    (10, 128, 150, 20),
    (10, 128, 200, 400),
    (260, 50, 200, 40),
    (280, 290, 900, 120),
)
COMMON_WORDS = ["the", "a", "to", "of", "and", "in", "is", "it", "that", "for", "test", "login"]
QUERIES = ("the and of", "in that")  # the commonest words are the slowest


def measure(builds):
    heading(f"{SESSIONS:,} sessions in {DAYS} days, with {MESSAGES:,} messages and {REQUESTS:,} requests")
    with world(100) as home:
        on_screen(home)
        _fill(home)
        for build, command in builds.items():
            with opened(command, home) as (process, _):
                focus()
                rest(process)
                with hooked_agent(home, command, "--model", home.models[0]) as tell:
                    rest(process)
                    report("An agent's event to painted", build, 100, _event_to_painted(tell), None, 250)
                rest(process)
                report("Worst keystroke to sessions found", build, 100, _worst_search(process), None, 50)
                first, *later = (_usage_opened(process) for _ in range(8))
                report("Usage opened, the first time", build, 100, first)
                report("Usage opened", build, 100, statistics.median(later), None, 50)
                report("Usage of all time", build, 100, median(lambda: _all_time(process)), None, 50)
                time.sleep(6)
                idle = min(wakeups(process, 3) for _ in range(2))
                report("Wake-ups in 3 idle seconds", build, 100, idle, None, 0, "times")


def _event_to_painted(tell):
    """From before the hook starts until "Needs you" has come, or gone."""
    events = itertools.cycle(("PermissionRequest", "Stop"))

    def once():
        time.sleep(0.5)
        return timed(lambda: screen.until_changed(FIRST_HEADING, lambda: tell(next(events))))

    return median(once, 10)


def _worst_search(process):
    def stroke(key):
        time.sleep(0.15)
        if key == " ":  # which changes no result
            screen.press(key)
            return 0
        return screen.until_changed(FIRST_ROWS, lambda: screen.press(key))

    def type_all():
        for query in QUERIES:
            screen.press("Control_L", "Shift_L", "f")
            yield from map(stroke, query)
            screen.press("Escape")
            rest(process)

    return max(map(statistics.median, zip(*(list(type_all()) for _ in range(3)), strict=True)))


def _usage_opened(process):
    screen.press("Control_L", "n")
    rest(process)
    return screen.until_changed(PAGE_TITLE, lambda: screen.press("Control_L", "3"))


def _all_time(process):
    _usage_opened(process)
    screen.press("Right")
    rest(process)
    return screen.until_changed(CHART, lambda: screen.press("Right"))


def _fill(home):
    """Words are as unevenly common as a language's, and a session's requests come a minute apart."""
    dice, store = random.Random(1), home.context().store
    words = COMMON_WORDS + [
        "".join(dice.choices("etaoinshrdlucmfwyp", k=dice.randint(3, 9))) for _ in range(20_000)
    ]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    plan = json.dumps(store.sessions.plan(stored_session(home, "the first")))

    def text(length):
        return " ".join(dice.choices(words, cum_weights=weights, k=length))

    sessions, requests = [], []
    for number in range(SESSIONS):
        name, days = f"{number:012x}", (DAYS + 1) * (1 - number / SESSIONS)
        agent, model = dice.choice(("chat", "claude", "codex")), dice.choice(home.models[:12])
        project = f"project-{dice.randrange(25)}"
        sessions.append((name, moment(days=days), text(7), agent, model, project, str(home.folder), plan))
        requests += [
            metered(
                name,
                dice.random() / 20,
                moment(days=days, minutes=-turn),
                agent=agent,
                model=model,
                project=project,
            )
            for turn in range(REQUESTS // SESSIONS)
        ]
    with store.sessions._database.transaction() as database:
        columns = "id, started, title, agent, model, project, folder, plan, state"
        database.executemany(f"INSERT INTO sessions ({columns}) VALUES ({'?, ' * 8}'ended')", sessions)
        said = ((sessions[number * SESSIONS // MESSAGES][0], text(80)) for number in range(MESSAGES))
        database.executemany(
            "INSERT INTO messages (session_id, role, text, whole) VALUES (?, 'user', ?, 1)", said
        )
    store.requests.add(*requests)
