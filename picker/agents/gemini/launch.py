"""How Gemini CLI is started on a choice, and its output read.

It takes the way to sign in, the thinking level and MCP servers from settings files alone. So each session
gets a home of its own, with a copy of the user's settings and links to the rest of their `.gemini` folder.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    AskAgent,
    json_file,
    jsonc_file,
    merged,
    names_a_command,
    newest_first,
    tables_in,
    text_file,
    usage_events,
)
from picker.agents.gemini.prompt import preloaded
from picker.agents.gemini.settings import GeminiSettings, config_folder
from picker.agents.job import (
    LIST_CHARACTERS,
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
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.errors import PickerError
from picker.events import Event, ToolCall

_ASSUMED_CONTEXT = 1_048_576
# Blank and not removed, because a `.env` file fills in any variable that is missing.
_DIVERSIONS = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GEMINI_BASE_URL",
    "GEMINI_CLI_CUSTOM_HEADERS",
    "GEMINI_CLI_AUTH_OVERRIDE",
    "GEMINI_API_KEY_AUTH_MECHANISM",
    "GOOGLE_GENAI_API_VERSION",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_GENAI_USE_GCA",
    "CODE_ASSIST_ENDPOINT",
)
# It swaps these for their successors, or for a variant, and no setting stops it.
_SWAPPED = (
    "gemini-3-flash",
    "gemini-3.5-flash",
    "gemini-3.1-flash-lite",
    "gemini-3-pro-preview",
    "auto",
    "pro",
    "flash",
    "flash-lite",
)
_SUB_AGENTS = ("cli_help", "codebase_investigator", "generalist", "browser_agent")
_READING_TOOLS = ("read_file", "read_many_files", "list_directory", "glob", "grep_search")
_EDITING_TOOLS = ("write_file", "replace")


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return ("off",) if thinking_style == "budget" else ("off", "low", "medium", "high")


class Gemini(GeminiSettings):
    abilities = Abilities(
        "gemini",
        "Gemini CLI",
        ("gemini",),
        _levels,
        min_context=16_000,
        install_hint="npm install -g @google/gemini-cli",
    )
    choice_flags = (
        "--model",
        "-m",
        "--resume",
        "-r",
        "--session-id",
        "--session-file",
        "--output-format",
        "-o",
    )
    access_flags = (
        "--admin-policy",
        "--allowed-mcp-server-names",
        "--extensions",
        "-e",
        "--include-directories",
        "--worktree",
        "-w",
    )
    token_variables = ("GOOGLE_CLOUD_ACCESS_TOKEN", "GEMINI_CLI_CUSTOM_HEADERS")
    vendor = "https://generativelanguage.googleapis.com"

    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        # It has no status command. With the token in the keychain, only the account's name is in a file.
        token, accounts = map(json_file, self.login_files(env))
        if not token and not accounts.get("active"):
            return []
        models = {
            row["id"]: Facts(
                context=row.get("contextLimits", {}).get("inputTokens"),
                max_output=row.get("contextLimits", {}).get("outputTokens"),
                tools=True,
            )
            for row in json.loads(ask("--list-models", "--output-format=json").stdout)
            # "auto" picks another model for each turn, and only on a key can an id be hidden from the swap.
            if not row["id"].startswith("auto") and row["id"] not in _SWAPPED
        }
        return [Login("gemini", "google", "Google account", models)]

    def invocation(self, job: Job) -> Invocation:
        from picker.agents.gemini.activity import GeminiObserver

        _check_project_settings(job)
        users = config_folder(job.env)
        env = dict.fromkeys(_DIVERSIONS, "") | {
            "GEMINI_CLI_HOME": str(job.own_folder),
            "GEMINI_CLI_TRUSTED_FOLDERS_PATH": job.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
            or str(users / "trustedFolders.json"),
        }
        if job.wire:
            env |= {"GEMINI_API_KEY": job.bridge.token, "GOOGLE_GEMINI_BASE_URL": job.bridge.origin}
        kept: dict[str, str] = {}
        settings = _settings(job, _by_reference(jsonc_file(users / "settings.json"), kept))
        files = {".gemini/settings.json": json.dumps(settings)}
        notes = [
            "Gemini CLI keeps its cheaper Google models for summaries and other background work."
            if job.is_at_vendor
            else ONE_MODEL_NOTE,
            "It runs on a copy of your Gemini settings without their modelConfigs; "
            "settings that you change in the session are not kept.",
        ]
        if job.is_translated:
            notes.append("Google's web search is off, and it fetches web pages itself.")

        arguments = list(job.args)
        if job.system_prompt:
            files[".gemini/GEMINI.md"] = f"{text_file(users / 'GEMINI.md')}\n\n{job.system_prompt}\n"
        if policy := _policy(job):
            files["policy.toml"] = policy
            arguments += [f"--admin-policy={job.own_folder / 'policy.toml'}"]
        if job.headless:
            arguments += ["--output-format=stream-json"]
        else:
            env["CLI_TITLE"] = job.title
        if job.access:
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        if job.is_confined:
            # It ignores the first where the system has policies. This one replaces the user's.
            arguments += [f"--policy={job.own_folder / 'policy.toml'}"]
            arguments += [f"--allowed-mcp-server-names={SERVER_NAME}", "--extensions=none"]
        if job.access in ("edit", "full"):
            arguments += ["--approval-mode=yolo" if job.access == "full" else "--approval-mode=auto_edit"]
        if job.model:
            arguments += [f"--model={_spelling(job)}"]
        arguments += [f"--resume={job.native_id}" if job.native_id else f"--session-id={job.new_id}"]
        if job.native_id:
            script = preloaded(job)
            env |= script.env
            files |= script.files
        return Invocation(arguments, env | kept, files, notes, GeminiObserver(job.own_folder))

    def prepare(self, job: Job, ask: AskAgent) -> list[str]:
        from picker.agents.gemini.home import share_users_files

        share_users_files(config_folder(job.env), job.own_folder, ["GEMINI.md"] if job.system_prompt else [])
        return []

    def deliver(self, job: Job, prompt: str) -> Delivery:
        if job.headless:
            script = preloaded(job) if "@" in prompt else Delivery()
            return script._replace(stdin=f" {prompt}" if names_a_command(prompt) else prompt)
        return preloaded(job, prompt)

    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                report.answer += piece
            case {"type": "tool_use", "tool_name": str(tool)}:
                report.answer = ""  # what came before was an aside
                yield ToolCall(tool)
            case {"type": "error", "severity": "error", "message": str(cause)}:
                report.error = cause
            case {"type": "result", "status": "error", "error": {"message": str(cause)}}:
                report.error = cause
        if event.get("type") == "result" and (used := event.get("stats")):
            # Only the total includes the thinking, of which it prints no text.
            written = max(used["output_tokens"], used["total_tokens"] - used["input_tokens"])
            yield from usage_events(used["input_tokens"], used["cached"], written)

    def files_that_trust(self, folder: Path) -> dict[str, str]:
        return {".gemini/trustedFolders.json": json.dumps({str(folder): "TRUST_FOLDER"})}

    def find_native_id(self, job: Job, pid: int) -> str | None:
        from picker.agents.gemini.activity import CHATS

        # `/clear` starts another transcript beside the first.
        chats = newest_first(job.own_folder.glob(CHATS))
        return next(filter(None, map(_id_if_answered, chats)), None)


def _id_if_answered(transcript: Path) -> str | None:
    with transcript.open(encoding="utf-8", errors="replace") as lines:
        ids = (found[1] for line in lines if (found := re.search(r'"sessionId": ?"([^"]+)"', line)))
        session = next(ids, None)
        return session if any(re.search(r'"type": ?"gemini"', line) for line in lines) else None


def _auth_type(job: Job) -> str:
    return "gemini-api-key" if job.wire else "oauth-personal"


def _spelling(job: Job) -> str | None:
    """The id goes into the URL's path, where `./` falls away after it has hidden the id from the swap."""
    return f"./{job.model}" if job.wire and job.model in _SWAPPED else job.model


