"""The pipeline against outputs recorded from coder/xum, one test a case."""

import json
import os
import re
from pathlib import Path

import pytest

from picker.catalog.enrichment import Enricher
from picker.catalog.facts import Facts
from picker.catalog.selection import select
from picker.catalog.tables import Credentials, Gateway, ListedIds, Policy, ProviderState, Tables

CASES = Path(os.environ.get("PARITY_CASES") or Path(__file__).parents[2] / "shared/cases/pipeline.json")
if not CASES.exists():
    pytest.skip(f"no parity vectors at {CASES}; name a file with PARITY_CASES", allow_module_level=True)
VECTORS = json.loads(CASES.read_bytes())
HEADER = VECTORS["header"]


class CoderCatalog(ListedIds):
    """Coder also remembers the models that were removed, even while its list is unknown."""

    def __init__(self, state, declared):
        super().__init__({*state.get("discoveredModels", ()), *declared})
        self.is_known = "discoveredModels" in state
        self.removed = state.get("removedModels", ())

    def find(self, model):
        if model in self.removed:
            return None
        return super().find(model) if self.is_known else model


class CopilotCatalog(ListedIds):
    """Copilot equates dotted Claude versions in both directions, and is sent the id as it was asked for."""

    def __init__(self, declared):
        super().__init__({self.undotted(model) for model in declared})

    @staticmethod
    def undotted(model):
        return re.sub(r"(?<=\d)\.(?=\d)", "-", model) if model.startswith("claude-") else model

    def find(self, model):
        return model if super().find(self.undotted(model)) else None


def coder_target(state, model):
    instance, slash, rest = model.partition("/")
    instances = [*state.get("additionalProviders", ()), *state.get("discoveredProviders", ())]
    kind = next((known["type"] for known in instances if known["name"] == instance), instance)
    rule = HEADER["coderInstanceTypes"].get(kind) if slash else None
    if rule == "same":
        return f"{kind}:{rest}"
    return rest.replace("/", ":", 1) if rule == "vendor" and "/" in rest else None


def openai_models(flag):
    return {b["id"].removeprefix("openai:") for b in HEADER["builtins"] if b[flag]}


def provider_state(name, state):
    mappings = {}
    for entry in state.get("models", ()):
        entry = {"id": entry} if isinstance(entry, str) else entry
        model = entry["id"].strip()
        target = entry.get("mappedToModel") or (coder_target(state, model) if name == "coder" else None)
        mappings.setdefault(model, target)
    rule = HEADER["gateways"].get(name, {}).get("catalog")
    catalog = None
    if rule == "discovered":
        catalog = CoderCatalog(state, mappings)
    elif rule == "listed" and mappings:
        catalog = CopilotCatalog(mappings)
    credentials = Credentials(
        state.get("apiKeySet", False),
        state.get("codexOauthSet", False),
        openai_models("oauthAllowed"),
        openai_models("oauthRequired"),
    )
    return ProviderState(
        enabled=state.get("isEnabled", False),
        configured=state.get("isConfigured", False),
        models=list(mappings),
        mappings=mappings,
        catalog=catalog,
        credentials=credentials if name == "openai" else None,
    )


def tables_for(given):
    providers = given["providers"]
    access = (given["policy"] or {}).get("providerAccess")
    return Tables(
        providers=None if providers is None else {n: provider_state(n, s) for n, s in providers.items()},
        gateways={
            name: Gateway(
                {origin: origin for origin in gateway["origins"]},
                gateway["separator"],
                {origin: origin for origin in gateway["canonicalOrigins"]},
                gateway["listsModels"],
            )
            for name, gateway in HEADER["gateways"].items()
        },
        builtins={b["id"]: Facts(levels=tuple(b["thinkingLevels"])) for b in HEADER["builtins"]},
        aliases={alias: b["id"] for b in HEADER["builtins"] for alias in b["aliases"]},
        hidden=set(given["hidden"]),
        route_priority=tuple(given["routePriority"]),
        route_overrides=given["routeOverrides"],
        policy=None if access is None else Policy({a["id"]: a["allowedModels"] for a in reversed(access)}),
        default_levels=tuple(HEADER["defaultThinkingLevels"]),
    )


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_pipeline_matches(case):
    tables = tables_for(case["input"])
    routes = select(tables).routes
    result = {
        "selectable": [[model_id, route.provider, route.model] for model_id, route in routes.items()],
        "catalog": None,
        "skipped": None,
    }
    if tables.providers is not None:
        entries, skipped = Enricher(tables).enrich(routes)
        result["catalog"] = [[e.id, list(e.aliases), list(e.levels)] for e in entries.values()]
        result["skipped"] = [[model_id, reason.code] for model_id, reason in skipped.items()]
    assert result == case["expected"]
