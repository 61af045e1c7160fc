"""The pipeline against outputs recorded from coder/xum, one test a case.

Routing, selection and enrichment are Picker's own. What only Xum has is supplied here as tables.
"""

import json
import os
import re
from pathlib import Path

import pytest

from picker.catalog.enrichment import Enricher
from picker.catalog.facts import Facts
from picker.catalog.levels import DEFAULT_LEVELS
from picker.catalog.selection import select
from picker.catalog.tables import Gateway, ListedIds, Policy, ProviderState, Tables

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


class XumGateway(Gateway):
    """Bedrock joins an id with a dot and Copilot not at all, and most read back more vendors than they sell."""

    def __init__(self, row):
        self.row = row

    def id_for(self, vendor, model):
        if vendor not in self.row["origins"]:
            return None
        return f"{vendor}{self.row['separator']}{model}" if self.row["separator"] else model

    def origin_of(self, model):
        vendor, separator, rest = model.partition(self.row["separator"] or "/")
        return (vendor, rest) if separator and vendor in self.row["canonicalOrigins"] else None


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


def openai_payer(state):
    """Xum holds a key and a login in one account, where together they buy everything."""
    if not state.get("codexOauthSet"):
        return {"login_only_models": openai_models("oauthRequired")}
    return {} if state.get("apiKeySet") else {"login_models": openai_models("oauthAllowed")}


def provider_state(name, state):
    mappings = {}
    for entry in state.get("models", ()):
        entry = {"id": entry} if isinstance(entry, str) else entry
        model = entry["id"].strip()
        target = entry.get("mappedToModel") or (coder_target(state, model) if name == "coder" else None)
        mappings.setdefault(model, target)
    gateway = HEADER["gateways"].get(name, {})
    rule = gateway.get("catalog")
    catalog = None
    if rule == "discovered":
        catalog = CoderCatalog(state, mappings)
    elif rule == "listed" and mappings:
        catalog = CopilotCatalog(mappings)
    return ProviderState(
        enabled=state.get("isEnabled", False),
        configured=state.get("isConfigured", False),
        models=list(mappings) if gateway.get("listsModels", True) else (),
        mappings={model: target for model, target in mappings.items() if target},
        catalog=catalog,
        **(openai_payer(state) if name == "openai" else {}),
    )


def tables_for(given):
    access = (given["policy"] or {}).get("providerAccess")
    return Tables(
        providers={name: provider_state(name, state) for name, state in given["providers"].items()},
        gateways={name: XumGateway(row) for name, row in HEADER["gateways"].items()},
        builtins={b["id"]: Facts(levels=tuple(b["thinkingLevels"])) for b in HEADER["builtins"]},
        aliases={alias: b["id"] for b in HEADER["builtins"] for alias in b["aliases"]},
        hidden=set(given["hidden"]),
        route_priority=tuple(given["routePriority"]),
        route_overrides=given["routeOverrides"],
        policy=None if access is None else Policy({a["id"]: a["allowedModels"] for a in reversed(access)}),
    )


def while_loading(given):
    """Until Xum knows its providers, it takes each built-in model to run on its own vendor."""
    ready = {"isEnabled": True, "isConfigured": True, "apiKeySet": True, "codexOauthSet": True}
    vendors = {builtin["id"].partition(":")[0]: ready for builtin in HEADER["builtins"]}
    return given | {"providers": vendors, "routePriority": ["direct"], "routeOverrides": {}}


def enriched(tables, routes):
    """Xum trims ids only now, and skips one that this changes. Picker refuses such a provider's name."""
    trimmed, skipped = {}, {}
    for model_id, route in routes.items():
        if model_id.strip() in routes:
            trimmed.setdefault(model_id.strip(), route)
        else:
            skipped[model_id] = "unchecked_identity"
    entries, left_out = Enricher(tables).enrich(trimmed)
    skipped |= {model_id: reason.code for model_id, reason in left_out.items()}
    return {
        "catalog": [[entry.id, list(entry.aliases), list(entry.levels)] for entry in entries.values()],
        "skipped": [[model_id, skipped[model_id]] for model_id in routes if model_id in skipped],
    }


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_pipeline_matches(case):
    assert tuple(HEADER["defaultThinkingLevels"]) == DEFAULT_LEVELS
    is_loading = case["input"]["providers"] is None
    tables = tables_for(while_loading(case["input"]) if is_loading else case["input"])
    routes = select(tables).routes
    result = {"selectable": [[model_id, route.provider, route.model] for model_id, route in routes.items()]}
    result |= {"catalog": None, "skipped": None} if is_loading else enriched(tables, routes)
    assert result == case["expected"]
