from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QPlainTextEdit, QWidget

from picker.gui.home import model_list
from picker.gui.home.row_painter import ACTION_WIDTH, columns
from picker.gui.settings.provider_form import ProviderForm
from tests.providers.kit import move_preset
from tests.support.gate import shop
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent
from tests.support.systems import needs_fonts
from tests.support.window import choose, click, click_row, press, settle, type_into, wait

BOTH = ["lab:coder-large", "lab:coder-small"]


def priced(model, context, dollars, created):
    return {
        "id": model,
        "context_length": context,
        "created": created,
        "pricing": {"prompt": dollars / 1e6, "completion": dollars / 1e6},
    }


def test_rows_show_route_context_and_price_and_the_plan_is_under_the_composer(home, lab, open_window):
    lab.models = [priced("coder-large", 128_000, 3, 1_700_000_000), "coder-small"]
    driver = open_window()
    assert (
        driver.row_of("lab:coder-large")
        == "coder-large, lab:coder-large, lab (direct), context 128k, price $3 / $3"
    )
    assert (
        driver.row_of("lab:coder-small")
        == "coder-small, lab:coder-small, lab (direct), context unknown, price unknown"
    )
    composer = driver.home.composer
    assert composer.plan_lines[0].text() == "Chat → coder-large on lab · default thinking"
    assert composer.plan_lines[1].text() == f"key from LAB_KEY · $3 / $3 · {lab.url}/v1"
    assert driver.window.greeting.text().startswith("Found lab (LAB_KEY).")
    details = driver.window.panel.details
    wait(lambda: "128,000 tokens" in details.facts.toPlainText())
    assert details.sources.text() == "From lab’s list. Not known: answer limit, tools, images, thinking."
    assert "Not installed" in details.agents.toPlainText()


def test_search_offers_the_text_as_typed_unless_it_names_a_model(home, lab, open_window):
    home.write('aliases = { fast = "lab:coder-small" }\n' + lab_settings(lab))
    driver = open_window()
    for query, rows in (
        ("cdsm", ["lab:coder-small", "cdsm"]),
        ("coder-small", ["lab:coder-small"]),
        ("fast", ["lab:coder-small"]),
        ("zzz", ["zzz"]),
    ):
        type_into(driver.search, query)
        assert (driver.listed(), driver.home.choice.request.model) == (rows, rows[0])
    type_into(driver.search, "small")
    QTest.keyClick(driver.search, Qt.Key.Key_Escape)
    assert (driver.listed(), driver.home.choice.model_id) == (BOTH, BOTH[0])
    QTest.keyClick(driver.search, Qt.Key.Key_Down)
    assert driver.home.composer.model.value() == "coder-small"


def test_a_long_result_is_loaded_as_it_is_scrolled(home, lab, open_window):
    lab.models = [f"model-{number}" for number in range(450)]
    driver = open_window()
    type_into(driver.search, "model")
    for _ in range(5):
        driver.table.scrollToBottom()
    assert driver.listed() == [*(f"lab:{model}" for model in lab.models), "model"]


def test_a_rows_buttons_favourite_set_the_default_and_hide(home, lab, open_window):
    driver = open_window()

    def click_action(model, position):
        row = driver.listed().index(model)
        edge = columns(driver.table.viewport().width()).abilities - 6
        click_row(driver.table, row, edge - ACTION_WIDTH * (4 - position) + 10)
        settle()

    click_action("lab:coder-small", 0)
    assert driver.listed() == BOTH[::-1]
    click_action("lab:coder-small", 2)
    assert "default" in driver.row_of("lab:coder-small")
    click_action("lab:coder-small", 3)
    assert driver.listed() == ["lab:coder-large"]
    settings = home.context().snapshot().settings
    assert (
        [settings.default_model] == settings.favorite_models == settings.hidden_models == ["lab:coder-small"]
    )

    press(driver.home, "Filter and sort")
    choose("Show all")
    settle()
    assert "it is hidden" in driver.row_of("lab:coder-small") and "OpenAI needs a key" in driver.row_of(
        "openai:gpt-5.5"
    )
    click_row(driver.table, driver.listed().index("lab:coder-small"), driver.table.viewport().width() - 40)
    settle()
    assert home.context().snapshot().settings.hidden_models == []
    click_row(driver.table, driver.listed().index("openai:gpt-5.5"), driver.table.viewport().width() - 40)
    assert driver.dialog(ProviderForm).windowTitle() == "OpenAI"


