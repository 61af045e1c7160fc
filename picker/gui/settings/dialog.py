"""The settings, page by page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.tabs import Tabs
from picker.gui.kit.widgets import Action, button
from picker.gui.settings.doctor_page import DoctorPage
from picker.gui.settings.general_page import GeneralPage
from picker.gui.settings.models_page import ModelsPage
from picker.gui.settings.projects_page import ProjectsPage
from picker.gui.settings.providers_page import ProvidersPage


class SettingsDialog(Sheet):
    def __init__(
        self, parent: QWidget, live: LiveSnapshot, folder: Path, page: str, open_file: Action
    ) -> None:
        super().__init__(parent, "Settings", 680)
        pages: dict[str, tuple[str, Callable[[], QWidget]]] = {
            "providers": ("Providers", partial(ProvidersPage, self, live)),
            "models": ("Models", partial(ModelsPage, self, live)),
            "projects": ("Projects", partial(ProjectsPage, self, live, folder)),
            "general": ("General", partial(GeneralPage, self, live)),
            "doctor": ("Doctor", partial(DoctorPage, self, live)),
        }
        self.tabs = Tabs(dict(pages.values()))
        self.head.addWidget(self.tabs.bar)
        self.body.addWidget(self.tabs.pages)
        self.buttons.insertWidget(0, button("Open config.toml", open_file, "quiet"))
        self.add_button("Done", self.accept)
        self.tabs.open(list(pages).index(page))
        self.present(680)
        self.setFocus()
