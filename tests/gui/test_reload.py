import json

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from picker.gui.kit.json_lines import JsonLines
from picker.gui.kit.theme import colours
from picker.system.files import once_free
from tests.support.home import QUIET, lab_settings
from tests.support.mcp import mcp_server
from tests.support.systems import needs_symlinks
from tests.support.window import choose, click, click_row, pause, press, settle, type_into, wait

BOTH = ["lab:coder-large", "lab:coder-small"]


def in_place(path, text):
    path.write_text(text)


def atomically(path, text):
    draft = path.resolve().with_name("draft")
    draft.write_text(text)
    once_free(lambda: draft.replace(path.resolve()))


def delete_and_recreate(path, text):
    target = path.resolve()
    target.unlink()
    pause(30)
    target.write_text(text)


def relink(path, text):
    target = path.parent.parent / f"version-{abs(hash(text))}"
    target.write_text(text)
    (link := path.with_name("link")).symlink_to(target)
    link.replace(path)


@pytest.mark.parametrize("is_linked", [False, pytest.param(True, marks=needs_symlinks)])
@pytest.mark.parametrize(
    "save", [in_place, atomically, delete_and_recreate, pytest.param(relink, marks=needs_symlinks)]
)
def test_every_way_of_saving_is_followed_again_and_again(home, lab, open_window, save, is_linked):
    if is_linked:
        (home.root / "dotfiles").mkdir()
        home.settings.symlink_to(home.settings.rename(home.root / "dotfiles/picker.toml"))
    driver = open_window()
    counts = []
    driver.home.models.rows_changed.connect(lambda: counts.append(driver.table.rows.offered_count))
    for number in range(3):
        save(home.settings, QUIET + lab_settings(lab, extra=f'models = ["new-{number}"]'))
        wait(lambda number=number: f"lab:new-{number}" in driver.listed())
    assert set(counts) == {3}


def test_a_reload_keeps_the_prompt_search_selection_and_scroll(home, lab, open_window):
    lab.models = [f"model-{number}" for number in range(300)]
    driver = open_window()
    type_into(driver.home.composer.prompt, "half a thought")
    type_into(driver.search, "model")
    for _ in range(3):
        driver.table.scrollToBottom()
    click_row(driver.table, 150)
    place = driver.table.row_rect(driver.table.current()).top()
    home.write('hidden_models = ["lab:model-0", "lab:model-1"]\n' + lab_settings(lab))
    wait(lambda: "lab:model-0" not in driver.listed())
    assert (driver.home.composer.prompt.text(), driver.search.text()) == ("half a thought", "model")
    assert driver.table.model_at(driver.table.current()) == driver.home.choice.model_id == "lab:model-150"
    assert driver.table.row_rect(driver.table.current()).top() == place


def test_a_broken_file_keeps_the_list_and_names_the_line(home, lab, open_window):
    driver = open_window()
    banner = driver.window.file_problem
    home.write('hidden_models = ["lab:coder-la')
    wait(banner.isVisible)
    assert f"{home.settings}, line 3: Unterminated string" in banner.text() and driver.listed() == BOTH
    driver.keys("Ctrl+Shift+H")
    wait(driver.window.error.isVisible)
    assert home.settings.read_text().endswith("coder-la")
    driver.launch("hi")
    assert driver.wait_for_answers() == ["Hello from coder-large."]
    home.write(lab_settings(lab))
    wait(banner.isHidden)


def test_a_chosen_model_that_goes_away_is_marked_and_not_swapped(home, lab, open_window):
    driver = open_window()
    click_row(driver.table, 1)
    home.write_policy({"id": "lab", "model_access": ["coder-large"]})
    wait(driver.home.composer.model.is_marked)
    settle()
    assert driver.table.model_at(driver.table.current()) == "lab:coder-small"
    assert (
        "the policy does not allow it" in driver.row_of("lab:coder-small")
        and driver.window.status.policy.isVisible()
    )
    home.policy.write_text('{"policy_format_version":\n')
    wait(lambda: f"{home.policy}, line 2" in driver.window.file_problem.text())
    assert [row.id for row in driver.table.rows.rows] == ["lab:coder-large"]


