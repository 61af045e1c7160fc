"""Line icons, drawn at the screen's own density."""

import json
from functools import cache

from PySide6.QtCore import QByteArray, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from picker.gui.kit.theme import colours, scaled
from picker.system.resources import RESOURCES

SIZE = 16
_PATHS: dict[str, str] = json.loads((RESOURCES / "icons.json").read_bytes())


def draw_icon(
    painter: QPainter, name: str, x: int, y: int, colour: str = "dim", *, filled: bool = False
) -> None:
    """With its left edge at x and its middle at y."""
    pixmap = icon_pixmap(_PATHS[name], colours[colour].name(), filled, painter.device().devicePixelRatio())
    painter.drawPixmap(x, y - scaled(SIZE) // 2, pixmap)


@cache
def icon_pixmap(path: str, colour: str, filled: bool, density: float) -> QPixmap:
    svg = (
        f'<svg viewBox="0 0 16 16"><path d="{path}" fill="{colour if filled else "none"}" stroke="{colour}" '
        'stroke-width="1.35" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = blank_pixmap(scaled(SIZE), density)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(svg.encode())).render(painter, QRectF(0, 0, scaled(SIZE), scaled(SIZE)))
    return pixmap


def blank_pixmap(side: int, density: float) -> QPixmap:
    pixmap = QPixmap(round(side * density), round(side * density))
    pixmap.fill(Qt.GlobalColor.transparent)
    pixmap.setDevicePixelRatio(density)
    return pixmap
