"""Adding a provider from the gallery, and setting its headers and its models' facts."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from picker.config.settings import DeclaredModel
from picker.gui.settings.model_facts import ModelFactsForm
from picker.gui.settings.provider_form import ProviderForm
from picker.gui.settings.provider_gallery import ProviderGallery
from picker.state.gallery import gallery, search_gallery
from tests.providers.kit import KEY, key_of, move_preset, providers
from tests.support.home import QUIET, lab_settings
from tests.support.window import click, click_row, press, settle, type_into, wait


def pick_provider(driver, query):
    search = driver.dialog(ProviderGallery).search
    type_into(search, query)
    QTest.keyClick(search, Qt.Key.Key_Return)
    return driver.dialog(ProviderForm)


def open_gallery(driver):
    driver.window.run("add_provider")
    return driver.dialog(ProviderGallery)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("zai", "zai"),
        ("Z.AI coding", "zai-coding-plan"),
        ("dashscope", "alibaba"),
        ("huggingface", "huggingface"),
        ("bedrock", "amazon-bedrock"),
        ("HF_TOKEN", "huggingface"),
        ("open", "openai"),
        ("no such thing", "openai-compatible"),
    ],
)
def test_a_provider_is_found_by_its_name_host_or_variable(home, query, first):
    assert search_gallery(gallery(home.context().snapshot(), home.env), query)[0].preset.id == first


def test_a_suggestion_comes_first_and_takes_one_click(home, serve, monkeypatch, open_window):
    right = move_preset(monkeypatch, "zai-coding-plan", serve(["glm"], key=KEY))
    wrong = move_preset(monkeypatch, "zai", serve(key="another"))
    home.env.update(ZHIPU_API_KEY=KEY, HF_TOKEN=KEY)
    driver = open_window()
    shown = open_gallery(driver)
    assert [item.variable for item in shown.list.items[:6]] == [*["ZHIPU_API_KEY"] * 4, "HF_TOKEN", None]
    assert right.requests == wrong.requests == []
    QTest.keyClick(shown.search, Qt.Key.Key_Return)
    wait(lambda: shown.notice.text().startswith("Key rejected"))
    assert home.settings.read_text() == QUIET
    click_row(shown.list, 1)
    wait(lambda: driver.listed() == ["zai-coding-plan:glm"])
    assert not shown.is_open


def test_a_blank_is_asked_for_and_a_pasted_key_is_tested(home, serve, monkeypatch, open_window, os_keyring):
    name, server = "cloudflare-workers-ai", serve(["m"], key=KEY)
    move_preset(monkeypatch, name, server, template=server.url + "/v4/${CLOUDFLARE_ACCOUNT_ID}/ai")
    driver = open_window()
    shown = open_gallery(driver)
    form = pick_provider(driver, "workers")
    account = form.focusWidget()
    assert account.accessibleName() == "Cloudflare account ID" and not form.address.isVisible()
    type_into(form.key, "sk-wrong")
    click(form.save)
    wait(lambda: form.notice.text() == "The Cloudflare account ID is missing.")
    type_into(account, "a1")
    click(form.save)
    wait(lambda: form.notice.text().startswith("Key rejected"))
    type_into(form.key, KEY)
    click(form.save)
    wait(lambda: driver.listed() == [f"{name}:m"])
    assert (providers(home)[name].address, key_of(home, name)) == (
        f"{server.url}/v4/a1/ai/v1",
        "the OS keyring",
    )
    assert not shown.is_open


def test_a_second_account_gets_a_name_of_its_own(home, serve, monkeypatch, open_window, os_keyring):
    move_preset(monkeypatch, "zai", serve(["glm"]))
    home.write("[providers.zai]")
    driver = open_window()
    open_gallery(driver)
    form = pick_provider(driver, "zai")
    type_into(form.key, KEY)
    click(form.save)
    wait(lambda: driver.listed() == ["zai-2:glm"])


def test_a_preset_that_is_given_an_address_stays_that_preset(home, serve, open_window):
    home.write("[providers.minimax]")
    driver = open_window()
    form = ProviderForm(driver.window, driver.window.live, "minimax")
    type_into(form.address, serve().url)
    click(form.save)
    wait(lambda: not form.is_open)
    assert providers(home)["minimax"].preset.id == "minimax"


def test_headers_and_a_models_facts_are_set_in_the_form(home, lab, open_window):
    home.write(
        lab_settings(lab, extra='models = [{ id = "prod", mapped_to = "openai:gpt-5.5", vision = false }]')
    )
    driver = open_window()
    form = ProviderForm(driver.window, driver.window.live, "lab")
    press(form, "APIs, models and headers")
    press(form, "Set a model’s context, prices or abilities")
    facts = driver.dialog(ModelFactsForm)
    type_into(facts.model, "coder-large")
    facts.tools.setCurrentText("Yes")
    facts.own_levels.setChecked(True)
    facts.levels["high"].setChecked(True)
    for box, wrong, right in (
        (facts.context, "128.000", "128k"),
        (facts.max_output, "0", "16,384"),
        (facts.input_price, "0,60", "$0.60"),
    ):
        type_into(box, wrong)
        click(facts.save)
        wait(lambda box=box: facts.notice.text().startswith(box.accessibleName()))
        type_into(box, right)
    click(facts.save)
    settle()
    type_into(form.headers, "X-Team search")
    click(form.save)
    wait(lambda: "Line 1 of the headers" in form.notice.text())
    type_into(form.headers, "X-Site: https://a.example")
    click(form.save)
    wait(lambda: lab.requests[-1].headers.get("x-site") == "https://a.example")
    assert providers(home)["lab"].settings.models == [
        DeclaredModel("prod", "openai:gpt-5.5", vision=False),
        DeclaredModel(
            "coder-large",
            context_window=128_000,
            max_output=16_384,
            input_price=0.6,
            tools=True,
            thinking_levels=["high"],
        ),
    ]
