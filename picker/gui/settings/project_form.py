"""Adding or changing a project, and one of its presets."""

import shlex
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from picker.agents.registry import READ_ONLY_AGENTS
from picker.catalog.levels import LEVELS
from picker.config.edits import setting
from picker.config.settings import PresetSettings, ProjectSettings
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.sheet import Sheet
from picker.gui.settings.forms import (
    AGENT_CHOICES,
    check_box,
    drop_down,
    field,
    lines_box,
    lines_in,
    model_box,
    text_box,
    text_in,
    words_in,
)

_TASK_ACCESS = {None: "Ask me first", "read": "May read", "edit": "May read and edit"}


class _TableForm(Sheet):
    """A form for one named table of the settings."""

    def __init__(
        self,
        parent: QWidget,
        live: LiveSnapshot,
        kind: str,
        parent_table: tuple[str, ...],
        name: str | None,
        taken: list[str],
    ) -> None:
        super().__init__(parent, name or f"Add a {kind}", 520)
        self._live = live
        self._parent_table = parent_table
        self._taken = [] if name else taken
        self.name = text_box(name)
        self.body.addWidget(name_field := field("Name", self.name))
        name_field.setVisible(name is None)
        self.add_button("Cancel", self.reject)
        self.save = self.add_button("Save", partial(self.attempt, self._save), primary=True)

    def values(self) -> dict[str, object]:
        raise NotImplementedError

    async def _save(self) -> None:
        name = self.name.text().strip()
        if not name or name in self._taken:
            raise PickerError("Give it a name that is not in use.")
        values = self.values()
        if not any(values.values()):
            raise PickerError("Set at least one thing.")
        await self._live.edit(
            setting({(*self._parent_table, name, key): value or None for key, value in values.items()})
        )


class ProjectForm(_TableForm):
    def __init__(self, parent: QWidget, live: LiveSnapshot, name: str | None, folder: Path) -> None:
        snapshot = live.snapshot
        super().__init__(parent, live, "project", ("projects",), name, list(snapshot.settings.projects))
        rules = snapshot.settings.projects.get(name or "", ProjectSettings(path=str(folder)))
        self.name.setText(name or folder.name)
        self.path = text_box(rules.path)
        self.model = model_box(snapshot, rules.model, "The default model")
        self.agent = drop_down(AGENT_CHOICES, rules.agent)
        self.allowed = lines_box(rules.allowed_models, "lab:*")
        self.task_access = drop_down(_TASK_ACCESS, rules.task_access)
        self.task_routes = text_box(", ".join(rules.task_routes), "openrouter, anthropic/login")
        for part in (
            field("Folder", self.path, "The rules hold here, in its subfolders and in its worktrees."),
            field("Model", self.model),
            field("Agent", self.agent),
            field("Allowed models", self.allowed, "One pattern a line. None allows all."),
            field("Coding agents that run as tasks", self.task_access),
            field("Further routes that tasks may bill", self.task_routes),
        ):
            self.body.addWidget(part)
        self.present()
        (self.model if name else self.name).setFocus()

    def values(self) -> dict[str, object]:
        if not Path(self.path.text().strip()).expanduser().is_dir():
            raise PickerError("That folder does not exist.")
        return {
            "path": text_in(self.path),
            "model": text_in(self.model),
            "agent": self.agent.currentData(),
            "allowed_models": lines_in(self.allowed),
            "task_access": self.task_access.currentData(),
            "task_routes": self.task_routes.text().replace(",", " ").split(),
        }


class PresetForm(_TableForm):
    def __init__(self, parent: QWidget, live: LiveSnapshot, project: str, name: str | None) -> None:
        presets = live.snapshot.settings.projects[project].presets
        super().__init__(parent, live, "preset", ("projects", project, "presets"), name, list(presets))
        preset = presets.get(name or "", PresetSettings())
        self.model = model_box(live.snapshot, preset.model, "The project’s model")
        self.agent = drop_down(AGENT_CHOICES, preset.agent)
        self.thinking = drop_down({None: "default"} | {level: level for level in LEVELS}, preset.thinking)
        self.system_prompt = lines_box([preset.system_prompt or ""])
        self.args = text_box(shlex.join(preset.args))
        self.read_only = check_box(f"Read-only ({READ_ONLY_AGENTS})", preset.read_only)
        for part in (
            field("Model", self.model),
            field("Agent", self.agent),
            field("Thinking", self.thinking),
            field("System prompt", self.system_prompt),
            field("Extra arguments for the agent", self.args),
            self.read_only,
        ):
            self.body.addWidget(part)
        self.present()
        (self.model if name else self.name).setFocus()

    def values(self) -> dict[str, object]:
        return {
            "model": text_in(self.model),
            "agent": self.agent.currentData(),
            "thinking": self.thinking.currentData(),
            "system_prompt": self.system_prompt.toPlainText(),
            "args": words_in(self.args),
            "read_only": self.read_only.isChecked(),
        }
