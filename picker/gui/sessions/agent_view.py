"""The body of a coding agent's page, between the header and the composer."""

from PySide6.QtWidgets import QWidget

from picker.gate.plan import Plan
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import column, laid_out
from picker.gui.kit.text import Field, Fields
from picker.gui.kit.widgets import frame
from picker.gui.sessions.stored import StoredSession
from picker.gui.sessions.transcript import Transcript
from picker.store.sessions import Session


class AgentView(QWidget):
    """The page keeps its `transcript` filled."""

    def __init__(self, live: LiveSnapshot) -> None:
        super().__init__()
        self._live = live
        self._facts = Fields()
        self.transcript = Transcript(laid_out(frame("card"), column(self._facts, margins=(14, 10, 14, 10))))
        self.setLayout(column(self.transcript))

    def show_stored(self, stored: StoredSession) -> None:
        self._facts.set_fields(_agent_fields(stored.session, stored.plan))


def _agent_fields(session: Session, plan: Plan) -> list[Field]:
    fields = {
        "Model": plan.model or "its own default",
        "Thinking": plan.thinking or "default",
        "Endpoint": plan.endpoint,
        "Payer": plan.paid_by,
        "Folder": plan.folder,
        "Task id": session.id,
        "Exit status": None if session.exit_code is None else str(session.exit_code),
        "Cause": session.detail,
    }
    return [(name, value) for name, value in fields.items() if value]
