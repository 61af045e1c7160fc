"""How opencode is started on a choice, and its output read."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    AskAgent,
    json_file,
    json_object,
    jsonc_file,
    merged,
    tables_in,
    usage_events,
)
from picker.agents.hooks import FOLDER_VARIABLE
from picker.agents.job import (
    LIST_CHARACTERS,
    ONE_MODEL_NOTE,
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
from picker.agents.opencode.settings import INLINE_CONFIG, SIGNED_IN, OpencodeSettings
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import LEVELS, in_order
from picker.errors import PickerError
from picker.events import Event, Thinking, ToolCall

# For each wire, the package that speaks it and what that wants after the base.
_PACKAGES = {
    "chat": ("@ai-sdk/openai-compatible", ""),
    "responses": ("@ai-sdk/openai", ""),
    "messages": ("@ai-sdk/anthropic", "/v1"),
    "gemini": ("@ai-sdk/google", "/v1beta"),
}
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore", "title", "summary", "compaction")
# With any plugin it waits for a download of its own, which without a network takes minutes to fail.
_NPM_IMPATIENCE = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "5000"}
_TOKEN = f"{{env:{TOKEN_VARIABLE}}}"
_CONFINED = "picker-confined"
_PLACEHOLDER = "(the prompt from Picker)"
_VARIANTS = ("none", "minimal", "thinking", *LEVELS[1:])
# What its terminal has no flags for: telling its session's id, a prompt that is no argument, and the level on a login.
_PLUGIN = """\
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"

