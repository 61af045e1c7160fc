"""How pi is started on a choice, and its output read."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from picker.agents.agent import (
    AskAgent,
    json_file,
    newest_first,
    thinking_events,
    usage_events,
)
from picker.agents.hooks import FOLDER_VARIABLE
from picker.agents.job import (
    PROVIDER_ID,
    SERVER_NAME,
    TOKEN_VARIABLE,
    TOOL_SECONDS,
    Delivery,
    Invocation,
    Job,
    Report,
)
from picker.agents.pi.settings import PiSettings
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import LEVELS
from picker.events import Event, ToolCall

# provider, model, context, longest answer, thinks, sees images
_MODEL_ROW = r"^(\S+) +(\S+) +([\d.]+[KM]?) +([\d.]+[KM]?) +(yes|no) +(yes|no) *$"
# For each wire, pi's name for it and what it wants after the base.
_APIS = {
    "chat": ("openai-completions", ""),
    "responses": ("openai-responses", ""),
    "messages": ("anthropic-messages", ""),
    "gemini": ("google-generative-ai", "/v1beta"),
}
# Unlike PI_CODING_AGENT_DIR, an extension leaves the user's own configuration in use.
_EXTENSION = """\
export default (pi) => {
  const { id, provider } = JSON.parse(process.env.PICKER_PI_ROUTE)
  pi.registerProvider(id, provider)

  // pi turns the level into a token budget for any model that it does not know by name.
  pi.on("before_provider_request", ({ payload }, { model }) => {
    const chosen = pi.getThinkingLevel()
    if (model?.provider !== id || !model.reasoning) return
    const level = model.thinkingLevelMap[chosen] ?? chosen
    if (provider.api === "anthropic-messages" && chosen !== "off")
      return { ...payload, thinking: { type: "adaptive" }, output_config: { effort: level } }
    if (provider.api === "google-generative-ai") {
      const named = { includeThoughts: true, thinkingLevel: level.toUpperCase() }
      const thinkingConfig = chosen === "off" ? { thinkingBudget: 0 } : named
      return { ...payload, config: { ...payload.config, thinkingConfig } }
    }
  })
}
"""
# Versions before 0.99 have no MCP, and go without.
_TOOLS_EXTENSION = """\
export default (pi) => {
  const { name, server } = JSON.parse(process.env.PICKER_PI_TOOLS)
  pi.registerMcpServer?.(name, server)
}
"""
# A command, because that runs once its terminal is ready. What an extension sends is never taken for one.
_PROMPT_EXTENSION = """\
import { readFileSync, rmSync } from "node:fs"

export default (pi) =>
  pi.registerCommand("picker-prompt", {
    description: "Send the prompt that this session was started with",
    handler: async () => {
      pi.sendUserMessage(readFileSync(process.env.PICKER_PI_PROMPT, "utf8"))
      rmSync(process.env.PICKER_PI_PROMPT)
    },
  })
"""
# pi never asks, and its editing tools write anywhere.
_FOLDER_EXTENSION = """\
import { lstatSync, realpathSync } from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"

// Throws for a link that leads nowhere, which also blocks the call.
const real = (path) =>
  lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(real(dirname(path)), basename(path))

export default (pi) =>
  pi.on("tool_call", ({ toolName, input }, { cwd }) => {
    if (toolName !== "edit" && toolName !== "write") return
    const spelled = input.path.replace(/^@/, "").replace(/^~(?=$|[/])/, homedir())
    input.path = real(resolve(cwd, spelled.replace(/[^\\S ]/g, " ")))
    const inside = relative(real(cwd), input.path)
    if (isAbsolute(inside) || inside.split(sep).some((part) => ["..", ".git"].includes(part.toLowerCase())))
      return { block: true, reason: `This task may edit only the files in ${cwd}, and not .git.` }
  })
