"""One palette for light and one for dark, with a single accent."""

import re
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from picker.system.resources import RESOURCES

# Name: (light, dark). `text` and `dim` are readable on every surface; `faint` is for marks, not for words.
_COLOURS = {
    "background": ("#ffffff", "#17181c"),
    "side": ("#f7f7f9", "#121316"),
    "raised": ("#ffffff", "#1e2025"),
    "hover": ("#f1f1f5", "#282a32"),
    "selected": ("#ebebfb", "#2a2b42"),
    "border": ("#e6e6eb", "#282a31"),
    "strong_border": ("#d5d6dd", "#3a3d47"),
    "text": ("#1b1c22", "#e9eaee"),
    "dim": ("#626571", "#9b9fab"),
    "faint": ("#999ca8", "#686c79"),
    "accent": ("#4f4bd4", "#a0a2ff"),
    "accent_fill": ("#5753dc", "#5f5ce6"),
    "on_accent": ("#ffffff", "#ffffff"),
    "accent_hover": ("#4a46c9", "#6e6bf0"),
    "accent_line": ("#b3b2f0", "#54549a"),
    "accent_wash": ("#f1f1fd", "#212236"),
    "good": ("#1c7f4a", "#58c78c"),
    "warning": ("#a15c07", "#e5b25d"),
    "warning_wash": ("#fdf6e9", "#2c2619"),
    "danger": ("#c42b36", "#ff8a8f"),
    "danger_wash": ("#fdf0f0", "#331e22"),
    "series_1": ("#5753dc", "#7b79f2"),
    "series_2": ("#1a9e96", "#3fc1b7"),
    "series_3": ("#e39a2d", "#e5b25d"),
    "series_4": ("#d4568f", "#e67aab"),
    "series_5": ("#7db9f0", "#a5d2fa"),
}
_ROLES = {
    "background": ("Window", "Base"),
    "raised": ("Button", "ToolTipBase", "AlternateBase"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText", "HighlightedText"),
    "dim": ("PlaceholderText",),
    "accent": ("Link", "Accent"),
    "accent_line": ("Highlight",),
}

# Filled in place, so that whatever paints with it follows a change of scheme.
colours = {name: QColor(light) for name, (light, _) in _COLOURS.items()}


def apply_theme(setting: str) -> None:
    """Widgets are built faster before the first call, since each move between parents restyles them."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    is_dark = setting == "dark" or (
        setting == "system" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    )
    values = {name: pair[is_dark] for name, pair in _COLOURS.items()}
    if app.styleSheet() and colours["background"].name() == values["background"]:
        return
    colours.update({name: QColor(value) for name, value in values.items()})
    palette = QPalette(colours["raised"], colours["background"])
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colours[name])
    app.setPalette(palette)
    written = (RESOURCES / "window.qss").read_text("utf-8")
    sheet = Template(re.sub(r"(?<=font-size: )\d+", lambda size: str(scaled(int(size[0]))), written))
    app.setStyleSheet(sheet.safe_substitute(values, resources=RESOURCES.as_posix()))


@cache
def scaled(pixels: int) -> int:
    """A size that was drawn for 13 px text, grown as the system's font is larger than that."""
    return round(pixels * _text_scale())


@cache
def _text_scale() -> float:
    system = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    dots_per_inch = QApplication.primaryScreen().logicalDotsPerInch()
    return max(1, max(system.pixelSize(), system.pointSizeF() * dots_per_inch / 72) / 13)


@cache
def font(size: int = 13, weight: int = 400, *, mono: bool = False) -> QFont:
    kind = QFontDatabase.SystemFont.FixedFont if mono else QFontDatabase.SystemFont.GeneralFont
    chosen = QFontDatabase.systemFont(kind)
    if chosen.family() == "Sans Serif":  # the desktop has named no font of its own
        chosen.setFamilies(["Inter", "Sans Serif"])
    chosen.setPixelSize(scaled(size))
    chosen.setWeight(QFont.Weight(weight))
    return chosen


@cache
def figures_font() -> QFont:
    """Digits of one width, so that columns of numbers line up."""
    figures = QFont(font(12))
    figures.setFeature(QFont.Tag("tnum"), 1)
    return figures
