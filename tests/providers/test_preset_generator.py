"""The script that turns models.dev's providers into presets."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "packaging/presets.py"


def test_the_generator_trusts_only_a_variable_for_one_hosts_models():
    def provider(variable, api, npm="@ai-sdk/openai-compatible", **models):
        return {"name": "N", "env": ["A_REGION", variable], "api": api, "npm": npm, "models": models}

    far = {"provider": {"npm": "@ai-sdk/anthropic", "api": "https://own.example.net/v1"}}
    rows = runpy.run_path(str(SCRIPT))["presets_in"](
        {
            "own": provider("OWN_API_KEY", "https://own.example/v1/", far=far),
            "east": provider("TWO_API_KEY", "https://east.example/v1"),
            "west": provider("TWO_API_KEY", "https://west.example/v1"),
            "clash": provider("GROQ_API_KEY", "https://clash.example/v1"),
            "cloud": provider("CLOUD_TOKEN", "https://cloud.example/v1"),
            "blank": provider("BLANK_API_KEY", "https://${A_REGION}.example/v1"),
            "plain": provider("PLAIN_API_KEY", "http://plain.example/v1"),
            "signed": provider("SIGNED_API_KEY", "https://signed.example", "its-own-sdk"),
            "groq": provider("GROQ_API_KEY", "https://groq.example/v1"),
        }
    )
    roles = {name: next(field for field in row if field.endswith("_variables")) for name, row in rows.items()}
    shared = dict.fromkeys(("east", "west", "clash", "blank"), "shared_variables")
    assert roles == {"own": "key_variables", "cloud": "account_variables", **shared}
    assert (rows["own"]["address"], rows["own"]["bases"]) == ("https://own.example", {"chat": "/v1"})