"""


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    if thinking_style == "budget" and wire not in ("chat", "responses"):
        return ("off",)
    return LEVELS[:4] if wire in (None, "gemini") else LEVELS


class Pi(PiSettings):
    abilities = Abilities(
        "pi",
        "pi",
        ("messages", "responses", "gemini", "chat"),
        _levels,
        min_context=3_000,
        install_hint="npm install -g @earendil-works/pi-coding-agent",
    )
    choice_flags = (
        "--provider",
        "--model",
        "--models",
        "--api-key",
        "--thinking",
        "--mode",
        "--session",
        "--session-id",
        "--session-dir",
        "--no-session",
        "--continue",
        "-c",
        "--resume",
        "-r",
        "--fork",
    )
    access_flags = ("--tools", "-t", "--extension", "-e")
    token_variables = ("ANTHROPIC_OAUTH_TOKEN", "COPILOT_GITHUB_TOKEN")

    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        stored = json_file(self.login_files(env)[0])
        if not stored:
            return []
        output = ask("--offline", "--list-models")
        if output.status != 0:
            raise ValueError("no models")
        models: dict[str, dict[str, Facts]] = {}
        for provider, model, context, _, thinks, sees in re.findall(
            _MODEL_ROW, output.stdout + output.stderr, re.MULTILINE
        ):
            models.setdefault(provider, {})[model] = Facts(
                context=_tokens(context), vision=sees == "yes", levels=None if thinks == "yes" else ()
            )
        return [
            Login(
                "pi",
                provider,
                "pi login" if how.get("type") == "oauth" else "key stored in pi",
                models[provider],
            )
            for provider, how in stored.items()
            if provider in models
        ]

    def invocation(self, job: Job) -> Invocation:
        from picker.agents.pi.activity import OBSERVING_EXTENSION, PiObserver

        arguments = list(job.args)
        env: dict[str, str | None] = {}
        files = {}
        if not job.is_confined:
            files["tools.mjs"] = _TOOLS_EXTENSION
            env["PICKER_PI_TOOLS"] = json.dumps({"name": SERVER_NAME, "server": _server(job)})
            arguments += ["--extension", str(job.own_folder / "tools.mjs")]
        if job.wire:
            files["route.mjs"] = _EXTENSION
            env["PICKER_PI_ROUTE"] = json.dumps({"id": PROVIDER_ID, "provider": _provider(job, job.wire)})
            env["ANTHROPIC_AUTH_TOKEN"] = None  # which it would send in place of the token
            arguments += ["--extension", str(job.own_folder / "route.mjs")]
        provider = PROVIDER_ID if job.wire else job.provider
        # `--model` is matched loosely unless it is whole, and `--provider` alone is ignored.
        arguments += ["--provider", provider]
        arguments += ["--model", f"{provider}/{job.model}"] if job.model else ["--models", f"{provider}/**"]
        if job.thinking:
            arguments += ["--thinking", "xhigh" if job.thinking == "max" else job.thinking]
        if job.system_prompt:
            files["instructions.md"] = job.system_prompt
            arguments += ["--append-system-prompt", str(job.own_folder / "instructions.md")]
        if job.read_only:
            arguments += ["--tools", "read,grep,find,ls", "--no-extensions"]
        elif job.is_confined:
            files["folder.mjs"] = _FOLDER_EXTENSION
            arguments += ["--tools", "read,grep,find,ls,edit,write", "--no-extensions"]
            arguments += ["--extension", str(job.own_folder / "folder.mjs")]
        if job.headless:
            arguments += ["--mode", "json", "--print"]
        else:
            files["activity.mjs"] = OBSERVING_EXTENSION
            env |= {FOLDER_VARIABLE: str(job.events_folder), "PICKER_PI_TITLE": job.title}
            arguments += ["--extension", str(job.own_folder / "activity.mjs")]
        arguments += ["--session-dir", str(job.own_folder)]  # for the conversations that `/new` starts
        arguments += ["--session", job.native_id or str(job.own_folder / "session.jsonl")]
        return Invocation(arguments, env, files, [], PiObserver())

    def deliver(self, job: Job, prompt: str) -> Delivery:
        if job.headless:
            return Delivery(prompt)
        return Delivery(
            arguments=["--extension", str(job.own_folder / "prompt.mjs"), "/picker-prompt"],
            env={"PICKER_PI_PROMPT": str(job.own_folder / "prompt")},
            files={"prompt.mjs": _PROMPT_EXTENSION, "prompt": prompt},
        )

    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        from picker.agents.pi.activity import text_of, usage_of

        match event:
            case {"type": "tool_execution_start", "toolName": str(tool)}:
                yield ToolCall(tool)
            case {"type": "message_end", "message": {"role": "assistant", "content": list(parts)} as message}:
                report.answer = text_of(parts)
                # It exits with 0 even then.
                has_failed = message.get("stopReason") in ("error", "aborted")
                report.error = message.get("errorMessage", "the request was aborted") if has_failed else None
                yield from thinking_events(parts)
                if used := message.get("usage"):
                    yield from usage_events(*usage_of(used))

    def find_native_id(self, job: Job, pid: int) -> str | None:
        # `/new` starts another file beside the first.
        return next(map(str, newest_first(job.own_folder.glob("*.jsonl"))), None)


def _provider(job: Job, wire: str) -> dict[str, Any]:
    api, version = _APIS[wire]
    facts = job.facts
    model = {
        "id": job.model,
        "name": facts.name or job.model,
        "reasoning": job.thinking is not None,  # otherwise it would send its own default level
        "thinkingLevelMap": {"off": "none", "xhigh": "max" if job.thinking == "max" else "xhigh"},
        "input": ["text", "image"] if facts.vision else ["text"],
        "contextWindow": facts.context or 128_000,
        "maxTokens": job.max_output or 16_384,
        "cost": {
            "input": facts.input_price or 0,
            "output": facts.output_price or 0,
            "cacheRead": facts.cache_read_price or 0,
            "cacheWrite": facts.cache_write_price or 0,
        },
        "compat": {"supportsDeveloperRole": False, "supportsReasoningEffort": True},
    }
    return {
        "baseUrl": job.bridge.base(wire) + version,
        "api": api,
        "apiKey": job.bridge.token,
        "models": [model],
    }


def _server(job: Job) -> dict[str, Any]:
    return {
        "url": job.bridge.tools_url,
        "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"},
        "timeout": TOOL_SECONDS,
        "exposure": "direct",  # otherwise the model has to write a script to call one
    }


def _tokens(rounded: str) -> int:
    return round(float(rounded.rstrip("KM")) * {"K": 1_000, "M": 1_000_000}.get(rounded[-1], 1))
