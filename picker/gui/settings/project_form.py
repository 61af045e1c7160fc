"""Adding or changing a project, and one of its presets."""

import os
import shlex
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from picker.agents.registry import READ_ONLY_AGENTS
from picker.catalog.levels import LEVELS
from picker.config.edits import setting
from picker.config.settings import PresetSettings, ProjectSettings
from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.home.budget import budget_box, budget_in
from picker.gui.kit.folders import choose_folder
from picker.gui.kit.layouts import laid_out, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import Chip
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
from picker.gui.threads import in_background
from picker.state.model_check import check_model
from picker.state.projects import projects_on
from picker.system.files import expand_home

_TASK_ACCESS = {
    None: "Ask me first",
    "read": "May read",
    "edit": "May edit files in the folder",
    "full": "May edit files and run any command",
}
_BUDGET_HINT = "US dollars for each session, with its tasks."


class _TableForm(Sheet):
    """A form for one named table of the settings."""

    model: QLineEdit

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
        anyway = partial(self.attempt, partial(self._save, is_sure=True))
        self.save = self.add_button("Save", partial(self.attempt, self._save, anyway=anyway), primary=True)

    def values(self) -> dict[str, object]:
        raise NotImplementedError

    async def _save(self, *, is_sure: bool = False) -> None:
        name, values = self.name.text().strip(), self.values()
        if not name or name in self._taken:
            raise PickerError("Give it a name that is not in use.")
        if not any(values.values()):
            raise PickerError("Set at least one thing.")
        if (model := text_in(self.model)) and not is_sure:
            await in_background(check_model, self._live.snapshot, model)
        await self._live.edit(
            setting({(*self._parent_table, name, key): value or None for key, value in values.items()})
        )


class ProjectForm(_TableForm):
    def __init__(self, parent: QWidget, live: LiveSnapshot, name: str | None, folder: Path) -> None:
        snapshot = live.snapshot
        super().__init__(parent, live, "project", ("projects",), name, list(snapshot.settings.projects))
        self._project = name
        # Rules for the home folder would hold in every folder of the person's, so that has to be asked for.
        is_too_wide = Path.home().resolve().is_relative_to(folder)
        is_suggested = str(folder).isprintable() and not (
            is_too_wide or projects_on(snapshot.settings, folder)
        )
        rules = snapshot.settings.projects.get(
            name or "", ProjectSettings(path=str(folder) if is_suggested else "")
        )
        self.path = text_box(rules.path, "~/code/shop")
        if name is None:
            self._suggest_name()
            self.path.textChanged.connect(self._suggest_name)
        self.path.setAccessibleName("Folder")
        choosing = Chip("Choose a folder", "folder", self._browse)
        self.model = model_box(snapshot, rules.model, "The default model")
        self.agent = drop_down(AGENT_CHOICES, rules.agent)
        self.allowed = lines_box(rules.allowed_models, "lab:*")
        self.task_access = drop_down(_TASK_ACCESS, rules.task_access)
        self.task_routes = text_box(", ".join(rules.task_routes), "openrouter, anthropic/login")
        self.budget = budget_box(rules.budget, "None")
        self.pass_env = text_box(", ".join(rules.pass_env), "OPENAI_API_KEY")
        for part in (
            field(
                "Folder",
                laid_out(QWidget(), row((self.path, 1), choosing, spacing=4)),
                "The rules hold here, in its subfolders and in its worktrees.",
            ),
            field("Model", self.model),
            field("Agent", self.agent),
            field("Allowed models", self.allowed, "One pattern a line. None allows all."),
            field("Coding agents that run as tasks", self.task_access),
            field("Further routes that tasks may bill", self.task_routes),
            field("Budget", self.budget, _BUDGET_HINT),
            field("Key variables that agents may keep", self.pass_env, "The others are withheld from them."),
        ):
            self.body.addWidget(part)
        self.present()
        (self.model if name else self.name).setFocus()

    def _suggest_name(self) -> None:
        if not self.name.isModified():
            self.name.setText(Path(self.path.text().strip()).name)

    def _browse(self) -> None:
        choose_folder(self, str(expand_home(text_in(self.path) or "~")), self.path.setText)

    def values(self) -> dict[str, object]:
        folder = expand_home(self.path.text().strip())
        if not (folder.is_absolute() and os.path.isdir(folder)):  # noqa: PTH112 - pathlib raises for a long name
            raise PickerError("Give the whole path of a folder that exists.")
        if (owners := projects_on(self._live.snapshot.settings, folder)) and self._project not in owners:
            raise PickerError(
                f"That folder is already {owners[0]}’s. Edit that project, or choose another folder."
            )
        return {
            "path": text_in(self.path),
            "model": text_in(self.model),
            "agent": self.agent.currentData(),
            "allowed_models": lines_in(self.allowed),
            "task_access": self.task_access.currentData(),
            "task_routes": self.task_routes.text().replace(",", " ").split(),
            "budget": budget_in(self.budget),
            "pass_env": self.pass_env.text().replace(",", " ").split(),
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
        self.budget = budget_box(preset.budget, "The project’s")
        self.read_only = check_box(f"Read-only ({READ_ONLY_AGENTS})", preset.read_only)
        for part in (
            field("Model", self.model),
            field("Agent", self.agent),
            field("Thinking", self.thinking),
            field("System prompt", self.system_prompt),
            field("Extra arguments for the agent", self.args),
            field("Budget", self.budget, _BUDGET_HINT),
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
            "budget": budget_in(self.budget),
        }
