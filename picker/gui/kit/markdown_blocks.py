"""A model's prose and code on screen. It can load nothing and run nothing; a web link opens only on a click."""

import math
from collections.abc import Callable
from itertools import groupby

from PySide6.QtCore import QEvent, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QGuiApplication,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from picker.gui.kit.layouts import column, row
from picker.gui.kit.syntax import CodeListing, Highlighter
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import colours, font
from picker.gui.kit.widgets import Chip, ElidedLabel, tip

_FEATURES = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML
_MOST_CODE_LINES = 40


class Prose(TextBlock):
    _markdown = ""
    _number: int | None = None
    _highlighter: Highlighter | None = None  # made for the first code in a list or a quote

    def __init__(self) -> None:
        super().__init__()
        self.setFont(font(14))
        self.document().setIndentWidth(22)
        self.anchorClicked.connect(_open_web_link)
        self.highlighted.connect(lambda url: self.setToolTip(tip(url.toString())))

    def show_text(self, markdown: str, number: int | None = None) -> None:
        """`number` is that of its first item, where it carries on a list."""
        if markdown != self._markdown:
            self._markdown, self._number = markdown, number
            self.recolour()

    def full_height(self) -> int:
        return math.ceil(self.document().size().height())

    def recolour(self) -> None:
        document = self.document()
        document.setLayoutEnabled(False)
        document.setMarkdown(self._markdown, _FEATURES)
        block = document.firstBlock()
        if self._number and (items := block.textList()):
            shape = items.format()
            shape.setStart(self._number)
            items.setFormat(shape)
        code: list[CodeListing] = []  # line by line
        editing = QTextCursor(document)
        editing.beginEditBlock()  # or else each move of a cursor lays out its block
        while block.isValid():
            _style_block(block)
            if language := block.blockFormat().stringProperty(QTextFormat.Property.BlockCodeLanguage):
                code.append(CodeListing(block.blockNumber(), language, block.text()))
            block = block.next()
        for child in document.rootFrame().childFrames():
            if isinstance(child, QTextTable):
                _style_table(child)
        editing.endEditBlock()
        if code or self._highlighter:
            self._highlighter = self._highlighter or Highlighter(document)
            self._highlighter.repaint()
            self._highlighter.show(_joined(code))
        document.setLayoutEnabled(True)


def _joined(lines: list[CodeListing]) -> list[CodeListing]:
    runs = groupby(enumerate(lines), lambda pair: (pair[1].first_block - pair[0], pair[1].language))
    listings = ([line for _, line in run] for _, run in runs)
    return [run[0]._replace(code="\n".join(line.code for line in run)) for run in listings]


def _style_block(block: QTextBlock) -> None:
    cursor, shape = QTextCursor(block), block.blockFormat()
    is_code = shape.hasProperty(QTextFormat.Property.BlockCodeLanguage)
    is_tight = block.textList() or cursor.currentTable() or is_code
    is_quote = shape.hasProperty(QTextFormat.Property.BlockQuoteLevel)
    shape.setTopMargin(0 if block.position() == 0 else 3 if is_tight else 10)
    shape.setBottomMargin(0)
    shape.setLineHeight(3, 4)  # 3 px between lines
    shape.setNonBreakableLines(False)
    if is_quote:
        shape.setLeftMargin(14)
    cursor.setBlockFormat(shape)
    parts = [(it.fragment().position(), it.fragment().length(), it.fragment().charFormat()) for it in block]  # type: ignore[attr-defined]
    for start, length, style in reversed(parts):
        cursor.setPosition(start)
        cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
        if style.isImageFormat():
            cursor.insertText(f"[image: {style.toImageFormat().name()}]", QTextCharFormat())
            continue
        if is_code:
            style.setFont(font(12, mono=True))
        elif style.fontFixedPitch():
            style.setFont(font(13, mono=True))
            style.setBackground(colours["hover"])
        if shape.headingLevel():
            style.clearProperty(QTextFormat.Property.FontSizeAdjustment)
            style.setFont(font(max(14, 21 - 2 * shape.headingLevel()), 600))
        if is_quote or style.isAnchor():
            style.setForeground(colours["accent" if style.isAnchor() else "dim"])
        cursor.setCharFormat(style)


def _style_table(table: QTextTable) -> None:
    shape = table.format()
    shape.setBorderCollapse(True)
    shape.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    shape.setBorderBrush(colours["border"])
    shape.setBorder(1)
    shape.setCellPadding(5)
    shape.setTopMargin(10)
    table.setFormat(shape)


def _open_web_link(url: QUrl) -> None:
    if url.scheme() in ("http", "https"):
        QDesktopServices.openUrl(url)


class Code(QFrame):
    def __init__(self, language: str, whole_code: Callable[[], str]) -> None:
        super().__init__()
        self.setObjectName("code")
        self._language, self._code = language, ""
        self.view = QPlainTextEdit(
            readOnly=True, undoRedoEnabled=False, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap
        )
        self.view.setObjectName("bare")
        self.view.setAccessibleName("Code")
        self.view.setFont(font(12, mono=True))
        self._highlighter = Highlighter(self.view.document())
        copy = Chip("Copy the code", "copy", lambda: QGuiApplication.clipboard().setText(whole_code()))
        header = row((ElidedLabel(language, size=11), 1), copy, margins=(4, 0, 0, 0))
        self.setLayout(column(header, self.view, margins=(8, 2, 4, 2), spacing=0))

    def show_text(self, code: str) -> None:
        if code == self._code and code:
            return
        if self._code and code.startswith(self._code):
            cursor = QTextCursor(self.view.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(code[len(self._code) :])
        else:
            self.view.setPlainText(code)
            self._highlighter.repaint()
        self._code = code
        self._highlighter.show([CodeListing(0, self._language, code)] if self._language else [])
        lines = min(self.view.blockCount(), _MOST_CODE_LINES)
        self.view.setFixedHeight(lines * self.view.fontMetrics().lineSpacing() + 22)

    def full_height(self) -> int:
        return self.sizeHint().height()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.layout():
            self._highlighter.repaint()
