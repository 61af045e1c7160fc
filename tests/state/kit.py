"""Snapshots over lists that are already cached, so that no provider is asked."""

from picker.agents.detection import detect_agents
from picker.catalog.facts import Facts
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.providers.cache import Listing
from picker.state.model_list import FoldedList, ListView
from picker.state.projects import project_at
from tests.support.stubs import install_agent

KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "vercel": "AI_GATEWAY_API_KEY",
}


def snapshot_with(home, settings="", **lists):
    """Each list is ids, or id -> the fields of its facts."""
    home.write(settings)
    for provider, variable in KEYS.items():
        home.env.pop(variable, None)
        home.env.update({variable: "made-up-key"} if provider in lists else {})
    context = home.context()
    for provider, models in lists.items():
        facts = {model: Facts(**models[model]) if isinstance(models, dict) else Facts() for model in models}
        context.lists.record(context.snapshot().providers[provider], Listing(facts))
    return context.snapshot()


def folded(snapshot, **view):
    return FoldedList(snapshot, ListView(**view))


def ids(rows):
    return [row.id for row in rows]


def sign_in_to_claude(home):
    install_agent(home, "claude", signed_in=True)
    detect_agents(home.context().paths, home.env)


def previewed(home, snapshot, **request):
    return preview(snapshot, project_at(snapshot.settings, home.folder), Request(**request))
