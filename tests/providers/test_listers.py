"""Each preset against a loopback server that answers in its provider's documented shape."""

import pytest

from picker.catalog.facts import Facts
from picker.providers.presets import PRESETS
from tests.support.gate import offered, plan, refusal
from tests.support.provider import Raw
from tests.support.stubs import install_agent

KEY = "sk-made-up-0123456789"
YES = {"supported": True}


@pytest.fixture
def preset(home, serve):
    def set_up(name, models=(), settings=""):
        server = serve(models)
        home.env.update(dict.fromkeys(PRESETS[name].key_variables[:1], KEY))
        home.write(f'{settings}\n[providers.{name}]\nbase_url = "{server.url}"\n')
        return server

    return set_up


def listed(home, name):
    listing = home.context().refresh(force=True).listings[name]
    assert listing.failure is None
    return listing.models


@pytest.mark.parametrize(
    "name", ["openai", "xai", "deepseek", "moonshotai", "mistral", "groq", "vllm", "litellm"]
)
def test_a_compatible_preset_lists_with_its_usual_key(home, preset, name):
    server = preset(
        name, ["house-1", "text-embedding-3-small", "whisper-1", "gpt-image-2", "tts-1", "openai/*"]
    )
    assert offered(home) == [f"{name}:house-1"]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert refusal(home, model=f"{name}:whisper-1").code == "model_system_only"


def test_the_real_bases_for_each_wire(home):
    providers = home.context().snapshot().providers
    assert providers["deepseek"].bases["messages"] == "https://api.deepseek.com/anthropic"
    assert providers["google"].bases["chat"] == "https://generativelanguage.googleapis.com/v1beta/openai"
    assert providers["openrouter"].bases["messages"] == "https://openrouter.ai/api"
    assert providers["anthropic"].request_headers(KEY) == {
        "x-api-key": KEY,
        "anthropic-version": "2023-06-01",
    }
    assert providers["google"].request_headers(KEY, "chat") == {"authorization": f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("kind", "pasted", "base"),
    [
        ("openai-compatible", "https://h.example/api/paas/v4/", "https://h.example/api/paas/v4"),
        ("openai-compatible", "h.example/openai/v1/chat/completions", "https://h.example/openai/v1"),
        ("azure", "https://r.openai.azure.com/", "https://r.openai.azure.com/openai/v1"),
        ("azure", "https://r.openai.azure.com/openai/v1/responses", "https://r.openai.azure.com/openai/v1"),
        ("openrouter", "https://openrouter.ai", "https://openrouter.ai/api/v1"),
    ],
)
def test_pasted_addresses(home, kind, pasted, base):
    home.write(f'[providers.x]\ntype = "{kind}"\nbase_url = "{pasted}"')
    assert home.context().snapshot().providers["x"].bases["chat"] == base


def test_anthropic_pages_and_capabilities(home, preset):
    thinking = YES | {"types": {"adaptive": YES, "disabled": {"supported": False}}}
    opus = {
        "id": "claude-opus-9",
        "display_name": "Claude Opus 9",
        "created_at": "2026-11-03T00:00:00Z",
        "max_input_tokens": 1_000_000,
        "max_tokens": 128_000,
        "capabilities": {"thinking": thinking, "effort": YES | {"low": YES, "max": YES}, "image_input": YES},
    }
    haiku = {
        "id": "claude-haiku-4-5-20251001",
        "capabilities": {"thinking": YES | {"types": {"enabled": YES}}},
    }
    pages = {
        None: {"data": [opus], "has_more": True, "last_id": None},
        "claude-opus-9": {"data": [haiku, {"id": "claude-2", "lifecycle": "retired"}], "has_more": False},
    }
    server = preset("anthropic")
    server.routes["/v1/models"] = lambda request: pages[request.query.get("after_id")]
    assert listed(home, "anthropic")["claude-opus-9"] == Facts(
        "Claude Opus 9",
        1_000_000,
        128_000,
        vision=True,
        levels=("low", "max"),
        thinking_style="effort",
        released="2026-11-03",
    )
    assert offered(home) == [
        f"anthropic:claude-{name}" for name in ("opus-9", "haiku-4-5-20251001", "haiku-4-5")
    ]
    assert plan(home, model="opus").wire_model == "claude-opus-9"
    assert plan(home, model="haiku").facts.thinking_style == "budget"
    assert server.requests[0].headers["x-api-key"] == KEY


def test_gemini_pages_and_keeps_the_key_out_of_the_address(home, preset):
    flash = {
        "name": "models/gemini-9-flash",
        "inputTokenLimit": 1048576,
        "supportedGenerationMethods": ["generateContent"],
    }
    pages = {
        None: {"models": [flash], "nextPageToken": "a&b"},
        "a&b": {"models": [{"name": "models/aqa", "supportedGenerationMethods": ["generateAnswer"]}]},
    }
    server = preset("google")
    server.routes["/v1beta/models"] = lambda request: pages[request.query.get("pageToken")]
    assert offered(home) == ["google:gemini-9-flash"]
    assert [r.headers["x-goog-api-key"] for r in server.requests] == [KEY, KEY]
    assert KEY not in str([request.query for request in server.requests])
    assert plan(home, model="gemini-flash").endpoint == f"{server.url}/v1beta/openai"


