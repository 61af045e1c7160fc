"""The demo's guide: five things to try, each one click away."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from picker.agents.registry import ABILITIES
from picker.demo.home import sample_folder
from picker.gate.request import Request
from picker.gui.home.page import Home
from picker.gui.kit.layouts import Flow, column, laid_out
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.widgets import button, frame, label
from picker.gui.threads import spawn

_QUESTION = "Which models can run?"


def make_tour(
    home: Home, show_home: Callable[[], object], launch_request: Callable[[Request], object]
) -> QWidget:
    live = home.choice.live

    def type_search(text: str) -> None:
        show_home()
        home.models.search.setFocus()
        home.models.search.setText(text)

    def reload() -> None:
        from picker.config.edits import setting

        type_search("")
        is_declared = bool(live.snapshot.settings.providers["demo"].models)
        models = None if is_declared else [{"id": "echo-new", "name": "Just added to config.toml"}]
        spawn(live.edit(setting({("providers", "demo", "models"): models})))

    def launch(model: str) -> None:
        type_search(model)
        if not home.composer.prompt.text():
            home.composer.prompt.setPlainText(_QUESTION)
        home.launched.emit()

    def run_agent(name: str) -> None:
        """Headless, since on a new home an agent's terminal would begin with its own set-up."""
        folder = str(sample_folder(live.context.env))
        launch_request(
            Request(model="demo:echo-coder", agent=name, project=folder, prompt="Say hello", headless=True)
        )

    def offer_agents() -> None:
        open_menu(agents, (Item(it.label, partial(run_agent, name)) for name, it in ABILITIES.items()))

    agents = button("5  Run any agent", offer_agents)
    steps = {
        "1  Search": lambda: type_search("ech lg"),
        "2  Edit the settings": reload,
        "3  Mistype a model": lambda: launch("echo-lagre"),
        "4  Chat": lambda: launch("echo-large"),
    }
    text = (
        "Demo. Picker runs any of five agents on any provider, with a receipt. "
        "These models only echo, their prices are made up, and nothing here is kept."
    )
    buttons = Flow(*(button(name, step) for name, step in steps.items()), agents)
    return laid_out(
        frame("banner"), column(label(text, "strong", wrap=True), buttons, margins=(12, 10, 12, 10))
    )
