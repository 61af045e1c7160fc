"""Routes, aliases and hidden models."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from picker.catalog.tables import DIRECT
from picker.config.edits import membership, setting
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.layouts import laid_out, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import Action, button
from picker.gui.settings.forms import Card, drop_down, entry, icon_button, model_box, section, text_box
from picker.gui.settings.page import Page
from picker.state.overrides import override_problems

_MOST_HIDDEN_SHOWN = 100


class ModelsPage(Page):
    def __init__(self, sheet: Sheet, live: LiveSnapshot) -> None:
        super().__init__(sheet, live)
        snapshot = live.snapshot
        self.order, self.overrides = Card("No route is in use."), Card("None.")
        self.aliases, self.hidden = (
            Card("None of your own."),
            Card("None. Hide a model from its row in the list."),
        )
        self.overridden, self.route = (
            model_box(snapshot),
            drop_down({name: self._route_label(name) for name in self._routes()}),
        )
        self.alias, self.target = text_box(placeholder="fast"), model_box(snapshot)
        self.lay_out(
            section(
                "Route order",
                "A model runs on the first of these that serves it. Direct is its own provider.",
                self.order,
            ),
            section(
                "Route overrides",
                "Send one model another way.",
                self.overrides,
                self._adder("route_overrides", self.overridden, self.route),
            ),
            section(
                "Aliases",
                "Short names, accepted wherever a model is.",
                self.aliases,
                self._adder("aliases", self.alias, self.target),
            ),
            section("Hidden models", "They are in no list, but start when named.", self.hidden),
        )

    def state(self) -> object:
        return self.live.snapshot.settings, self._routes()

    def fill(self) -> None:
        snapshot = self.live.snapshot
        settings, order = snapshot.settings, list(snapshot.inventory.tables.route_priority)
        unused = [
            entry(
                self._route_label(name),
                "not in use",
                icon_button(f"Use {name}", "plus", self._ordering([*order, name])),
            )
            for name in self._routes()
            if name not in order
        ]
        self.order.set_rows([*(self._order_row(order, n) for n in range(len(order))), *unused])
        self.overrides.set_rows(
            self._pair_rows("route_overrides", settings.route_overrides, override_problems(snapshot))
        )
        self.aliases.set_rows(self._pair_rows("aliases", settings.aliases))
        self.hidden.set_rows(
            [
                entry(
                    model,
                    "",
                    icon_button(
                        f"Unhide {model}", "eye", self.saving(membership(("hidden_models",), model, False))
                    ),
                )
                for model in settings.hidden_models[-_MOST_HIDDEN_SHOWN:]
            ]
        )

    def _routes(self) -> list[str]:
        return [
            DIRECT,
            *(p.id for p in self.live.snapshot.providers.values() if p.preset.resells and p.is_wanted),
        ]

    def _route_label(self, name: str) -> str:
        return "Direct" if name == DIRECT else self.live.snapshot.label(name)

    def _ordering(self, order: list[str]) -> Action:
        return self.saving(setting({("route_priority",): order}))

    def _order_row(self, order: list[str], position: int) -> QWidget:
        name, others = order[position], order[:position] + order[position + 1 :]

        def moving(to: int) -> Action | None:
            return self._ordering([*others[:to], name, *others[to:]]) if 0 <= to < len(order) else None

        return entry(
            self._route_label(name),
            "",
            icon_button(f"Move {name} up", "arrow-up", moving(position - 1)),
            icon_button(f"Move {name} down", "arrow-down", moving(position + 1)),
            icon_button(f"Stop using {name}", "close", None if name == DIRECT else self._ordering(others)),
        )

    def _pair_rows(
        self, table: str, pairs: Mapping[str, str], problems: Mapping[str, str] = {}
    ) -> list[QWidget]:
        return [
            entry(
                f"{key}  →  {value}",
                problems.get(key, ""),
                icon_button(f"Remove {key}", "trash", self.saving(setting({(table, key): None}))),
                note_colour="danger",
            )
            for key, value in pairs.items()
        ]

    def _adder(self, table: str, key: QLineEdit, value: QLineEdit | QComboBox) -> QWidget:
        def add() -> None:
            chosen = value.currentData() if isinstance(value, QComboBox) else value.text().strip()
            if key.text().strip() and chosen:
                model = chosen if table == "aliases" else key.text().strip()
                self.save(setting({(table, key.text().strip()): chosen}), model)

        adding = button("Add", add)
        for control, part in ((key, "name"), (value, "value"), (adding, "add")):
            control.setAccessibleName(f"{table.replace('_', ' ')}: {part}")
        return laid_out(QWidget(), row((key, 1), (value, 1), adding, spacing=6))
