"""`picker doctor`, in the window."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import Flow, clear, column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import button, frame, label
from picker.gui.threads import CoalescedJob, in_background
from picker.state.doctor import MARKS, Check, examine, report
from picker.text import counted


class DoctorPage(QWidget):
    def __init__(self, sheet: Sheet, live: LiveSnapshot) -> None:
        super().__init__()
        self._sheet = sheet
        self._live = live
        self.checks: list[Check] = []
        self.verdict = label("", "strong", wrap=True)
        self._groups = column()
        run = CoalescedJob(self._examine)
        self.copy = button(
            "Copy the report", lambda: QGuiApplication.clipboard().setText(report(self.checks))
        )
        hint = label(
            "The report holds no key, header or private host name, so it is safe to paste.",
            "small",
            wrap=True,
        )
        self.setLayout(
            column(self.verdict, hint, Flow(button("Check again", run), self.copy), self._groups, None)
        )
        run()

    async def _examine(self) -> None:
        self.verdict.setText("Checking every provider, agent and terminal…")
        self.checks = await in_background(examine, self._live.context)
        if not self._sheet.is_open:
            return
        problems = sum(check.verdict == "problem" for check in self.checks)
        self.verdict.setText(f"Found {counted(problems, 'problem')}" if problems else "All is well")
        clear(self._groups)
        for group in dict.fromkeys(check.group for check in self.checks):
            fields = [
                (
                    f"{MARKS[check.verdict]}  {check.name}",
                    check.finding,
                    f"\n{check.cure}" if check.cure else "",
                )
                for check in self.checks
                if check.group == group
            ]
            heading = label(group.upper(), "heading")
            heading.setContentsMargins(0, 8, 0, 0)
            self._groups.addWidget(heading)
            self._groups.addWidget(
                laid_out(frame("card"), column(Fields(fields, 112), margins=(14, 8, 14, 8)))
            )
