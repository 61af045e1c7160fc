"""What can be done to a session from its row or its page."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from picker.errors import ByHandError
from picker.gui.dialogs.deletion import ask_to_delete
from picker.gui.dialogs.export import export_session
from picker.gui.kit.menus import Item
from picker.gui.kit.sheet import Sheet
from picker.gui.threads import in_background, spawn
from picker.sessions.show_terminal import has_terminal, show_terminal
from picker.state.context import Context
from picker.store.sessions import LONGEST_TITLE, Session


def session_items(parent: QWidget, context: Context, session: Session) -> list[Item | None]:
    terminal = [Item("Show terminal", partial(raise_terminal, context, session))]
    return [
        *(terminal if has_terminal(context, session) else []),
        Item("Rename…", partial(RenameDialog, parent, context, session)),
        Item("Export as Markdown…", lambda: spawn(export_session(parent, context, session.id))),
        None,
        Item(
            "Delete…", None if session.is_live else lambda: spawn(ask_to_delete(parent, context, session.id))
        ),
    ]


def raise_terminal(context: Context, session: Session) -> None:
    """Where that cannot be done, the window says where to look."""

    async def run() -> None:
        if advice := await in_background(show_terminal, context, session):
            raise ByHandError(advice)

    spawn(run())


class RenameDialog(Sheet):
    def __init__(self, parent: QWidget, context: Context, session: Session) -> None:
        super().__init__(parent, "Rename this session", 420)
        self.name = QLineEdit(session.title, maxLength=LONGEST_TITLE)
        self.name.setAccessibleName("Title")

        async def rename() -> None:
            await in_background(context.store.sessions.rename, session.id, self.name.text())

        self.body.addWidget(self.name)
        self.add_button("Cancel", self.reject)
        self.add_button("Rename", lambda: self.attempt(rename), primary=True)
        self.present()
        self.name.setFocus()
        self.name.selectAll()
