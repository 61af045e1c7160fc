"""A provider's declared models, and the form for what the person knows of one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from decimal import Decimal
from functools import partial
from typing import cast

from PySide6.QtWidgets import QLineEdit, QWidget

from picker.catalog.levels import LEVELS, Level
from picker.config.settings import DeclaredModel
from picker.errors import PickerError
from picker.gui.kit.layouts import Flow, column, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import button
from picker.gui.settings.forms import (
    Card,
    check_box,
    drop_down,
    entry,
    field,
    icon_button,
    lines_box,
    lines_in,
    text_box,
    text_in,
)
from picker.text import tokens

_AS_LISTED = "As listed"
_YES_OR_NO = {None: "Auto", "yes": "Yes", "no": "No"}
_MULTIPLES = {"": 1, "k": 1000, "m": 1_000_000}


class DeclaredModels(QWidget):
    """The lines name the models and their mappings. Their other facts are kept beside them, by id."""

    def __init__(self, sheet: Sheet, declared: Sequence[DeclaredModel], listed: Sequence[str]) -> None:
        super().__init__()
        self._sheet, self._listed = sheet, listed
        self._facts = {model.id: model for model in reversed(declared)}
        lines = (f"{m.id} = {m.mapped_to}" if m.mapped_to else m.id for m in declared)
        self.box = lines_box(lines, "my-deployment = openai:gpt-5.5")
        self._card = Card("")
        hint = "One a line. After “=”, the known model that it stands for."
        add = button(
            "Set a model’s context, prices or abilities", partial(self._edit, DeclaredModel("")), "link"
        )
        self.setLayout(column(field("Declared models", self.box, hint), self._card, Flow(add), spacing=6))
        self.box.textChanged.connect(self._show_facts)
        self._show_facts()

    def values(self) -> list[object]:
        """As the settings file has them."""
        tables = ({k: v for k, v in asdict(model).items() if v is not None} for model in self._models())
        return [table if len(table) > 1 else table["id"] for table in tables]

    def _models(self) -> list[DeclaredModel]:
        lines = ([part.strip() for part in line.partition("=")] for line in lines_in(self.box))
        return [
            replace(self._facts.get(name, DeclaredModel(name)), mapped_to=mapped_to or None)
            for name, _, mapped_to in lines
        ]

    def _show_facts(self) -> None:
        rows = [
            entry(model.id, said, icon_button(f"Edit {model.id}", "edit", partial(self._edit, model)))
            for model in self._models()
            if (said := _in_words(model))
        ]
        self._card.set_rows(rows)
        self._card.setVisible(bool(rows))

    def _edit(self, model: DeclaredModel) -> None:
        ModelFactsForm(self._sheet, model, self._listed, self._facts.get, self._take)

    def _take(self, model: DeclaredModel) -> None:
        self._facts[model.id] = model
        if model.id not in (declared.id for declared in self._models()):
            self.box.appendPlainText(model.id)
        self._show_facts()
        self._sheet.present()


class ModelFactsForm(Sheet):
    def __init__(
        self,
        parent: QWidget,
        model: DeclaredModel,
        listed: Sequence[str],
        earlier: Callable[[str], DeclaredModel | None],
        take: Callable[[DeclaredModel], None],
    ) -> None:
        super().__init__(parent, model.id or "A model’s facts", 460)
        self._earlier, self._take = earlier, take
        self.model = text_box(model.id, "Its id, as the provider spells it", listed)
        self.name, self.context, self.max_output, self.input_price, self.output_price = (
            text_box(None, _AS_LISTED) for _ in range(5)
        )
        self.tools, self.vision, self.reserved = (drop_down(_YES_OR_NO) for _ in range(3))
        self.own_levels = check_box("Say which it takes", False)
        self.levels = {level: check_box(level, False) for level in LEVELS}
        self._level_boxes = Flow(*self.levels.values(), gap=14)
        model_field = field("Model", self.model)
        self.body.addWidget(model_field)
        model_field.setVisible(not model.id)
        self.body.addWidget(field("Name", self.name))
        for fields in (
            (field("Context, in tokens", self.context), field("Longest answer", self.max_output)),
            (
                field("Input, $ per million", self.input_price),
                field("Output, $ per million", self.output_price),
            ),
            (field("Tools", self.tools), field("Vision", self.vision), field("Reserved", self.reserved)),
        ):
            self.body.addLayout(row(*((part, 1) for part in fields), spacing=10))
        self.body.addWidget(field("Thinking levels", self.own_levels))
        self.body.addWidget(self._level_boxes)
        self.add_button("Cancel", self.reject)
        self.save = self.add_button("Done", lambda: self.attempt(self._finish), primary=True)
        self._show(model)
        self.own_levels.toggled.connect(self._levels_toggled)
        self.model.textChanged.connect(self._model_named)
        self.present()
        (self.context if model.id else self.model).setFocus()

    def _model_named(self, name: str) -> None:
        if model := self._earlier(name.strip()):
            self._show(model)

    def _levels_toggled(self, is_on: bool) -> None:
        self._level_boxes.setVisible(is_on)
        self.present()

    def _show(self, model: DeclaredModel) -> None:
        self.name.setText(model.name or "")
        for box, number in (
            (self.context, model.context_window),
            (self.max_output, model.max_output),
            (self.input_price, model.input_price),
            (self.output_price, model.output_price),
        ):
            box.setText("" if number is None else f"{Decimal(str(number)):f}")
        for choice, flag in (
            (self.tools, model.tools),
            (self.vision, model.vision),
            (self.reserved, model.system_only),
        ):
            choice.setCurrentIndex([None, True, False].index(flag))
        self.own_levels.setChecked(model.thinking_levels is not None)
        self._level_boxes.setVisible(model.thinking_levels is not None)
        for level, tick in self.levels.items():
            tick.setChecked(level in (model.thinking_levels or ()))

    async def _finish(self) -> None:
        name = text_in(self.model)
        if not name or "=" in name:
            raise PickerError("Say which model this is, by its id.")
        tools, vision, reserved = (
            [None, True, False][c.currentIndex()] for c in (self.tools, self.vision, self.reserved)
        )
        levels = [cast(Level, level) for level, tick in self.levels.items() if tick.isChecked()]
        self._take(
            DeclaredModel(
                name,
                system_only=reserved,
                name=text_in(self.name),
                context_window=_count_in(self.context),
                max_output=_count_in(self.max_output),
                input_price=_price_in(self.input_price),
                output_price=_price_in(self.output_price),
                tools=tools,
                vision=vision,
                thinking_levels=levels if self.own_levels.isChecked() else None,
            )
        )


def _count_in(box: QLineEdit) -> int | None:
    if not (typed := text_in(box)):
        return None
    digits = re.sub(r"(?<=\d)[,\s_](?=\d{3}(\D|$))", "", typed.lower())
    # A fraction needs its "k" or "m": to some, 128.000 is 128000.
    found = re.fullmatch(r"([0-9]{1,10}|[0-9]{1,4}\.[0-9]+(?= ?[km])) ?([km]?)", digits)
    if not (found and (count := int(Decimal(found[1]) * _MULTIPLES[found[2]]))):
        raise PickerError(f"{box.accessibleName()}: give a number such as 128000 or 128k.")
    return count


def _price_in(box: QLineEdit) -> float | None:
    if not (typed := text_in(box)):
        return None
    if not re.fullmatch(r"\$? ?[0-9]{,6}\.?[0-9]{1,12}", typed):
        raise PickerError(f"{box.accessibleName()}: give a number such as 0.60.")
    return float(typed.lstrip("$"))


def _in_words(model: DeclaredModel) -> str:
    flags = {"tools": model.tools, "vision": model.vision}
    prices = {"in": model.input_price, "out": model.output_price}
    said = [
        model.name,
        model.context_window and f"{tokens(model.context_window)} context",
        model.max_output and f"{tokens(model.max_output)} answer",
        *(f"${price:g} {side}" for side, price in prices.items() if price is not None),
        *(name if flag else f"no {name}" for name, flag in flags.items() if flag is not None),
        model.thinking_levels is not None and (", ".join(model.thinking_levels) or "no thinking"),
        model.system_only is not None and ("reserved" if model.system_only else "not reserved"),
    ]
    return " · ".join(str(part) for part in said if part)
