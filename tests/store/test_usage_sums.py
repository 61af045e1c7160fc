"""The sums that usage is read from agree with the requests themselves."""

import random
import time
from collections import defaultdict
from datetime import date, datetime

import pytest

from picker.store.requests import Totals, added_up
from tests.support.history import metered, moment, spend
from tests.support.systems import posix_only


@pytest.fixture
def zone(home):
    def move_to(name):
        home.env["TZ"] = name
        time.tzset()

    yield move_to
    del home.env["TZ"]
    time.tzset()


@pytest.mark.parametrize("by", ["model", "provider", "project", "agent", "day"])
def test_each_grouping_has_the_figures_of_its_requests(home, by):
    chance, requests = random.Random(1), home.context().store.requests
    made = [
        metered(
            "a",
            chance.choice([None, 0, 0.25]),
            moment(hours=chance.choice([0, 0.1, 30, 100])),
            model=chance.choice([None, "lab:one"]),
            provider=chance.choice(["lab", "spare"]),
            project=chance.choice([None, "shop"]),
            agent=chance.choice(["chat", "pi"]),
            cached_tokens=chance.randrange(9),
            problem=chance.choice([None, "abandoned", "500"]),
            is_estimated=chance.random() < 0.2,
        )
        for _ in range(300)
    ]
    requests.add(*made)
    expected = defaultdict(list)
    for r in made:
        name = str(datetime.fromisoformat(r.ts).astimezone().date()) if by == "day" else getattr(r, by)
        flags = (r.cost is None, r.is_estimated, r.problem == "500")
        expected[name].append(Totals(1, 1000, r.cached_tokens, 200, r.cost or 0, *flags))
    assert requests.totals_by(by) == {name: added_up(parts) for name, parts in expected.items()}
    days = requests.daily(by).values()
    assert {name: added_up(d[name] for d in days if name in d) for name in expected} == requests.totals_by(by)


@posix_only("it sets the time zone")
def test_a_day_is_that_of_the_zone_that_it_is_read_in(home, zone):
    for ts, cost in (("2027-03-01T18:14:59.999Z", 1), ("2027-03-01T18:15:00.000Z", 2)):
        spend(home, "a", cost, ts)
    requests = home.context().store.requests
    zone("UTC")
    assert {day: t.cost for day, t in requests.totals_by("day").items()} == {"2027-03-01": 3}
    zone("NPT-5:45")
    assert {day: t.cost for day, t in requests.totals_by("day").items()} == {"2027-03-01": 1, "2027-03-02": 2}
    assert requests.totals_by("agent", date(2027, 3, 2))["chat"].cost == 2


def test_a_later_reading_by_session_has_only_those_that_have_grown(home):
    requests = home.context().store.requests
    requests.add(metered("a", 1), metered("b", 2))
    totals, last = requests.by_session()
    assert {name: each.cost for name, each in totals.items()} == {"a": 1, "b": 2}
    assert requests.by_session(last) == ({}, last)
    requests.add(metered("b", 4))
    assert {name: each.cost for name, each in requests.by_session(last)[0].items()} == {"b": 6}
    assert set(requests.by_session(99)[0]) == {"a", "b"}  # as after a repair
