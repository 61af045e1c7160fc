"""How Codex is started on a choice, and its output read."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import sub
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    AskAgent,
    json_object,
    newest_first,
    overriding_argument,
    text_file,
    usage_events,
)
from picker.agents.codex.settings import SUBSCRIPTION, CodexSettings, config_folder
from picker.agents.hooks import FOLDER_VARIABLE
from picker.agents.job import (
    LIST_CHARACTERS,
    LISTING_TOOLS,
    PROVIDER_ID,
    SERVER_NAME,
    SERVER_TOOLS,
    TOKEN_VARIABLE,
    TOOL_SECONDS,
    Delivery,
    Invocation,
    Job,
    Report,
)
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import LEVELS, in_order
from picker.events import Event, Thinking, ToolCall, Usage

_SANDBOXES = {"read": "read-only", "edit": "workspace-write", "full": "danger-full-access"}
_CHOICE_NAMES = r"model|model_provider\w*|model_reasoning_effort|profile|\w+_base_url"
_CHOICE_SETTING = rf"""(?:-c=?|--config=)?\s*["']?({_CHOICE_NAMES})["']?\s*[=.]"""
_OTHER_MODELS = (
    "review_model",
    "memories.extract_model",
    "memories.consolidation_model",
)
_ROLLOUT = r"rollout-[\dT-]{19}-([\da-f-]{36})\.jsonl$"


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return LEVELS


class Codex(CodexSettings):
    abilities = Abilities(
        "codex",
        "Codex",
        ("responses",),
        _levels,
        min_context=16_000,
        install_hint="npm install -g @openai/codex",
    )
    choice_flags = ("--model", "-m", "--oss", "--local-provider", "--remote", "--cloud", "--last")
    access_flags = (
        "--sandbox",
        "-s",
        "--add-dir",
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
        "--yolo",
        "--full-auto",
        "--config",
        "-c",
        "--profile",
        "-p",
        "--output-last-message",
        "-o",
    )
    token_variables = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
    vendor = "https://api.openai.com/v1"
    budget_status = 400  # it retries a 402 five times
    needs_prompt_argument = True

    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        status = ask("login", "status")
        if status.status != 0:
            return []
        models = {
            row["slug"]: Facts(
                name=row.get("display_name"),
                context=row.get("context_window"),
                tools=True,
                vision="image" in row.get("input_modalities", ()),
                levels=in_order([level["effort"] for level in row["supported_reasoning_levels"]]),
                thinking_style="effort",
            )
            for row in json.loads(ask("debug", "models").stdout)["models"]
            if row["visibility"] == "list"
        }
        label = SUBSCRIPTION if "ChatGPT" in status.stderr else "key stored in Codex"
        return [Login("codex", "openai", label, models)]

    def check_args(self, job: Job) -> None:
        super().check_args(job)
        for argument in job.args:
            if setting := re.match(_CHOICE_SETTING, argument):
                raise overriding_argument(setting[1])

    def invocation(self, job: Job) -> Invocation:
        from picker.agents.codex.activity import CodexObserver

        settings: dict[str, Any] = {f"mcp_servers.{SERVER_NAME}": _server(job)}
        # The snapshot is a file with the whole environment in it, and so with the token.
        settings["features.shell_snapshot"] = False
        env: dict[str, str | None] = {}
        notes = []
        if job.wire:
            # Also for OpenAI itself: the built-in provider prefers a stored login to any key.
            settings |= {
                "model_provider": PROVIDER_ID,
                f"model_providers.{PROVIDER_ID}": _provider(job),
            }
            if job.facts.context:
                settings["model_context_window"] = job.facts.context
        else:
            settings |= {"model_provider": "openai", "openai_base_url": ""}
            env |= {"CODEX_API_KEY": None, "CODEX_ACCESS_TOKEN": None, "OPENAI_BASE_URL": None}
        if not job.is_at_vendor:
            settings |= dict.fromkeys(_OTHER_MODELS, job.model) | {"web_search": "disabled"}
            notes.append(
                "Reviews run on this model too, and sub-agents unless your config names another. "
                "OpenAI's web search is off."
            )
        else:
            notes.append("Codex keeps its own OpenAI models for reviews and other background work.")
        if job.thinking:
            effort = "none" if job.thinking == "off" else job.thinking
            settings |= {"model_reasoning_effort": effort, "plan_mode_reasoning_effort": effort}
        if job.system_prompt:
            settings["developer_instructions"] = job.system_prompt
        if not job.headless:
            settings["tui.terminal_title"] = []
            env[FOLDER_VARIABLE] = str(job.events_folder)

        # A shared server would run the session with another environment, and outlive a stop.
        flags = ["--json"] if job.headless else ["--no-daemon"]
        if job.access:
            settings["sandbox_mode"] = _SANDBOXES[job.access]
            flags += ["--skip-git-repo-check"]
        if job.is_confined:
            # Hooks, MCP servers and commands that a rule or a reviewer allows all run outside the sandbox.
            settings["approval_policy"] = "never"
            flags += ["--ignore-user-config", "--ignore-rules", "--disable=hooks"]
            notes.append("Its shell runs in its sandbox, and your Codex config and rules are not loaded.")
        if job.model:
            flags += [f"--model={job.model}"]
        command = ["exec"] * job.headless + (["resume", job.native_id] if job.native_id else [])
        arguments = [*command, *job.args, *_overrides(settings), *flags]
        return Invocation(arguments, env, {}, notes, CodexObserver(config_folder(job.env)))

    def prepare(self, job: Job, ask: AskAgent) -> list[str]:
        from picker.agents.codex.activity import HOOKS, trusted_hooks

        if job.headless:
            return []
        # Its flags hold one table for each event, so Picker's would replace a preset's.
        has_own_hooks = any(re.match(r"(-c=?|--config=)?\s*hooks[.=]", argument) for argument in job.args)
        is_observed = not (job.is_confined or has_own_hooks)
        settings = trusted_hooks(ask, _overrides(HOOKS), job.folder) if is_observed else {}
        # A model with a successor opens a dialog whose default is to switch, unless it is marked as seen.
        for row in json_object(ask("debug", "models").stdout).get("models", ()):
            if row["slug"] == job.model and row.get("upgrade"):
                settings["notice.model_migrations"] = {job.model: row["upgrade"]["model"]}
        return _overrides(settings)

    def deliver(self, job: Job, prompt: str) -> Delivery:
        if job.headless:
            return Delivery(prompt, ["-"])
        # It would run the rest as a shell command.
        return Delivery(arguments=["--", f" {prompt}" if prompt.startswith("!") else prompt])

    def new_report(self, job: Job) -> Report:
        report = Report(_earlier_usage(job))
        report.has_parting_work = not job.is_confined and _has_parting_work(job)
        return report

    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        from picker.agents.codex.activity import usage_of

        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                report.native_id = thread
            case {"type": "item.started", "item": {"type": str(kind)} as item}:
                yield ToolCall(str(item.get("tool", kind)))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(answer)}}:
                report.answer = answer
            case {"type": "item.completed", "item": {"type": "reasoning", "text": str(thought)}}:
                yield Thinking(thought)
            case {"type": "turn.failed", "error": {"message": str(cause)}}:
                report.error = cause
            case {"type": "turn.completed"}:
                report.is_complete = True  # it can take seconds more to exit
                if report.earlier_usage is not None:
                    yield from usage_events(*map(sub, usage_of(event.get("usage", {})), report.earlier_usage))

    def find_native_id(self, job: Job, pid: int) -> str | None:
        from picker.system.processes import open_files

        # It keeps its transcripts open, which tells them from those of other sessions in the same folder.
        ids = {Path(path): found[1] for path in open_files(pid) if (found := re.search(_ROLLOUT, path))}
        return next((ids[path] for path in newest_first(ids) if not _is_sub_agents(path)), None)


