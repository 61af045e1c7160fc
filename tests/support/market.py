"""A vendor and a gateway on loopback, which list the models of a file in the form of models.dev."""

import calendar
import gzip
import json
import time
from pathlib import Path

from tests.support.home import LAB_KEY

WHOLE = Path(__file__).parents[3] / "shared/cases/models-dev-api.json.gz"


def _model(name, context, dollars, tools=True, released="2026-01-10"):
    return {
        "name": name,
        "tool_call": tools,
        "release_date": released,
        "modalities": {"input": ["text"], "output": ["text"]},
        "limit": {"context": context},
        "cost": {"input": dollars, "output": dollars * 5},
    }


SMALL = {
    "anthropic": {
        "claude-sonnet-4-6": _model("Claude Sonnet 4.6", 1_000_000, 3),
        "claude-haiku-4-5": _model("Claude Haiku 4.5", 200_000, 1),
    },
    "openrouter": {
        "anthropic/claude-sonnet-4.6": _model("Claude Sonnet 4.6", 1_000_000, 3.5),
        "anthropic/claude-haiku-4.5": _model("Claude Haiku 4.5", 200_000, 1.25),
        "acme/tiny": _model("Tiny", 32_000, 0.1),
        "acme/talker": _model("Talker", 400_000, 0.2, tools=False),
    },
}


def whole_market():
    described = json.loads(gzip.decompress(WHOLE.read_bytes()))
    return {name: described[name]["models"] for name in SMALL}


def _listed(model_id, model):
    cost = model.get("cost") or {}
    return {
        "id": model_id,
        "name": model["name"],
        "created": calendar.timegm(time.strptime(f"{model['release_date']}-01"[:10], "%Y-%m-%d")),
        "context_length": model["limit"]["context"],
        "pricing": {"prompt": cost["input"] / 1e6, "completion": cost["output"] / 1e6} if cost else None,
        "supported_parameters": ["tools"] * model["tool_call"] + ["reasoning"] * model.get("reasoning", 0),
        "architecture": {f"{way}_modalities": kinds for way, kinds in model["modalities"].items()},
    }


def serve_market(serve, market=SMALL):
    """The providers by name, and the settings that name them."""
    providers, settings = {}, ""
    for name, models in market.items():
        providers[name] = provider = serve([_listed(*pair) for pair in models.items()], key=LAB_KEY)
        provider.routes["/v1/key"] = {}
        settings += f'[providers.{name}]\nbase_url = "{provider.url}"\napi_key_env = "LAB_KEY"\n'
    return providers, settings
