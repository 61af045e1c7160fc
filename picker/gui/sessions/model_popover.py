"""The list of models that opens over a session's composer."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QWidget

from picker.gui.data.choice import Choice
from picker.gui.home.model_list import ModelList
from picker.gui.kit.layouts import column


class ModelPopover(QFrame):
    """The choice follows its arrows and its search, and goes back unless a model is picked."""

    picked = Signal()

    def __init__(self, parent: QWidget, choice: Choice, models: ModelList) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._choice, self._before, self._is_picked = choice, choice.request, False
        self.setObjectName("popover")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setLayout(column(models, margins=1))
        models.entered.connect(self._pick)
        models.table.picked.connect(self._pick)

    def hideEvent(self, event: QHideEvent) -> None:
        if not self._is_picked:
            self._choice.update(model=self._before.model, payer=self._before.payer, route=self._before.route)

    def _pick(self) -> None:
        self._is_picked = True
        self.close()
        self.picked.emit()
