import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from picker.gui.settings.dialog import SettingsDialog
from picker.gui.settings.project_form import PresetForm, ProjectForm
from picker.gui.settings.provider_form import ProviderForm
from picker.system.files import once_free
from tests.gui.test_provider_gallery import pick_provider
from tests.support.gate import shop
from tests.support.home import LAB_KEY, QUIET, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent
from tests.support.systems import needs_symlinks
from tests.support.window import click, press, settle, type_into, wait


def saved(home):
    settle()
    return home.context().snapshot().settings


def open_page(driver, name):
    press(driver.window, "Settings")
    dialog = driver.dialog(SettingsDialog)
    press(dialog, name)
    settle()
    return dialog.tabs.page


def test_from_the_first_screen_to_a_list_without_opening_a_file(home, serve, open_window, os_keyring):
    install_agent(home, "codex")
    server = serve(key=LAB_KEY)
    server.routes["/v1/messages"] = Raw({}, 404)
    driver = open_window()
    welcome = driver.home.welcome
    assert "Codex" in welcome.found.toPlainText() and welcome.demo.isVisible()
    click(welcome.next)
    form = pick_provider(driver, "other server")
    type_into(form.address, f"{server.url}/v1/chat/completions")
    type_into(form.key, "sk-wrong")
    click(form.test)
    wait(lambda: form.notice.text().startswith("Key rejected"))
    type_into(form.key, LAB_KEY)
    click(form.test)
    wait(
        lambda: (
            form.notice.text() == "Found 2 models (coder-large, coder-small). APIs: chat, responses, gemini."
        )
    )
    assert home.settings.read_text() == QUIET and os_keyring.passwords == {}
    click(form.save)
    wait(lambda: driver.listed() == ["local:coder-large", "local:coder-small"])
    assert saved(home).providers["local"].wires == ["chat", "responses", "gemini"] and welcome.isHidden()

    page = open_page(driver, "Providers")
    QTest.keyClick(next(w for w in page.findChildren(type(form.discover)) if w.isVisible()), Qt.Key.Key_Space)
    assert saved(home).providers["local"].enabled is False
    press(page, "Edit local")
    press(driver.dialog(ProviderForm), "Remove")
    press(driver.dialog(), "Remove")
    assert saved(home).providers == {} and os_keyring.passwords == {}


@pytest.mark.parametrize("key", [None, "sk-rejected"])
def test_a_key_typed_at_once_for_a_provider_that_needs_one_stays_out_of_the_file(
    home, lab, open_window, os_keyring, key
):
    del home.env["LAB_KEY"]
    home.env |= {"LAB_KEY": key} if key else {}
    driver = open_window()
    press(open_page(driver, "Providers"), "Edit lab")
    form = driver.dialog(ProviderForm)
    QTest.keyClicks(form.focusWidget(), LAB_KEY)
    click(form.save)
    settle()
    assert LAB_KEY not in home.settings.read_text() and list(os_keyring.passwords.values()) == [LAB_KEY]


def test_a_preset_needs_only_its_key(home, open_window, os_keyring):
    home.write_policy({"id": "none"})  # so that the real vendor is never asked
    driver = open_window()
    driver.window.run("add_provider")
    form = pick_provider(driver, "groq")
    QTest.keyClicks(form.focusWidget(), "gsk-made-up")
    click(form.save)
    press(form, "Save anyway")
    settle()
    assert os_keyring.passwords == {("picker", "groq at https://api.groq.com"): "gsk-made-up"}
    assert str(home.context().snapshot().providers["groq"].key) == "the OS keyring"


def test_a_key_in_place_of_a_variables_name_is_refused(home, serve, open_window):
    driver = open_window()
    click(driver.home.welcome.next)
    form = pick_provider(driver, "other server")
    form.key_way.setCurrentIndex(form.key_way.findData("variable"))
    type_into(form.address, serve(key=LAB_KEY).url)
    type_into(form.key, LAB_KEY)
    click(form.save)
    wait(lambda: "name of a variable" in form.notice.text())
    assert home.settings.read_text() == QUIET
    type_into(form.key, "LAB_KEY")
    click(form.save)
    wait(lambda: len(driver.listed()) == 2)


def test_routes_aliases_and_hidden_models(home, lab, serve, open_window):
    gateway = lab_settings(serve(["anthropic/claude-sonnet-5"]), name="openrouter")
    home.write('hidden_models = ["lab:coder-large"]  # mine\n' + lab_settings(lab) + gateway)
    page = open_page(open_window(), "Models")
    press(page, "Move openrouter up")
    assert saved(home).route_priority == ["openrouter", "direct"]
    type_into(page.overridden, "anthropic:claude-sonnet-5")
    page.route.setCurrentText("OpenRouter")
    press(page, "route overrides: add")
    assert saved(home).route_overrides == {"anthropic:claude-sonnet-5": "openrouter"}
    page.target.setText("lab:coder-small")
    for alias in ("codex", "fast"):
        type_into(page.alias, alias)
        press(page, "aliases: add")
        settle()
        assert ("an agent's name" in page.sheet.notice.text()) == (alias == "codex")
    assert saved(home).aliases == {"fast": "lab:coder-small"}
    for name in ("Remove fast", "Unhide lab:coder-large"):
        press(page, name)
        settle()
    assert (saved(home).aliases, saved(home).hidden_models) == (
        {},
        [],
    ) and "# mine" in home.settings.read_text()


