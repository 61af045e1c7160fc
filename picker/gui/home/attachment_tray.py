"""The files that wait in a composer, and how any attached file looks."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QMimeData, QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageReader, QImageWriter, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QFileDialog, QWidget
from shiboken6 import isValid

from picker.errors import Refusal
from picker.gate.attachments import attachment_of, attachment_problem, check_amount, read_attachment
from picker.gate.plan import Plan
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.layouts import Flow, column, row
from picker.gui.kit.painting import fill, outline, text_painter
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Action, Chip, label, tip
from picker.gui.threads import in_background, spawn
from picker.store.attachment import Attachment
from picker.text import sentence

_PASTED = "Pasted image.png"
_HEIGHT, _PICTURE, _WIDEST_NAME = 48, 38, 150


class FileTile(QWidget):
    def __init__(self, attachment: Attachment, remove: Action | None = None) -> None:
        super().__init__()
        self._attachment = attachment
        self.picture = QImage()
        kilobytes = len(attachment.content) / 1024
        self._size = f"{kilobytes / 1024:.1f} MB" if kilobytes >= 1000 else f"{max(1, kilobytes):.0f} KB"
        self._room = min(
            max(map(text_painter(12).width, (attachment.name, self._size))), scaled(_WIDEST_NAME)
        )
        self.setAccessibleName(f"{attachment.name}, {self._size}")
        self.setToolTip(tip(attachment.name))
        self.setFixedSize(self._room + scaled(_HEIGHT + (38 if remove else 14)), scaled(_HEIGHT))
        if remove:
            self.setLayout(row(None, Chip(f"Remove {attachment.name}", "close", remove), margins=4))
        if attachment.is_image:
            spawn(self._read_picture())

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, side, left = self.height() // 2, scaled(_PICTURE), scaled(_HEIGHT + 3)
        square = QRect(middle - side // 2, middle - side // 2, side, side)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            fill(painter, self.rect(), "raised", 9)
            outline(painter, self.rect(), "strong_border", 9)
            text_painter(12).draw(
                painter, self._attachment.name, left, middle - scaled(8), self._room, is_id=True
            )
            text_painter(11).draw(painter, self._size, left, middle + scaled(9), self._room, "dim")
            fill(painter, square, "hover", 6)
            if self.picture.isNull():
                icon = "vision" if self._attachment.is_image else "file"
                draw_icon(painter, icon, middle - scaled(8), middle)
                return
            corners, cut = (
                QPainterPath(),
                QRect(0, 0, *[min(self.picture.width(), self.picture.height())] * 2),
            )
            corners.addRoundedRect(square, 6, 6)
            cut.moveCenter(self.picture.rect().center())
            painter.setClipPath(corners)
            painter.drawImage(square, self.picture, cut)

    async def _read_picture(self) -> None:
        picture = await in_background(_thumbnail, self._attachment, 2 * scaled(_PICTURE))
        if isValid(self):
            self.picture = picture
            self.update()


class AttachmentTray(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.attachments: tuple[Attachment, ...] = ()
        self.reading = 0  # batches that are not in yet
        self._refused: list[str] = []
        self._plan: Plan | None = None
        self._tiles = Flow()
        self.problem = label(role="danger", wrap=True)
        self.setLayout(column(self._tiles, self.problem, margins=(2, 2, 0, 4), spacing=6))

    def browse(self, folder: Path) -> None:
        dialog = QFileDialog(self.window(), "Attach images or text files", str(folder))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(self.add_files)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def add_files(self, paths: Iterable[str]) -> None:
        self._add([partial(read_attachment, Path(path)) for path in paths])

    def add_dropped(self, dropped: QMimeData) -> None:
        """From a drop or a paste."""
        if paths := [url.toLocalFile() for url in dropped.urls() if url.isLocalFile()]:
            self.add_files(paths)
        elif png := bytes(dropped.data("image/png").data()):
            self._add([partial(attachment_of, _PASTED, png)])
        else:
            self._add([partial(_as_png, QImage(dropped.imageData()))])

    def set_attachments(self, attachments: Iterable[Attachment], refused: Iterable[str] = ()) -> None:
        self.attachments, self._refused = tuple(dict.fromkeys(attachments)), list(refused)
        self._tiles.set_parts(FileTile(each, partial(self.remove, [each])) for each in self.attachments)
        self.show_for(self._plan)
        self.changed.emit()

    def remove(self, gone: Iterable[Attachment]) -> None:
        gone = list(gone)
        self.set_attachments(each for each in self.attachments if each not in gone)

    def show_for(self, plan: Plan | None) -> None:
        """Says before the message is sent what the gate would say of its files."""
        self._plan = plan
        problems = [*self._refused, plan and attachment_problem(plan, self.attachments)]
        self.problem.setText("\n".join(f"{sentence(problem)}." for problem in problems if problem))
        self.problem.setVisible(any(problems))
        self._tiles.setVisible(bool(self.attachments))
        self.setVisible(bool(self.attachments) or any(problems))

    def _add(self, readers: list[Callable[[], Attachment]]) -> None:
        self.reading += 1
        spawn(self._read(readers))

    async def _read(self, readers: list[Callable[[], Attachment]]) -> None:
        """A file that is refused does not keep the others out."""
        read: list[Attachment] = []
        refused: list[str] = []
        for reader in readers:
            try:
                attachment = await in_background(reader)
                check_amount(list({*self.attachments, *read, attachment}))
                read.append(attachment)
            except Refusal as refusal:
                refused.append(refusal.why)
        self.reading -= 1
        if isValid(self):
            self.set_attachments([*self.attachments, *read], list(dict.fromkeys(refused))[:3])


def _as_png(image: QImage) -> Attachment:
    buffer = QBuffer()
    QImageWriter(buffer, QByteArray(b"png")).write(image)
    return attachment_of(_PASTED, bytes(buffer.data().data()))


def _thumbnail(attachment: Attachment, side: int) -> QImage:
    """Null for an image that Qt cannot read."""
    buffer = QBuffer()
    buffer.setData(attachment.content)
    reader = QImageReader(buffer, QByteArray(attachment.mime.removeprefix("image/").encode()))
    reader.setAutoTransform(True)
    reader.setScaledSize(reader.size().scaled(side, side, Qt.AspectRatioMode.KeepAspectRatioByExpanding))
    return reader.read()