def _settings(job: Job, users: dict[str, Any]) -> dict[str, Any]:
    from picker.agents.gemini.activity import with_hooks

    server = {
        "httpUrl": job.bridge.tools_url,
        "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
        "timeout": TOOL_SECONDS * 1000,
    }
    settings = users | {"modelConfigs": {"customOverrides": _model_overrides(job)}}
    settings["mcpServers"] = users.get("mcpServers", {}) | {SERVER_NAME: server}
    settings["security"] = users.get("security", {}) | {"auth": {"selectedType": _auth_type(job)}}
    # Plan mode would otherwise move between Pro and Flash.
    settings["general"] = merged(users.get("general"), {"plan": {"modelRouting": False}})
    if job.facts.context and job.facts.context < _ASSUMED_CONTEXT // 2:
        # It has no setting for the window, only for the share of its assumed one at which it compresses.
        share = round(0.7 * job.facts.context / _ASSUMED_CONTEXT, 4)
        settings["model"] = users.get("model", {}) | {"compressionThreshold": share}
    if not job.is_at_vendor:
        pinned = {name: {"modelConfig": {"model": _spelling(job)}} for name in _SUB_AGENTS}
        settings["agents"] = merged(users.get("agents"), {"overrides": pinned})
    if job.is_translated:
        # Otherwise it asks Google's servers to read the page.
        settings["experimental"] = merged(users.get("experimental"), {"directWebFetch": True})
    if job.is_confined:
        settings["hooksConfig"] = {"enabled": False}
        settings["context"] = merged(users.get("context"), {"includeDirectories": []})
        settings.pop("tools", None)
    elif not job.headless:
        settings["hooks"] = with_hooks(users.get("hooks"), job)
    if job.has_room_for_lists:  # it still cuts at 64 KiB, which no setting moves
        settings["tools"] = merged(
            {"truncateToolOutputThreshold": LIST_CHARACTERS}, settings.get("tools", {})
        )
    return settings


