"""The five tools, and calling them. MCP, the chat and the window's panel all come through here."""

import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from picker.errors import PickerError, Refusal, StoreError
from picker.gate.request import Caller, Request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.resume import find_session, plan_of
from picker.sessions.runner import BuiltIns
from picker.state.context import Context
from picker.state.projects import Project, project_at
from picker.state.snapshot import Snapshot
from picker.system.threads import in_thread
from picker.tasks.proposals import propose_model
from picker.tasks.tasks import run_task
from picker.text import truncate_name
from picker.tools import models as model_tools
from picker.tools import schemas
from picker.validation import validated

Progress = Callable[[str], None]
_LONGEST_KEPT_RESULT = 200_000
_log = logging.getLogger(__name__)


class Tool(NamedTuple):
    description: str
    input: type
    output: type
    run: Callable[["Toolbox", Any, Progress], Awaitable[dict[str, Any]]]
    is_read_only: bool = True


@dataclass
class Outcome:
    result: dict[str, Any]

    @property
    def is_error(self) -> bool:
        return "error" in self.result or self.result.get("status") in ("failed", "timed_out")

    @cached_property
    def text(self) -> str:
        return json.dumps(self.result, ensure_ascii=False)


class Toolbox:
    """The tools as one caller has them: in its folder, and in its session if Picker started it."""

    def __init__(
        self,
        context: Context,
        built_ins: BuiltIns,
        folder: Path,
        session_id: str | None = None,
        project: str | None = None,
    ) -> None:
        self._context = context
        self._built_ins = built_ins
        self._folder = folder
        self._session_id = session_id
        self._project = project

    def input_schema(self, name: str) -> dict[str, Any]:
        schema = schemas.schema_of(TOOLS[name].input)
        if self._session_id and "task_id" in schema["properties"]:
            schema["properties"]["task_id"]["description"] += f" Yours is {self._session_id}."
        return schema

    async def call(self, name: str, arguments: object, on_progress: Progress = lambda text: None) -> Outcome:
        """Never raises for a tool's failure, and never passes on an unexpected exception's text."""
        try:
            result = await self._run(name, arguments, on_progress)
        except Refusal as refusal:
            result = refusal.to_json()
        except PickerError as error:
            result = Refusal("invalid_request", str(error)).to_json()
        except Exception as error:
            _log.error("%s failed with %s", name, type(error).__name__)
            result = {"error": "internal_error", "message": f"{name} failed unexpectedly"}
        return Outcome(result)

    def remember(self, name: str, arguments: object, outcome: Outcome, caller: str) -> None:
        """For the window's list of agents' recent calls."""
        asked = (
            {key: v for key, v in arguments.items() if key != "prompt"} if isinstance(arguments, dict) else {}
        )
        too_long = {"note": f"The result, of {len(outcome.text):,} characters, was too long to keep."}
        result = outcome.text if len(outcome.text) <= _LONGEST_KEPT_RESULT else json.dumps(too_long)
        # With the session's id, by which deleting the session finds the call.
        caller = " in ".join(truncate_name(part) for part in (caller, self._session_id) if part)
        try:
            self._context.store.tool_calls.add(truncate_name(name), caller, json.dumps(asked)[:2000], result)
        except StoreError as error:
            _log.warning("the call was not recorded: %s", error)

    async def _run(self, name: str, arguments: object, on_progress: Progress) -> dict[str, Any]:
        if name not in TOOLS:
            raise PickerError(f'there is no tool "{truncate_name(name)}"; use one of {", ".join(TOOLS)}')
        try:
            given: object = await in_thread(validated, TOOLS[name].input, arguments)
        except PickerError as error:
            if name != "task":
                raise
            with logging_refusals(self._context, Request(), Caller("task", self._folder)):
                raise Refusal("invalid_request", str(error)) from None
        return await TOOLS[name].run(self, given, on_progress)

    def _caller(self, title: str | None = None) -> Caller:
        if self._session_id is None:
            return Caller("task", self._folder, project=self._project, title=title)
        plan = plan_of(self._context, find_session(self._context, self._session_id).id)
        return Caller("task", Path(plan.folder), None, plan.project, self._session_id, plan, title)

    def _view(self, *, read_due_lists: bool) -> tuple[Snapshot, Project]:
        snapshot = self._context.refresh() if read_due_lists else self._context.snapshot()
        caller = self._caller()
        return snapshot, project_at(snapshot.settings, caller.folder, caller.project)

    async def models_list(self, given: schemas.NoInput, on_progress: Progress) -> dict[str, Any]:
        try:
            return await in_thread(lambda: model_tools.models_list(*self._view(read_due_lists=False)))
        except Refusal:
            return model_tools.UNAVAILABLE
        except Exception as error:
            _log.warning(
                "models_list failed: %s", error if isinstance(error, PickerError) else type(error).__name__
            )
            return model_tools.FAILED

    async def list_models(self, given: schemas.ListModelsInput, on_progress: Progress) -> dict[str, Any]:
        return await in_thread(
            lambda: model_tools.list_models(*self._view(read_due_lists=True), **vars(given))
        )

    async def resolve_model(self, given: schemas.ResolveModelInput, on_progress: Progress) -> dict[str, Any]:
        return await in_thread(
            lambda: model_tools.resolve_model(*self._view(read_due_lists=True), given.query, given.index)
        )

    async def task(self, given: schemas.TaskInput, on_progress: Progress) -> dict[str, Any]:
        request = Request(
            model=given.model,
            agent=given.agent,
            thinking=given.thinking,
            preset=given.preset,
            prompt=given.prompt,
            headless=True,
            worktree=given.kind == "workspace",
        )
        result = await run_task(
            self._context, request, self._caller(given.title), self._built_ins, on_progress
        )
        return result | {"model": result["model"] or "default"}

    async def propose_set_model(self, given: schemas.ProposalInput, on_progress: Progress) -> dict[str, Any]:
        asked = (given.task_id, given.proposed_model, given.scope, given.justification)
        return {
            "status": "pending",
            "task_id": given.task_id,
            "proposal": await in_thread(propose_model, self._context, self._caller(), *asked),
            "instruction": "Nothing has changed. Tell the user to approve or reject this in Picker's window, "
            f"or with `picker authorize {given.task_id}` in a terminal of their own.",
        }


