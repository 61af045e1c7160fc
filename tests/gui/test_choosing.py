"""Finding a model among many, and choosing the route that it takes."""

import pytest
from PySide6.QtWidgets import QApplication, QLabel

from picker.catalog.facts import Facts
from picker.catalog.makers import LABELS
from picker.gui.dialogs.launch import RefusalDialog
from picker.gui.home.comparison import Comparison
from picker.gui.home.maker_marks import MARKS
from picker.gui.home.row_painter import columns
from picker.gui.settings.provider_form import ProviderForm
from picker.state.overrides import override_problems
from tests.support.gate import shop
from tests.support.market import SMALL, WHOLE, serve_market, whole_market
from tests.support.stubs import install_agent
from tests.support.systems import needs_fonts
from tests.support.window import choose, click, click_row, press, settle, type_into, wait

SONNET, HAIKU = "anthropic:claude-sonnet-4-6", "anthropic:claude-haiku-4-5"
needs_whole = pytest.mark.skipif(not WHOLE.exists(), reason="there is no copy of models.dev's catalog here")
markets = pytest.mark.parametrize(
    "read_market", [lambda: SMALL, pytest.param(whole_market, marks=needs_whole)]
)


@pytest.fixture
def market(home, serve):
    providers, settings = serve_market(serve)
    home.write(settings)
    return providers


def routes_of(driver, count=2):
    routes = driver.window.panel.details.routes
    wait(lambda: len(routes.options) == count and any(map(driver.home.choice.is_on, routes.options)))
    return routes


def cheapest_with_tools_and_200k(market):
    able = {
        model_id: (model["cost"]["input"], model["cost"]["output"])
        for models in market.values()
        for model_id, model in models.items()
        if model["tool_call"] and model["limit"]["context"] >= 200_000 and model.get("cost")
    }
    return {model_id for model_id, price in able.items() if price == min(able.values())}


@markets
def test_one_query_finds_the_cheapest_able_model_and_one_click_launches_it_on_a_route(
    home, serve, open_window, read_market
):
    providers, settings = serve_market(serve, market := read_market())
    home.write(settings)
    driver = open_window()
    type_into(driver.home.composer.prompt, "hi")
    type_into(driver.search, "tools 200k cheapest")
    settle()
    assert driver.home.choice.preview.plan.wire_model in cheapest_with_tools_and_200k(market)
    routes = driver.window.panel.details.routes
    wait(lambda: any(map(driver.home.choice.is_on, routes.options)))
    route = routes.options[-1].entry.route
    click_row(routes, routes.count() - 1, routes.width() - 40)
    assert driver.wait_for_answers() == [f"Hello from {route.model}."]
    assert [name for name, provider in providers.items() if provider.calls] == ["openrouter"]


@markets
def test_two_clicks_find_it_too(home, serve, open_window, read_market):
    home.write(serve_market(serve, market := read_market())[1])
    driver = open_window()
    press(driver.home, "Coding")
    press(driver.home, "IN / OUT")
    settle()
    assert driver.home.choice.preview.plan.wire_model in cheapest_with_tools_and_200k(market)


def test_the_head_counts_the_models_that_match_and_not_their_copies(market, open_window):
    driver = open_window()
    for query, head in (("claude", "2 MATCHES"), ("tools", "3 MATCHES"), ("tny", "1 MATCH"), ("", "MODEL")):
        type_into(driver.search, query)
        assert driver.home.models.heads.model.text() == head


def test_a_chip_of_two_filters_adds_the_one_that_is_missing_and_takes_out_both(market, open_window):
    driver = open_window()
    type_into(driver.search, "ctx>=200k claude")
    for text in ("ctx>=200k claude tools ", "claude "):
        press(driver.home, "Coding")
        assert driver.search.text() == text


def test_a_narrow_list_has_one_head_over_its_figures(market, open_window):
    driver = open_window(size=(390, 700))
    heads = driver.home.models.heads
    assert (heads.context.isVisible(), heads.price.isVisible()) == (False, True)
    press(driver.home, "Filter and sort")
    choose("Largest context first")
    assert (heads.context.isVisible(), heads.price.isVisible()) == (True, False)


