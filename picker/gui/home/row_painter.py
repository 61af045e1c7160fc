"""How one model looks as a row, in the list and in the launch dialog alike."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from picker.catalog.enrichment import Entry
from picker.catalog.makers import maker_of
from picker.catalog.search import is_matched, matched_spans
from picker.gui.home.maker_marks import TILE, draw_maker
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painting import TextPainter, fill, outline, text_painter
from picker.gui.kit.theme import figures_font, scaled
from picker.state.explanations import entry_price
from picker.state.model_list import route_kind, trouble_of
from picker.state.snapshot import Snapshot
from picker.text import tokens

ROW_HEIGHT = 44
ACTION_WIDTH = 26
CURE_WIDTH = 112
LEFT, _RIGHT = 16, 18
_UNKNOWN = "—"
# Each is an icon's name, and the filter that finds it.
ABILITIES = {"tools": "calls tools", "vision": "reads images", "thinking": "thinks"}
ROUTE_KINDS = {
    "local": "on this computer",
    "login": "on your login",
    "direct": "direct",
    "gateway": "gateway",
}
Marks = Callable[[str], Iterable[tuple[int, int]]] | None


class RunsOn(NamedTuple):
    label: str
    kind: str  # one of ROUTE_KINDS, and an icon's name
    trouble: str | None
    others: int = 0

    def spoken(self) -> str:
        others = f", {self.others} more" if self.others else ""
        return f"{self.label} ({self.trouble or ROUTE_KINDS[self.kind]}{others})"


class RowContent(NamedTuple):
    title: str
    subtitle: str
    maker: str = ""  # without one, the row is an action
    aliases: tuple[str, ...] = ()
    runs_on: RunsOn | None = None
    abilities: tuple[str, ...] = ()
    context: str | None = None
    price: str | None = None
    badge: str = ""
    is_favorite: bool = False
    is_compared: bool = False
    problem: str = ""  # in place of the subtitle, for a model that cannot run
    is_alarming: bool = False
    cure: str = ""

    def spoken(self) -> str:
        said = [self.title, self.subtitle, *self.aliases, self.badge, self.problem]
        if self.runs_on and not self.problem:
            said += [self.runs_on.spoken(), *map(ABILITIES.__getitem__, self.abilities)]
            said += [f"context {self.context or 'unknown'}", f"price {self.price or 'unknown'}"]
        return ", ".join(filter(None, said))


def model_name(entry: Entry) -> str:
    return (entry.facts.name or "").removesuffix(" (latest)") or entry.id.partition(":")[2]


def row_content(snapshot: Snapshot, entry: Entry, other_routes: int = 0) -> RowContent:
    facts = entry.facts
    # A login's whole name, such as "Claude subscription", does not fit the column.
    route = f"{entry.login.label.split()[0]} login" if entry.login else snapshot.label(entry.route.provider)
    able = (facts.tools, facts.vision, facts.levels)
    return RowContent(
        title=model_name(entry),
        subtitle=entry.id,
        maker=maker_of(entry.id),
        aliases=entry.aliases,
        runs_on=RunsOn(route, route_kind(snapshot, entry), trouble_of(snapshot, entry), other_routes),
        abilities=tuple(name for name, has_it in zip(ABILITIES, able, strict=True) if has_it),
        context=tokens(facts.context) if facts.context else None,
        price=entry_price(entry),
        badge="deprecated" if facts.deprecated else "not confirmed" if facts.unconfirmed else "",
    )


class Columns(NamedTuple):
    """Where things stand in a row. A narrow one has its route under its name, and its figures in a stack."""

    name: int
    abilities: int
    route: int
    context: int  # its right edge, as is the price's
    price: int
    is_narrow: bool

    @property
    def route_end(self) -> int:
        return self.context - scaled(48)

    @property
    def cure(self) -> int:
        return self.price - scaled(CURE_WIDTH)


@lru_cache(8)
def columns(width: int) -> Columns:
    price = width - _RIGHT
    context = price - scaled(106)
    route = context - scaled(188) - min(40, max(0, width - scaled(700)) // 4)
    name = LEFT + scaled(TILE + 11)
    return Columns(name, route - scaled(74), route, context, price, width < scaled(600))


@cache
def _figures() -> TextPainter:
    return TextPainter(figures_font(), 12)


def paint_content(
    painter: QPainter, rect: QRect, content: RowContent, names: str = "", actions: tuple[str, ...] = ()
) -> None:
    at, middle = columns(rect.width()), rect.top() + scaled(ROW_HEIGHT) // 2
    upper, lower = middle - scaled(8), middle + scaled(9)
    is_down = bool(content.runs_on and content.runs_on.trouble)
    _paint_tile(painter, content, middle, is_faded=is_down or bool(content.problem))
    right = _paint_right_side(painter, at, middle, content)
    if actions and not at.is_narrow:
        right = at.abilities - scaled(ACTION_WIDTH) * len(actions) - 6
        for position, icon in enumerate(actions):
            is_on = {"star": content.is_favorite, "pin": content.is_compared}.get(icon, False)
            x = right + position * scaled(ACTION_WIDTH) + 5
            draw_icon(painter, icon, x, middle, "accent" if is_on else "dim", filled=is_on)
    right -= 10

    marks = partial(matched_spans, names) if names and content.maker else None
    is_faded = is_down or (content.problem and not content.is_alarming)
    _paint_title(painter, content, at.name, right, upper, "dim" if is_faded else "text", marks)
    small, room = text_painter(12), right - at.name
    if content.problem:
        small.draw(
            painter, content.problem, at.name, lower, room, "warning" if content.is_alarming else "dim"
        )
    elif at.is_narrow and content.runs_on:
        edge = right - scaled(18) * len(content.abilities)
        x = _paint_route(painter, content.runs_on, at.name, edge, lower) + 6
        for position, name in enumerate(content.abilities):
            draw_icon(painter, name, x + position * scaled(18), lower, "faint")
    else:
        # The id is marked only where the name does not show why the row matched.
        marks = None if marks and is_matched(names, content.title) else marks
        text_painter(11).draw(painter, content.subtitle, at.name, lower, room, "dim", is_id=True, marks=marks)


def _paint_tile(painter: QPainter, content: RowContent, middle: int, *, is_faded: bool) -> None:
    if content.maker and not content.is_alarming:
        draw_maker(painter, content.maker, LEFT, middle, is_faded=is_faded)
        return
    side = scaled(TILE)
    outline(painter, QRect(LEFT, middle - side // 2, side, side), "strong_border")
    icon, colour = ("alert", "warning") if content.is_alarming else ("enter", "dim")
    draw_icon(painter, icon, LEFT + scaled(5), middle, colour)


def _paint_title(
    painter: QPainter, content: RowContent, x: int, right: int, y: int, colour: str, marks: Marks
) -> None:
    x = (
        text_painter(13, 500).draw(painter, content.title, x, y, right - x, colour, is_id=True, marks=marks)
        + 6
    )
    for icon, is_on in (("star", content.is_favorite), ("pin", content.is_compared)):
        if is_on and x + scaled(16) < right:
            draw_icon(painter, icon, x - 1, y, "accent", filled=True)
            x += scaled(19)
    text = text_painter(11)
    for tag in filter(None, (content.badge, *content.aliases)):
        width, is_badge = text.width(tag) + 10, tag is content.badge
        if x + width <= right:
            box = QRect(x, y - scaled(8), width, scaled(16))
            outline(painter, box, "accent_line" if is_badge else "strong_border", 5)
            text.draw(
                painter,
                tag,
                x + 5,
                y,
                width,
                "accent" if is_badge else "dim",
                marks=None if is_badge else marks,
            )
            x += width + 4


def _paint_route(painter: QPainter, runs_on: RunsOn, x: int, right: int, y: int) -> int:
    """Returns where it ends."""
    text, colour = text_painter(12), "warning" if runs_on.trouble else "dim"
    tint = "good" if runs_on.kind == "local" else "accent" if runs_on.kind == "login" else "dim"
    draw_icon(
        painter, "alert" if runs_on.trouble else runs_on.kind, x, y, colour if runs_on.trouble else tint
    )
    x += scaled(21)
    more = f" +{runs_on.others}" if runs_on.others else ""
    label = runs_on.label
    if runs_on.trouble and text.width(f"{label} {runs_on.trouble}{more}") <= right - x:
        label += f" {runs_on.trouble}"
    x = text.draw(painter, label, x, y, right - x - text.width(more), colour)
    return text.draw(painter, more, x, y, scaled(40), "accent") if more else x


def _paint_right_side(painter: QPainter, at: Columns, middle: int, content: RowContent) -> int:
    """Returns where it begins."""
    if content.cure:
        box, text = QRect(at.cure, middle - scaled(12), at.price - at.cure, scaled(24)), text_painter(12)
        fill(painter, box, "raised", 6)
        outline(painter, box, "strong_border", 6)
        text.draw(
            painter, content.cure, box.center().x() - text.width(content.cure) // 2, middle, box.width()
        )
        return at.cure
    if content.problem or not content.runs_on:
        return at.price
    context, price, draw = content.context, content.price, _figures().draw_right
    price_colour = "good" if price == "free" else "dim" if price else "faint"
    if at.is_narrow:
        return min(
            draw(painter, price or _UNKNOWN, at.price, middle - scaled(8), price_colour),
            draw(painter, context or _UNKNOWN, at.price, middle + scaled(9)),
        )
    draw(painter, price or _UNKNOWN, at.price, middle, price_colour)
    draw(painter, context or _UNKNOWN, at.context, middle, "dim" if context else "faint")
    _paint_route(painter, content.runs_on, at.route, at.route_end, middle)
    for position, name in enumerate(ABILITIES):
        if name in content.abilities:
            draw_icon(painter, name, at.abilities + position * scaled(20), middle, "faint")
    return at.abilities
