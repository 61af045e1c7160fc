"""Which sessions the sidebar lists, in what order, and under which headings."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from picker.gui.data.history import History, Nested

NEEDS_YOU = "Needs you"
_FIRST_OF_SEVERAL, _FIRST_OF_ONE, _GROWTH = 6, 200, 5


class SessionRow(NamedTuple):
    session_id: str  # empty for the row that shows more of its group
    group: str
    heading: str = ""  # above a group's first row
    depth: int = 0
    more: int = 0
    names_place: bool = True


def grouped_rows(
    history: History, *, by_project: bool, unfolded: Mapping[str, int], kept: Container[str]
) -> list[SessionRow]:
    """Those that wait for the person, then the last used of each group, with all that are live or `kept`.

    `unfolded` says how many times each group has been asked for more.
    """
    waiting = [SessionRow(session.id, NEEDS_YOU) for session in history.waiting]
    rows = _headed(waiting, f"{NEEDS_YOU}  {len(waiting)}")
    above, live = {row.session_id for row in waiting}, history.activities
    groups: dict[str, list[Nested]] = history.index.by_place if by_project else {"Sessions": history.rows}
    for name, nested in groups.items():
        most = (_FIRST_OF_SEVERAL if len(groups) > 1 else _FIRST_OF_ONE) * _GROWTH ** unfolded.get(name, 0)
        shown = nested[:most] + [pair for pair in nested[most:] if pair[0].id in live or pair[0].id in kept]
        group = [
            SessionRow(session.id, name, depth=depth, names_place=not by_project)
            for session, depth in shown
            if session.id not in above
        ]
        if more := len(nested) - len(shown):
            group.append(SessionRow("", name, more=more))
        rows += _headed(group, name)
    return rows


def found_rows(history: History, found: Mapping[str, str]) -> list[SessionRow]:
    known = [key for key in found if key in history.index.by_id]
    in_titles = [SessionRow(key, "In titles") for key in known if not found[key]]
    in_messages = [SessionRow(key, "In messages") for key in known if found[key]]
    return _headed(in_titles, "In titles") + _headed(in_messages, "In messages")


def _headed(rows: list[SessionRow], heading: str) -> list[SessionRow]:
    return [row._replace(heading=heading) for row in rows[:1]] + rows[1:]