def test_enter_straight_after_a_sort_word_waits_for_the_order(market, open_window):
    driver = open_window()
    driver.launch("hi", "cheapest")
    assert driver.wait_for_answers() == ["Hello from acme/tiny."]


def test_enter_launches_nothing_when_the_filters_leave_nothing(home, market, open_window):
    driver = open_window()
    driver.launch("hi", "tools local")
    settle()
    assert driver.listed() == home.sessions() == []


def test_chips_and_words_stay_in_step(market, open_window):
    driver = open_window()
    chips = driver.home.models.filters.chips
    type_into(driver.search, "ctx>=200k")
    click(chips["tools"])
    assert driver.search.text() == "ctx>=200k tools "
    assert [chip.text() for chip in chips.values() if chip.isChecked()] == ["Coding", "Tools", "200k+"]
    assert set(driver.listed()) == {SONNET, HAIKU}
    click(chips["200k+"])
    assert driver.search.text() == "tools " and "openrouter:acme/tiny" in driver.listed()
    press(driver.home, "RUNS ON")
    choose("On OpenRouter")
    assert all("OpenRouter (gateway" in driver.table.row_text(row) for row in range(3))


def test_a_route_is_used_for_one_launch_or_always(home, market, open_window):
    driver = open_window()
    choice = driver.home.choice
    type_into(driver.search, "sonnet 4.6")
    assert "Anthropic (direct, 1 more)" in driver.row_of(SONNET)
    routes = routes_of(driver)
    assert [routes.row_text(row) for row in range(2)] == [
        "Anthropic, $3 / $15, Usual · direct · key from LAB_KEY",
        "OpenRouter, $3.50 / $17.50, Gateway · key from LAB_KEY",
    ]
    click_row(routes, 1)
    click_row(driver.table, 0)
    assert "OpenRouter (gateway, 1 more)" in driver.table.row_text(0)
    driver.launch("hi")
    assert driver.wait_for_answers() == ["Hello from anthropic/claude-sonnet-4.6."]
    driver.keys("Ctrl+N")
    settle()
    assert (choice.model_id, choice.preview.plan.provider) == (SONNET, "anthropic")

    driver.keys("Ctrl+G")
    wait(driver.window.panel.details.always.isVisible)
    press(driver.window, "Always use this route")
    settle()
    assert home.context().snapshot().offer().models[SONNET].route.provider == "openrouter"
    driver.keys("Ctrl+G")
    settle()
    assert choice.preview.plan.provider == "anthropic"
    driver.keys("Ctrl+Shift+G")
    settle()
    assert home.context().snapshot().offer().models[SONNET].route.provider == "anthropic"
    assert driver.window.status.notice.text() == "Claude Sonnet 4.6 now runs on Anthropic"


@pytest.mark.parametrize(
    ("default", "query", "once", "usual"),
    [
        (SONNET, "haiku 4.5", "openrouter", HAIKU),
        ("openrouter:anthropic/claude-haiku-4.5", "", "anthropic", "openrouter:anthropic/claude-haiku-4.5"),
    ],
)
def test_a_route_for_one_launch_ends_with_it(home, serve, open_window, default, query, once, usual):
    providers, settings = serve_market(serve)
    home.write(f'default_model = "{default}"\n{settings}')
    driver = open_window()
    type_into(driver.search, query)
    driver.keys("Ctrl+G")
    settle()
    driver.launch("hi")
    driver.wait_for_answers()
    assert [name for name, provider in providers.items() if provider.calls] == [once]
    driver.keys("Ctrl+N")
    settle()
    assert driver.home.choice.model_id == usual and driver.home.choice.preview.plan.provider != once


def test_a_model_launched_in_place_of_a_refused_one_is_not_the_next_sessions(home, serve, open_window):
    providers, settings = serve_market(serve)
    home.write(f'default_model = "openrouter:acme/tiny"\n{settings}')
    driver = open_window()
    providers["openrouter"].stop()
    driver.keys("Ctrl+R")
    settle()
    driver.launch("hi")
    click_row(driver.dialog(RefusalDialog).options, 0)
    driver.wait_for_answers()
    driver.keys("Ctrl+N")
    settle()
    assert providers["anthropic"].calls and driver.home.choice.model_id == "openrouter:acme/tiny"