def _model_overrides(job: Job) -> list[dict[str, Any]]:
    config: dict[str, Any] = {"maxOutputTokens": job.max_output} if job.wire and job.max_output else {}
    if job.thinking:
        is_off = job.thinking == "off"
        thinking = (
            {"thinkingBudget": 0, "includeThoughts": False}
            if is_off
            else {"thinkingLevel": job.thinking.upper()}
        )
        # For the models that it knows it sets one of the two itself, and the API refuses both together.
        is_known = (job.model or "gemini").startswith(("gemini", "gemma"))
        config["thinkingConfig"] = (
            dict.fromkeys(("thinkingBudget", "thinkingLevel") if is_known else ()) | thinking
        )
    model = _spelling(job)
    overrides: list[dict[str, Any]] = [
        {
            "match": {"model": model} if model else {"isChatModel": True},
            "modelConfig": {"generateContentConfig": config},
        }
    ]
    if not job.is_at_vendor:
        # This scope is every call outside a sub-agent.
        overrides.append({"match": {"overrideScope": "core"}, "modelConfig": {"model": model}})
    return overrides


def _policy(job: Job) -> str:
    """Headless, it hides every tool that it would have to ask about."""
    own = f'mcpName = "{SERVER_NAME}"\ntoolName = {json.dumps(SERVER_TOOLS)}'
    rules = [(own, "allow", 999)] if job.headless else []
    if job.is_translated:
        rules += [('toolName = "google_web_search"', "deny", 999)]
    if job.is_confined:
        tools = _READING_TOOLS if job.read_only else (*_READING_TOOLS, *_EDITING_TOOLS)
        rules += [(f"toolName = {json.dumps(tools)}", "allow", 999), ('toolName = "*"', "deny", 998)]
    return "".join(
        f'[[rule]]\n{tools}\ndecision = "{decision}"\npriority = {priority}\n\n'
        for tools, decision, priority in rules
    )


def _check_project_settings(job: Job) -> None:
    """Only a file that root owns outranks a project's settings, so a clash can only be refused."""
    path = job.folder / ".gemini/settings.json"
    if path.parent.resolve() == config_folder(job.env).resolve():
        return
    settings = jsonc_file(path)
    barred = ["modelConfigs", *(("hooks", "hooksConfig", "tools", "mcpServers") if job.is_confined else ())]
    clashes = [name for name in barred if settings.get(name)]
    if job.is_confined and tables_in(settings).get("context", {}).get("includeDirectories"):
        clashes.append("context.includeDirectories")
    match settings:
        case {"security": {"auth": {"selectedType": chosen}}} if chosen != _auth_type(job):
            clashes.append("security.auth.selectedType")
    if clashes:
        raise PickerError(
            f"{path} sets {', '.join(clashes)}, which Gemini CLI would put before Picker's choice; "
            "remove that, or use another agent"
        )


def _by_reference(value: Any, variables: dict[str, str], is_private: bool = False) -> Any:
    """The settings with the text of servers and hooks, which often holds tokens, moved into `variables`."""
    if isinstance(value, dict):
        private = ("env", "headers", "args", "command", "url", "httpUrl", "clientSecret", "proxy")
        return {
            name: _by_reference(item, variables, is_private or name in private)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_by_reference(item, variables, is_private) for item in value]
    if not (is_private and isinstance(value, str)):
        return value

    def move(text: re.Match[str]) -> str:
        if text[0].startswith("$"):  # a reference of the user's own, which is expanded only once
            return text[0]
        name = f"PICKER_SETTING_{len(variables)}"
        variables[name] = text[0]
        return "${" + name + "}"

    return re.sub(r"\$\w+|\$\{[^}]*\}|[^$]+", move, value)