def _is_sub_agents(transcript: Path) -> bool:
    with transcript.open("rb") as lines:
        # A person's session has a plain word there.
        return not isinstance(json_object(lines.readline()).get("payload", {}).get("source"), str)


def _earlier_usage(job: Job) -> Usage | None:
    from picker.agents.codex.activity import transcripts_of, usage_of

    if not (job.headless and job.native_id):
        return Usage(0, 0, 0)
    for transcript in transcripts_of(config_folder(job.env), job.native_id):
        with suppress(OSError):
            for line in reversed(transcript.read_bytes().splitlines()):
                match json_object(line):
                    case {"payload": {"type": "token_count", "info": {"total_token_usage": dict(total)}}}:
                        return usage_of(total)
    return None


def _has_parting_work(job: Job) -> bool:
    """Whether the user may have a `notify` program, or a hook for the session's end."""
    folder = config_folder(job.env)
    texts = [*job.args, *map(text_file, (*folder.glob("*config.toml"), folder / "hooks.json"))]
    return any(re.search(r"notify\W?\s*=|SessionEnd", text) for text in texts)


def _provider(job: Job) -> dict[str, Any]:
    # By the names "OpenAI" and "azure" it asks the server to compact, which no other wire can.
    name = "OpenAI" if job.is_at_vendor else "Picker" if job.is_translated else job.provider
    base = job.bridge.base("responses")
    return {"name": name, "base_url": base, "wire_api": "responses", "env_key": TOKEN_VARIABLE}


def _server(job: Job) -> dict[str, Any]:
    server: dict[str, Any] = {
        "url": job.bridge.tools_url,
        "bearer_token_env_var": TOKEN_VARIABLE,
        "tool_timeout_sec": TOOL_SECONDS,
    }
    if job.headless:
        # Otherwise the one turn may begin before the server has listed its tools.
        server |= {"required": True, "startup_timeout_sec": 60}
        server["tools"] = {tool: {"approval_mode": "approve"} for tool in SERVER_TOOLS}
    for tool in LISTING_TOOLS if job.has_room_for_lists else ():
        server.setdefault("tools", {}).setdefault(tool, {})["output_token_limit"] = LIST_CHARACTERS // 4
    return server


def _overrides(settings: Mapping[str, object]) -> list[str]:
    return [part for name, value in settings.items() for part in ("-c", f"{name}={_toml(value)}")]


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(name)}={_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    # JSON's strings and numbers are TOML's, but for surrogate escapes and a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
