"""The usage page's figures, worked out off the UI thread."""

from datetime import date, timedelta
from typing import Literal, NamedTuple

from picker.gui.kit.figures import short_day
from picker.state.snapshot import ALL_ABILITIES
from picker.store.requests import Grouping, Requests, Totals, added_up

Measure = Literal["known_cost", "tokens"]
_COLOURS = ("series_1", "series_2", "series_3", "series_4", "series_5")
_OTHERS = "faint"
_MOST_DAYS = 92  # beyond which a bar is a month
_NAMELESS = {"project": "No project", "model": "The agent’s own default"}


class UsageGroup(NamedTuple):
    name: str
    totals: Totals
    colour: str


class UsageBar(NamedTuple):
    name: str  # a day or a month
    totals: Totals
    parts: dict[str, float]  # by colour, from the bottom up


class UsageReport(NamedTuple):
    measure: Measure
    totals: Totals
    groups: list[UsageGroup]  # the largest first, or the latest day
    bars: list[UsageBar]


def usage_report(requests: Requests, by: Grouping, days: int | None, measure: Measure) -> UsageReport:
    """Of the last so many days, today included, or of all time."""
    today = date.today()
    since = today - timedelta(days - 1) if days else None
    daily = requests.daily(by, since)
    by_name: dict[str | None, list[Totals]] = {}
    for groups in daily.values():
        for name, totals in groups.items():
            by_name.setdefault(name, []).append(totals)
    sums = {name: added_up(parts) for name, parts in by_name.items()}
    if by == "day":
        order = sorted(sums, key=str, reverse=True)
        colours = dict.fromkeys(order, _COLOURS[0])
    else:
        order = sorted(
            sums, key=lambda name: (getattr(sums[name], measure), sums[name].requests), reverse=True
        )
        colours = dict.fromkeys(order, _OTHERS) | dict(zip(order, _COLOURS, strict=False))
    first, last = since or min([*daily, today - timedelta(6)]), max([*daily, today])
    periods: dict[str, list[tuple[str | None, Totals]]] = {}
    for number in range((last - first).days + 1):
        day = first + timedelta(number)
        period = short_day(day) if (last - first).days < _MOST_DAYS else f"{day:%b %Y}"
        periods.setdefault(period, []).extend(daily.get(day, {}).items())
    bars = []
    for period, used in periods.items():
        parts = dict.fromkeys((*_COLOURS, _OTHERS), 0.0)
        for name, totals in used:
            parts[colours[name]] += getattr(totals, measure)
        bars.append(UsageBar(period, added_up(totals for _, totals in used), parts))
    listed = [UsageGroup(_named(by, name), sums[name], colours[name]) for name in order]
    return UsageReport(measure, added_up(sums.values()), listed, bars)


def _named(by: Grouping, name: str | None) -> str:
    if name is None:
        return _NAMELESS.get(by, "None")
    if by == "day":
        day = date.fromisoformat(name)
        return f"{day:%a} {short_day(day)} {day.year}"
    return ALL_ABILITIES[name].label if by == "agent" and name in ALL_ABILITIES else name