export const Picker = async ({ client }) => {
  const { file, resumed, placeholder, model, variant, unset } = JSON.parse(process.env.PICKER_OPENCODE_RUN)
  for (const name of unset) delete process.env[name]
  let parts = []
  if (existsSync(`${file}.prompt`)) {
    parts = [{ type: "text", text: readFileSync(`${file}.prompt`, "utf8") }]
    rmSync(`${file}.prompt`)
    // Not awaited: the server answers only once its plugins have loaded.
    if (resumed) client.session.promptAsync({ path: { id: resumed }, body: { model: model ?? undefined, parts } })
  }
  return {
    "chat.message": async (input, output) => {
      const part = output.parts.find(({ text }) => text === placeholder)
      if (part) Object.assign(part, parts[0])
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && !properties.info.parentID)
        writeFileSync(file, JSON.stringify({ id: properties.info.id }))
    },
    "chat.params": async (input, output) => {
      Object.assign(output.options, input.model.variants?.[variant])
    },
  }
}
"""


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    if thinking_style == "budget" and wire not in ("chat", "responses"):
        return ("off",) if wire else ()
    return LEVELS[:4] if wire == "gemini" else LEVELS


class Opencode(OpencodeSettings):
    abilities = Abilities(
        "opencode",
        "opencode",
        ("messages", "responses", "gemini", "chat"),
        _levels,
        min_context=12_000,
        install_hint="npm install -g opencode-ai",
    )
    choice_flags = (
        "--model",
        "-m",
        "--variant",
        "--session",
        "-s",
        "--continue",
        "-c",
        "--attach",
        "--format",
    )
    access_flags = ("--agent", "--command")
    token_variables = ("OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT")

    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        stored = json_file(self.login_files(env)[0])
        if not stored:
            if any(path.exists() for path in self.settings_files(env)):
                _answer(ask, "debug", "config", "--pure")  # `--version` does not read them
            return []
        rows = _model_rows(_answer(ask, "models", "--verbose"))
        logins = [
            Login(
                "opencode",
                provider,
                SIGNED_IN if credential.get("type") == "oauth" else "key stored in opencode",
                {row["id"]: _facts(row) for row in rows if row["providerID"] == provider},
            )
            for provider, credential in stored.items()
        ]
        return [login for login in logins if login.models]

    def invocation(self, job: Job) -> Invocation:
        from picker.agents.opencode.activity import OBSERVING_PLUGIN, OpencodeObserver

        provider = PROVIDER_ID if job.wire else job.provider
        # With nothing else to run on, a remembered or resumed model cannot take over.
        config: dict[str, Any] = {"enabled_providers": [provider], "disabled_providers": [], "agent": {}}
        env: dict[str, str | None] = {}
        files = {}
        notes = ["Your other opencode providers are off in this session."]
        arguments = ["run", *job.args, "--format=json", "--thinking"] if job.headless else list(job.args)
        if job.model:
            model = f"{provider}/{job.model}"
            agents = {name: {"model": model} for name in _BUILT_IN_AGENTS}
            config |= {"model": model, "small_model": model, "agent": agents}
            config["provider"] = {provider: _provider(job, job.wire) if job.wire else _login_provider(job)}
            arguments += [f"--model={model}"]
            notes.insert(0, ONE_MODEL_NOTE)
        if not job.wire:
            env |= {"ANTHROPIC_BASE_URL": None, "OPENAI_BASE_URL": None}
        if job.system_prompt:
            files["instructions.md"] = job.system_prompt
            config["instructions"] = [str(job.own_folder / "instructions.md")]
        own_tools = {f"{SERVER_NAME}_{tool}": "allow" for tool in SERVER_TOOLS}
        if job.is_confined:
            allowed: dict[str, Any] = dict.fromkeys(("read", "grep", "glob", "list"), "allow") | own_tools
            if not job.read_only:
                allowed["edit"] = {"*": "allow"} | dict.fromkeys(_ways_out(job.folder), "deny")
            config["agent"][_CONFINED] = {"mode": "primary", "permission": {"*": "deny"} | allowed}
            arguments += [f"--agent={_CONFINED}", "--pure"]
            # All of these run programs.
            config |= {"formatter": False, "lsp": False}
            env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
            users_servers = (tables_in(jsonc_file(path).get("mcp")) for path in self.settings_files(job.env))
            config["mcp"] = {name: {"enabled": False} for servers in users_servers for name in servers}
            config["instructions"] = [*config.get("instructions", ()), str(job.folder / "AGENTS.md")]
        elif job.headless:
            granted = ("edit", "bash", "external_directory") if job.access else ()
            config["permission"] = own_tools | dict.fromkeys(granted, "allow")
        if job.native_id:
            arguments += [f"--session={job.native_id}"]
        if not job.headless:
            plugins = {"plugin.js": _PLUGIN, "activity.js": OBSERVING_PLUGIN}
            files |= plugins
            impatience = {name: value for name, value in _NPM_IMPATIENCE.items() if not job.env.get(name)}
            env |= impatience | {
                FOLDER_VARIABLE: str(job.events_folder),
                "OPENCODE_DISABLE_TERMINAL_TITLE": "1",
            }
            config["plugin"] = [(job.own_folder / name).as_uri() for name in plugins]
            variant = None if job.wire else _variant(job)
            run = {
                "file": str(job.own_folder / job.new_id),
                "resumed": job.native_id,
                "placeholder": _PLACEHOLDER,
                "variant": variant,
                "unset": list(impatience),
            }
            env["PICKER_OPENCODE_RUN"] = json.dumps(
                run | {"model": job.model and {"providerID": provider, "modelID": job.model}}
            )
        elif job.thinking and not job.wire:
            arguments += [f"--variant={_variant(job)}"]

        server = {
            "type": "remote",
            "url": job.bridge.tools_url,
            "headers": {"Authorization": f"Bearer {_TOKEN}"},
            "oauth": False,
            "enabled": True,
            "timeout": TOOL_SECONDS * 1000,
        }
        config["mcp"] = config.get("mcp", {}) | {SERVER_NAME: server}
        users = json_object(job.env.get(INLINE_CONFIG, ""))
        users_configs = [users, *map(jsonc_file, self.settings_files(job.env))]
        if job.has_room_for_lists and not any("tool_output" in theirs for theirs in users_configs):
            config["tool_output"] = {"max_bytes": LIST_CHARACTERS}
        # Those of the other providers can hold their keys.
        users["provider"] = {n: row for n, row in tables_in(users.get("provider")).items() if n == provider}
        env[INLINE_CONFIG] = json.dumps(merged(users, config))
        return Invocation(arguments, env, files, notes, None if job.is_confined else OpencodeObserver())

    def prepare(self, job: Job, ask: AskAgent) -> list[str]:
        if job.wire is None:
            # A config can add to a provider's options but never take one away.
            config = (
                json_object(_answer(ask, "debug", "config", "--pure"))
                .get("provider", {})
                .get(job.provider, {})
            )
            if clashes := {"api", "apiKey", "baseURL"} & {*config, *config.get("options", ())}:
                raise PickerError(
                    f"your opencode config sets {' and '.join(sorted(clashes))} for {job.provider}, "
                    "which would replace its login; remove that, or add the provider to Picker"
                )
        return []

    def deliver(self, job: Job, prompt: str) -> Delivery:
        if job.headless:
            return Delivery(prompt)
        # On resume it ignores the flag.
        arguments = [] if job.native_id else [f"--prompt={_PLACEHOLDER}"]
        return Delivery(arguments=arguments, files={f"{job.new_id}.prompt": prompt})

    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        from picker.agents.opencode.activity import usage_of

        report.native_id = report.native_id or event.get("sessionID")
        match event:
            case {"type": "step_start"}:
                report.answer = ""  # what came before was an aside
                if report.error:  # such as a full context, which it reports and then compacts
                    report.error, report.has_recovered = None, True
            case {"type": "text", "part": {"text": str(piece)}}:
                report.answer += piece
            case {"type": "tool_use", "part": {"tool": str(tool)}}:
                yield ToolCall(tool)
            case {"type": "reasoning", "part": {"text": str(thought)}} if thought:
                yield Thinking(thought)
            case {"type": "step_finish", "part": {"tokens": {"cache": dict()} as used}}:
                yield from usage_events(*usage_of(used))
            case {"type": "error", "error": dict(error)}:
                report.error = error.get("data", {}).get("message") or error.get("name")

    def find_native_id(self, job: Job, pid: int) -> str | None:
        return json_file(job.own_folder / job.new_id).get("id")


def _ways_out(folder: Path) -> Iterator[str]:
    """Patterns for git's hooks and for links that leave the folder, whose targets it does not check."""
    paths, real = [".git"], folder.resolve()
    for parent, folders, files in os.walk(folder):
        links = (Path(parent, name) for name in (*folders, *files) if Path(parent, name).is_symlink())
        paths += [
            link.relative_to(folder).as_posix()
            for link in links
            if not Path(os.path.realpath(link)).is_relative_to(real)
        ]
    # It matches paths from the repository's root, which may lie above the folder.
    return (f"{above}{path}{below}" for path in paths for above in ("", "*/") for below in ("", "/*"))


