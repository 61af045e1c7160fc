"""What a list's answer means: its failures, its prices' units, and the variants that it leaves out."""

import pytest

from picker.providers.listers.compatible import models_in
from tests.support.gate import offered, plan, refusal, shop
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw


def said(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (
            400,
            {"code": "Client specified an invalid argument", "error": "Incorrect API key provided"},
            "key rejected",
        ),
        (400, said("API key not valid. Please pass a valid API key."), "key rejected"),
        (400, [said("API key expired. Please renew the API key.")], "key rejected"),
        (
            400,
            said("User location is not supported for the API use."),
            "refused: it does not serve your location",
        ),
        (
            403,
            said("Country, region, or territory not supported"),
            "refused: it does not serve your location",
        ),
        (403, {"error": "Your team doesn't have any credits yet."}, "refused: the account has no credit"),
        (402, {}, "refused: the account has no credit"),
        (403, b"<html>Forbidden", "key rejected"),
        (
            400,
            said(f"Terms not accepted by {LAB_KEY}"),
            "refused: it answered HTTP 400: Terms not accepted by [hidden]",
        ),
        (400, said("invalid tokens setting"), "refused"),
        (400, said("No route for that URI"), "not a model list"),
        (429, said("Slow down"), "rate limited"),
        (502, said("Invalid API key upstream; insufficient balance"), "server error"),
        (200, {"code": 401, "msg": "no", "success": False}, "key rejected"),
        (200, {"code": 1000, "msg": "Authentication Failed", "success": False}, "key rejected"),
        (200, {"base_resp": {"status_code": 2049, "status_msg": "invalid api key"}}, "key rejected"),
        (
            200,
            {"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}},
            "refused: the account",
        ),
        (200, {"data": [], **said("busy", code=429)}, "rate limited"),
        (200, said("Closed today"), "refused: it answered with an error: Closed today"),
        (200, {"code": 500, "msg": "404 NOT_FOUND", "success": False}, "not a model list"),
    ],
)
@pytest.mark.parametrize("name", ["xai", "google"])
def test_a_failure_is_named_by_what_it_says(home, lab, name, status, body, failure):
    home.write(lab_settings(lab, name=name))
    lab.routes = dict.fromkeys(("/v1/models", "/v1beta/models"), Raw(body, status))
    assert str(home.context().refresh().listings[name].failure).startswith(failure)


def test_a_list_beside_a_clean_status_is_a_list(home, lab):
    lab.routes["/v1/models"] = {"data": [], "error": None, "code": 200, "base_resp": {"status_code": 0}}
    assert home.context().refresh().listings["lab"].failure is None


@pytest.mark.parametrize(
    ("pricing", "prices"),
    [
        ({"prompt": "0.00015", "completion": "0.0006"}, (150, 600)),
        ({"prompt": "0", "completion": "0"}, (0, 0)),
        ({"prompt": 0.6, "completion": 1.2, "currency": "USD"}, (None, None)),
        ({"prompt": 0, "completion": 0.02}, (None, None)),
        ({"prompt": 0.0005, "completion": 0.0015}, (None, None)),
        ({"input": 1.4, "output": 4.4, "unit": "per_1m_tokens"}, (1.4, 4.4)),
        ({"input": 1.4, "output": 4.4, "unit": "USD per million tokens"}, (1.4, 4.4)),
        ({"input": 0.0002, "output": 0.0004, "unit": "$ / 1K tokens"}, (0.2, 0.4)),
        ({"input": 2e-6, "output": 4e-6, "unit": "token"}, (2, 4)),
        ({"input": 2e-6, "output": 4e-6, "unit": "second"}, (None, None)),
        ({"input": 1.4, "output": 4.4, "unit": "per_1m_tokens", "currency": "CNY"}, (None, None)),
    ],
)
def test_a_price_is_dollars_per_million_or_unknown(pricing, prices):
    facts = models_in([{"id": "m", "pricing": pricing}])["m"]
    assert (facts.input_price, facts.output_price) == prices


def test_a_litellm_price_that_was_entered_per_million_is_unknown(home, lab):
    home.write(lab_settings(lab, name="litellm"))
    lab.routes["/model_group/info"] = {"data": [{"model_group": "coder-large", "input_cost_per_token": 3}]}
    assert plan(home, model="litellm:coder-large").facts.input_price is None


@pytest.fixture
def router(home, serve):
    server = serve(
        [{"id": "acme/coder", "context_length": 99_000}, "acme/coder:free", "anthropic/claude-sonnet-5"]
    )
    home.write(lab_settings(server, name="openrouter") + lab_settings(server))
    return server


@pytest.mark.parametrize(
    "model", ["acme/coder:nitro", "acme/coder:floor", "acme/coder:free:nitro", "acme/coder:online:floor"]
)
def test_a_routing_variant_starts_as_typed_and_is_in_no_list(home, router, model):
    chosen = plan(home, model=f"openrouter:{model}")
    assert (chosen.model, chosen.wire_model) == (f"openrouter:{model}", model)
    assert chosen.facts.context == (None if ":free" in model else 99_000)
    assert chosen.model not in offered(home)


@pytest.mark.parametrize(
    "model",
    [
        "openrouter:acme/coder:nonsense",
        "openrouter:acme/other:nitro",
        "openrouter:acme/coder:nitro:nitro",
        "lab:acme/coder:nitro",
    ],
)
def test_no_other_suffix_model_or_provider_does(home, router, model):
    assert refusal(home, model=model).code == "model_not_offered"


def test_a_variant_is_held_to_the_policy_and_the_project(home, router):
    policy = {"id": "openrouter", "base_url": router.url, "model_access": ["acme/coder", "acme/coder:floor"]}
    home.write_policy(policy)
    assert plan(home, model="openrouter:acme/coder:floor").wire_model == "acme/coder:floor"
    assert refusal(home, model="openrouter:acme/coder:online").code == "policy_denied"
    home.write(
        lab_settings(router, name="openrouter") + shop(home, 'allowed_models = ["openrouter:acme/coder"]')
    )
    assert refusal(home, model="openrouter:acme/coder:floor").code == "model_not_allowed"
