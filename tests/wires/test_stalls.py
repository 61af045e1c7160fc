import pytest

from picker.events import Stall
from picker.wires.stalls import stall_of


@pytest.mark.parametrize(
    ("status", "cause", "kind"),
    [
        (429, "No", "rate_limit"),
        (429, "Overloaded", "rate_limit"),
        (429, "You exceeded your current quota, please check your plan and billing details.", "quota"),
        (429, "Quota exceeded for metric: GenerateRequestsPerMinutePerProject", "rate_limit"),
        (429, "Rate limit exceeded: free-models-per-day", "quota"),
        (429, "Server is temporarily limiting requests (not your usage limit)", "rate_limit"),
        (413, "Request too large on tokens per min (TPM)", "rate_limit"),
        (402, "No", "quota"),
        (400, "Your credit balance is too low", "quota"),
        (400, "prompt is too long: status 500", "other"),
        (401, "bad key", "other"),
        (499, "No", "other"),
        (500, "No", "dead_provider"),
        (529, "Overloaded", "dead_provider"),
        (None, "You\u2019ve hit your usage limit. Try again at 6:37 PM.", "quota"),
        (None, "You've hit your session limit · resets 5pm", "quota"),
        (None, "exceeded retry limit, last STATUS: 429", "rate_limit"),
        (None, "503 no body", "dead_provider"),
        (None, "Connection error.", "dead_provider"),
        (None, "the file has 500 lines", "other"),
    ],
)
def test_a_failure_is_told_by_its_status_and_its_words(status, cause, kind):
    assert stall_of(cause, status) == Stall(kind, cause)
