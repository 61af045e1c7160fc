"""What each of the window's commands does."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from picker.errors import PickerError
from picker.gui.data.history import History
from picker.gui.sessions.sidebar import Sidebar
from picker.gui.threads import spawn
from picker.gui.window import row_actions
from picker.gui.window.pages import Pages
from picker.gui.window.panes import Panes
from picker.system.shell import start_picker


class Actions(QObject):
    review_asked = Signal()
    stop_asked = Signal()
    quit_asked = Signal()
    noticed = Signal(str)  # for the status bar

    def __init__(
        self, window: QWidget, history: History, pages: Pages, panes: Panes, sidebar: Sidebar
    ) -> None:
        super().__init__(window)
        self._window, self._history, self._live = window, history, history.live
        self._pages, self._panes, self._sidebar = pages, panes, sidebar

    def run(self, command: str) -> None:
        live, pages = self._live, self._pages
        if pages.other and _is_for_home(command):
            pages.show_home()
        home, page, choice = pages.home, pages.page, pages.choice
        model = choice.model_id
        match command:
            case "new":
                pages.show_home()
            case "open_folder":
                pages.show_home()
                home.browse()
            case "project" | "agent":
                pages.show_home()
                (home.project if command == "project" else home.agent).click()
            case "worktree" if not page:
                home.toggle_worktree()
                if not choice.takes_worktree:
                    self.noticed.emit("A chat changes no files, so it needs no worktree")
            case "next_session" | "previous_session":
                self._sidebar.step(1 if command == "next_session" else -1)
            case "next_waiting":
                self._open_next_waiting()
            case "find_session":
                self._panes.show_sidebar()
                self._sidebar.search.setFocus()
                self._sidebar.search.selectAll()
            case "grouping":
                self._sidebar.toggle_grouping()
            case "usage":
                pages.open_usage(self._history)
            case "rename" if page:
                page.header.rename()
            case "terminal" if page:
                page.header.show_terminal()
            case "review" if not page:
                self.review_asked.emit()
            case "stop":
                self.stop_asked.emit()
                if page:
                    page.stop()
            case "find" if page and not page.agent_view:
                self._panes.show_middle()
                page.find_words()
            case "search" | "find":
                self._panes.show_middle()
                if page:
                    page.open_models()
                else:
                    home.focus_search()
            case "next_model":
                if not page:
                    home.models.search.clear()
                spawn(choice.step_model())
            case "next_route":
                spawn(choice.step_route())
            case "keep_route":
                from picker.gui.dialogs.keep_route import keep_route

                spawn(keep_route(self._window, choice, self.noticed.emit))
            case "pin" if model and not page:
                home.models.toggle_compared(model)
            case "try" if not page:
                home.models.try_pinned()
            case "compare" if not page:
                home.models.compare()
            case "think_less" | "think_more":
                choice.step_level(1 if command == "think_more" else -1)
            case "favorite" | "default" if model:
                row_actions.act(self._window, choice, command, model)
            case "hide" if model:
                row_actions.act(
                    self._window,
                    choice,
                    "unhide" if model in live.snapshot.inventory.tables.hidden else "hide",
                    model,
                )
            case "show_all":
                pages.show_home()
                home.models.toggle_all()
            case "refresh":
                spawn(live.reread())
            case "sidebar":
                self._panes.toggle_sidebar()
                if pages.isHidden():  # the sidebar has the whole of a narrow window
                    self._sidebar.sessions.setFocus()
            case "panel":
                self._panes.toggle_panel()
            case "settings":
                self.open_settings("providers")
            case "projects" | "doctor":
                self.open_settings(command)
            case "add_provider":
                from picker.gui.settings.provider_gallery import ProviderGallery

                ProviderGallery(self._window, live)
            case "open_settings_file":
                open_in_editor(live.context.paths.settings)
            case "shortcuts":
                from picker.gui.dialogs.shortcuts import show_shortcuts

                show_shortcuts(self._window)
            case "demo":
                start_picker("--demo")
            case "quit":
                self.quit_asked.emit()

    def _open_next_waiting(self) -> None:
        waiting, page = [session.id for session in self._history.waiting], self._pages.page
        if not waiting:
            self.noticed.emit("No session needs you")
            return
        after = waiting.index(page.session.id) + 1 if page and page.session.id in waiting else 0
        self._panes.show_middle()
        self._pages.open_session(waiting[after % len(waiting)])

    def open_settings(self, page: str) -> None:
        from picker.gui.settings.dialog import SettingsDialog

        folder = self._pages.home.choice.project.folder
        SettingsDialog(self._window, self._live, folder, page, partial(self.run, "open_settings_file"))


def _is_for_home(command: str) -> bool:
    from picker.gui.commands import MENUS

    return command in ("worktree", "review") or any(command == each.name for each in MENUS["Model"])


def open_in_editor(path: Path) -> None:
    from PySide6.QtCore import QUrl
    from PySide6.QtGui import QDesktopServices

    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600, exist_ok=False)
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        raise PickerError(f"no program is set to open {path}")
