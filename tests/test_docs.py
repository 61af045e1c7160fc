"""The manual's tables and examples say what the code does."""

import dataclasses
import re
from pathlib import Path

from picker.config import settings
from picker.errors import STATUSES
from picker.providers.presets import COMPATIBLE, PRESETS

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text("utf-8")


def test_the_examples_load_and_every_setting_is_described(home):
    text = page("settings.md")
    home.write(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    home.policy.parent.mkdir(parents=True)
    home.policy.write_text(re.search(r"```json\n(.*?)```", text, re.DOTALL)[1])
    snapshot = home.context().snapshot()
    assert (snapshot.policy.state, list(snapshot.settings.projects)) == ("enforced", ["shop"])
    shapes = (shape for shape in vars(settings).values() if dataclasses.is_dataclass(shape))
    for field in (field for shape in shapes for field in dataclasses.fields(shape)):
        assert re.search(rf"`\[?{field.name}[`.]", text), field.name


def test_every_code_and_preset_is_in_its_table():
    for code, status in STATUSES.items():
        assert re.search(rf"^\| {status} \|[^|]*`{code}`", page("refusals.md"), re.MULTILINE), code
    for preset in (preset for preset in PRESETS.values() if preset.id != COMPATIBLE):
        row = re.search(rf"^\| `{preset.id}` \|.*", page("providers.md"), re.MULTILINE)[0]
        assert f"| {', '.join(preset.bases)} |" in row and all(name in row for name in preset.key_variables)