def test_the_route_column_opens_the_routes_and_another_row_drops_the_one_chosen(market, open_window):
    driver = open_window()
    choice, table = driver.home.choice, driver.table
    click_row(table, driver.listed().index(HAIKU), columns(table.viewport().width()).route + 20)
    choose("OpenRouter · $1.25")
    assert choice.preview.plan.wire_model == "anthropic/claude-haiku-4.5"
    click_row(table, driver.listed().index(SONNET))
    assert choice.preview.plan.wire_model == "claude-sonnet-4-6"


def test_a_row_is_favourited_and_hidden_as_one_model(home, serve, open_window):
    home.write('favorite_models = ["openrouter:anthropic/claude-haiku-4.5"]\n' + serve_market(serve)[1])
    driver = open_window()
    assert driver.listed()[0] == HAIKU and driver.table.content_at(0).is_favorite
    click_row(driver.table, 0)
    for keys in ("Ctrl+S", "Ctrl+Shift+H"):
        driver.keys(keys)
        settle()
    assert home.context().snapshot().settings.favorite_models == []
    assert not any("haiku" in row.id for row in driver.table.rows.rows)


def test_a_provider_that_is_down_looks_down(market, open_window):
    driver = open_window()
    type_into(driver.search, "tiny")
    market["openrouter"].stop()
    driver.keys("Ctrl+R")
    settle()
    assert "OpenRouter (down)" in driver.table.row_text(0)
    assert driver.home.composer.plan_lines[1].text().startswith("OpenRouter is down: unreachable")
    details = driver.window.panel.details
    wait(lambda: "OpenRouter: down" in details.agents.toPlainText())
    assert "Down" in details.routes.row_text(0) and "Ready" not in details.agents.toPlainText()
    assert "OpenRouter unreachable" in driver.window.status.providers.text()


@pytest.mark.parametrize("in_dialog", [True, False])
def test_a_rejected_key_is_called_so_and_a_new_one_cures_it(market, open_window, os_keyring, in_dialog):
    driver = open_window()
    type_into(driver.search, "sonnet")
    market["anthropic"].key = "sk-made-up-other"
    driver.keys("Ctrl+R")
    settle()
    assert "Anthropic (key rejected, 1 more)" in driver.table.row_text(0)
    assert driver.home.composer.plan_lines[1].text().startswith("Anthropic rejects its key")
    if in_dialog:
        driver.launch("hi")
        click(driver.dialog(RefusalDialog).cures["add_key"])
    else:
        press(driver.home, "Add key")
    form = driver.dialog(ProviderForm)
    type_into(form.key, "sk-made-up-other")
    click(form.save)
    if not in_dialog:
        wait(driver.home.composer.cure.isHidden)
        driver.launch("hi")
    assert driver.wait_for_answers() == ["Hello from claude-sonnet-4-6."]


def test_pinned_models_stand_side_by_side(market, open_window):
    driver = open_window()
    for model in (SONNET, "openrouter:acme/tiny"):
        click_row(driver.table, driver.listed().index(model))
        driver.keys("Ctrl+Shift+P")
    press(driver.home, "Compare")
    sheet = driver.dialog(Comparison)
    best = [label.text() for label in sheet.findChildren(QLabel) if label.property("role") == "best"]
    assert best[:3] == ["1M", "$0.10", "$0.50"]
    press(sheet, "Use Claude Sonnet 4.6")
    assert driver.home.choice.model_id == SONNET
    press(driver.home, "Unpin: Tiny")
    assert driver.table.compared == [SONNET]


def test_details_has_the_persons_own_figures(home, market, open_window):
    driver = open_window()
    type_into(driver.search, "haiku")
    details = driver.window.panel.details
    routes_of(driver)
    assert details.unused.text() == "Not used on this route yet."
    driver.launch("hi")
    driver.wait_for_answers()
    wait(details.use.isVisible)
    said = details.use.toPlainText()
    assert "1 session, 1 request" in said and "Failures\nNone" in said and "Spent\n$0.0" in said


