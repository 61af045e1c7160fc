"""Real secrets are hidden, and nothing else."""

import pytest

from picker.config.redaction import redact

KEY = "sk-made-up-0123456789"


def test_a_header_that_is_no_credential_leaves_the_text_alone():
    text = "import platform  # for the platform-engineering-and-tools team, in 2026-01-02-build"
    headers = {"X-Team": "platform", "X-Org": "platform-engineering-and-tools", "X-Run": "2026-01-02-build"}

    assert redact(text, KEY, headers) == redact(text, None, headers) == text


@pytest.mark.parametrize("key", [KEY, "abc123", "onlylettersinit"])
def test_a_key_is_hidden_wherever_it_stands(key):
    assert redact(f"bad key {key}: ({key})", key, {}) == "bad key [hidden]: ([hidden])"


@pytest.mark.parametrize("key", ["ollama", "lm-studio", "EMPTY", "123", ""])
def test_a_local_servers_placeholder_is_no_secret(key):
    assert redact(f"run {key} serve", key, {"Authorization": f"Bearer {key}"}) == f"run {key} serve"


@pytest.mark.parametrize(
    "name",
    [
        "Authorization",
        "api-key",
        "X-TOKEN",
        "X-Secret",
        "X-Password",
        "Cookie",
        "X-Credential",
        "X-Signature",
    ],
)
def test_a_credentials_header_is_hidden_with_or_without_its_scheme(name):
    headers = {"X-Team": "platform", name: "Bearer for made-up-1", "X-Other-Key": "made-up-2"}

    hidden = redact(f"Bearer for made-up-1, made-up-1, made-up-2, {KEY}, platform", KEY, headers)

    assert hidden == "[hidden], [hidden], [hidden], [hidden], platform"


def test_a_value_that_looks_like_a_token_is_hidden_under_any_name():
    token = "made0up1" * 3

    assert redact(f"sent {token}", None, {"X-Gateway": token}) == "sent [hidden]"


def test_a_secret_that_holds_another_is_hidden_whole():
    assert (
        redact(f"a-{KEY}-b {KEY}-c", KEY, {"X-Key": f"a-{KEY}-b", "X-Token": f"{KEY}-c"})
        == "[hidden] [hidden]"
    )
