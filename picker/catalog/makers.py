"""Who made a model, for its mark in the list. Nothing is folded or routed by this."""

import re

LABELS = {
    "anthropic": "Anthropic",
    "openai": "OpenAI",
    "google": "Google",
    "xai": "xAI",
    "deepseek": "DeepSeek",
    "moonshotai": "Moonshot AI",
    "mistral": "Mistral",
    "meta": "Meta",
    "qwen": "Qwen",
    "zai": "Z.ai",
    "minimax": "MiniMax",
    "nvidia": "NVIDIA",
    "microsoft": "Microsoft",
    "amazon": "Amazon",
    "cohere": "Cohere",
    "perplexity": "Perplexity",
    "ibm": "IBM",
}
# The first word of a model's name -> its maker.
FAMILIES = {
    family: maker
    for maker, families in {
        "anthropic": "claude",
        "openai": "gpt chatgpt codex o",
        "google": "gemini gemma codegemma",
        "xai": "grok",
        "deepseek": "deepseek",
        "moonshotai": "kimi",
        "mistral": "mistral mixtral ministral magistral codestral devstral pixtral",
        "meta": "llama codellama",
        "qwen": "qwen qwq",
        "zai": "glm",
        "minimax": "minimax",
        "nvidia": "nemotron",
        "microsoft": "phi",
        "amazon": "nova",
        "cohere": "command",
        "perplexity": "sonar",
        "ibm": "granite",
    }.items()
    for family in families.split()
}
_OTHER_NAMES = {
    "x-ai": "xai",
    "mistralai": "mistral",
    "meta-llama": "meta",
    "alibaba": "qwen",
    "z-ai": "zai",
    "zai-org": "zai",
    "deepseek-ai": "deepseek",
    "ibm-granite": "ibm",
}
_FIRST_WORD = re.compile("[a-z]*")


def maker_of(identity: str) -> str:
    """A key of `LABELS`, or else the publisher in the id, or else the provider."""
    provider, _, model = identity.partition(":")
    model = identity if "/" in provider else model
    path, _, name = model.lower().rpartition("/")
    publisher = path.rpartition("/")[2].lstrip("~")
    publisher = _OTHER_NAMES.get(publisher, publisher)
    if publisher in LABELS:
        return publisher
    first_word = _FIRST_WORD.match(name)
    return FAMILIES.get(first_word[0] if first_word else "") or publisher or provider
