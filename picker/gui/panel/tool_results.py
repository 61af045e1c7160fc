"""What agents get from Picker's tools: run here by hand, or as agents lately did."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from picker.errors import PickerError
from picker.gui.data.choice import Choice
from picker.gui.kit.json_lines import JsonLines
from picker.gui.kit.json_view import JsonView, result_summary
from picker.gui.kit.layouts import column, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.widgets import Chip, ElidedLabel, rule
from picker.gui.threads import CoalescedJob, in_background, on_worker, spawn
from picker.state.context import Context
from picker.state.projects import Project
from picker.tools import models as model_tools

if TYPE_CHECKING:
    from picker.tools.toolbox import Toolbox

# Tool -> the argument that the box fills, and its hint.
_READ_ONLY_TOOLS = {
    "models_list": ("", ""),
    "list_models": ("provider", "Provider (optional)"),
    "resolve_model": ("query", "Part of a model’s name"),
}


class ToolResults(QWidget):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._choice = choice
        self._tool: str | None = "models_list"  # None while an agent's call is shown
        self._run = CoalescedJob(self._call)
        self.tool = Chip("Tool", "bolt", self._open_tools)
        self.argument = QLineEdit()
        self.argument.setAccessibleName("Tool argument")
        self.status = ElidedLabel()
        self.recent = Chip("Recent calls by agents", "history", lambda: spawn(self._open_recent()))
        self.copy = Chip("Copy the result", "copy", lambda: spawn(self._copy()))
        self.save = Chip("Save the result", "save", self._ask_where)
        self.view = JsonView()
        top = row(self.tool, None, self.recent, self.copy, self.save, spacing=2)
        header = column(
            top, self.argument, column(self.status, margins=(4, 0, 0, 0)), margins=(10, 10, 8, 4), spacing=4
        )
        self.setLayout(column(header, rule(), (column(self.view, margins=(0, 6, 0, 0)), 1), spacing=0))
        self.argument.textChanged.connect(self._refresh)
        choice.scope_changed.connect(self._refresh)
        self.choose_tool("models_list")

    def choose_tool(self, name: str) -> None:
        self._tool = name
        self.tool.set_value(name)
        self.argument.clear()
        self.argument.setPlaceholderText(_READ_ONLY_TOOLS[name][1])
        self.argument.setVisible(bool(_READ_ONLY_TOOLS[name][0]))
        self.view.show_value({})
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible() and self._tool:
            self._run()

    async def _call(self) -> None:
        if (tool := self._tool) is None:
            return
        context, project, folded = (
            self._choice.live.context,
            self._choice.project,
            set(self.view.lines.folded),
        )
        name, text = _READ_ONLY_TOOLS[tool][0], self.argument.text()
        arguments = {name: text} if text or tool == "resolve_model" else {}

        if tool == "models_list":  # it takes no input, and so needs none of the libraries that check input
            result = await in_background(lambda: model_tools.models_list(context.snapshot(), project))
        else:
            toolbox = await in_background(_toolbox, context, project)
            result = (await on_worker(toolbox.call(tool, arguments))).result
        lines = await in_background(JsonLines, result, folded)
        if tool == self._tool:
            self._show(lines, "live")

    def _show(self, lines: JsonLines, note: str) -> None:
        self.view.show_lines(lines)
        self.status.set_text(
            f"{result_summary(lines.value)} · {note}", "danger" if "error" in lines.value else "dim"
        )

    def _open_tools(self) -> None:
        open_menu(
            self.tool,
            [Item(name, partial(self.choose_tool, name), name == self._tool) for name in _READ_ONLY_TOOLS],
        )

    async def _open_recent(self) -> None:
        calls = await in_background(lambda: self._choice.live.context.store.tool_calls.newest_first())
        items = [
            Item(
                f"{call.tool} · {call.caller} · {call.ts[11:19]} UTC",
                partial(self._show_call, call.tool, call.caller, call.arguments, call.result),
            )
            for call in calls
        ]
        open_menu(self.recent, items or [Item("No agent has called a tool yet", None)])

    def _show_call(self, tool: str, caller: str, arguments: str, result: str) -> None:
        self._tool = None
        self.tool.set_value(tool)
        self.argument.hide()
        self._show(JsonLines(json.loads(result)), f"called by {caller} with {arguments}")

    async def _copy(self) -> None:
        QGuiApplication.clipboard().setText(await in_background(_indented, self.view.lines.value))

    def _ask_where(self) -> None:
        dialog = QFileDialog(self, "Save the result", str(Path.home()), "JSON (*.json)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(f"{self.tool.value()}.json")
        dialog.fileSelected.connect(
            lambda path: spawn(in_background(_save, Path(path), self.view.lines.value))
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


def _toolbox(context: Context, project: Project) -> "Toolbox":
    from picker.chat.runner import BUILT_INS
    from picker.tools.toolbox import Toolbox

    return Toolbox(context, BUILT_INS, project.folder, project=project.name)


def _indented(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _save(path: Path, value: Any) -> None:
    try:
        path.write_text(_indented(value) + "\n", "utf-8")
    except OSError as error:
        raise PickerError(f"{path} was not saved: {error.strerror}") from error
