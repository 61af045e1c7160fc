"""Answers whose status points to another cause than the true one."""

import pytest

from tests.providers.test_list_answers import said
from tests.support.provider import Raw


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (403, b"<html><title>Attention Required! | Cloudflare</title>", "refused: a firewall"),
        (
            403,
            said("Insufficient permissions. Missing scopes: api.model.read"),
            "refused: it answered HTTP 403: Ins",
        ),
        (403, said("Generative Language API has not been used in project 1 before"), "refused"),
        (403, said("Request not allowed"), "refused"),
        (401, said("Your IP is not authorized to make this request."), "refused"),
        (401, said("Insufficient balance"), "refused: the account has no credit"),
        (403, said("用户额度不足"), "refused: the account has no credit"),
        (400, said("Your api key: ****abc is invalid"), "key rejected"),
        (403, {"message": "Missing Authentication Token"}, "not a model list"),
        (400, said("Missing required field: model"), "not a model list"),
        (501, {}, "not a model list"),
        (200, said("Rate limit exceeded"), "rate limited"),
    ],
)
def test_the_true_cause_is_named(home, lab, status, body, failure):
    lab.routes["/v1/models"] = Raw(body, status)
    assert str(home.context().refresh().listings["lab"].failure).startswith(failure)
