"""The tools' inputs and results, from which their schemas are made."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema

from picker.agents.registry import AGENT_NAMES
from picker.validation import adapter


@dataclass
class NoInput:
    pass


@dataclass
class ListModelsInput:
    provider: Annotated[str | None, Field(description="Only this provider's models.")] = None


@dataclass
class ResolveModelInput:
    query: Annotated[str, Field(description="Part of a model's name, or an alias.")]
    index: Annotated[int | None, Field(description="Picks one candidate of an ambiguous answer, from 0.")] = (
        None
    )


@dataclass
class TaskInput:
    prompt: Annotated[str, Field(description="The whole job. The task sees none of your conversation.")]
    kind: Annotated[
        Literal["subagent", "workspace"],
        Field(description="subagent works in your folder; workspace in a new git worktree."),
    ]
    title: Annotated[str | None, Field(description="A few words for the person's sidebar.")] = None
    agent: Annotated[
        str | None, Field(description=f"{', '.join(AGENT_NAMES[:-1])} or {AGENT_NAMES[-1]}.")
    ] = None
    model: Annotated[
        str | None,
        Field(
            description="Leave this out unless the user asked for a model. Use models_list to see valid values."
        ),
    ] = None
    thinking: Annotated[str | None, Field(description="One of the model's thinkingLevels.")] = None
    preset: Annotated[str | None, Field(description="One of the project's presets, in place of a model.")] = (
        None
    )


@dataclass
class ProposalInput:
    task_id: Annotated[str, Field(description="Your own task id, or that of a task you started.")]
    proposed_model: Annotated[str, Field(description="A model or alias from models_list.")]
    scope: Annotated[str, Field(description="coder for the project's model, or a preset's name.")]
    justification: Annotated[str, Field(description="Why, for the person who decides.")]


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


@dataclass
class ProposalResult(Refusable):
    status: Literal["pending"] | None = None
    task_id: str | None = None
    proposal: dict[str, str] | None = None
    instruction: str | None = None


class _PlainSchema(GenerateJsonSchema):
    """Without titles, nulls and defaults, which cost tokens and which some providers refuse."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def schema_of(shape: type) -> dict[str, Any]:
    schema = adapter(shape).json_schema(schema_generator=_PlainSchema)
    return {key: value for key, value in schema.items() if key not in ("title", "description")} | {
        "additionalProperties": False
    }
