"""Counts, costs and times in the little room that a row or a tile has."""

from datetime import date, datetime
from typing import TYPE_CHECKING

from picker.text import dollars

if TYPE_CHECKING:
    from picker.store.requests import Totals


def short_count(count: float) -> str:
    """To three figures: 950, 12.3k, 4.5M."""
    rounded = float(f"{count:.3g}")
    size, unit = next((p for p in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if rounded >= p[0]), (1, ""))
    return f"{rounded / size:g}{unit}"


def short_cost(totals: "Totals") -> str:
    """Nothing if none is known, and a plus where a part is unknown."""
    if not totals.known_cost:
        return ""
    return ("<$0.01" if totals.known_cost < 0.005 else money(totals.known_cost)) + "+" * bool(
        totals.unpriced_requests
    )


def money(amount: float) -> str:
    """With its cents, so that a column of amounts lines up."""
    return dollars(amount) if 0 < amount < 0.005 else f"${amount:,.2f}"


def short_time(moment: datetime, *, as_age: bool = False) -> str:
    """Unless it is an age, it stays true until midnight, so no clock has to keep it up."""
    if as_age:
        seconds = datetime.now().timestamp() - moment.timestamp()
        units = (("d", 86400), ("h", 3600), ("m", 60))
        return next((f"{seconds // length:.0f}{unit}" for unit, length in units if seconds >= length), "now")
    local = moment.astimezone()
    days = (date.today() - local.date()).days
    if 0 <= days < 7:
        return f"{local:%a}" if days else f"{local:%H:%M}"
    return short_day(local) if days < 300 else f"{local:%Y}"


def short_day(day: date) -> str:
    return f"{day.day} {day:%b}"
