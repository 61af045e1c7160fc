"""A runner gets a key only for the address in its plan, though the settings may have changed since the gate."""

import pytest

from picker.errors import PickerError
from picker.gate.connection import connect
from tests.agents.fakes import plan_on
from tests.support.home import LAB_KEY, lab_settings


def test_it_has_the_providers_key_and_never_shows_it(home, lab):
    home.write(lab_settings(lab, extra='headers = { X-Token = "made-up-0123", X-Team = "platform" }'))
    plan = plan_on(home, lab)

    connection = connect(home.context(), plan)

    assert (connection.provider.id, connection.key, repr(connection)) == ("lab", LAB_KEY, "Connection(lab)")
    assert connection.redact(f"{LAB_KEY} made-up-0123 import platform") == "[hidden] [hidden] import platform"


def test_a_keyless_provider_gets_none(home, lab):
    home.write(f'[providers.lab]\nbase_url = "{lab.url}"')

    assert connect(home.context(), plan_on(home, lab, "pi", payer="none", paid_by="no key")).key is None


@pytest.mark.parametrize("change", ["moved", "removed", "lost the wire", "moved by the policy"])
def test_a_provider_that_is_no_longer_at_the_plans_address_is_refused(home, lab, serve, change):
    plan, elsewhere = plan_on(home, lab), serve()
    if change == "moved by the policy":
        home.write_policy({"id": "lab", "base_url": elsewhere.url})
    else:
        settings = {"moved": lab_settings(elsewhere), "lost the wire": lab_settings(lab, '["chat"]')}
        home.write(settings.get(change, ""))

    with pytest.raises(PickerError, match=f"^lab is no longer at {lab.url}; start the session again$"):
        connect(home.context(), plan)


def test_a_key_that_has_gone_is_refused_and_not_left_out(home, lab):
    del home.env["LAB_KEY"]

    with pytest.raises(PickerError, match="lab has no key; set LAB_KEY"):
        connect(home.context(), plan_on(home, lab))


@pytest.mark.parametrize("shown", ["no key", "key from ANOTHER_KEY"])
def test_a_payer_that_was_not_shown_is_refused(home, lab, shown):
    with pytest.raises(PickerError, match=f"lab now has key from LAB_KEY, not {shown};"):
        connect(home.context(), plan_on(home, lab, paid_by=shown))
