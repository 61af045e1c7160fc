"""Other tools that list models and answer prompts."""

import json
import shutil

from tests.real.servers_kit import install_from_pypi
from tests.support.home import LAB_KEY


def install_llm():
    return install_from_pypi("llm", "llm==0.36") / "llm"


def set_up_peers(home):
    """Gives `llm`, pi and opencode the same models as Picker, on the same server."""
    ids, url = [model.removeprefix("lab:") for model in home.models], f"{home.provider.url}/v1"
    files = {
        "llm/extra-openai-models.yaml": [
            {"model_id": model, "model_name": model, "api_base": url, "headers": {"x-api-key": LAB_KEY}}
            for model in ids
        ],
        ".pi/agent/models.json": {
            "providers": {
                "lab": {
                    "baseUrl": url,
                    "apiKey": LAB_KEY,
                    "api": "openai-completions",
                    "models": [{"id": model} for model in ids],
                }
            }
        },
        ".config/opencode/opencode.json": {
            "provider": {
                "lab": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": url, "apiKey": LAB_KEY},
                    "models": {model: {} for model in ids},
                }
            }
        },
    }
    for name, content in files.items():
        (home.user / name).parent.mkdir(parents=True, exist_ok=True)
        (home.user / name).write_text(json.dumps(content))
    (home.bin / "node").symlink_to(shutil.which("node"))
    home.env |= {
        "LLM_USER_PATH": str(home.user / "llm"),
        "PI_OFFLINE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }
