from tests.support.gate import offered, plan, refusal


def test_a_rejected_key_offers_nothing_is_named_and_sends_nothing_to_a_gateway(home, serve):
    vendor, gateway = serve(["gpt-5.5"], key="right"), serve(["openai/gpt-5.5"])
    home.env.update(OPENAI_API_KEY="wrong", OPENROUTER_API_KEY="other")
    home.write(
        f'[providers.openai]\nbase_url = "{vendor.url}"\n[providers.openrouter]\nbase_url = "{gateway.url}"\n'
    )
    assert [model for model in offered(home) if model.startswith("openai:")] == []
    refused = refusal(home, model="openai:gpt-5.5")
    assert (refused.code, refused.cures[0]) == ("models_unavailable", "add_key")
    assert "key rejected" in refused.detail
    vendor.key = "wrong"
    assert plan(home, model="openai:gpt-5.5").provider == "openai"
