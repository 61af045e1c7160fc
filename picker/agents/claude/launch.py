"""How Claude Code is started on a choice, and its output read."""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    AskAgent,
    json_file,
    json_object,
    names_a_command,
    tables_in,
    thinking_events,
    usage_events,
)
from picker.agents.claude.settings import SUBSCRIPTION, ClaudeSettings, config_folder, variables_in
from picker.agents.hooks import FOLDER_VARIABLE
from picker.agents.job import (
    ONE_MODEL_NOTE,
    SERVER_NAME,
    SERVER_TOOLS,
    TOKEN_VARIABLE,
    TOOL_SECONDS,
    Delivery,
    Invocation,
    Job,
    Report,
)
from picker.agents.proxies import proxy_exceptions
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import in_order
from picker.events import Event, ToolCall

_LIST_MODELS = json.dumps(
    {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
)
# A key in the user's settings is not a login, and a probe must not start their hooks or servers.
_WITHOUT_SETTINGS = ("--setting-sources=", "--strict-mcp-config")
_VENDOR = "https://api.anthropic.com"
_READING_TOOLS = "Read,Grep,Glob,WebFetch,WebSearch"
_EDITING_TOOLS = "Edit,Write,NotebookEdit"
# Each of these sends the session to another server or bill, or rewrites its requests.
_DIVERSIONS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_EXTRA_BODY",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
)
_OTHER_MODELS = (
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL",
    "CLAUDE_CODE_AUTO_MODE_MODEL",
    "CLAUDE_CODE_WEB_SEARCH_MODEL",
)
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy", "NODE_EXTRA_CA_CERTS")
_THINKING_SWITCHES = (
    "MAX_THINKING_TOKENS",
    "CLAUDE_CODE_DISABLE_THINKING",
    "CLAUDE_CODE_DISABLE_ADAPTIVE_THINKING",
)
# It knows these by name, on any server, and drops or lowers the other levels without a word.
_EXCEPTIONS: dict[str, tuple[str, ...] | None] = {
    r"\[1m\]$": None,  # which it would strip
    r"claude-(3|(sonnet|opus)-4($|-[01]\b|-20)|(sonnet|haiku)-4-5)": (),
    r"claude-opus-4-5": ("low", "medium", "high"),
    r"claude-(sonnet|opus)-4-6": ("low", "medium", "high", "max"),
}


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    # It cannot turn thinking off, and it drops the level of a model that takes only a token budget.
    return () if thinking_style == "budget" else ("low", "medium", "high", "xhigh", "max")


