"""How one model looks as a row, in the list and in the launch dialog alike."""

from functools import cache, partial
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from picker.catalog.enrichment import Entry
from picker.catalog.search import matched_spans
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painting import TextPainter, fill, outline, text_painter
from picker.gui.kit.theme import figures_font
from picker.state.explanations import entry_price, route_label
from picker.state.snapshot import Snapshot
from picker.text import tokens

ROW_HEIGHT = 48
ACTION_WIDTH = 28
_LEFT, TEXT_LEFT, _RIGHT = 16, 54, 18
_PRICE_WIDTH, _CONTEXT_WIDTH = 108, 48
_NARROW = 520
CURE_WIDTH = 72
_UNKNOWN = "—"


class Figures(NamedTuple):
    """A model's context and price, in words. Each is None where it is unknown."""

    context: str | None
    price: str | None


class RowContent(NamedTuple):
    title: str
    subtitle: str
    initial: str = ""  # of its provider; without one, the row is an action
    aliases: tuple[str, ...] = ()
    figures: Figures | None = None
    badge: str = ""
    is_favorite: bool = False
    problem: str = ""  # in place of the subtitle, for a model that cannot run
    is_alarming: bool = False
    cure: str = ""

    def spoken(self) -> str:
        figures = self.figures
        facts = (
            [f"context {figures.context or 'unknown'}", f"price {figures.price or 'unknown'}"]
            if figures
            else []
        )
        said = (self.title, self.subtitle, *self.aliases, self.badge, self.problem, *facts)
        return ", ".join(filter(None, said))


def row_content(snapshot: Snapshot, entry: Entry) -> RowContent:
    provider, _, model = entry.id.partition(":")
    route, is_direct = route_label(snapshot, entry), entry.route.provider == provider and not entry.login
    return RowContent(
        title=entry.facts.name or model,
        subtitle=(entry.id if is_direct else f"{entry.id} · {route}") if entry.facts.name else route,
        initial=snapshot.label(provider)[:1].upper() or "?",
        aliases=entry.aliases,
        figures=Figures(tokens(entry.facts.context) if entry.facts.context else None, entry_price(entry)),
        badge="deprecated" if entry.facts.deprecated else "",
    )


@cache
def _figures() -> TextPainter:
    return TextPainter(figures_font(), 12)


def right_edge_of_actions(width: int, content: RowContent) -> int | None:
    """None where there is no room for them; the row's menu has them too."""
    if width < _NARROW:
        return None
    return (
        width
        - _RIGHT
        - (CURE_WIDTH if content.cure else 0 if content.problem else _PRICE_WIDTH + _CONTEXT_WIDTH)
        - 4
    )


def is_on_cure(width: int, x: int) -> bool:
    return x >= width - _RIGHT - CURE_WIDTH


def paint_content(
    painter: QPainter, rect: QRect, content: RowContent, query: str = "", actions: tuple[str, ...] = ()
) -> None:
    middle = rect.top() + ROW_HEIGHT // 2
    upper, lower = middle - 9, middle + 9
    tile = QRect(_LEFT, middle - 14, 28, 28)
    outline(painter, tile, "border" if content.problem else "strong_border")
    if content.is_alarming or not content.initial:
        draw_icon(
            painter,
            "alert" if content.is_alarming else "enter",
            _LEFT + 6,
            middle,
            "warning" if content.is_alarming else "dim",
        )
    else:
        letter = text_painter(12, 600)
        letter.draw(
            painter,
            content.initial,
            _LEFT + (28 - letter.width(content.initial)) // 2,
            middle,
            28,
            "faint" if content.problem else "dim",
        )

    right = _paint_right_side(painter, rect.width(), middle, content)
    if actions and (edge := right_edge_of_actions(rect.width(), content)):
        right = edge - ACTION_WIDTH * len(actions)
        for position, icon in enumerate(actions):
            is_on = icon == "star" and content.is_favorite
            draw_icon(
                painter,
                icon,
                right + position * ACTION_WIDTH + 6,
                middle,
                "accent" if is_on else "dim",
                filled=is_on,
            )
    right -= 10

    marks = partial(matched_spans, query) if query and content.initial else None
    colour = "dim" if content.problem and not content.is_alarming else "text"
    x = (
        text_painter(13, 500).draw(
            painter, content.title, TEXT_LEFT, upper, right - TEXT_LEFT, colour, is_id=True, marks=marks
        )
        + 7
    )
    if content.is_favorite and x + 16 < right:
        draw_icon(painter, "star", x - 1, upper, "accent", filled=True)
        x += 21
    for tag in (*content.aliases, *([content.badge] if content.badge else [])):
        width = text_painter(11).width(tag) + 12
        if x + width <= right:
            is_badge = tag is content.badge
            outline(
                painter, QRect(x, upper - 8, width, 17), "accent_line" if is_badge else "strong_border", 5
            )
            text_painter(11).draw(
                painter,
                tag,
                x + 6,
                upper,
                width,
                "accent" if is_badge else "dim",
                marks=None if is_badge else marks,
            )
            x += width + 5
    if content.problem:
        text_painter(12).draw(
            painter,
            content.problem,
            TEXT_LEFT,
            lower,
            right - TEXT_LEFT,
            "warning" if content.is_alarming else "dim",
        )
    else:
        text_painter(12).draw(
            painter, content.subtitle, TEXT_LEFT, lower, right - TEXT_LEFT, "dim", is_id=True, marks=marks
        )


def _paint_right_side(painter: QPainter, width: int, middle: int, content: RowContent) -> int:
    """Returns where it begins."""
    right = width - _RIGHT
    if content.cure:
        box = QRect(right - CURE_WIDTH, middle - 12, CURE_WIDTH, 24)
        fill(painter, box, "raised", 6)
        outline(painter, box, "strong_border", 6)
        text_painter(12).draw(
            painter,
            content.cure,
            box.left() + (CURE_WIDTH - text_painter(12).width(content.cure)) // 2,
            middle,
            CURE_WIDTH,
        )
        return box.left()
    if content.problem or not content.figures:
        return right
    context, price = content.figures
    if width < _NARROW:
        return min(
            _figures().draw_right(painter, price or _UNKNOWN, right, middle - 9),
            _figures().draw_right(painter, context or _UNKNOWN, right, middle + 9),
        )
    _figures().draw_right(painter, price or _UNKNOWN, right, middle, "dim" if price else "faint")
    return _figures().draw_right(
        painter, context or _UNKNOWN, right - _PRICE_WIDTH, middle, "dim" if context else "faint"
    )