def test_openrouter_routes_by_its_own_ids(home, preset):
    haiku = {
        "id": "anthropic/claude-haiku-4.5",
        "context_length": 200000,
        "pricing": {
            "prompt": "0.0000011",
            "completion": "0.0000055",
            "input_cache_read": "0.00000011",
            "input_cache_write": "0.000001375",
        },
        "architecture": {"input_modalities": ["text", "image"], "output_modalities": ["text"]},
        "supported_parameters": ["tools", "reasoning"],
        "reasoning": {"supported_efforts": ["low", "high"], "mandatory": True},
    }
    server = preset("openrouter", ["public-only"])
    server.routes["/v1/models/user"] = {
        "data": [
            haiku,
            {"id": "x-ai/grok-4.3"},
            {"id": "openrouter/auto", "pricing": {"prompt": "-1"}},
            {"id": "a/flat", "pricing": {"prompt": "0", "completion": "0", "request": "0.5"}},
        ]
    }
    routed = plan(home, model="anthropic:claude-haiku-4-5", thinking="high")
    assert (routed.provider, routed.wire_model) == ("openrouter", "anthropic/claude-haiku-4.5")
    assert (routed.facts.input_price, routed.facts.levels, routed.facts.tools) == (1.1, ("low", "high"), True)
    assert (routed.facts.cache_read_price, routed.facts.cache_write_price) == (0.11, 1.375)
    assert plan(home, model="grok").facts.cache_read_price is None
    assert plan(home, model="grok").wire_model == "x-ai/grok-4.3"
    assert listed(home, "openrouter")["openrouter/auto"].input_price is None
    assert listed(home, "openrouter")["a/flat"].input_price is None
    assert "openrouter:public-only" not in offered(home)


@pytest.mark.parametrize(("name", "path"), [("openrouter", "/v1/key"), ("vercel", "/v1/credits")])
def test_a_public_list_does_not_vouch_for_the_key(home, preset, name, path):
    server = preset(name, ["acme/one"])
    server.routes[path] = Raw({"error": "no"}, 401)
    assert "key rejected" in refusal(home, model=f"{name}:acme/one").detail


def test_vercel_keeps_language_models(home, preset):
    language = {
        "id": "acme/one",
        "type": "language",
        "context_window": 9000,
        "tags": ["tool-use"],
        "pricing": {"input": "0.000002", "input_cache_read": "0.0000002"},
    }
    preset("vercel", [language, {"id": "acme/painter", "type": "image"}])
    assert offered(home) == ["vercel:acme/one"]
    assert listed(home, "vercel")["acme/one"] == Facts(
        context=9000, input_price=2, cache_read_price=0.2, tools=True
    )


def test_mistral_and_vllm_fields(home, preset):
    able = {"completion_chat": True, "function_calling": False, "vision": True}
    preset(
        "mistral",
        [{"id": "a", "capabilities": able, "max_context_length": 32768, "deprecation": "2027-03-01"}],
    )
    assert listed(home, "mistral")["a"] == Facts(context=32768, tools=False, vision=True, deprecated=True)
    preset("vllm", [{"id": "a", "max_model_len": 4096}])
    assert listed(home, "vllm")["a"] == Facts(context=4096, local=True)


def test_mistral_says_which_levels_a_model_takes(home, preset):
    efforts = {"two": ["none", "high"], "fixed": [], "unknown": None}
    preset("mistral", [{"id": model, "reasoning_efforts": values} for model, values in efforts.items()])
    assert [facts.levels for facts in listed(home, "mistral").values()] == [("off", "high"), (), None]


@pytest.fixture
def ollama(preset):
    server = preset("ollama")
    shown = {
        "qwen3:latest": {"capabilities": ["completion", "tools", "thinking"]},
        "tiny:1b": {"capabilities": ["completion"], "parameters": "stop x\nnum_ctx      2048"},
        "vectors:latest": {"capabilities": ["embedding"]},
        "llama-guard3:8b": {"capabilities": ["completion"]},
        "big:cloud": {"capabilities": ["completion", "tools"], "details": {"context_length": 262144}},
    }
    rows = [
        {"name": name} | ({"remote_host": "https://remote.example"} if "cloud" in name else {})
        for name in shown
    ]
    loaded = []
    server.context = 4096
    server.routes |= {
        "/api/tags": {"models": rows},
        "/api/show": lambda request: shown[request.body["model"]],
        "/api/generate": lambda request: loaded.append(request.body["model"]) or {"done": True},
        "/api/ps": lambda request: {
            "models": [{"name": name, "context_length": server.context} for name in loaded]
        },
    }
    return server


