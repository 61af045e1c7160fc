"""“Add a provider”: every preset in one list that can be searched, with suggestions first."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QBoxLayout, QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.home.maker_marks import TILE, draw_maker
from picker.gui.kit.input_guard import is_enter
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import fill, text_painter
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import label
from picker.gui.settings.forms import text_box
from picker.gui.settings.provider_form import ProviderForm, save_draft
from picker.gui.threads import in_background
from picker.providers.presets import COMPATIBLE
from picker.state import provider_setup
from picker.state.gallery import GalleryItem, gallery, search_gallery

_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_PageDown: 7, Qt.Key.Key_PageUp: -7}


class _GalleryList(PaintedList):
    def __init__(self) -> None:
        super().__init__("Providers", 46)
        self.items: Sequence[GalleryItem] = ()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def row_text(self, row: int) -> str:
        item = self.items[row]
        state = f"use {item.variable}" if item.variable else "in use" if item.is_set_up else ""
        return ", ".join(filter(None, (item.title, item.place, state)))

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        item, middle, right = self.items[row], rect.center().y() + 1, rect.right() - scaled(16)
        draw_maker(
            painter, "+" if item.preset.id == COMPATIBLE else item.preset.id, rect.left() + scaled(14), middle
        )
        if item.variable:
            back, ink = ("accent_fill", "on_accent") if row == self.current() else ("accent_wash", "accent")
            width = text_painter(12, 600).width("Add") + scaled(22)
            fill(
                painter,
                QRect(right - width, middle - scaled(11), width, scaled(22)),
                back,
                scaled(11),
            )
            text_painter(12, 600).draw_right(painter, "Add", right - scaled(11), middle, ink)
            right -= width
        elif item.is_set_up:
            right = text_painter(12).draw_right(painter, "In use", right, middle, "good")
        left = rect.left() + scaled(24 + TILE)
        room, below = right - left - scaled(8), middle + scaled(9)
        text_painter(13, 500).draw(painter, item.title, left, middle - scaled(8), room)
        note, x = item.place, left
        if item.variable:
            x = text_painter(12).draw(painter, item.variable, left, below, room, "accent")
            note = f" → {note}"
        text_painter(12).draw(painter, note, x, below, room - (x - left), "dim")


class ProviderGallery(Sheet):
    """It is accepted once a provider has been added."""

    def __init__(self, parent: QWidget, live: LiveSnapshot) -> None:
        super().__init__(parent, "Add a provider", 560)
        self._live = live
        self._items = gallery(live.snapshot, live.context.env)
        presets = len({item.preset.id for item in self._items}) - 1
        self.search = text_box(None, f"Search {presets} providers")
        self.search.setAccessibleName("Search providers")
        self.list = _GalleryList()
        self._hint = label("", "small", wrap=True)
        self.head.addWidget(self.search)
        # The list scrolls by itself, so it fills the body to its edges.
        self.body.setContentsMargins(6, 0, 4, 0)
        self.body.addWidget(self.list)
        cast(QBoxLayout, self.body.parent()).setStretch(0, 1000)
        self.buttons.takeAt(0)
        self.buttons.addWidget(self._hint, 1)
        self.add_button("Cancel", self.reject)
        self.search.textChanged.connect(self._show)
        self.search.installEventFilter(self)
        self.list.picked.connect(self._choose)
        self.list.moved.connect(self._explain)
        self._show()
        self.present(600)
        self.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if is_enter(event):
            self._choose(self.list.current())
        elif step := _STEPS.get(Qt.Key(event.key())):
            self.list.step(step)
        else:
            return False
        return True

    def _show(self) -> None:
        self.notice.say("")  # its "Save anyway" would be for a row that has gone
        self.list.items = search_gallery(self._items, self.search.text())
        self.list.set_count(len(self.list.items), 0, 0)
        self._explain(0)

    def _explain(self, row: int) -> None:
        preset, variable, _ = self.list.items[row]
        if variable in preset.account_variables:
            self._hint.setText(f"Once it is added, agents no longer get {variable}.")
        else:
            self._hint.setText(f"It is tested with the key in {variable}, then added." if variable else "")

    def _choose(self, row: int) -> None:
        preset, variable, _ = self.list.items[row]
        draft = provider_setup.suggested_draft(preset, variable, self._live.context.env) if variable else None
        if draft is None:
            ProviderForm(self, self._live, preset=preset, variable=variable).accepted.connect(self.accept)
            return

        async def check_and_save() -> None:
            self.notice.say(f"Testing {variable} on {preset.label}…")
            await in_background(provider_setup.check_new, self._live.context, draft)
            if self.is_open:
                await save_draft(self._live, draft)

        self.attempt(check_and_save, anyway=partial(self.attempt, partial(save_draft, self._live, draft)))
