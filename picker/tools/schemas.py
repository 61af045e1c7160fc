"""The tools' inputs and results, from which their schemas are made."""

from dataclasses import MISSING, dataclass, fields
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from picker.agents.registry import AGENT_NAMES


@dataclass
class NoInput:
    pass


@dataclass
class ListModelsInput:
    provider: Annotated[str | None, "Only this provider's models."] = None
    query: Annotated[
        str | None, "Part of a name, and filters: tools, vision, thinking, local, free, ctx>=200k, price<1."
    ] = None
    limit: Annotated[int | None, "The most to return. Default: all."] = None
    offset: Annotated[int | None, "How many to skip."] = None


@dataclass
class ResolveModelInput:
    query: Annotated[str, "Part of a model's name, or an alias."]
    index: Annotated[int | None, "Picks one candidate of an ambiguous answer, from 0."] = None


@dataclass
class TaskInput:
    prompt: Annotated[str, "The whole job. The task sees none of your conversation."]
    kind: Annotated[
        Literal["subagent", "workspace"],
        "subagent works in your folder; workspace in a new git worktree.",
    ]
    title: Annotated[str | None, "A few words for the person's sidebar."] = None
    agent: Annotated[str | None, f"{', '.join(AGENT_NAMES[:-1])} or {AGENT_NAMES[-1]}."] = None
    model: Annotated[
        str | None,
        "Leave this out unless the user asked for a model. Use models_list to see valid values.",
    ] = None
    thinking: Annotated[str | None, "One of the model's thinkingLevels."] = None
    preset: Annotated[str | None, "One of the project's presets, in place of a model."] = None


@dataclass
class ProposalInput:
    task_id: Annotated[str, "Your own task id, or that of a task you started."]
    proposed_model: Annotated[str, "A model or alias from models_list."]
    scope: Annotated[str, "coder for the project's model, or a preset's name."]
    justification: Annotated[str, "Why, for the person who decides."]


@dataclass
class CatalogModel:
    model: str
    aliases: list[str]
    thinkingLevels: list[str]  # noqa: N815


@dataclass
class Catalog:
    success: bool
    models: list[CatalogModel] | None = None
    error: str | None = None


@dataclass
class Model:
    provider: str
    id: str
    full_string: str
    display_name: str
    context_window: int


@dataclass
class Models:
    models: list[Model]
    total: int | None = None
    next_offset: int | None = None
    hint: str | None = None


@dataclass
class Resolution:
    status: Literal["exact", "ambiguous", "not_found"]
    model: Model | None = None
    candidates: list[Model] | None = None
    hint: str | None = None
    query: str | None = None


@dataclass
class Refusable:
    """Some clients check an error against the schema too."""

    error: str | None = None
    message: str | None = None
    choices: list[str] | None = None
    detail: str | None = None


@dataclass
class TaskResult(Refusable):
    task_id: str | None = None
    status: Literal["completed", "failed", "timed_out"] | None = None
    model: str | None = None
    answer: str | None = None
    worktree: str | None = None
    usage: dict[str, Any] | None = None
    answered_by: list[str] | None = None
    notices: list[str] | None = None


@dataclass
class ProposalResult(Refusable):
    status: Literal["pending"] | None = None
    task_id: str | None = None
    proposal: dict[str, str] | None = None
    instruction: str | None = None


_PLAIN_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def schema_of(shape: Any) -> dict[str, Any]:
    """Without titles, nulls and defaults, which cost tokens and which some providers refuse.

    pydantic could make it, but takes longer to load than a chat takes to start.
    """
    origin, parts = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return schema_of(parts[0]) | {"description": parts[1]}
    if origin in (Union, UnionType):
        return schema_of(parts[0])
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin is list:
        return {"type": "array", "items": schema_of(parts[0])}
    if origin is dict:
        return {"type": "object"}
    if shape in _PLAIN_TYPES:
        return {"type": _PLAIN_TYPES[shape]}
    properties = {field.name: schema_of(field.type) for field in fields(shape)}
    required = [field.name for field in fields(shape) if field.default is MISSING]
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": required} if required else {})
