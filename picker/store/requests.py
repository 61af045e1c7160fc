"""What each request to a model used and cost. No row holds any of its text, and rows outlive their session."""

from collections.abc import Iterable
from datetime import date, datetime, time
from typing import Literal, NamedTuple

from picker.store.database import Database

Grouping = Literal["model", "provider", "project", "agent", "day"]


class MeteredRequest(NamedTuple):
    ts: str
    session_id: str
    lineage: str  # the ids from the first session down to this one, each followed by a slash
    agent: str
    project: str | None
    provider: str
    model: str | None  # Picker's id for it
    asked: str | None  # the id on the wire
    reported: str | None  # the id in the provider's answer
    input_tokens: int  # the cached ones included
    cached_tokens: int
    output_tokens: int
    cost: float | None  # US dollars; None is unknown
    first_token_seconds: float | None = None
    seconds: float | None = None
    problem: str | None = None
    is_estimated: bool = False  # the provider did not count its tokens

    @property
    def tokens_per_second(self) -> float | None:
        writing = (self.seconds or 0) - (self.first_token_seconds or 0)
        return self.output_tokens / writing if self.first_token_seconds is not None and writing > 0 else None


class Totals(NamedTuple):
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    known_cost: float = 0
    unpriced_requests: int = 0
    estimated_requests: int = 0
    failed_requests: int = 0

    @property
    def cost(self) -> float | None:
        """Unknown if any request's is, and where nothing was metered."""
        return self.known_cost if self.requests and not self.unpriced_requests else None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def to_json(self) -> dict[str, float | None]:
        counts = {name: getattr(self, name) for name in self._fields[:4]}
        return counts | {"cost": self.cost}


class TrackRecord(NamedTuple):
    """How one model has done on one route. The speeds are medians of its latest whole answers."""

    sessions: int = 0
    requests: int = 0
    failures: int = 0  # an answer that its reader left is none
    known_cost: float = 0
    unpriced_requests: int = 0
    first_token_seconds: float | None = None
    tokens_per_second: float | None = None


_TIMED_ANSWERS = 200
_COLUMNS = ", ".join(MeteredRequest._fields)
_TOTALS = """count(*), coalesce(sum(input_tokens), 0), coalesce(sum(cached_tokens), 0),
             coalesce(sum(output_tokens), 0), round(total(cost), 10), count(*) - count(cost),
             coalesce(sum(is_estimated), 0), count(nullif(problem, 'abandoned'))"""
_SUMS = """sum(requests), sum(input_tokens), sum(cached_tokens), sum(output_tokens), round(total(known_cost), 10),
           sum(unpriced), sum(estimated), sum(failed)"""
_DAY = "date(quarter * 900, 'unixepoch', 'localtime')"


class Requests:
    """Rows are only ever added: a trigger adds each to `summed_requests`, which usage is read from."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, *requests: MeteredRequest) -> None:
        marks = ", ".join("?" * len(MeteredRequest._fields))
        with self._database.transaction() as connection:
            connection.executemany(f"INSERT INTO requests ({_COLUMNS}) VALUES ({marks})", requests)

    def of(self, session_id: str) -> list[MeteredRequest]:
        sql = f"SELECT {_COLUMNS} FROM requests WHERE session_id = ? ORDER BY id"
        return list(map(MeteredRequest._make, self._database.read(sql, session_id)))

    def totals(self, session_id: str) -> Totals:
        rows = self._database.read(f"SELECT {_TOTALS} FROM requests WHERE session_id = ?", session_id)
        return Totals(*rows[0]) if rows else Totals()

    def reported_models(self, session_id: str) -> list[str]:
        sql = """SELECT reported FROM requests WHERE session_id = ? AND reported IS NOT NULL
                 GROUP BY reported ORDER BY min(id)"""
        return [reported for (reported,) in self._database.read(sql, session_id)]

    def track_record(self, provider: str, asked: str, *, on_login: bool = False) -> TrackRecord:
        """A login's requests are the ones that nobody has timed."""
        of_route = f"FROM requests WHERE provider = ? AND asked = ? AND (seconds IS NULL) = {on_login:d}"
        sql = f"""SELECT count(DISTINCT session_id), count(*), count(nullif(problem, 'abandoned')),
                  round(total(cost), 10), count(*) - count(cost) {of_route}"""
        counts = self._database.read(sql, provider, asked)
        sql = f"SELECT {_COLUMNS} {of_route} AND problem IS NULL ORDER BY id DESC LIMIT {_TIMED_ANSWERS}"
        answers = list(map(MeteredRequest._make, self._database.read(sql, provider, asked)))
        return TrackRecord(*(counts[0] if counts else ()))._replace(
            first_token_seconds=median(answer.first_token_seconds for answer in answers),
            tokens_per_second=median(answer.tokens_per_second for answer in answers),
        )

    def spent(self, lineage: str) -> float:
        """By that session and all the tasks under it."""
        sql = "SELECT round(total(cost), 10) FROM requests WHERE lineage >= ?1 AND lineage < ?1 || '~'"
        return sum(dollars for (dollars,) in self._database.read(sql, lineage))

    def totals_by(self, by: Grouping, since: date | None = None) -> dict[str | None, Totals]:
        """The dearest first, or the local days in order."""
        key, order = (_DAY, "1") if by == "day" else (f"nullif({by}, '')", "6 DESC, 2 DESC")
        sql = f"SELECT {key}, {_SUMS} FROM summed_requests WHERE quarter >= ? GROUP BY 1 ORDER BY {order}"
        return {name: Totals(*figures) for name, *figures in self._database.read(sql, _first_quarter(since))}

    def daily(self, by: Grouping, since: date | None = None) -> dict[date, dict[str | None, Totals]]:
        """The groups of each local day that has any."""
        key = _DAY if by == "day" else f"nullif({by}, '')"
        sql = f"SELECT {_DAY}, {key}, {_SUMS} FROM summed_requests WHERE quarter >= ? GROUP BY 1, 2"
        days: dict[date, dict[str | None, Totals]] = {}
        for day, name, *figures in self._database.read(sql, _first_quarter(since)):
            days.setdefault(date.fromisoformat(day), {})[name] = Totals(*figures)
        return days

    def by_session(self, after: int = 0) -> tuple[dict[str, Totals], int]:
        """The totals of the sessions that have a request after that id, and the id to ask after next time."""
        newest = sum(key or 0 for (key,) in self._database.read("SELECT max(id) FROM requests"))
        recent = "WHERE session_id IN (SELECT session_id FROM requests WHERE id > ?)"
        # The ids start again when the database is repaired.
        clause, values = (recent, [after]) if 0 < after <= newest else ("", [])
        sql = f"SELECT session_id, {_TOTALS} FROM requests {clause} GROUP BY 1"
        return {name: Totals(*figures) for name, *figures in self._database.read(sql, *values)}, newest


def added_up(parts: Iterable[Totals]) -> Totals:
    whole = Totals(*map(sum, zip(*parts, strict=True)))
    return whole._replace(known_cost=round(whole.known_cost, 10))


def _first_quarter(day: date | None) -> int:
    return int(datetime.combine(day, time()).timestamp()) // 900 if day and day.year > 1970 else 0


def median(values: Iterable[float | None]) -> float | None:
    known = sorted(filter(None, values))
    return known[len(known) // 2] if known else None
