import pytest

from tests.support.gate import offered, plan, refusal
from tests.support.home import LAB_KEY, lab_settings
from tests.support.stubs import install_agent


def test_the_policy_narrows_the_list_and_the_gate(home, lab):
    home.write_policy({"id": "lab", "model_access": [" coder-small ", ""]}, {"id": "lab"})
    assert offered(home) == ["lab:coder-small"]
    refused = refusal(home, model="lab:coder-large")
    assert (refused.code, refused.choices) == ("policy_denied", ["lab:coder-small"])


def test_an_empty_list_allows_everything(home, lab):
    home.write_policy()
    assert offered(home) == ["lab:coder-large", "lab:coder-small"]


def test_a_denied_provider_is_never_contacted(home, lab):
    home.write_policy({"id": "other"})
    assert (offered(home), refusal(home, model="lab:coder-large").code) == ([], "policy_denied")
    assert lab.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "[]",
        '{"policy_format_version": "0.2"}',
        '{"policy_format_version": "0.1", "provider_acess": []}',
        '{"policy_format_version": "0.1", "minimum_client_version": "99.0.0"}',
        None,
    ],
)
def test_a_policy_that_cannot_be_read_denies_everything(home, lab, text):
    path = home.root / "named.json"
    home.env["PICKER_POLICY_FILE"] = str(path)
    if text is not None:
        path.write_text(text)
    refused = refusal(home, model="lab:coder-large")
    assert (offered(home), refused.code, lab.requests) == ([], "policy_denied", [])
    assert str(path) in str(refused)


def test_a_forced_address_replaces_the_users(home, lab, serve):
    company = serve(["approved"], key=LAB_KEY)
    home.write(lab_settings(lab))
    home.write_policy({"id": "lab", "base_url": f" {company.url}/v1 "})
    assert plan(home, model="approved").endpoint == f"{company.url}/v1"
    assert lab.requests == []


def test_the_policy_covers_a_login_and_a_forced_address_turns_it_off(home, serve):
    install_agent(home, "claude", signed_in=True)
    home.write_policy({"id": "anthropic", "model_access": ["claude-sonnet-9"]})
    assert offered(home) == ["anthropic:claude-sonnet-9"]
    assert refusal(home, model="claude/claude-opus-9").code == "policy_denied"
    assert refusal(home, agent="claude").code == "model_required"
    home.write_policy({"id": "anthropic", "base_url": serve().url})
    assert refusal(home, model="claude/anthropic:claude-sonnet-9").code == "api_key_not_found"
