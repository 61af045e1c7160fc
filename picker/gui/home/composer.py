"""The prompt, the chips under it, and the button that sends both."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QFocusEvent, QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget
from shiboken6 import isValid

from picker.catalog.abilities import CHAT
from picker.gate.plan import summary_lines
from picker.gate.request import Request
from picker.gui.data.choice import Choice
from picker.gui.home.cures import CURE_LABELS, advice_of, cure_for
from picker.gui.home.row_painter import model_name
from picker.gui.kit.layouts import Flow, column, row, set_tab_order
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.theme import font, scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, button, frame, restyle
from picker.state.model_list import is_down
from picker.store.attachment import Attachment
from picker.text import sentence

if TYPE_CHECKING:
    from picker.gui.home.attachment_tray import AttachmentTray

_MOST_LINES = 8
_NARROW = 500


class Prompt(QPlainTextEdit):
    """Enter sends; Shift+Enter starts a new line."""

    entered = Signal()
    recalled = Signal()  # Up, with nothing typed
    files_dropped = Signal(QMimeData)  # or pasted
    takes_files = False

    def __init__(self, placeholder: str, card: QFrame, fewest_lines: int) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self._card = card
        self._fewest_lines = fewest_lines
        self.setObjectName("bare")
        self.setAccessibleName("Prompt")
        self.setFont(font(14))
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif is_enter:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Up and self.document().isEmpty():
            self.recalled.emit()
        else:
            super().keyPressEvent(event)

    def holds_files(self, source: QMimeData) -> bool:
        """Text wins over a picture of it, which spreadsheets copy too."""
        is_image = source.hasImage() or source.hasFormat("image/png")
        has_files = any(url.isLocalFile() for url in source.urls())
        return self.takes_files and (has_files or (is_image and not source.hasFormat("text/plain")))

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return self.holds_files(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self.holds_files(source):
            self.files_dropped.emit(source)
        else:
            super().insertFromMimeData(source)

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        if self.holds_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        restyle(self._card, "focused", True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        restyle(self._card, "focused", False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def setPlainText(self, text: str) -> None:
        """With the cursor at its end, ready to go on."""
        super().setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def text(self) -> str:
        """As it was typed: `toPlainText` would turn no-break spaces into plain ones."""
        return self.document().toRawText().replace("\u2029", "\n")

    def clear_if_sent(self, sent: str | None) -> None:
        """What was typed while the gate was deciding stays."""
        if isValid(self) and self.text().startswith(sent or ""):
            self.setPlainText(self.text().removeprefix(sent or "").lstrip())

    def _fit(self) -> None:
        needed, bar = int(self.document().size().height()), Qt.ScrollBarPolicy
        lines = max(self._fewest_lines, min(needed, _MOST_LINES))
        # One that showed for a moment would narrow the text, and so be needed for good.
        self.setVerticalScrollBarPolicy(bar.ScrollBarAsNeeded if needed > lines else bar.ScrollBarAlwaysOff)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 12)


class Composer(QWidget):
    sent = Signal()
    files_changed = Signal()
    cure_asked = Signal(str, str)  # the cure, and the provider or model that it is for

    def __init__(
        self, choice: Choice, placeholder: str, before: list[Chip], after: list[Chip], fewest_lines: int = 1
    ) -> None:
        """`before` and `after` stand on either side of the model and thinking chips."""
        super().__init__()
        self._choice = choice
        self._before, self._after = before, after
        card = frame("composer")
        # A new session's opens with the focus, and restyling would have the first paint wait for QStyle to load.
        card.setProperty("focused", choice.is_new)
        self.prompt = Prompt(placeholder, card, fewest_lines)
        self.model = Chip("Model", "model", widest=280)
        self.thinking = Chip("Thinking level", "gauge", self._open_levels)
        self.button = button("Launch", self._send, "primary")
        self.attach = Chip(
            "Attach images or text files", "attach", lambda: self.tray.browse(choice.project.folder)
        )
        self._tray: AttachmentTray | None = None
        self._on_their_way: tuple[Attachment, ...] = ()
        self._is_send_waiting = False
        self.chips = Flow(
            *before, self.model, self.thinking, *after, self.button, elastic=self.model, last_at_right=True
        )
        self.plan_lines = [ElidedLabel(), ElidedLabel(), ElidedLabel()]
        self.cure = button("", lambda: self.cure_asked.emit(*cure_for(choice)), "link")
        self.beside_plan = row((column(*self.plan_lines, spacing=0), 1), self.cure, margins=(12, 0, 4, 0))
        writing = row((self.prompt, 1), self.attach, spacing=2)
        writing.setAlignment(self.attach, Qt.AlignmentFlag.AlignTop)
        self._card = column(writing, self.chips, margins=(10, 8, 10, 10), spacing=4)
        card.setLayout(self._card)
        # A coding agent's session stays one, and reads files by their paths.
        self.prompt.takes_files = choice.is_new or choice.request.agent == CHAT
        self.attach.setHidden(not self.prompt.takes_files)
        self.setAcceptDrops(True)
        self.prompt.files_dropped.connect(lambda source: self.tray.add_dropped(source))
        self.setLayout(column(card, self.beside_plan, spacing=5))
        self.prompt.entered.connect(self.button.click)
        choice.changed.connect(self.show_choice)
        self.show_choice()

    @property
    def tray(self) -> "AttachmentTray":
        """Made for the first file."""
        if self._tray is None:
            from picker.gui.home.attachment_tray import AttachmentTray

            self._tray = AttachmentTray()
            self._card.insertWidget(0, self._tray)
            self._tray.show_for(self._choice.preview.plan)
            self._tray.changed.connect(self._files_changed)
        return self._tray

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return self._tray.attachments if self._tray else ()

    def with_files(self, request: Request) -> Request:
        """They leave the composer with `clear_if_sent`."""
        self._on_their_way = self.attachments
        return replace(request, attachments=self.attachments)

    def clear_if_sent(self, sent: str | None) -> None:
        self.prompt.clear_if_sent(sent)
        if isValid(self) and self._tray:
            self._tray.remove(self._on_their_way)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.prompt.holds_files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the source delete its file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.tray.add_dropped(event.mimeData())
        self.prompt.setFocus()

    def set_button(self, text: str, *, enabled: bool = True) -> None:
        self.button.setText(text)
        self.button.setEnabled(enabled)
        self.chips.arrange()

    def show_choice(self) -> None:
        choice = self._choice
        entry, plan, obstacle = choice.preview.entry, choice.preview.plan, choice.preview.obstacle
        asked = choice.request.model
        if self._tray:
            self._tray.show_for(plan)
        name = model_name(entry) if entry else asked
        self.model.set_value(
            name or ("Its own default" if plan else "No model"),
            "text" if plan else "warning" if asked else "dim",
        )
        # Narrow, the model's name needs the room, and the plan says "default thinking".
        level = choice.thinking or ("" if self.is_narrow else "default")
        self.thinking.set_value(level, "text" if choice.thinking else "dim")
        self.thinking.setVisible(choice.has_levels)
        snapshot = choice.live.snapshot
        is_its_provider_down = bool(plan and entry and is_down(snapshot, entry))
        if plan:
            lines = summary_lines(snapshot, plan, narrow=self.is_narrow)
            if is_its_provider_down and (failure := snapshot.listings[plan.provider].failure):
                trouble = "rejects its key" if failure.kind == "key rejected" else f"is down: {failure.kind}"
                lines[1] = f"{snapshot.label(plan.provider)} {trouble} · {lines[1]}"
        elif obstacle and entry:
            why = [f"{name} cannot run:", obstacle.why]
            remedy = sentence(advice_of(obstacle))
            lines = [*(why if self.is_narrow else [" ".join(why)]), remedy]
        else:
            lines = [f"“{asked}” is in no list", "Launching asks the providers again"] if asked else []
        for position, line in enumerate(self.plan_lines):
            is_problem = is_its_provider_down and position == 1 if plan else position < len(lines) - 1
            line.set_text(
                lines[position] if position < len(lines) else "", "warning" if is_problem else "dim"
            )
        cure, _ = cure_for(choice)
        self.cure.setText(CURE_LABELS[cure] if cure else "")
        self.cure.setVisible(cure is not None)
        self.chips.arrange()

    @property
    def is_narrow(self) -> bool:
        return self.width() < scaled(_NARROW)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plan_lines[2].setVisible(self.is_narrow)
        # Narrow, the chips take two lines, and the model gets what room the second has.
        chosen = [self.model, self.thinking]
        rest = [*self._after, *chosen] if self.is_narrow else [*chosen, *self._after]
        self.chips.parts = [*self._before, *rest, self.button]
        set_tab_order(self)
        self.show_choice()

    def _send(self) -> None:
        """Waits for a file that is still being read."""
        self._is_send_waiting = bool(self._tray and self._tray.reading)
        if not self._is_send_waiting:
            self.sent.emit()

    def _files_changed(self) -> None:
        is_wanted, self._is_send_waiting = self._is_send_waiting, False
        if is_wanted and self.tray.problem.isHidden():
            self.button.click()
        self.files_changed.emit()

    def _open_levels(self) -> None:
        choice = self._choice
        items = [
            Item(level or "default", partial(choice.update, thinking=level), level == choice.thinking)
            for level in (None, *choice.levels())
        ]
        open_menu(
            self.thinking,
            items if len(items) > 1 else [*items, Item("This model has no level to choose", None)],
        )