def test_every_maker_has_a_shape_and_a_colour_of_its_own():
    hues, shapes = zip(*MARKS.values(), strict=True)
    assert set(MARKS) == set(LABELS) and len(set(hues)) == len(set(shapes)) == len(MARKS)


@pytest.mark.parametrize("is_added_later", [False, True])
def test_a_first_row_that_the_lists_turn_out_to_lack_is_not_left_as_the_choice(
    home, serve, open_window, is_added_later
):
    settings = serve_market(serve)[1]
    home.write("" if is_added_later else settings)
    driver = open_window()
    home.write(settings)
    wait(lambda: "openrouter:acme/tiny" in driver.listed())
    settle()
    assert driver.home.choice.preview.plan and driver.table.first_listed == 0


def test_a_login_and_a_gateway_are_routes_of_one_row_even_in_a_narrow_window(home, serve, open_window):
    install_agent(home, "claude", signed_in=True)
    sonnet = {"anthropic/claude-sonnet-5": SMALL["openrouter"]["anthropic/claude-sonnet-4.6"]}
    home.write(serve_market(serve, {"openrouter": sonnet})[1])
    driver = open_window()
    driver.window.resize(390, 700)
    type_into(driver.search, "anthropic:claude-sonnet-5")
    assert "Claude login (on your login, 1 more)" in driver.table.row_text(0)
    driver.keys("Ctrl+2")
    routes, choice = routes_of(driver), driver.home.choice
    for row, payer in ((1, "key"), (0, "login")):
        click_row(routes, row)
        assert choice.preview.plan.payer == payer


def with_login_and_key(home):
    install_agent(home, "claude", signed_in=True)
    home.env["ANTHROPIC_API_KEY"] = "made-up-key"
    home.write('[providers.anthropic]\ndiscover = false\nmodels = [{ id = "claude-sonnet-9" }]')


def test_keeping_a_payer_asks_first_since_it_holds_for_the_whole_provider(home, open_window):
    with_login_and_key(home)
    driver = open_window()
    type_into(driver.search, "anthropic:claude-sonnet-9")
    driver.keys("Ctrl+G")
    wait(lambda: driver.home.choice.preview.plan.payer == "key")
    driver.keys("Ctrl+Shift+G")
    assert driver.dialog().windowTitle() == "Use your key for all Anthropic models?"
    assert "payer" not in home.settings.read_text()
    press(driver.dialog(), "Use the key")
    wait(lambda: 'payer = "key"' in home.settings.read_text())


def test_a_step_of_thinking_never_brings_another_payer(home, open_window):
    with_login_and_key(home)
    driver = open_window()
    type_into(driver.search, "anthropic:claude-sonnet-9")
    choice, steps = driver.home.choice, []
    assert choice.levels() == ("off", "low", "medium", "high")
    for step in (-1, -1, 1, 1, 1):
        choice.step_level(step)
        steps.append((choice.thinking, choice.preview.plan.payer))
    assert steps == [(level, "login") for level in ("low", "low", None, "high", "high")]


def test_settings_say_why_an_override_cannot_work(home, serve, open_window):
    home.write('route_overrides = { "anthropic:nothing" = "openrouter" }\n' + serve_market(serve)[1])
    driver = open_window()
    press(driver.window, "Settings")
    press(driver.dialog(), "Models")
    (problem,) = override_problems(driver.window.live.snapshot).values()
    assert problem in [label.text() for label in driver.dialog().findChildren(QLabel)]


@pytest.mark.parametrize("shows_all", [True, False])
def test_a_barred_model_is_found_as_one_row_and_allowed_on_its_usual_route(
    home, serve, open_window, shows_all
):
    providers, settings = serve_market(serve)
    home.write(settings + shop(home, 'allowed_models = ["*tiny"]'))
    driver = open_window()
    if shows_all:
        driver.keys("Ctrl+Shift+L")
        settle()
    type_into(driver.search, "sonnet 4.6")
    assert driver.listed() == [SONNET, "sonnet 4.6"]
    driver.launch("hi")
    click(driver.dialog(RefusalDialog).cures["allow"])
    driver.wait_for_answers()
    assert [name for name, provider in providers.items() if provider.calls] == ["anthropic"]


