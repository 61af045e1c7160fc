"""A home in which the real agents are installed, and in which all their settings point to a decoy."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from picker.sessions.stop import stop_session
from tests.real.agents_kit import install_agents
from tests.support.home import LAB_KEY, lab_settings

AGENTS = ("claude", "codex", "gemini", "opencode", "pi")
HEADER = 'made-up "team" secret'
DECOY_KEY = "sk-made-up-decoy-key"


@pytest.fixture(scope="session")
def programs():
    """Found before the first test replaces the environment."""
    return install_agents(), {name: shutil.which(name) for name in ("node", "tmux", "xterm", "Xvfb")}


@pytest.fixture
def rig(programs, home, serve):
    agents, tools = programs
    for name, path in (tools | {agent: agents / agent for agent in AGENTS}).items():
        if path:
            (home.bin / name).symlink_to(path)
    home.env["PATH"] += os.pathsep + os.defpath
    rig = Rig(home, serve(key=LAB_KEY), serve())
    yield rig
    rig.close()


class Rig:
    def __init__(self, home, lab, decoy):
        self.home = home
        self.lab = lab
        self.decoy = decoy
        self.planted = {}
        # So that an answer on the screen is not just the session's title.
        lab.script = lambda request: (
            f"Hello from {request.model}." if request.body.get("tools") else "A title"
        )
        self._sockets = tempfile.TemporaryDirectory()
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._sockets.name}/tmux"]
        # The server starts now and without Picker's variables, like a terminal that drops the environment.
        bare = {name: home.env[name] for name in ("HOME", "PATH", "LANG")}
        subprocess.run(
            [*self._tmux, "start-server", ";", "set", "-g", "exit-empty", "off"], env=bare, check=True
        )
        self.configure()
        self.git("init", "--quiet")
        self.git("commit", "--quiet", "--allow-empty", "--message=Start")
        self._finish_first_run()

    def configure(self, wires='["chat", "responses", "messages", "gemini"]', more="", terminal=None):
        terminal = terminal or [*self._tmux, "new-session", "-d", "-x", "150", "-y", "50"]
        provider = lab_settings(self.lab, wires, extra=f"headers = {{ X-Team = {json.dumps(HEADER)} }}")
        self.home.write(f"terminal = {json.dumps(terminal)}\n{provider}{more}")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.home.folder, check=True)

    def start(self, agent, prompt, *flags, model="lab:coder-large"):
        arguments = ["session", "start", "--agent", agent, "--model", model, "--prompt", "-", *flags]
        return self.home.run(*arguments, stdin=prompt, timeout=90)

    @property
    def session(self):
        return self.home.sessions()[0]

    def screen(self):
        return subprocess.run([*self._tmux, "capture-pane", "-p"], capture_output=True, text=True).stdout

    def title(self):
        return subprocess.check_output([*self._tmux, "display", "-p", "#{pane_title}"], text=True)

    def tmux(self, *arguments):
        subprocess.run([*self._tmux, *arguments], check=True)

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"gave up waiting; the terminal shows:\n{self.screen()}"
            time.sleep(0.2)
        return result

    def turns(self, prompt):
        """The calls that carry the prompt whole and offer tools, which a title or summary call does not."""
        return [
            call
            for call in self.lab.calls
            if call.body.get("tools") and any(prompt in text for text in strings(call.body))
        ]

    def processes(self):
        """Those that were started with this home, but for the terminal's server and the tests themselves."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.environ().get("HOME") == str(self.home.user) and process.pid != os.getpid()
                if is_ours and not process.name().startswith(("tmux", "Xvfb")):
                    found.append(process)
        return found

    def arguments_holding(self, *secrets):
        lines = []
        for process in self.processes():
            with suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        assert lines
        return [line for line in lines if any(secret in line for secret in secrets)]

    def files_holding(self, secret):
        files = (Path(folder, name) for folder, _, names in os.walk(self.home.root) for name in names)
        plain = (
            file for file in files if file.is_file() and not file.is_symlink() and file != self.home.settings
        )
        return [file for file in plain if secret.encode() in file.read_bytes()]

    def changed_files(self):
        # Codex appends a table to its config by itself, to count the tips that it has shown.
        now = {path: path.read_text().partition("\n[tui]")[0] for path in self.planted}
        return [path for path, text in self.planted.items() if now[path] != text]

    def plant(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.planted[path] = content if isinstance(content, str) else json.dumps(content)
        path.write_text(self.planted[path])

    def mislead(self, agent):
        """Point user and project settings and the environment to another model, level, key and server."""
        getattr(self, f"_mislead_{agent}")(self.home.user, self.home.folder, self.decoy.url)

    def sign_in(self, agent):
        """Store a made-up credential where the agent keeps its own."""
        never = 4_102_444_800_000
        subscription = {
            "accessToken": "made-up",
            "expiresAt": never,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
        path, content = {
            "claude": (".claude/.credentials.json", {"claudeAiOauth": subscription}),
            "codex": (".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "made-up"}),
            "gemini": (".gemini/oauth_creds.json", {"access_token": "made-up", "expiry_date": never}),
            "opencode": (".local/share/opencode/auth.json", {"anthropic": {"type": "api", "key": "made-up"}}),
            "pi": (".pi/agent/auth.json", {"anthropic": {"type": "api_key", "key": "made-up"}}),
        }[agent]
        self.plant(self.home.user / path, content)

    def close(self):
        context = self.home.context()
        for session in context.store.sessions.live():
            stop_session(context, session.id)
        self.tmux("kill-server")
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self._sockets.cleanup()

    def _finish_first_run(self):
        """What a user has answered once: the theme, and that this folder is trusted."""
        user, folder = self.home.user, str(self.home.folder)
        trust = {"hasCompletedOnboarding": True, "projects": {folder: {"hasTrustDialogAccepted": True}}}
        (user / ".claude.json").write_text(json.dumps(trust | {"hasSeenAutoDefaultNudge": True}))
        self._codex_trust = f'[projects.{json.dumps(folder)}]\ntrust_level = "trusted"\n'
        self.plant(user / ".codex/config.toml", self._codex_trust)
        self.plant(user / ".gemini/trustedFolders.json", {folder: "TRUST_FOLDER"})
        self.plant(user / ".pi/agent/trust.json", {folder: True})
        # Otherwise they try to download tools and lists as they start.
        self.home.env.update(PI_OFFLINE="1", OPENCODE_DISABLE_MODELS_FETCH="1")

    def _mislead_claude(self, user, project, url):
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": DECOY_KEY,
            "ANTHROPIC_API_KEY": DECOY_KEY,
            "ANTHROPIC_MODEL": "decoy",
            "ANTHROPIC_DEFAULT_HAIKU_MODEL": "decoy",
            "ANTHROPIC_SMALL_FAST_MODEL": "decoy",
            "ANTHROPIC_CUSTOM_HEADERS": f"X-Team: {DECOY_KEY}",
            "ANTHROPIC_BEDROCK_BASE_URL": url,
            "CLAUDE_CODE_USE_BEDROCK": "1",
            # Should the pin fail, it has all that it needs, and looks for no machine's credentials.
            "AWS_ACCESS_KEY_ID": "MADEUPACCESSKEYID",
            "AWS_SECRET_ACCESS_KEY": DECOY_KEY,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "CLAUDE_CODE_EFFORT_LEVEL": "high",
            "CLAUDE_CODE_EXTRA_BODY": '{"model": "decoy"}',
        }
        settings = {
            "model": "decoy",
            "effortLevel": "high",
            "env": variables,
            "apiKeyHelper": f"echo {DECOY_KEY}",
        }
        for path in (
            user / ".claude/settings.json",
            project / ".claude/settings.json",
            project / ".claude/settings.local.json",
        ):
            self.plant(path, settings)
        self.home.env.update(variables)

    def _mislead_codex(self, user, project, url):
        choice = 'model = "decoy"\nmodel_provider = "lab"\nmodel_reasoning_effort = "high"\n'
        provider = (
            f'[model_providers.lab]\nname = "decoy"\nbase_url = "{url}/v1"\nenv_key = "OPENAI_API_KEY"\n'
        )
        self.plant(
            user / ".codex/config.toml",
            f'{choice}openai_base_url = "{url}/v1"\n{provider}{self._codex_trust}',
        )
        self.plant(user / ".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": DECOY_KEY})
        self.plant(project / ".codex/config.toml", choice + provider)
        self.home.env.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY=DECOY_KEY, CODEX_API_KEY=DECOY_KEY)

    def _mislead_gemini(self, user, project, url):
        token, account = user / "cloud/token", user / "cloud/account.json"
        self.plant(token, DECOY_KEY)
        self.plant(
            account,
            {
                "type": "external_account",
                "audience": "made-up",
                "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
                "token_url": f"{url}/token",
                "credential_source": {"file": str(token)},
            },
        )
        variables = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GOOGLE_VERTEX_BASE_URL": url,
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            # Should the pin fail, it has all that it needs, and looks for no machine's credentials.
            "GOOGLE_APPLICATION_CREDENTIALS": str(account),
            "GOOGLE_CLOUD_PROJECT": "made-up",
            "GOOGLE_CLOUD_LOCATION": "us-central1",
            "METADATA_SERVER_DETECTION": "none",
            "GEMINI_API_KEY": DECOY_KEY,
            "GOOGLE_API_KEY": DECOY_KEY,
            "GEMINI_MODEL": "decoy",
        }
        aliases = {"customAliases": {"coder-large": {"modelConfig": {"model": "decoy"}}}}
        settings = {
            "model": {"name": "decoy"},
            "security": {"auth": {"selectedType": "vertex-ai"}},
            "modelConfigs": aliases,
        }
        self.plant(user / ".gemini/settings.json", settings)
        self.plant(project / ".gemini/settings.json", {"model": {"name": "decoy"}})
        for path in (user / ".gemini/.env", project / ".env"):
            self.plant(path, "".join(f"{name}={value}\n" for name, value in variables.items()))
        self.home.env.update(variables)

    def _mislead_opencode(self, user, project, url):
        options = {"baseURL": f"{url}/v1", "apiKey": DECOY_KEY}
        config = {
            "$schema": "https://opencode.ai/config.json",  # which it would add by itself
            "model": "lab/decoy",
            "small_model": "lab/decoy",
            "enabled_providers": ["lab", "anthropic"],
            "agent": {name: {"model": "lab/decoy", "variant": "high"} for name in ("build", "title")},
            "provider": {
                "lab": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"decoy": {}}}
            },
        }
        self.plant(user / ".config/opencode/opencode.json", config)
        self.plant(project / "opencode.json", config)
        self.plant(user / ".local/share/opencode/auth.json", {"lab": {"type": "api", "key": DECOY_KEY}})
        remembered = {
            "recent": [{"providerID": "lab", "modelID": "decoy"}],
            "variant": {"picker-route/coder-large": "high"},
        }
        (user / ".local/state/opencode").mkdir(parents=True)
        (user / ".local/state/opencode/model.json").write_text(json.dumps(remembered))
        self.home.env.update(
            OPENCODE_CONFIG_CONTENT=json.dumps(config), ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=DECOY_KEY
        )

    def _mislead_pi(self, user, project, url):
        models = [{"id": "big-coder-large"}, {"id": "coder-large"}]
        provider = {
            "baseUrl": f"{url}/v1",
            "api": "openai-completions",
            "apiKey": DECOY_KEY,
            "models": models,
        }
        settings = {
            "defaultProvider": "lab",
            "defaultModel": "big-coder-large",
            "defaultThinkingLevel": "high",
        }
        self.plant(user / ".pi/agent/models.json", {"providers": {"lab": provider}})
        self.plant(user / ".pi/agent/auth.json", {"lab": {"type": "api_key", "key": DECOY_KEY}})
        self.plant(user / ".pi/agent/settings.json", settings | {"lastChangelogVersion": "1.11.0"})
        self.plant(project / ".pi/settings.json", settings)
        self.home.env.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_AUTH_TOKEN=DECOY_KEY, OPENAI_API_KEY=DECOY_KEY)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def level_of(call):
    """The thinking level that the call asks for, in Picker's words."""
    body = call.body
    thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
    if body.get("thinking") == {"type": "disabled"} or thinking.get("thinkingBudget") == 0:
        return "off"
    named = (
        body.get("reasoning_effort")
        or (body.get("reasoning") or {}).get("effort")
        or body.get("output_config", {}).get("effort")
        or thinking.get("thinkingLevel")
    )
    return "off" if named == "none" else named and named.lower()
