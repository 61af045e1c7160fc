"""Blocks of selectable text that are as tall as their content, and that can load nothing."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QSizeF, Qt, QUrl
from PySide6.QtGui import QImage, QTextOption
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from picker.gui.kit.theme import colours, scaled
from picker.gui.kit.widgets import escaped


class TextBlock(QTextBrowser):
    def __init__(self, text: str = "") -> None:
        super().__init__(openLinks=False)
        self.setObjectName("bare")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setUndoRedoEnabled(False)
        self.document().setDocumentMargin(0)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.setFixedHeight(18)
        self.setPlainText(text)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """A blank, because given nothing Qt would look for the file itself."""
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.recolour()

    def recolour(self) -> None:
        """For text whose colours are written into it."""

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(math.ceil(size.height()))


Field = tuple[str, str] | tuple[str, str, str]


class Fields(TextBlock):
    """Names and values in two columns. A third item is a note, drawn dim after the value."""

    _fields: tuple[Field, ...] = ()

    def __init__(self, fields: Iterable[Field] = (), name_width: int = 84) -> None:
        self._name_width = name_width
        super().__init__()
        self.set_fields(fields)

    def set_fields(self, fields: Iterable[Field]) -> None:
        self._fields = tuple(fields)
        # A screen reader would get the table's text with a non-character between its cells.
        self.setAccessibleName(". ".join(f"{name}: {' '.join(said).strip()}" for name, *said in self._fields))
        self.recolour()

    def recolour(self) -> None:
        dim, cell = f"color:{colours['dim'].name()}", "padding:3px 0;white-space:pre-wrap"
        rows = "".join(
            f"<tr><td width={scaled(self._name_width)} style='{cell};{dim}'>{escaped(name)}</td>"
            f"<td style='{cell}'>{escaped(value)}"
            f"<span style='{dim};font-size:{scaled(12)}px'>{escaped(''.join(note))}</span></td></tr>"
            for name, value, *note in self._fields
        )
        self.setHtml(f"<table width='100%' cellspacing=0>{rows}</table>")
