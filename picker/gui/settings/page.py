"""A page of the settings: it shows the live snapshot, and saves each change at once."""

from functools import partial

from PySide6.QtWidgets import QWidget

from picker.config.edits import Change
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import Action
from picker.gui.threads import in_background, spawn
from picker.state.model_check import check_model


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

    def save(self, change: Change, model: str | None = None) -> None:
        """`model` is one that the change names."""

        async def save() -> None:
            try:
                if model:
                    await in_background(check_model, self.live.snapshot, model)
                await self.live.edit(change)
            except PickerError as error:
                if not self.sheet.is_open:
                    raise PickerError(f"A setting was not saved. {error}") from None
                self.sheet.show_error(error, self.saving(change))
            else:
                if self.sheet.is_open:
                    self.sheet.notice.say("")

        spawn(save())

    def _follow(self) -> None:
        if (state := self.state()) != self._shown:
            self._shown = state
            self.fill()
