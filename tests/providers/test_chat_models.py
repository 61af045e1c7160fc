import pytest

from picker.providers.json_fields import is_chat


@pytest.mark.parametrize(
    "model",
    [
        "google/lyria-3-pro-preview",
        "meta-llama/Llama-Guard-4-12B",
        "llama-guard3:8b",
        "meta-llama/llama-prompt-guard-2-86m",
        "qwen3guard-gen-8b",
        "openai/gpt-oss-safeguard-20b",
        "nvidia/nemotron-3.5-content-safety:free",
        "voyage/voyage-code-3",
        "intfloat/multilingual-e5-large-instruct",
        "e5-mistral-7b-instruct",
        "gte-large-en-v1.5",
        "all-minilm:latest",
    ],
)
def test_music_moderation_and_embedding_models_are_not_for_chat(model):
    assert is_chat(model) is False


@pytest.mark.parametrize(
    "model", ["gemma-4-e4b-it", "ernie5", "voyager-7b", "vanguard-8b", "gte2-chat", "minimax-m3"]
)
def test_a_name_that_only_holds_such_a_word_is(model):
    assert is_chat(model) is None