def test_ollama_facts_and_spelling(home, ollama):
    models = listed(home, "ollama")
    assert models["tiny:1b"] == Facts(
        context=2048, tools=False, vision=False, levels=(), chat=True, local=True
    )
    assert (models["big:cloud"].local, models["big:cloud"].context) == (False, 262144)
    assert offered(home) == ["ollama:qwen3:latest", "ollama:tiny:1b", "ollama:big:cloud"]
    assert {plan(home, model=name).model for name in ("qwen3", "ollama:qwen3")} == {"ollama:qwen3:latest"}
    assert "/api/generate" not in [request.path for request in ollama.requests]


def test_ollamas_served_context_is_found_out_before_an_agent_starts(home, ollama):
    install_agent(home, "claude")
    refused = refusal(home, model="claude/ollama:qwen3")
    assert "4k" in refused.detail and "OLLAMA_CONTEXT_LENGTH" in refused.detail
    assert "tool calling" in refusal(home, model="claude/ollama:tiny:1b").detail
    ollama.context = 65536
    assert plan(home, model="claude/ollama:qwen3").facts.context == 65536


def test_a_local_server_is_detected(home, ollama):
    home.env["OLLAMA_HOST"] = f"0.0.0.0:{ollama.port}"
    # The other two would be looked for on this machine's own ports.
    home.settings.write_text(
        "fetch_facts = false\nproviders = { lmstudio.enabled = false, llamacpp.enabled = false }"
    )
    assert "ollama:tiny:1b" in home.context().refresh().offer().models
    home.write("")
    assert offered(home) == []


def test_lm_studio(home, preset):
    able = {"trained_for_tool_use": True, "reasoning": {"allowed_options": ["off", "on", "high"]}}
    rows = [
        {
            "key": "a",
            "type": "llm",
            "max_context_length": 131072,
            "loaded_instances": [{"config": {"context_length": 8192}}],
            "capabilities": able,
        },
        {"key": "b", "type": "llm", "max_context_length": 131072, "loaded_instances": []},
        {"key": "c", "type": "embedding"},
    ]
    preset("lmstudio").routes["/api/v1/models"] = {"models": rows}
    models = listed(home, "lmstudio")
    assert (models["a"].context, models["a"].levels, models["b"].context) == (8192, ("off", "high"), None)
    assert offered(home) == ["lmstudio:a", "lmstudio:b"]


def test_an_older_lm_studio_has_only_the_compatible_list(home, preset):
    preset("lmstudio", ["a"])
    assert offered(home) == ["lmstudio:a"]


def test_llama_cpp(home, preset):
    server = preset("llamacpp", [{"id": "/m/a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 8192}}])
    server.routes["/props"] = {
        "default_generation_settings": {"n_ctx": 2048},
        "chat_template_caps": {"supports_tools": False},
    }
    assert listed(home, "llamacpp") == {"/m/a.gguf": Facts(context=2048, tools=False, local=True)}


def test_litellm(home, preset):
    groups = [
        {
            "model_group": "smart",
            "mode": "chat",
            "max_input_tokens": 2e5,
            "input_cost_per_token": 3e-6,
            "supported_reasoning_efforts": ["none", "low"],
            "supports_function_calling": True,
        },
        {"model_group": "vectors", "mode": "embedding"},
        {"model_group": "house", "mode": None, "input_cost_per_token": 0, "supports_function_calling": False},
    ]
    deployments = [
        {"model_name": "smart", "model_info": {"cache_read_input_token_cost": 3e-7}},
        {
            "model_name": "smart",
            "model_info": {"cache_read_input_token_cost": 2e-7, "cache_creation_input_token_cost": 4e-6},
        },
        {"model_name": "house", "model_info": {"cache_read_input_token_cost": 0}},
    ]
    server = preset("litellm", ["smart", "vectors", "house", "*"])
    server.routes |= {"/model_group/info": {"data": groups}, "/model/info": {"data": deployments}}
    assert listed(home, "litellm") == {
        "smart": Facts(
            context=200000,
            input_price=3,
            cache_read_price=0.3,
            cache_write_price=4,
            levels=("off", "low"),
            tools=True,
            chat=True,
        ),
        "vectors": Facts(chat=False),
        "house": Facts(),
    }


def test_azure_takes_declared_deployments(home, serve):
    server = serve()
    home.env["AZURE_OPENAI_API_KEY"] = KEY
    home.write(
        f'[providers.azure]\nbase_url = "{server.url}"\nmodels = [{{ id = "prod", mapped_to = "openai:gpt-5.5" }}]'
    )
    assert offered(home) == ["azure:prod"]
    deployment = plan(home, model="prod", thinking="xhigh")
    assert (deployment.wire_model, deployment.facts.input_price) == ("prod", 5)
    server.stop()
    assert refusal(home, model="prod").code == "models_unavailable"
