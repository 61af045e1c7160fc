"""A page of the settings: it shows the live snapshot, and saves each change at once."""

from functools import partial

from PySide6.QtWidgets import QWidget

from picker.config.edits import Change
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import Action
from picker.gui.threads import spawn


class Page(QWidget):
    def __init__(self, sheet: Sheet, live: LiveSnapshot) -> None:
        super().__init__()
        self.sheet = sheet
        self.live = live
        self._shown: object = None
        live.changed.connect(self._follow)

    def lay_out(self, *parts: QWidget) -> None:
        self.setLayout(column(*parts, None, spacing=18))
        self._follow()

    def state(self) -> object:
        """The page is filled again when this changes."""
        return self.live.snapshot.settings

    def fill(self) -> None:
        raise NotImplementedError

    def saving(self, change: Change) -> Action:
        return partial(self.save, change)

    def save(self, change: Change) -> None:
        async def save() -> None:
            try:
                await self.live.edit(change)
                problem = ""
            except PickerError as error:
                problem = str(error)
            if self.sheet.is_open:
                self.sheet.notice.say(problem, "danger")

        spawn(save())

    def _follow(self) -> None:
        if (state := self.state()) != self._shown:
            self._shown = state
            self.fill()