def test_projects_and_presets(home, lab, open_window):
    driver = open_window()
    page = open_page(driver, "Projects")
    click(page.add)
    form = driver.dialog(ProjectForm)
    type_into(form.allowed, "lab:*")
    form.task_access.setCurrentText("May read")
    click(form.save)
    project = saved(home).projects["work"]
    assert (project.path, project.allowed_models, project.task_access) == (
        str(home.folder),
        ["lab:*"],
        "read",
    )
    press(page, "Add a preset to work")
    form = driver.dialog(PresetForm)
    type_into(form.name, "check it")
    type_into(form.args, "--flag 'two words'")
    click(form.save)
    assert saved(home).projects["work"].presets["check it"].args == ["--flag", "two words"]
    assert [chip.value() for chip in driver.home.presets.parts] == ["check it"]
    press(page, "Remove work")
    press(driver.dialog(), "Remove")
    assert saved(home).projects == {}


@needs_symlinks
def test_a_projects_folder_is_neither_suggested_nor_taken_for_another(home, lab, open_window):
    home.settings.write_text(f"{home.settings.read_text()}\n[projects.shop]\npath = '{home.folder}'\n")
    (link := home.root / "link").symlink_to(home.folder)
    driver = open_window()
    click((page := open_page(driver, "Projects")).add)
    form = driver.dialog(ProjectForm)
    assert form.path.text() == ""
    form.path.setText(str(link))
    click(form.save)
    assert list(saved(home).projects) == ["shop"] and "already shop’s" in form.notice.text()
    press(form, "Cancel")
    press(page, "Edit shop")
    type_into((form := driver.dialog(ProjectForm)).allowed, "lab:*")
    click(form.save)
    assert saved(home).projects["shop"].allowed_models == ["lab:*"]


def test_the_terminal_the_policy_and_the_doctor(home, lab, open_window):
    home.write_policy({"id": "lab", "base_url": lab.url, "model_access": ["coder-large"]})
    driver = open_window()
    page = open_page(driver, "General")
    assert f"coder-large  at {lab.url}" in page.policy.toPlainText()
    type_into(page.terminal, "no-such-terminal --")
    QTest.keyClick(page.terminal, Qt.Key.Key_Return)
    assert saved(home).terminal == ["no-such-terminal", "--"]
    press(page.sheet, "Doctor")
    doctor = page.sheet.tabs.page
    wait(lambda: doctor.verdict.text() == "Found 1 problem")
    click(doctor.copy)
    assert "✗ no-such-terminal: not found" in QGuiApplication.clipboard().text()


def test_the_home_folder_is_never_a_project_by_default(home, lab, open_window):
    driver = open_window(folder=home.user)
    click(open_page(driver, "Projects").add)
    form = driver.dialog(ProjectForm)
    type_into(form.name, "mine")
    for path in (None, ".", "~nobody-at-all/x", "/" + "x" * 5000):
        if path:
            form.path.setText(path)
        click(form.save)
        assert saved(home).projects == {} and "folder that exists" in form.notice.text()
    form.path.setText(str(home.folder))
    form.task_access.setCurrentIndex(form.task_access.findData("full"))
    type_into(form.pass_env, "A_KEY, B_KEY")
    for budget in ("nan", "0", "1,5", "$2.50"):
        assert saved(home).projects == {}
        type_into(form.budget, budget)
        click(form.save)
    project = saved(home).projects["mine"]
    assert (project.task_access, project.budget, project.pass_env) == ("full", 2.5, ["A_KEY", "B_KEY"])


@pytest.mark.parametrize("place", ["project", "preset", "default", "alias", "override"])
def test_a_model_that_does_not_exist_is_saved_only_when_the_person_insists(home, lab, open_window, place):
    home.write(lab_settings(lab) + shop(home))
    driver, typo = open_window(), "lab:coder-smlal"
    if place in ("project", "preset"):
        press(open_page(driver, "Projects"), "Edit shop" if place == "project" else "Add a preset to shop")
        sheet = driver.dialog()
        sheet.name.setText("shop")
        sheet.model.setText(typo)
        click(sheet.save)
    elif place == "default":
        sheet = (page := open_page(driver, "General")).sheet
        page.model.setText(typo)
        QTest.keyClick(page.model, Qt.Key.Key_Return)
    else:
        sheet = (page := open_page(driver, "Models")).sheet
        page.alias.setText("fast")
        (page.target if place == "alias" else page.overridden).setText(typo)
        press(page, "aliases: add" if place == "alias" else "route overrides: add")
    settle()
    assert sheet.notice.text() == f"No provider offers “{typo}”. The nearest is lab:coder-small."
    assert typo not in home.settings.read_text()
    press(sheet, "Save anyway")
    wait(lambda: typo in once_free(home.settings.read_text))


def test_a_rejected_key_is_saved_only_when_the_person_insists(home, lab, open_window, os_keyring):
    driver = open_window()
    press(open_page(driver, "Providers"), "Edit lab")
    form = driver.dialog(ProviderForm)
    form.key_way.setCurrentIndex(0)
    type_into(form.key, "sk-wrong")
    click(form.save)
    wait(lambda: form.notice.text().startswith("Key rejected"))
    assert os_keyring.passwords == {}
    press(form, "Save anyway")
    wait(lambda: list(os_keyring.passwords.values()) == ["sk-wrong"])