TOOLS = {
    "models_list": Tool(
        "Lists the models that can run now, with their aliases and thinking levels. Call it before naming a model "
        "anywhere: every value it returns is accepted by task.",
        schemas.NoInput,
        schemas.Catalog,
        Toolbox.models_list,
    ),
    "list_models": Tool(
        "Lists the available models with provider, display name and context window (0 if unknown), "
        "best first. If a result has fewer than its total, narrow it with query, or page with limit and offset.",
        schemas.ListModelsInput,
        schemas.Models,
        Toolbox.list_models,
    ),
    "resolve_model": Tool(
        "Finds the model that a partial name means, ignoring case and punctuation. Answers exact, ambiguous "
        "with candidates, or not_found. Pass the result's full_string to other tools.",
        schemas.ResolveModelInput,
        schemas.Resolution,
        Toolbox.resolve_model,
    ),
    "task": Tool(
        "Hands a job to another chat or coding agent in this project and returns its answer. With no model it "
        "uses the project's; a model that you give holds for this run only. A refusal has error, message and "
        "choices: retry with a choice, spelled exactly as given.",
        schemas.TaskInput,
        schemas.TaskResult,
        Toolbox.task,
        is_read_only=False,
    ),
    "propose_set_model": Tool(
        "Asks the person to change the project's model, or a preset's, for good. Nothing changes until they "
        "approve, which you cannot do for them. For one job on another model, use task instead.",
        schemas.ProposalInput,
        schemas.ProposalResult,
        Toolbox.propose_set_model,
        is_read_only=False,
    ),
}
