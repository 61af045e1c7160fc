"""The page that the window opens on: the composer above the list."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from picker.agents.registry import AGENT_NAMES, READ_ONLY_AGENTS
from picker.gui.data.choice import Choice
from picker.gui.data.saved_state import SavedState, most_recent
from picker.gui.home.composer import Composer
from picker.gui.home.model_list import ModelList
from picker.gui.kit.layouts import Flow, column
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.widgets import Chip, button, on_click, rule
from picker.state.snapshot import ALL_ABILITIES
from picker.system.files import expand_home
from picker.text import dollars

if TYPE_CHECKING:
    from picker.gui.home.welcome import Welcome


class Home(QWidget):
    launched = Signal()
    asked = Signal(str)  # the name of one of the window's commands

    def __init__(self, choice: Choice, saved_state: SavedState) -> None:
        super().__init__()
        self.choice = choice
        self._saved_state = saved_state
        self.welcome: Welcome | None = None
        self.project = Chip("Project", "folder", self._open_projects)
        self.agent = Chip("Agent", "terminal", self._open_agents)
        self.options = Chip("Launch options", "more", self._open_options, widest=280)
        self.composer = Composer(
            choice, "What do you want to do?", [self.project, self.agent], [self.options], 2
        )
        self.review = button("Review plan", partial(self.asked.emit, "review"), "link")
        self.composer.beside_plan.insertWidget(1, self.review)
        self.presets = Flow()
        self._preset_chips: dict[str, Chip] = {}
        self.models = ModelList(choice, saved_state)
        top = column(self.composer, self.presets, margins=(16, 14, 16, 8), spacing=6)
        self.setLayout(column(top, rule(), (self.models, 1), spacing=0))

        self.composer.sent.connect(self.launched)
        self.composer.cure_asked.connect(self.models.table.acted)
        self.models.entered.connect(self.launched)
        self.models.table.compared = []
        choice.confirmed.connect(self.launched)
        on_click(self.composer.model, self.focus_search)
        choice.changed.connect(self._show_choice)
        for signal in (
            self.models.rows_changed,
            self.models.search.textChanged,
            choice.live.changed,
            choice.live.progressed,
        ):
            signal.connect(self._show_welcome_if_empty)
        self._show_choice()
        self._show_welcome_if_empty()

    def focus_search(self) -> None:
        self.models.search.setFocus()
        self.models.search.selectAll()

    def open_folder(self, folder: str, project: str | None = None) -> None:
        self._saved_state.folder = folder
        self._saved_state.recent_folders = most_recent(folder, self._saved_state.recent_folders)
        self.choice.move_to(Path(folder), project)

    def browse(self) -> None:
        from picker.gui.kit.folders import choose_folder

        choose_folder(self, str(self.choice.project.folder), self.open_folder)

    def toggle_worktree(self) -> None:
        if self.choice.takes_worktree:
            self.choice.update(worktree=not self.choice.worktree)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_choice()

    def _show_choice(self) -> None:
        choice, request = self.choice, self.choice.request
        project = choice.project
        self.project.set_value(project.name or project.folder.name or str(project.folder))
        agent = ALL_ABILITIES[choice.preview.agent].label
        # "Auto: Claude Code" would be cut short, and take the room that the model's name needs.
        self.agent.set_value(agent if request.agent else f"Auto: {agent.split()[0]}")
        set_options = {
            "worktree": choice.worktree,
            "read-only": request.read_only,
            choice.payer or "": choice.payer,
            dollars(request.budget or 0): request.budget,
        }
        self.options.set_value(", ".join(name for name, is_set in set_options.items() if is_set))
        self.composer.chips.arrange()
        if list(self._preset_chips) != list(project.rules.presets):
            self._preset_chips = {name: self._preset_chip(name) for name in project.rules.presets}
            self.presets.set_parts(self._preset_chips.values())
        for name, chip in self._preset_chips.items():
            chip.setChecked(name == request.preset)
        self.presets.setVisible(bool(project.rules.presets))
        self.review.setVisible(choice.preview.plan is not None and not self.composer.is_narrow)

    def _preset_chip(self, name: str) -> Chip:
        chip = Chip("Preset", "bolt", partial(self._toggle_preset, name), plain=True)
        chip.setCheckable(True)
        chip.set_value(name)
        return chip

    def _toggle_preset(self, name: str) -> None:
        self.models.search.clear()
        self.choice.toggle_preset(name)
        self.composer.prompt.setFocus()

    def _show_welcome_if_empty(self) -> None:
        is_empty = self.models.table.count() == 0 and not self.models.table.rows.rows
        if is_empty and self.welcome is None:
            from picker.gui.home.welcome import Welcome

            self.welcome = Welcome(self.choice.live)
            self.welcome.asked.connect(self.asked)
            self.welcome.cure_asked.connect(self.models.table.acted)
            self.models.add_placeholder(self.welcome)
        if self.welcome:
            self.welcome.setVisible(is_empty)
            self.models.table.setVisible(not is_empty)
            if is_empty:
                self.welcome.refresh()

    def _open_projects(self) -> None:
        current = self.choice.project
        registered = {
            name: str(expand_home(rules.path or ""))
            for name, rules in self.choice.live.snapshot.settings.projects.items()
        }
        items: list[Item | None] = [
            Item(name, partial(self.open_folder, folder, name), name == current.name)
            for name, folder in registered.items()
        ]
        items.append(None)
        for folder in most_recent(str(current.folder), self._saved_state.recent_folders):
            if folder not in registered.values():
                shown = folder.replace(str(Path.home()), "~", 1)
                items.append(Item(shown, partial(self.open_folder, folder), folder == str(current.folder)))
        items += [
            None,
            Item("Choose a folder…", self.browse),
            Item("Projects and presets…", partial(self.asked.emit, "projects")),
        ]
        open_menu(self.project, items)

    def _open_agents(self) -> None:
        chosen, snapshot = self.choice.request.agent, self.choice.live.snapshot
        items = [
            Item("Auto: whichever can run the model", partial(self._choose_agent, None), chosen is None),
            None,
        ]
        for name in AGENT_NAMES:
            note = "" if name in snapshot.inventory.installed else " (not installed)"
            items.append(
                Item(ALL_ABILITIES[name].label + note, partial(self._choose_agent, name), name == chosen)
            )
        open_menu(self.agent, items)

    def _choose_agent(self, agent: str | None) -> None:
        self._saved_state.agent = agent or ""
        # A model string's own prefix would clash with the agent that is now named.
        self.choice.update(agent=agent, model=self.choice.model_id or self.choice.request.model)

    def _ask_for_budget(self) -> None:
        from picker.gui.home.budget import BudgetDialog

        BudgetDialog(self, self.choice.request.budget, lambda budget: self.choice.update(budget=budget))

    def _open_options(self) -> None:
        request, update = self.choice.request, self.choice.update
        payers = {
            None: "Pay as the settings say",
            "login": "Pay with the agent’s login",
            "key": "Pay with the provider’s key",
        }
        items = [
            Item("Review the plan…", partial(self.asked.emit, "review")),
            None,
            Item("In a new git worktree", self.toggle_worktree, self.choice.worktree)
            if self.choice.takes_worktree
            else Item("In a new git worktree (not for a chat)", None, False),
            Item(
                f"Read-only ({READ_ONLY_AGENTS})",
                partial(update, read_only=not request.read_only),
                request.read_only,
            ),
            Item(
                f"Budget: {dollars(request.budget)}…" if request.budget else "Set a budget…",
                self._ask_for_budget,
                bool(request.budget),
            ),
            None,
            *(
                Item(text, partial(update, payer=payer), payer == self.choice.payer)
                for payer, text in payers.items()
            ),
        ]
        open_menu(self.options, items)
