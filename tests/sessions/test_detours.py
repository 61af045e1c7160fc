"""Where a limit's choices lead when providers have many models."""

from picker.events import Stall
from picker.gate.choices import MOST_CHOICES
from picker.sessions.limits import limit_of
from picker.store.activities import SessionActivity
from tests.support.chats import IMAGE, chat
from tests.support.home import lab_settings

FAR = '[providers.far]\nbase_url = "https://far.invalid"\nmodels = ["{}"]\n'  # nothing reads its list


def offered(home, lab, kind, elsewhere, **request):
    blind = ", ".join(f'{{ id = "coder-{n}", vision = false }}' for n in range(MOST_CHOICES + 5))
    settings = lab_settings(lab, extra=f'discover = false\nmodels = ["coder-large", {blind}]')
    home.write(settings)
    session_id = chat(home, **request)
    home.write(settings + FAR.format(elsewhere))
    home.context().store.activities.save(session_id, SessionActivity(stall=Stall(kind, "why")))
    return limit_of(home.context(), home.sessions()[0]).detours


def test_a_large_provider_that_is_spent_does_not_crowd_out_the_others(home, lab):
    assert [detour.plan.model for detour in offered(home, lab, "quota", "other")] == ["far:other"]


def test_nor_do_models_that_cannot_read_the_chats_image(home, lab):
    detours = offered(home, lab, "rate_limit", "other", attachments=(IMAGE,))
    assert [detour.plan.model for detour in detours] == ["far:other"]


def test_the_same_name_elsewhere_comes_first_but_is_not_called_the_same_model(home, lab):
    first = offered(home, lab, "rate_limit", "coder-large")[0]
    assert (first.plan.model, first.is_same_model, first.leaves_computer) == ("far:coder-large", False, True)
