"""Changing a provider in its form."""

from picker.gui.settings.provider_form import ProviderForm
from tests.agents.gateways import claude
from tests.providers.kit import move_preset, providers
from tests.support.home import lab_settings
from tests.support.window import click, wait


def test_a_server_with_a_presets_name_does_not_become_it_when_its_address_is_cleared(
    home, lab, serve, monkeypatch, open_window
):
    vendor = move_preset(monkeypatch, "nvidia", serve(["m"]))
    home.write(lab_settings(lab, name="nvidia"))
    driver = open_window()
    form = ProviderForm(driver.window, driver.window.live, "nvidia")
    form.address.clear()
    click(form.save)
    wait(lambda: "Give it an address" in form.notice.text())
    assert vendor.requests == []


def test_an_agents_gateway_keeps_its_wire_at_a_corrected_address(home, serve, open_window):
    first, second = serve(["m"]), serve(["m"])
    claude(home, first.url)
    driver = open_window()
    form = ProviderForm(driver.window, driver.window.live, "anthropic-claude")
    form.address.setText(second.url)
    click(form.save)
    wait(lambda: not form.is_open)
    assert providers(home)["anthropic-claude"].bases == {"messages": second.url}