def test_so_is_one_whose_whole_provider_goes(home, lab, serve, open_window):
    home.write('default_model = "coder-small"\n' + lab_settings(lab))
    driver = open_window()
    home.write(lab_settings(serve(), name="other"))
    wait(lambda: "other:coder-small" in driver.listed())
    assert driver.home.composer.model.is_marked() and driver.home.composer.model.value() == "lab:coder-small"


def test_a_burst_of_saves_ends_on_the_last(home, lab, open_window):
    driver = open_window()
    for number in range(1000):
        (in_place if number % 2 else atomically)(
            home.settings, QUIET + lab_settings(lab, extra=f'models = ["m{number:04}"]')
        )
        if number % 20 == 0:
            pause(1)
    wait(lambda: driver.listed() == ["lab:m0999", *BOTH])


def test_a_failed_provider_is_named_and_retry_and_focus_read_it_again(home, lab, serve, open_window):
    lab.stop()
    driver = open_window()
    assert "lab unreachable" in driver.window.status.providers.text()
    revived = serve(port=lab.port)
    click(driver.window.status.retry)
    wait(lambda: driver.listed() == BOTH and driver.window.status.providers.text() == "1 provider live")
    revived.models.append("just-pulled")
    wait(lambda: driver.window.live.focus_gained() or "lab:just-pulled" in driver.listed())


def test_the_theme_follows_the_setting(home, lab, open_window):
    driver = open_window()
    for theme, is_dark in (("dark", True), ("light", False)):
        home.write(f'theme = "{theme}"\n' + lab_settings(lab))
        wait(lambda is_dark=is_dark: (colours["background"].lightness() < 128) == is_dark)
        assert (driver.window.grab().toImage().pixelColor(600, 600).lightness() < 128) == is_dark


def test_the_panel_is_the_tools_real_result_and_folds_copies_and_saves(home, lab, open_window):
    driver = open_window()
    press(driver.window.panel, "Tool result")
    settle()
    panel = driver.window.panel.tool_results

    def shown():
        return json.loads("\n".join(map(panel.view.row_text, range(panel.view.count()))))

    assert shown() == home.json("models") and panel.status.text() == "ok · 2 models · live"
    home.write('hidden_models = ["lab:coder-small"]\n' + lab_settings(lab))
    wait(lambda: [model["model"] for model in shown()["models"]] == driver.listed() == ["lab:coder-large"])
    click_row(panel.view, 2)
    assert panel.view.count() == 4 and panel.view.row_text(2) == '"models": [ 1 items … ]'
    click(panel.copy)
    click(panel.save)
    dialog = driver.dialog(QFileDialog)
    dialog.fileSelected.emit(str(saved := home.root / "saved.json"))
    dialog.reject()
    settle()
    assert (
        json.loads(QGuiApplication.clipboard().text()) == json.loads(saved.read_text()) == home.json("models")
    )

    click(panel.tool)
    choose("resolve_model")
    type_into(panel.argument, "large")
    wait(lambda: shown().get("status") == "exact")
    with mcp_server(home) as server:
        result = server.call("list_models", provider="lab")
    click(panel.recent)
    choose("list_models · test agent")
    assert shown() == result


@pytest.mark.parametrize(
    "value", [{}, {"a": {}, "b": [[1], {"c": list(range(20))}], "d": [None, True, 'é"'], "e": []}]
)
def test_json_lines_spell_out_the_value(value):
    lines = JsonLines(value)
    assert json.loads("".join(text for n in range(lines.count) for text, _ in lines.line(n).tokens)) == value


def test_a_project_whose_folder_is_gone_is_named(home, lab, open_window):
    home.write(lab_settings(lab) + '[projects.shop]\npath = "~/renamed"')
    assert "shop's folder, ~/renamed, does not exist" in open_window().window.file_problem.text()
