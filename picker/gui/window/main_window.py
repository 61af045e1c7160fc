"""The main window, which puts the panes together and passes word between them."""

import os
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from picker.agents.registry import AGENT_NAMES
from picker.catalog.abilities import CHAT
from picker.config.settings import Settings
from picker.gate.plan import Plan
from picker.gate.request import Request
from picker.gui.data.choice import Choice
from picker.gui.data.history import History
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.data.running_chats import RunningChats
from picker.gui.data.saved_state import SavedState, most_recent, write_state
from picker.gui.home.page import Home
from picker.gui.kit.banner import Banner
from picker.gui.kit.input_guard import guard_of
from picker.gui.kit.layouts import column, laid_out, row, set_tab_order
from picker.gui.kit.theme import apply_theme, font, scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, frame, on_click, rule
from picker.gui.panel.side_panel import SidePanel
from picker.gui.sessions.sidebar import Sidebar
from picker.gui.threads import CoalescedJob, collect_everything, in_background, spawn
from picker.gui.window import row_actions
from picker.gui.window.actions import Actions, open_in_editor
from picker.gui.window.launcher import Launcher, LaunchInput
from picker.gui.window.pages import Pages
from picker.gui.window.panes import Panes
from picker.gui.window.status_bar import StatusBar
from picker.state.context import Context
from picker.state.projects import lost_projects, project_at
from picker.validation import validated

if TYPE_CHECKING:
    from picker.gui.window.tray import Tray
    from picker.sessions.pending import PendingSession
    from picker.store.proposals import StoredProposal

_SAVE_MILLISECONDS = 400
_FRAME = QSize(16, 56)  # room for the title bar and borders, whose size is not known until they are drawn