class Claude(ClaudeSettings):
    abilities = Abilities(
        "claude",
        "Claude Code",
        ("messages",),
        _levels,
        min_context=16_000,
        install_hint="npm install -g @anthropic-ai/claude-code",
        model_hint="haiku, sonnet or opus",
        offers_read_only=True,
        exceptions=_EXCEPTIONS,
    )
    choice_flags = (
        "--model",
        "--fallback-model",
        "--effort",
        "--settings",
        "--cloud",
        "--environment",
        "--teleport",
        "--session-id",
        "--resume",
        "-r",
        "--continue",
        "-c",
        "--bg",
        "--background",
        "--output-format",
    )
    access_flags = (
        "--tools",
        "--add-dir",
        "--mcp-config",
        "--plugin-dir",
        "--plugin-url",
        "--agent",
        "--agents",
        "--chrome",
        "--worktree",
        "-w",
    )
    token_variables = (
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_FOUNDRY_API_KEY",
        "AWS_BEARER_TOKEN_BEDROCK",
    )
    vendor = _VENDOR
    needs_prompt_argument = sys.platform == "win32"  # elsewhere it reopens the terminal for its keys

    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        status = json.loads(ask(*_WITHOUT_SETTINGS, "auth", "status").stdout)
        if not status["loggedIn"] or status.get("apiProvider", "firstParty") != "firstParty":
            return []
        streams = ("--input-format=stream-json", "--output-format=stream-json", "--verbose")
        output = ask(
            *_WITHOUT_SETTINGS, "-p", "--no-session-persistence", *streams, stdin=_LIST_MODELS + "\n"
        )
        events = map(json_object, output.stdout.splitlines())
        [answer] = [
            event["response"]["response"] for event in events if event.get("type") == "control_response"
        ]
        models = {
            row["resolvedModel"].removesuffix("[1m]"): Facts(
                name="Claude " + row["description"].partition(" · ")[0],
                levels=in_order(row.get("supportedEffortLevels", ())),
                thinking_style="effort" if row.get("supportsEffort") else None,
                tools=True,
            )
            for row in answer["models"]
            if row.get("resolvedModel", "").startswith("claude-")
        }
        label = SUBSCRIPTION if status.get("authMethod") == "claude.ai" else "Claude Console login"
        return [Login("claude", "anthropic", label, models, unlisted_prefix="claude-")]

    def invocation(self, job: Job) -> Invocation:
        from picker.agents.claude.activity import ClaudeObserver, observing_settings

        # The user's and the project's settings beat the environment, and only `--settings` beats them.
        pinned = _pinned_variables(job)
        settings: dict[str, Any] = {"env": pinned, "apiKeyHelper": ""}
        env: dict[str, str | None] = {name: value or None for name, value in pinned.items()}
        notes = [
            "Claude Code keeps its cheaper Anthropic models for titles and other background work."
            if job.is_at_vendor
            else ONE_MODEL_NOTE
        ]
        env["CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"] = None
        if job.model:
            settings["modelOverrides"] = {job.model: job.model}
        if job.wire:
            # ANTHROPIC_API_KEY would open a dialog whose default is to ignore it.
            is_windows = sys.platform == "win32"
            settings["apiKeyHelper"] = (
                f"echo %{TOKEN_VARIABLE}%" if is_windows else f"printenv {TOKEN_VARIABLE}"
            )
        denied = ["WebSearch"] if job.is_translated else []
        if job.is_translated:
            notes.append("Anthropic's web search is off.")

        arguments = [*job.args, f"--settings={job.own_folder / 'settings.json'}"]
        arguments += [f"--mcp-config={job.own_folder / 'mcp.json'}"]
        allowed = [f"mcp__{SERVER_NAME}__{tool}" for tool in SERVER_TOOLS]
        if job.is_confined:
            settings["disableAllHooks"] = True
            tools = _READING_TOOLS if job.read_only else f"{_READING_TOOLS},{_EDITING_TOOLS}"
            arguments += [f"--tools={tools}", "--strict-mcp-config"]
        if job.access == "edit":
            # It keeps edits in the folder by ignoring the settings files, of which some parts must still hold.
            arguments += ["--restricted", f"--add-dir={job.folder}"]
            env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
            env = {
                name: value for name, value in self.user_variables(job.env).items() if name in _NETWORK
            } | env
            denied += _denied_by_settings(job)
        if job.access in ("edit", "full"):
            arguments += ["--permission-mode=acceptEdits"]
        if job.access == "full":
            allowed += ["Bash", "PowerShell"]
        if job.headless:
            arguments += [f"--allowedTools={','.join(allowed)}"]
            arguments += ["--print", "--output-format=stream-json", "--verbose"]
        else:
            env["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"
        if not (job.headless or job.is_confined):
            observing, variables = observing_settings(job)
            settings |= observing
            env |= variables | {FOLDER_VARIABLE: str(job.events_folder)}
        if denied:
            settings["permissions"] = {"deny": denied}
        files = {}
        if job.system_prompt:
            files["instructions.md"] = job.system_prompt
            arguments += [f"--append-system-prompt-file={job.own_folder / 'instructions.md'}"]
        if job.model:
            arguments += [f"--model={job.model}"]
        if job.thinking:
            settings["alwaysThinkingEnabled"] = True
            arguments += [f"--effort={job.thinking}"]
        arguments += [f"--resume={job.native_id}" if job.native_id else f"--session-id={job.new_id}"]

        server = {
            "type": "http",
            "url": job.bridge.tools_url,
            "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
            "timeout": TOOL_SECONDS * 1000,
        }
        files |= {
            "settings.json": json.dumps(settings),
            "mcp.json": json.dumps({"mcpServers": {SERVER_NAME: server}}),
        }
        return Invocation(arguments, env, files, notes, ClaudeObserver(config_folder(job.env)))

    def deliver(self, job: Job, prompt: str) -> Delivery:
        if job.headless and names_a_command(prompt.lstrip()):
            # Only then, since such a message also goes without the list of skills.
            message = {
                "type": "user",
                "message": {"role": "user", "content": prompt},
                "client_composed": True,
            }
            return Delivery(json.dumps(message) + "\n", ["--input-format=stream-json"])
        if job.headless or not self.needs_prompt_argument:
            return Delivery(prompt)
        prompt = f"\\{prompt.lstrip()}" if names_a_command(prompt.lstrip()) else prompt
        # Even after `--`, a single word such as "doctor" runs the subcommand of that name. It trims the space.
        return Delivery(arguments=["--", f" {prompt}"])

    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        from picker.agents.claude.activity import usage_of

        match event:
            case {"type": "assistant", "message": {"content": list(parts)}}:
                yield from thinking_events(parts)
                yield from (ToolCall(part["name"]) for part in parts if part["type"] == "tool_use")
            case {"type": "result", "is_error": True}:
                report.error = (
                    event.get("result") or "; ".join(event.get("errors", ())) or event.get("subtype")
                )
            case {"type": "result", "result": str(answer)}:
                report.answer, report.error = answer, None
        # A message's own count is taken before it is written, and `modelUsage` includes earlier runs.
        if event.get("type") == "result" and (used := event.get("usage")):
            yield from usage_events(*usage_of(used))

    def find_native_id(self, job: Job, pid: int) -> str | None:
        from picker.agents.claude.activity import status_file_of

        # `/clear` and `/resume` change the id, which it keeps in its status file.
        folder = config_folder(job.env)
        status = status_file_of(folder, pid)
        current = (status and json_file(status).get("sessionId")) or job.native_id or job.new_id
        return current if any(folder.glob(f"projects/*/{current}.jsonl")) else None


def _pinned_variables(job: Job) -> dict[str, str]:
    """An empty value undoes what a settings file sets."""
    pinned = dict.fromkeys(_DIVERSIONS, "")
    pinned |= dict.fromkeys(_OTHER_MODELS, "" if job.is_at_vendor else job.model or "")
    pinned["ANTHROPIC_BASE_URL"] = job.bridge.origin if job.wire else _VENDOR
    pinned["CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP"] = pinned["CLAUDE_CODE_NO_MODEL_FALLBACK"] = "1"
    if not job.is_at_vendor:
        pinned["CLAUDE_CODE_SUBAGENT_MODEL_FORCE"] = "1"
        pinned["CLAUDE_CODE_ATTRIBUTION_HEADER"] = "0"  # a line in the prompt, which defeats other caches
    elif job.wire:
        # Otherwise it takes the bridge for a gateway, and leaves out what only Anthropic serves.
        pinned["_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL"] = "1"
    if job.thinking:
        pinned |= dict.fromkeys(_THINKING_SWITCHES, "") | {"CLAUDE_CODE_EFFORT_LEVEL": job.thinking}
    # On a login it knows the limits better: they depend on the subscription.
    if job.wire and job.facts.context:
        pinned["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(job.facts.context)
    if job.wire and job.max_output:
        pinned["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(job.max_output)
    return pinned | proxy_exceptions(job.env, *map(variables_in, _settings_in_force(job)))


def _settings_in_force(job: Job) -> list[Path]:
    project = (job.folder / ".claude" / name for name in ("settings.json", "settings.local.json"))
    return [config_folder(job.env) / "settings.json", *project]


def _denied_by_settings(job: Job) -> list[str]:
    """What it would ask about is denied too, in a run that cannot ask."""
    tables = (tables_in(json_file(path)).get("permissions", {}) for path in _settings_in_force(job))
    return [rule for table in tables for kind in ("deny", "ask") for rule in table.get(kind) or ()]
