"""Generated presets, moved to servers that a test starts."""

from picker.providers.presets import GENERATED

KEY = "sk-made-up-0123456789"


def move_preset(monkeypatch, name, server, **fields):
    fields = fields or {"address": server.url, "bases": {"chat": "/v1"}}
    monkeypatch.setitem(GENERATED, name, GENERATED[name]._replace(**fields))
    return server


def providers(home):
    return home.context().snapshot().providers


def key_of(home, name):
    provider = providers(home).get(name)
    return provider and provider.key and str(provider.key)
