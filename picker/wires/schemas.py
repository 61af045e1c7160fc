"""JSON Schema as providers take it."""

from collections.abc import Callable, Sequence
from typing import Any

from picker.wires.neutral import Json

_BRANCHES = ("anyOf", "oneOf", "allOf")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = (*_BRANCHES, "items", "prefixItems", "additionalProperties", "not")
# References may multiply at each step, so only so many are written out.
_MOST_REFERENCES = 200


def _each(schema: Any, change: Callable[[Json], Json]) -> Any:
    """Changes every schema, outermost first, and nothing that only looks like one, such as a default."""
    if isinstance(schema, list):
        return [_each(item, change) for item in schema]
    if not isinstance(schema, dict):
        return schema
    changed = dict(change(schema))
    for key, value in changed.items():
        if key in _BY_NAME and isinstance(value, dict):
            changed[key] = {name: _each(inner, change) for name, inner in value.items()}
        elif key in _NESTED:
            changed[key] = _each(value, change)
    return changed


def _referred(schema: Json, root: Json) -> Json:
    found: Any = root
    for key in str(schema["$ref"]).split("/")[1:]:
        found = found.get(key) if isinstance(found, dict) else None
    rest = {key: value for key, value in schema.items() if key != "$ref"}
    return (found if isinstance(found, dict) else {}) | rest


def as_object(schema: Json) -> Json:
    """Vendors want a tool's schema to be a plain object, with no choice of shapes at the top."""
    top = _referred(schema, schema) if "$ref" in schema else schema
    plain = {key: value for key, value in top.items() if key != "$schema" and key not in _BRANCHES}
    properties = dict(plain.get("properties") or {})
    for key in _BRANCHES:
        for branch in top.get(key) or ():
            shape = _referred(branch, schema) if "$ref" in branch else branch
            properties = shape.get("properties", {}) | properties
            if key == "allOf" and shape.get("required"):
                plain["required"] = list(dict.fromkeys([*plain.get("required", ()), *shape["required"]]))
    if not plain.get("required", True):
        del plain["required"]
    return plain | {"type": "object", "properties": properties}


def within(schema: Json, keywords: Sequence[str]) -> Json:
    """For a model that knows only these keywords, as Gemini's subset of OpenAPI does."""
    references = iter(range(_MOST_REFERENCES))

    def narrow(node: Json, followed: tuple[str, ...]) -> Json:
        if "$ref" in node:
            if node["$ref"] in followed or next(references, None) is None:
                return {"type": "object"}
            return narrow(_referred(node, schema), (*followed, node["$ref"]))
        node = _respelled(node)
        kept = {key: value for key, value in node.items() if key in keywords}
        if isinstance(properties := kept.get("properties"), dict):
            kept["properties"] = {name: inner(value, followed) for name, value in properties.items()}
            if "required" in kept:
                kept["required"] = [name for name in kept["required"] if name in properties]
        if "anyOf" in kept:
            kept["anyOf"] = [inner(branch, followed) for branch in kept["anyOf"]]
        if "items" in kept or kept.get("type") == "array":
            kept["items"] = inner(kept.get("items"), followed)
        return kept

    def inner(node: Any, followed: tuple[str, ...]) -> Json:
        return narrow(node, followed) if isinstance(node, dict) else {}

    return narrow(schema, ())


def _respelled(node: Json) -> Json:
    node = dict(node)
    for branch in node.pop("allOf", ()):
        node = branch | node
    if "const" in node:
        node["enum"] = [node["const"]]
    if "oneOf" in node:
        node["anyOf"] = node["oneOf"]
    if isinstance(node.get("type"), list):
        kinds = [kind for kind in node["type"] if kind != "null"]
        if "null" in node.pop("type"):
            node["nullable"] = True
        node |= {"type": kinds[0]} if len(kinds) == 1 else {"anyOf": [{"type": kind} for kind in kinds]}
    if not all(isinstance(value, str) for value in node.get("enum", ())):
        node["description"] = f"{node.get('description', '')} One of {node.pop('enum')}.".lstrip()
    return node


def from_openapi(schema: Json) -> Json:
    """Gemini's older form, which writes types in capitals."""

    def respell(node: Json) -> Json:
        kept = {key: value for key, value in node.items() if key not in ("nullable", "propertyOrdering")}
        if isinstance(kind := node.get("type"), str):
            kept["type"] = [kind.lower(), "null"] if node.get("nullable") else kind.lower()
        return kept

    return dict(_each(schema, respell))


def closed(schema: Json) -> Json:
    """Messages takes an answer's schema only if no object in it is open to more properties."""
    shut = {"additionalProperties": False}
    return dict(_each(schema, lambda node: node | shut if node.get("type") == "object" else node))
