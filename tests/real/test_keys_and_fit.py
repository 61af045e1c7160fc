"""The window on a real X server, where a key arrives with every spelling that the keyboard's layout gives it."""

import os
import shutil
import subprocess
import sys

import pytest

from picker.gui.commands import MENUS
from picker.gui.window.actions import Actions
from tests.real.conftest import SCREEN
from tests.support.window import pause, wait

KEYSYMS = {
    ".": "period",
    ",": "comma",
    "/": "slash",
    "[": "bracketleft",
    "]": "bracketright",
    "PgDown": "Next",
    "PgUp": "Prior",
}


def xdotool(*arguments):
    subprocess.run([shutil.which("xdotool", path=os.defpath), *arguments], env=SCREEN, check=True)


def strike(keys):
    *modifiers, key = keys.split("+")
    xdotool("key", "+".join([*modifiers, KEYSYMS.get(key, key.lower() if len(key) == 1 else key)]))


@pytest.fixture
def driver(lab, open_window):
    driver = open_window()
    xdotool("windowfocus", "--sync", str(driver.window.winId()))
    wait(driver.window.isActiveWindow)
    return driver


@pytest.mark.parametrize("focused", ["prompt", "search", "sessions"])
def test_every_shortcut_runs_its_own_command_once(driver, monkeypatch, focused):
    ran = []
    monkeypatch.setattr(Actions, "run", lambda self, name: ran.append(name))
    home, sidebar = driver.home, driver.window.sidebar
    box = {"prompt": home.composer.prompt, "search": driver.search, "sessions": sidebar.sessions}[focused]
    expected = {keys: [command.name] for menu in MENUS.values() for command in menu for keys in command.keys}
    seen = {}
    for keys in expected:
        box.setFocus()
        strike(keys)
        for _ in range(200):
            pause(5)
            if ran:
                break
        seen[keys], ran[:] = list(ran), []
    assert seen == expected


def test_the_brackets_change_the_level(driver):
    for keys, level in (("Ctrl+Shift+]", "medium"), ("Ctrl+Shift+[", "default"), ("Ctrl+Shift+[", "low")):
        strike(keys)
        wait(lambda level=level: driver.home.composer.thinking.value() == level, 5)


MEASURE = """
from PySide6.QtWidgets import QApplication
from picker.gui.window.main_window import Window
from picker.state.context import Context
app = QApplication([])
window = Window(Context())
home = window.home
print(home.composer.prompt.font().pixelSize(), home.models.table.row_height, home.agent.sizeHint().height())
"""


def test_text_rows_and_chips_grow_with_the_desktops_font(home, lab):
    def sizes(points):
        (home.user / ".config").mkdir(exist_ok=True)
        (home.user / ".config/kdeglobals").write_text(f"[General]\nfont=Sans,{points},-1,5,50,0,0,0,0,0\n")
        desktop = {"XDG_CURRENT_DESKTOP": "KDE", "KDE_SESSION_VERSION": "6", "QT_FONT_DPI": "96"}
        env = {**home.env, **SCREEN, **desktop, "QT_QPA_PLATFORM": "xcb"}
        return list(map(int, subprocess.check_output([sys.executable, "-c", MEASURE], env=env).split()))

    assert sizes(19.5) == [2 * size for size in sizes(9)]