def test_keys_step_through_models_and_levels(home, lab, open_window):
    driver = open_window()
    seen = []
    for keys in ("Ctrl+/", "Ctrl+/", *["Ctrl+Shift+]"] * 3, *["Ctrl+Shift+["] * 4):
        driver.keys(keys)
        settle()
        seen.append(
            driver.home.composer.model.value() if keys == "Ctrl+/" else driver.home.composer.thinking.value()
        )
    assert seen == ["coder-small", "coder-large", "medium", "high", "high", "medium", "default", "low", "off"]


@pytest.mark.parametrize(
    ("head", "orders"), [("IN / OUT", "bcad acbd abcd"), ("CONTEXT", "cabd bacd abcd"), ("MODEL", "abcd")]
)
def test_a_head_sorts_one_way_then_the_other_with_the_unknown_last(home, lab, open_window, head, orders):
    lab.models = [
        "d",
        priced("c", 9000, 2, 1_500_000_000),
        priced("b", 1000, 1, 1_600_000_000),
        priced("a", 5000, 3, 1_700_000_000),
    ]
    driver = open_window()
    for order in orders.split():
        press(driver.home, head)
        settle()
        assert driver.listed() == [f"lab:{model}" for model in order]


def test_an_agent_narrows_the_list_and_marks_a_choice_that_it_cannot_run(home, lab, serve, open_window):
    install_agent(home, "codex")
    basic = serve([{"id": "plain", "context_length": 2048}])
    home.write(lab_settings(basic, '["chat"]', "basic") + lab_settings(lab))
    driver = open_window()
    driver.home.choice.update(model="basic:plain")
    click(driver.home.agent)
    choose("Codex")
    settle()
    assert [row.id for row in driver.table.rows.rows] == BOTH
    assert "Codex needs" in driver.row_of("basic:plain")
    assert driver.home.composer.model.is_marked()


def test_a_project_brings_its_model_rules_and_presets(home, lab, open_window):
    rules = (
        'model = "coder-small"\nallowed_models = ["*small"]\n[projects.shop.presets.check]\nthinking = "low"'
    )
    home.write(lab_settings(lab) + shop(home, rules))
    driver = open_window(folder=home.user)
    assert driver.listed() == BOTH
    click(driver.home.project)
    choose("shop")
    settle()
    assert (driver.listed(), driver.home.composer.model.value()) == (["lab:coder-small"], "coder-small")
    type_into(driver.home.composer.prompt, "hi")
    for shown in ("low", "default", "low"):
        press(driver.home, "Preset: check")
        assert driver.home.composer.thinking.value() == shown
    settle()
    assert home.sessions() == []
    press(driver.home, "Launch")
    driver.wait_for_answers()
    assert lab.calls[0].body["reasoning_effort"] == "low"
    assert home.context().store.sessions.plan(home.sessions()[0].id)["preset"] == "check"


@needs_fonts
def test_nothing_is_cut_off_at_390_px_and_every_control_has_a_name(home, lab, open_window):
    lab.models = ["a-very-long-model-name-" * 6]
    driver = open_window()
    window = driver.window
    window.resize(390, 600)

    def check():
        settle()
        assert window.width() == 390
        for widget in (w for w in window.findChildren(QWidget) if w.isVisible()):
            left = widget.mapTo(window, QPoint()).x()
            assert left >= 0 and left + widget.width() <= 390, widget
            if isinstance(widget, QAbstractButton | QLineEdit | QPlainTextEdit):
                assert widget.accessibleName() or widget.text(), widget

    check()
    assert window.sidebar.isHidden() and window.panel.isHidden()
    for pane, name in ((window.sidebar, "Sidebar"), (window.panel, "Details and tool result")):
        press(window, name)
        check()
        assert pane.width() == 390
    press(window, "Details and tool result")
    driver.launch("hi")
    driver.wait_for_answers()
    check()


def test_a_screen_reader_is_told_what_a_search_or_an_arrow_has_chosen(home, lab, open_window, monkeypatch):
    driver, said = open_window(), []
    reader = SimpleNamespace(
        isActive=lambda: True, updateAccessibility=lambda told: said.append(told.message())
    )
    monkeypatch.setattr(model_list, "QAccessible", reader)
    QTest.keyClick(driver.search, Qt.Key.Key_Down)
    type_into(driver.search, "g")
    assert [words.partition(",")[0] for words in said] == ["coder-small", "1 found. coder-large"]


def test_a_model_of_a_provider_with_no_list_is_marked_as_not_confirmed(home, serve, monkeypatch, open_window):
    move_preset(monkeypatch, "zai", serve(key=LAB_KEY)).routes["/v1/models"] = Raw({}, 404)
    home.env["ZHIPU_API_KEY"] = LAB_KEY
    home.write("[providers.zai]")
    driver = open_window()
    assert "not confirmed" in driver.table.row_text(0)
    wait(lambda: "so this model is not confirmed" in driver.window.panel.details.sources.text())
