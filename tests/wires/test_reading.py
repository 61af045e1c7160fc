"""What the receipt counts, which calls are whole, and which level an agent's words mean."""

import pytest

from picker.wires.ask import ChatAsk
from picker.wires.levels import BUDGETS, level_of_budget, level_of_effort
from picker.wires.neutral import ToolUse
from picker.wires.reading import cost_in
from tests.wires.rig import chunk, fragment, play, target
from tests.wires.test_answers import HI


def read(*events):
    ask = ChatAsk(HI, target("chat"))
    play(ask, events)
    return ask


def test_a_call_that_is_cut_off_after_an_inner_brace_is_not_run():
    ask = read(fragment(0, '{"path": {"a": 1}', "read", "call_a"), chunk("length"))

    assert ask.answer.problem == "cut_off"
    assert not any(isinstance(part, ToolUse) for part in ask.turn.parts)


def test_two_calls_with_one_id_get_two():
    ask = read(fragment(0, "{}", "read", "call_a"), fragment(1, "{}", "list", "call_a"), chunk("stop"))

    assert len({use.id for use in ask.turn.parts}) == 2
    assert (ask.answer.problem, ask.answer.has_begun) == (None, True)


def test_every_fragment_of_a_call_is_metered():
    ask = read(fragment(0, '{"path"', "read", "call_a"), fragment(0, ': "a"}'), chunk("stop"))

    assert ask.answer.output_characters == len('read{"path": "a"}')


def test_the_receipt_has_the_cache_the_thinking_and_a_cost_of_nothing():
    usage = {
        "prompt_tokens": 1,
        "prompt_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3},
        "completion_tokens": 9,
        "completion_tokens_details": {"reasoning_tokens": 5},
        "cost": 0,
    }

    answer = read(chunk("stop", content="a") | {"usage": usage}).answer

    assert (answer.input_tokens, answer.thinking_tokens, answer.cost, answer.has_usage) == (7, 5, 0, True)


def test_the_upstream_cost_is_added_only_on_the_users_own_account_and_only_if_stated():
    assert cost_in({"cost": 0.5, "cost_details": {"upstream_inference_cost": 2}}) == 0.5
    assert cost_in({"cost": 0.5, "is_byok": True}) == 0.5


@pytest.mark.parametrize(("level", "tokens"), BUDGETS.items())
def test_a_budget_means_the_nearest_level(level, tokens):
    assert level_of_budget(tokens + 100) == level


def test_an_unknown_effort_is_no_level():
    assert level_of_effort("turbo") is None


def test_an_error_after_some_words_is_no_good_answer():
    answer = read(chunk(content="a"), {"error": {"message": "Out of order."}}, chunk("stop")).answer

    assert (answer.problem, answer.cause) == ("error", "Out of order.")


def test_an_empty_name_does_not_erase_the_model_that_answered():
    assert read(chunk(content="a"), chunk("stop") | {"model": ""}).answer.model == "m-1"


def test_a_prompt_is_estimated_once_the_provider_has_answered_and_not_for_a_bare_error():
    assert read(chunk("stop", content="a")).answer.input_tokens > 0
    assert read({"error": {"message": "no"}}).answer.input_tokens == 0


def test_a_count_of_the_prompt_alone_is_the_providers_if_nothing_was_written():
    answer = read(chunk("stop") | {"usage": {"prompt_tokens": 7, "completion_tokens": 0}}).answer

    assert (answer.input_tokens, answer.has_usage) == (7, True)