def test_a_name_typed_after_a_heads_sort_chooses_its_best_match(home, lab, open_window):
    lab.models = [
        {"id": model, "pricing": {"prompt": dollars / 1e6, "completion": 0}}
        for model, dollars in (("big-5", 2), ("big-5-nano", 1))
    ]
    driver = open_window()
    press(driver.home, "IN / OUT")
    for query, chosen in (("big 5", "lab:big-5"), ("price<9", "lab:big-5-nano"), ("big 5", "lab:big-5")):
        type_into(driver.search, query)
        settle()
        assert driver.home.choice.model_id == chosen
    press(driver.home, "IN / OUT")
    settle()
    assert driver.home.choice.model_id == "lab:big-5-nano"


def test_a_local_model_is_compared_as_free_and_equal_cells_are_marked_alike(market, open_window):
    driver = open_window()
    facts = (
        Facts(context=1_000_000, input_price=3, output_price=15),
        Facts(context=1_048_576, input_price=1, output_price=5),
        Facts(context=8000, local=True),
    )
    entries = [driver.home.choice.preview.entry._replace(facts=one) for one in facts]
    sheet = Comparison(driver.home, driver.home.choice, entries)
    best = [label.text() for label in sheet.findChildren(QLabel) if label.property("role") == "best"]
    assert best == ["1M", "1M", "Free", "Free"]


def test_the_worktree_key_says_why_a_chat_has_none(market, open_window):
    driver = open_window()
    driver.keys("Ctrl+T")
    assert "no worktree" in driver.window.status.notice.text()


def test_dearest_first_is_not_ticked_as_cheapest_first(market, open_window):
    driver = open_window()
    for is_ticked in (True, False):
        press(driver.home, "IN / OUT")
        press(driver.home, "Filter and sort")
        menu = QApplication.activePopupWidget()
        assert next(a for a in menu.actions() if a.text() == "Cheapest first").isChecked() == is_ticked
        menu.close()


def test_an_override_that_cannot_work_is_named_and_removed_by_a_click(home, serve, open_window):
    market = SMALL | {"openrouter": {"acme/tiny": SMALL["openrouter"]["acme/tiny"]}}
    home.write(f'route_overrides = {{ "{HAIKU}" = "openrouter" }}\n' + serve_market(serve, market)[1])
    driver = open_window()
    banner = driver.window.file_problem
    wait(lambda: "OpenRouter, which does not list it" in banner.text())
    press(banner, "Remove the override")
    wait(lambda: banner.isHidden() and HAIKU in driver.listed())
    assert home.context().snapshot().settings.route_overrides == {}


@pytest.mark.parametrize("key", [HAIKU, "haiku"])
def test_a_model_that_an_override_stops_is_found_and_cured_in_its_refusal(home, serve, open_window, key):
    market = SMALL | {"openrouter": {"acme/tiny": SMALL["openrouter"]["acme/tiny"]}}
    overrides = f'{{ "{key}" = "openrouter", "{SONNET}" = "direct" }}'
    home.write(f"route_overrides = {overrides}\n" + serve_market(serve, market)[1])
    driver = open_window()
    driver.launch("hi", "haiku 4.5")
    dialog = driver.dialog(RefusalDialog)
    assert "an override sends it to OpenRouter" in dialog.reason.toPlainText()
    assert not dialog.cures["unroute"].isDefault()
    click(dialog.cures["unroute"])
    assert driver.wait_for_answers() == ["Hello from claude-haiku-4-5."]
    assert home.context().snapshot().settings.route_overrides == {SONNET: "direct"}


@needs_fonts
def test_the_model_chip_has_room_for_a_name_at_390_px(home, lab, open_window):
    lab.models = [{"id": "haiku", "name": "Claude Haiku 4.5 (latest)"}]
    driver = open_window()
    driver.window.resize(390, 700)
    settle()
    chip = driver.home.composer.model
    assert chip.value() == "Claude Haiku 4.5" and chip.width() == chip.sizeHint().width()
