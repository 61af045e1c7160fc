"""Homes with long lists in them."""

import json
import random
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.home import LAB_KEY, Home, lab_settings
from tests.support.provider import FakeProvider, Raw

BUNDLE = Path(__file__).parents[2] / "dist/picker/picker"
BUILDS = {"installed": [str(Path(sys.executable).with_name("picker"))]} | (
    {"bundled": [str(BUNDLE)]} if BUNDLE.exists() else {}
)
SIZES = (100, 1_000, 10_000)
_VENDORS = (
    "anthropic",
    "openai",
    "google",
    "x-ai",
    "deepseek",
    "qwen",
    "meta-llama",
    "mistralai",
    "nvidia",
    "z-ai",
)
_FAMILIES = (
    "claude",
    "gpt",
    "gemini",
    "grok",
    "coder",
    "llama",
    "mixtral",
    "nemotron",
    "glm",
    "phi",
    "command",
)
_KINDS = ("large", "small", "mini", "pro", "flash", "instruct", "sonnet", "preview", "turbo", "thinking")


def model_rows(count):
    """Rows as a gateway gives them, each with a name, a context and prices."""
    dice = random.Random(count)
    rows = []
    for number in range(count):
        family, kind = dice.choice(_FAMILIES), dice.choice(_KINDS)
        name = f"{family}-{dice.randint(1, 9)}.{dice.randint(0, 9)}-{kind}-{number:03x}"
        rows.append(
            {
                "id": f"{dice.choice(_VENDORS)}/{name}",
                "name": name.replace("-", " ").title(),
                "context_length": dice.choice((32_768, 128_000, 200_000, 1_000_000)),
                "pricing": {
                    "prompt": str(dice.randint(1, 500) / 1e8),
                    "completion": str(dice.randint(1, 2500) / 1e8),
                },
            }
        )
    return rows


@contextmanager
def world(size):
    """A home whose provider lists that many models, already cached."""
    provider = FakeProvider(key=LAB_KEY)
    rows = model_rows(size)
    provider.routes["/v1/models"] = Raw(json.dumps({"data": rows}).encode())
    with tempfile.TemporaryDirectory() as root:
        home = Home(root)
        home.provider, home.models = provider, [f"lab:{row['id']}" for row in rows]
        home.write(lab_settings(provider))
        home.context().refresh()
        yield home
    provider.stop()