class Window(QMainWindow):
    quit_asked = Signal()

    def __init__(self, context: Context, folder: str | None = None, *, demo: bool = False) -> None:
        QApplication.setFont(font())  # before any widget takes its own from it
        super().__init__()
        self.setWindowTitle("Picker (demo)" if demo else "Picker")
        self._state_file = context.paths.data / "window.json"
        self.saved_state = saved_state = SavedState.load(self._state_file)
        self.live = live = LiveSnapshot(context, self)
        self.history = History(live, self)
        self.chats = RunningChats(live, self)
        self.launcher = Launcher(live, self.chats, self)
        self.home = Home(self._first_choice(folder), saved_state)
        self.home.composer.prompt.setPlainText(saved_state.prompt)
        self.tray: Tray | None = None
        self._is_first_run = not demo and not self._state_file.exists()
        self._save_state, self._tidy_drafts = CoalescedJob(self.save_state), CoalescedJob(self._drop_drafts)
        self.sidebar, self.panel = (
            Sidebar(self.history, saved_state),
            SidePanel(self.home.choice, saved_state),
        )
        self.file_problem, self.error, self.greeting = Banner(), Banner(closable=True), Banner(closable=True)
        self.status = StatusBar(
            self.history, lambda: self._actions.open_settings("general"), partial(self.run, "usage")
        )
        self._lay_out(demo)
        self._actions = Actions(self, self.history, self.pages, self.panes, self.sidebar)
        self._connect()
        self.setMinimumSize(390, 480)
        if not self.restoreGeometry(QByteArray.fromBase64(saved_state.geometry.encode())):
            self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(scaled(1280), scaled(780))))
        self._show_file_problems()
        self.follow_theme()
        self.home.composer.prompt.setFocus()

    def start(self, *, read_login_shell: bool = False) -> Coroutine[Any, Any, None]:
        """All that can wait until the window has been painted.

        The sidebar and the menu's shortcuts come at once, since keys may be waiting when the event loop begins.
        """
        from picker.gui.commands import Menu

        self.sidebar.start()
        on_click(self.menu_button, partial(Menu(self, self.run).open, self.menu_button))
        return self._load(read_login_shell)

    async def _load(self, read_login_shell: bool) -> None:
        from picker.gui.window.tray import Tray

        self.tray = Tray(self, self.live, self.history)
        self.tray.window_asked.connect(self.summon)
        self.tray.session_opened.connect(self.pages.open_session)
        self.tray.quit_asked.connect(self.ask_to_quit)
        self.home.models.start()
        self.panel.start()
        self.history.reload()
        await self.live.start(read_login_shell=read_login_shell)
        if self._is_first_run and await in_background(lambda: bool(self.live.snapshot.offer().models)):
            from picker.gui.home.welcome import greeting

            self.greeting.say(greeting(self.live.snapshot))
        # So that the first save does not wait for pydantic to load.
        await in_background(validated, Settings, {})

    def summon(self, folder: str | None = None, session_id: str | None = None) -> None:
        if folder:
            self.pages.show_home()
            self.home.open_folder(folder)
        if session_id:
            self.pages.open_session(session_id, answer_waiting=True)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.pages.focus_page()

    def ask_to_quit(self) -> None:
        """Agents go on in their terminals, but a chat is answered by this process."""
        if not self.chats.running:
            self.quit_asked.emit()
            return
        from picker.gui.dialogs.confirm import confirm

        async def quit_anyway() -> None:
            self.quit_asked.emit()

        self.summon()
        count = len(self.chats.running)
        text = f"{'A chat is' if count == 1 else f'{count} chats are'} still answering. What has arrived is kept."
        confirm(self, "Quit, and cut the answer short?", text, "Quit", quit_anyway)

    def act(self, action: str, subject: str, then: Callable[[], object] = lambda: None) -> None:
        row_actions.act(self, self.pages.choice, action, subject, then)

    def run(self, command: str) -> None:
        self._actions.run(command)

    def launch(self, *, review: bool = False) -> None:
        choice, prompt = self.home.choice, self.home.composer.prompt
        attempt = LaunchInput(
            self.home.composer.with_files(choice.launch_request(prompt.text())),
            choice.project,
            choice.preview.plan,
            on_sent=self._clear_home,
        )
        if review:
            self.launcher.review(attempt)
        else:
            self.launcher.launch(attempt)

    async def save_state(self) -> None:
        saved_state = self.saved_state
        saved_state.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.pages.note_unsent()
        if problem := await in_background(write_state, self._state_file, saved_state.encoded()):
            self.status.say(problem)

    def follow_theme(self) -> None:
        apply_theme(self.live.snapshot.settings.theme)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.tray and self.tray.can_hold_the_window:
            self._save_state()
        else:
            event.setAccepted(not self.chats.running)
            self.ask_to_quit()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        set_tab_order(self)  # now, since pages come and go
        return super().focusNextPrevChild(forwards)

    def showEvent(self, event: QShowEvent) -> None:
        guard_of(self)

    def hideEvent(self, event: QHideEvent) -> None:
        QTimer.singleShot(100, self, collect_everything)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.live.focus_gained()

    def _first_choice(self, folder: str | None) -> Choice:
        saved_state, settings = self.saved_state, self.live.snapshot.settings
        # A desktop icon starts Picker in the root folder, which is nobody's project.
        candidates = (
            folder,
            saved_state.folder,
            Path.cwd() if Path.cwd().parent != Path.cwd() else None,
            Path.home(),
        )
        # pathlib would raise for a folder that may not be entered, or a name that is too long.
        place = Path(next((path for path in candidates if path and os.path.isdir(path)), Path.cwd()))  # noqa: PTH112
        saved_state.folder, saved_state.recent_folders = (
            str(place),
            most_recent(str(place), saved_state.recent_folders),
        )
        rules = project_at(settings, place).rules
        agent = rules.agent or (
            saved_state.agent if saved_state.agent in AGENT_NAMES and not rules.model else None
        )
        return Choice(
            self.live, self, place, Request(model=rules.model or settings.default_model, agent=agent)
        )

    def _lay_out(self, demo: bool) -> None:
        banners: list[QWidget] = [self.file_problem, self.error, self.greeting]
        if demo:
            from picker.gui.window.tour import make_tour

            banners.append(make_tour(self.home, partial(self.run, "new"), self._launch_request))
        self.pages = Pages(self.live, self.saved_state, self.chats, self.home, banners)
        self.panes = Panes(self.sidebar, self.pages, self.panel, self.saved_state)
        self.menu_button = Chip("Menu", "menu")
        self.waiting = Chip("Next that needs you", "alert", partial(self.run, "next_waiting"), plain=True)
        self.waiting.hide()
        toolbar = row(
            Chip("Sidebar", "panel-left", self.panes.toggle_sidebar),
            (ElidedLabel(self.windowTitle(), "text", 13, 600), 1),
            self.waiting,
            Chip("Usage", "chart", partial(self.run, "usage")),
            Chip("Settings", "settings", partial(self.run, "settings")),
            Chip("Details and tool result", "panel-right", self.panes.toggle_panel),
            self.menu_button,
            margins=(8, 5, 8, 5),
            spacing=4,
        )
        whole = column(
            laid_out(frame("bar"), toolbar), rule(), (self.panes, 1), rule(), self.status, spacing=0
        )
        self.setCentralWidget(laid_out(QWidget(), whole))

    def _connect(self) -> None:
        home, sidebar = self.home, self.sidebar
        self._actions.stop_asked.connect(self.launcher.cancel)
        self._actions.review_asked.connect(partial(self.launch, review=True))
        self._actions.quit_asked.connect(self.ask_to_quit)
        self._actions.noticed.connect(self.status.say)
        home.launched.connect(self.launch)
        home.asked.connect(self.run)
        home.models.table.acted.connect(self.act)
        sidebar.asked.connect(self.run)
        sidebar.session_opened.connect(self.pages.open_session)
        sidebar.left.connect(self._leave_sidebar)
        self.history.changed.connect(self._show_waiting)
        self.pages.page_changed.connect(self._page_changed)
        for signal in (self.history.changed, self.pages.page_changed):
            signal.connect(self._tidy_drafts)
        sidebar.proposal_opened.connect(lambda proposal: spawn(self._open_proposal(proposal)))
        self.launcher.started.connect(self._started)
        home.models.tried.connect(partial(self.launcher.compare, home))
        self.launcher.compared.connect(self.pages.open_comparison)
        self.launcher.busy_changed.connect(
            lambda busy: home.composer.set_button("Checking…" if busy else "Launch", enabled=not busy)
        )
        self.launcher.cure_asked.connect(self.act)
        self.live.changed.connect(self._show_file_problems)
        self.live.settings_reloaded.connect(self.follow_theme)
        self.live.shell_failed.connect(self.error.say)
        QApplication.styleHints().colorSchemeChanged.connect(self.follow_theme)
        self._saving = QTimer(self, singleShot=True, interval=_SAVE_MILLISECONDS)
        self._saving.timeout.connect(self._save_state)
        home.composer.prompt.textChanged.connect(self._saving.start)
        home.composer.prompt.textChanged.connect(self.launcher.warm_up)

    def _show_file_problems(self) -> None:
        from_file = self.live.snapshot.problems
        if not from_file:
            lost = lost_projects(self.live.snapshot.settings).values()
            if self.live.snapshot.settings.route_overrides and not lost:
                spawn(self._show_override_problem())
                return
            settings = self.live.context.paths.settings
            self.file_problem.say("\n".join(lost), "", "Open", partial(open_in_editor, settings))
            return
        problem, is_blocked = from_file[0], self.live.snapshot.policy.state == "blocked"
        effect = (
            "Everything is denied until it can be read."
            if is_blocked
            else "Nothing changes until it is corrected."
        )
        self.file_problem.say(f"{problem}\n{effect}", "danger", "Open", partial(open_in_editor, problem.path))

    async def _show_override_problem(self) -> None:
        """Its model leaves the list, so no row can say why."""
        from picker.state.overrides import override_problems

        snapshot = self.live.snapshot
        problems = await in_background(override_problems, snapshot)
        if snapshot is self.live.snapshot:
            key, problem = next(iter(problems.items()), ("", ""))
            self.file_problem.say(problem, "", "Remove the override", partial(self.act, "unroute", key))

    def _launch_request(self, request: Request) -> None:
        project = project_at(self.live.snapshot.settings, Path(request.project or ""))
        self.launcher.launch(LaunchInput(replace(request, project=None), project))

    def _resume(self, request: Request, shown: Plan | None, on_sent: Callable[[str | None], object]) -> None:
        if page := self.pages.page:
            self.launcher.launch(
                LaunchInput(request, page.choice.project, shown, page.session.id, page.plan, on_sent)
            )

    def _clear_home(self, sent: str | None) -> None:
        self.home.composer.clear_if_sent(sent)
        self.home.models.end_launch()

    def _started(self, pending: "PendingSession") -> None:
        plan = pending.plan
        self.greeting.hide()
        if plan.model:
            self.saved_state.recent_models = most_recent(plan.model, self.saved_state.recent_models)
        self._saving.start()
        if plan.agent != CHAT and not plan.headless:
            self.home.models.rebuild()  # with its new recent model
            self.status.say(f"Launched {self.live.snapshot.inventory.agents[plan.agent].label} in a terminal")
            return
        self.pages.open_session(pending.id)

    def _page_changed(self) -> None:
        page = self.pages.page
        if page:
            page.resumed.connect(self._resume)
            page.launched_again.connect(self._launch_request)
            page.acted.connect(self.act)
            page.composer.prompt.textChanged.connect(self._saving.start)
        if self.home.isHidden():
            self.greeting.hide()
        self.panel.follow(self.pages.choice)
        self.sidebar.mark(page.session.id if page else None)
        # What an agent has done needs the room more than its model's facts do.
        self.panes.fold_panel(bool(self.pages.other or (page and page.agent_view)))
        if page is None or not (self.sidebar.sessions.hasFocus() or self.sidebar.search.hasFocus()):
            self._leave_sidebar()

    def _leave_sidebar(self) -> None:
        self.panes.show_middle()
        self.pages.focus_page()
        page = self.pages.page
        if page and not page.agent_view and (word := self.sidebar.found_word(page.session.id)):
            page.find_words(word)

    async def _drop_drafts(self) -> None:
        if await self.pages.forget_deleted(self.history.index.by_id):
            self._save_state()

    def _show_waiting(self) -> None:
        count = len(self.history.waiting)
        self.waiting.set_value(f"{count} need{'s' * (count == 1)} you", "warning")
        self.waiting.setVisible(bool(count))

    async def _open_proposal(self, proposal: "StoredProposal") -> None:
        from picker.gui.dialogs.approval import ApprovalDialog
        from picker.tasks.approvals import review

        ApprovalDialog(self, self.live.context, await in_background(review, self.live.context, proposal))
