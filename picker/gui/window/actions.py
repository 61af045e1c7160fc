"""What each of the window's commands does."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from picker.errors import PickerError
from picker.gui.threads import spawn

if TYPE_CHECKING:
    from picker.gui.window.main_window import Window


def run_command(window: "Window", command: str) -> None:
    home, page, choice = window.home, window.stage.page, window.choice
    model = choice.model_id
    match command:
        case "new":
            window.stage.show_home()
        case "open_folder":
            window.stage.show_home()
            home.browse()
        case "review" if not page:
            window.launch(review=True)
        case "stop" if page:
            page.stop()
        case "search":
            window.panes.show_middle()
            if page:
                page.open_models()
            else:
                home.focus_search()
        case "next_model" if page:
            choice.step_model(list(window.live.snapshot.offer(choice.request.agent, choice.project).models))
        case "next_model":
            home.models.search.clear()
            choice.step_model([entry.id for entry in home.models.table.rows.offered])
        case "think_less" | "think_more":
            choice.step_level(1 if command == "think_more" else -1)
        case "favorite" | "default" if model:
            window.act(command, model)
        case "hide" if model:
            window.act("unhide" if model in window.live.snapshot.inventory.tables.hidden else "hide", model)
        case "show_all":
            window.stage.show_home()
            home.models.show_all.click()
        case "refresh":
            spawn(window.live.reread())
        case "sidebar":
            window.panes.toggle_sidebar()
        case "panel":
            window.panes.toggle_panel()
        case "settings" | "projects" | "doctor":
            window.open_settings("Providers" if command == "settings" else command.title())
        case "add_provider":
            from picker.gui.settings.provider_form import ProviderForm

            ProviderForm(window, window.live)
        case "open_settings_file":
            open_in_editor(window.live.context.paths.settings)
        case "shortcuts":
            from picker.gui.dialogs.shortcuts import show_shortcuts

            show_shortcuts(window)
        case "demo":
            from picker.system.shell import start_picker

            start_picker("--demo")
        case "quit":
            window.quit_asked.emit()


def open_in_editor(path: Path) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600, exist_ok=False)
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        raise PickerError(f"no program is set to open {path}")
