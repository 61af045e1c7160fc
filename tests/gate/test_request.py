from pathlib import Path

import pytest

from picker.errors import Refusal
from picker.gate.request import LARGEST_REQUEST, LONGEST_PROMPT, Caller, Request, check_shape, parse_request
from tests.agents.fakes import plan_on


def test_keys_are_spelled_as_flags_or_as_fields():
    content = b'{"read-only": true, "dry_run": true, "headless": null, "model": "a-b"}'
    assert parse_request(content.ljust(LARGEST_REQUEST)) == Request("a-b", read_only=True, dry_run=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"{}".ljust(LARGEST_REQUEST + 1), "larger than", id="large"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        (b"{", "not JSON"),
        (b"[]", "is wrong"),
        (b'{"task_access": "edit"}', "is wrong"),
    ],
)
def test_a_body_that_is_no_request(content, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        parse_request(content)
    assert refused.value.code == "invalid_request"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"agent": "vim"}, '"vim" is no agent; use one of chat, '),
        ({"headless": True, "window": True, "prompt": "Hi"}, "headless or in a window"),
        ({"headless": True, "prompt": " "}, "needs a prompt"),
        ({"headless": True}, "needs a prompt"),
        ({"prompt": "x" * (LONGEST_PROMPT + 1)}, "longer than"),
        ({"prompt": "a\0"}, "not plain"),
        ({"prompt": "\ud800"}, "not plain"),
        ({"model": "a", "preset": "p"}, "a model or a preset"),
    ],
)
def test_a_malformed_request(fields, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        check_shape(Request(**fields))
    assert refused.value.code == ("model_or_entry" if "preset" in fields else "invalid_request")


def test_requests_at_the_edge_are_well_formed():
    check_shape(Request(agent="chat", headless=True, prompt="é" * LONGEST_PROMPT))
    check_shape(Request(headless=True, dry_run=True))
    check_shape(Request(model=" ", preset="p", window=True))


def test_a_resume_stays_in_its_folder_and_project(home, lab):
    plan, shown = plan_on(home, lab, project="shop"), plan_on(home, lab)
    assert Caller.resuming(plan, "cli", shown) == Caller(
        "cli", Path(plan.folder), shown, "shop", resumed=plan
    )
