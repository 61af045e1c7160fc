"""Projects and their presets."""

from functools import partial
from pathlib import Path

from picker.config.edits import setting
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import Flow
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import button
from picker.gui.settings.forms import Card, entry, icon_button, section
from picker.gui.settings.page import Page
from picker.gui.settings.project_form import PresetForm, ProjectForm


class ProjectsPage(Page):
    def __init__(self, sheet: Sheet, live: LiveSnapshot, folder: Path) -> None:
        super().__init__(sheet, live)
        self._folder = folder
        self.card = Card("None yet. Any folder launches without being one.")
        self.add = button("Add a project", lambda: ProjectForm(sheet, live, None, folder), "primary")
        hint = "A project gives a folder its own model, agent, allowed models and one-click presets."
        self.lay_out(section("Projects", hint, self.card), Flow(self.add))

    def fill(self) -> None:
        sheet, live, rows = self.sheet, self.live, []
        for name, project in live.snapshot.settings.projects.items():
            rows.append(
                entry(
                    name,
                    " · ".join(filter(None, [project.path, project.agent, project.model])),
                    icon_button(
                        f"Add a preset to {name}", "bolt", partial(PresetForm, sheet, live, name, None)
                    ),
                    icon_button(
                        f"Edit {name}", "edit", partial(ProjectForm, sheet, live, name, self._folder)
                    ),
                    icon_button(f"Remove {name}", "trash", partial(self._remove, ("projects", name))),
                )
            )
            for key, preset in project.presets.items():
                preset_row = entry(
                    key,
                    " · ".join(filter(None, ["preset", preset.agent, preset.model, preset.thinking])),
                    icon_button(f"Edit {key}", "edit", partial(PresetForm, sheet, live, name, key)),
                    icon_button(
                        f"Remove {key}", "trash", partial(self._remove, ("projects", name, "presets", key))
                    ),
                )
                preset_row.setContentsMargins(18, 0, 0, 0)
                rows.append(preset_row)
        self.card.set_rows(rows)

    def _remove(self, table: tuple[str, ...]) -> None:
        removal = partial(self.live.edit, setting({table: None}))
        confirm(
            self.sheet,
            f"Remove {table[-1]}?",
            "Its settings go. No file of the project is touched.",
            "Remove",
            removal,
        )
