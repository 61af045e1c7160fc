"""The shape of `config.toml`."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from picker.catalog.facts import Wire
from picker.catalog.levels import Level

Payer = Literal["login", "key"]
TaskAccess = Literal["read", "edit", "full"]


@dataclass(frozen=True)
class DeclaredModel:
    id: str
    mapped_to: str | None = None
    system_only: bool | None = None
    name: str | None = None
    context_window: int | None = None
    max_output: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    tools: bool | None = None
    vision: bool | None = None
    thinking_levels: list[Level] | None = None


@dataclass(frozen=True)
class ProviderSettings:
    type: str | None = None
    base_url: str | None = None
    wires: list[Wire] | None = None
    api_key_env: str | None = None
    api_key_command: list[str] | None = None
    headers: dict[str, str] = field(default_factory=dict)
    enabled: bool = True
    discover: bool | None = None  # unset: as the provider's preset says
    payer: Payer | None = None
    models: list[DeclaredModel] = field(default_factory=list)


@dataclass(frozen=True)
class PresetSettings:
    agent: str | None = None
    model: str | None = None
    thinking: Level | None = None
    args: list[str] = field(default_factory=list)
    system_prompt: str | None = None
    read_only: bool = False
    budget: float | None = None


@dataclass(frozen=True)
class ProjectSettings:
    path: str | None = None
    model: str | None = None
    agent: str | None = None
    allowed_models: list[str] = field(default_factory=list)
    task_access: TaskAccess | None = None
    task_routes: list[str] = field(default_factory=list)  # further paid routes that tasks may bill
    budget: float | None = None
    pass_env: list[str] = field(default_factory=list)
    presets: dict[str, PresetSettings] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    default_model: str | None = None
    default_agent: str | None = None
    hidden_models: list[str] = field(default_factory=list)
    favorite_models: list[str] = field(default_factory=list)
    route_priority: list[str] | None = None
    route_overrides: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    detect_local: bool = True
    fetch_facts: bool = True
    terminal: list[str] | None = None
    theme: Literal["system", "light", "dark"] = "system"
    tray_icon: bool = False
    notifications: bool = True
    pass_env: list[str] = field(default_factory=list)
    providers: dict[str, ProviderSettings] = field(default_factory=dict)
    projects: dict[str, ProjectSettings] = field(default_factory=dict)


def build_settings(table: dict[str, Any]) -> Settings:
    """Settings from a table that has passed validation."""
    providers = {
        name: ProviderSettings(**entry | {"models": [DeclaredModel(**m) for m in entry.get("models", ())]})
        for name, entry in table.get("providers", {}).items()
    }
    projects = {
        name: ProjectSettings(
            **entry | {"presets": {key: PresetSettings(**p) for key, p in entry.get("presets", {}).items()}}
        )
        for name, entry in table.get("projects", {}).items()
    }
    return replace(Settings(**table), providers=providers, projects=projects)
