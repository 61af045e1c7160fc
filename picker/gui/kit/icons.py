"""Line icons, drawn at the screen's own density."""

import json
from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from picker.gui.kit.theme import colours
from picker.system.resources import RESOURCES

SIZE = 16
_PATHS: dict[str, str] = json.loads((RESOURCES / "icons.json").read_bytes())


def draw_icon(
    painter: QPainter, name: str, x: int, y: int, colour: str = "dim", *, filled: bool = False
) -> None:
    """With its left edge at x and its middle at y."""
    painter.drawPixmap(
        x, y - SIZE // 2, _pixmap(name, colours[colour].name(), filled, painter.device().devicePixelRatio())
    )


@cache
def _pixmap(name: str, colour: str, filled: bool, density: float) -> QPixmap:
    svg = (
        f'<svg viewBox="0 0 16 16"><path d="{_PATHS[name]}" fill="{colour if filled else "none"}" stroke="{colour}" '
        'stroke-width="1.35" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(round(SIZE * density), round(SIZE * density))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(svg.encode())).render(painter)
    pixmap.setDevicePixelRatio(density)
    return pixmap


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "picker.svg"))