def _answer(ask: AskAgent, *arguments: str) -> str:
    """Each run starts a download. A short one exits with its lock held, which stalls the next."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="picker-", ignore_cleanup_errors=True) as locks:
        # A session that starts while this holds its database would fail.
        return ask(*arguments, XDG_STATE_HOME=locks, npm_config_offline="true", OPENCODE_DB=":memory:").stdout


def _provider(job: Job, wire: str) -> dict[str, Any]:
    package, version = _PACKAGES[wire]
    model: dict[str, Any] = {
        # On the Gemini wire, a model that reasons gets a level on top of the budget that turns it off.
        "reasoning": job.thinking is not None and (wire, job.thinking) != ("gemini", "off"),
        "limit": {"context": job.facts.context or 0, "output": job.max_output or 32_000},
    }
    if job.facts.vision:
        model |= {"attachment": True, "modalities": {"input": ["text", "image"], "output": ["text"]}}
    if job.thinking:
        # The terminal has no flag for the level, and a variant that it remembers would beat these options.
        model["options"] = _thinking_options(wire, job.thinking)
        model["variants"] = {name: {"disabled": True} for name in _VARIANTS}
    options = {"baseURL": job.bridge.base(wire) + version, "apiKey": _TOKEN}
    return {"name": job.provider, "npm": package, "options": options, "models": {job.model: model}}


def _login_provider(job: Job) -> dict[str, Any]:
    provider: dict[str, Any] = {"whitelist": [job.model], "blacklist": []}
    if job.thinking:
        others = {name: {"disabled": True} for name in _VARIANTS if name != _variant(job)}
        provider["models"] = {job.model: {"variants": others}}
    return provider


def _variant(job: Job) -> str | None:
    return "none" if job.thinking == "off" else job.thinking


def _thinking_options(wire: str, level: str) -> dict[str, Any]:
    is_off = level == "off"
    if wire == "messages":
        return (
            {"thinking": {"type": "disabled"}}
            if is_off
            else {"thinking": {"type": "adaptive"}, "effort": level}
        )
    if wire == "gemini":
        return {
            "thinkingConfig": {"thinkingBudget": 0}
            if is_off
            else {"includeThoughts": True, "thinkingLevel": level}
        }
    # Without `forceReasoning`, the Responses package drops the level of a model that it does not know.
    return {"reasoningEffort": "none" if is_off else level} | (
        {"forceReasoning": True} if wire == "responses" else {}
    )


def _model_rows(listing: str) -> list[dict[str, Any]]:
    """Each model is a line with its name, then an indented JSON object."""
    rows = [json.loads(block) for block in re.findall(r"^\{$.*?^\}$", listing, re.MULTILINE | re.DOTALL)]
    if not rows:
        raise ValueError("no models")
    return rows


def _facts(row: dict[str, Any]) -> Facts:
    can = row["capabilities"]
    return Facts(
        name=row.get("name"),
        context=row["limit"].get("context") or None,
        max_output=row["limit"].get("output") or None,
        tools=can.get("toolcall"),
        vision=can.get("input", {}).get("image"),
        levels=in_order(["off" if name == "none" else name for name in row.get("variants", ())]),
        released=row.get("release_date") or None,
    )
