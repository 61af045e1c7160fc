"""How one model looks as a row, in the list and in the launch dialog alike."""

from functools import cache, partial
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from picker.catalog.enrichment import Entry
from picker.catalog.search import matched_spans
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painting import TextPainter, fill, outline, pen
from picker.gui.kit.theme import figures_font
from picker.state.explanations import entry_price, route_label
from picker.state.snapshot import Snapshot
from picker.text import tokens

ROW_HEIGHT = 48
ACTION_WIDTH = 28
_LEFT, _TEXT_LEFT, _RIGHT = 16, 54, 18
_PRICE_WIDTH, _CONTEXT_WIDTH = 108, 48
_NARROW = 520
CURE_WIDTH = 72


class RowContent(NamedTuple):
    title: str
    subtitle: str
    initial: str = ""  # of its provider; without one, the row is an action
    aliases: tuple[str, ...] = ()
    context: str = ""
    price: str = ""
    badge: str = ""
    is_favorite: bool = False
    problem: str = ""  # in place of the subtitle, for a model that cannot run
    is_alarming: bool = False
    cure: str = ""

    def spoken(self) -> str:
        facts = [f"context {self.context}", f"price {self.price}"] if self.context else []
        said = (self.title, self.subtitle, *self.aliases, self.badge, self.problem, *facts)
        return ", ".join(filter(None, said)).replace("—", "unknown")


def row_content(snapshot: Snapshot, entry: Entry) -> RowContent:
    provider, _, model = entry.id.partition(":")
    route, is_direct = route_label(snapshot, entry), entry.route.provider == provider and not entry.login
    return RowContent(
        title=entry.facts.name or model,
        subtitle=(entry.id if is_direct else f"{entry.id} · {route}") if entry.facts.name else route,
        initial=snapshot.label(provider)[:1].upper() or "?",
        aliases=entry.aliases,
        context=tokens(entry.facts.context) if entry.facts.context else "—",
        price=entry_price(entry) or "—",
        badge="deprecated" if entry.facts.deprecated else "",
    )


@cache
def _figures() -> TextPainter:
    return TextPainter(figures_font())


def right_edge_of_actions(width: int, look: RowContent) -> int | None:
    """None where there is no room for them; the row's menu has them too."""
    if width < _NARROW:
        return None
    return (
        width
        - _RIGHT
        - (CURE_WIDTH if look.cure else 0 if look.problem else _PRICE_WIDTH + _CONTEXT_WIDTH)
        - 4
    )


def is_on_cure(width: int, x: int) -> bool:
    return x >= width - _RIGHT - CURE_WIDTH


def paint_content(
    painter: QPainter, rect: QRect, look: RowContent, query: str = "", actions: tuple[str, ...] = ()
) -> None:
    middle = rect.top() + ROW_HEIGHT // 2
    upper, lower = middle - 9, middle + 9
    tile = QRect(_LEFT, middle - 14, 28, 28)
    outline(painter, tile, "border" if look.problem else "strong_border")
    if look.is_alarming or not look.initial:
        draw_icon(
            painter,
            "alert" if look.is_alarming else "enter",
            _LEFT + 6,
            middle,
            "warning" if look.is_alarming else "dim",
        )
    else:
        letter = pen(12, 600)
        letter.draw(
            painter,
            look.initial,
            _LEFT + (28 - letter.width(look.initial)) // 2,
            middle,
            28,
            "faint" if look.problem else "dim",
        )

    right = _paint_right_side(painter, rect.width(), middle, look)
    if actions and (edge := right_edge_of_actions(rect.width(), look)):
        right = edge - ACTION_WIDTH * len(actions)
        for position, icon in enumerate(actions):
            is_on = icon == "star" and look.is_favorite
            draw_icon(
                painter,
                icon,
                right + position * ACTION_WIDTH + 6,
                middle,
                "accent" if is_on else "dim",
                filled=is_on,
            )
    right -= 10

    marks = partial(matched_spans, query) if query and look.initial else None
    colour = "dim" if look.problem and not look.is_alarming else "text"
    x = (
        pen(13, 500).draw(
            painter, look.title, _TEXT_LEFT, upper, right - _TEXT_LEFT, colour, is_id=True, marks=marks
        )
        + 7
    )
    if look.is_favorite and x + 16 < right:
        draw_icon(painter, "star", x - 1, upper, "accent", filled=True)
        x += 21
    for tag in (*look.aliases, *([look.badge] if look.badge else [])):
        width = pen(11).width(tag) + 12
        if x + width <= right:
            is_badge = tag is look.badge
            outline(
                painter, QRect(x, upper - 8, width, 17), "accent_line" if is_badge else "strong_border", 5
            )
            pen(11).draw(
                painter,
                tag,
                x + 6,
                upper,
                width,
                "accent" if is_badge else "dim",
                marks=None if is_badge else marks,
            )
            x += width + 5
    if look.problem:
        pen(12).draw(
            painter,
            look.problem,
            _TEXT_LEFT,
            lower,
            right - _TEXT_LEFT,
            "warning" if look.is_alarming else "dim",
        )
    else:
        pen(12).draw(
            painter, look.subtitle, _TEXT_LEFT, lower, right - _TEXT_LEFT, "dim", is_id=True, marks=marks
        )


def _paint_right_side(painter: QPainter, width: int, middle: int, look: RowContent) -> int:
    """Returns where it begins."""
    right = width - _RIGHT
    if look.cure:
        box = QRect(right - CURE_WIDTH, middle - 12, CURE_WIDTH, 24)
        fill(painter, box, "raised", 6)
        outline(painter, box, "strong_border", 6)
        pen(12).draw(
            painter, look.cure, box.left() + (CURE_WIDTH - pen(12).width(look.cure)) // 2, middle, CURE_WIDTH
        )
        return box.left()
    if look.problem or not look.context:
        return right
    if width < _NARROW:
        return min(
            _figures().draw_right(painter, look.price, right, middle - 9),
            _figures().draw_right(painter, look.context, right, middle + 9),
        )
    _figures().draw_right(painter, look.price, right, middle, "faint" if look.price == "—" else "dim")
    return _figures().draw_right(
        painter, look.context, right - _PRICE_WIDTH, middle, "faint" if look.context == "—" else "dim"
    )
