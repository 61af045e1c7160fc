"""However Picker was installed, a person can list, mistype, choose and chat."""

import json
import shlex
import shutil
import subprocess

import pytest

from picker.system.desktop import APP_ID
from tests.e2e.desktop import tool, wait
from tests.support.home import LAB_KEY

pytestmark = pytest.mark.parametrize("picker", ["deb", "archive", "wheel", "git"], indirect=True)


def test_a_mistyped_model_is_refused_and_its_first_choice_chats(picker, screen, lab, home):
    assert not shutil.which("python3")
    assert picker.models() == ["lab:coder-large", "lab:coder-small"]
    picker.start()
    window = screen.wait_for("Picker")

    screen.launch("Say hello", "coder-smallq")
    screen.wait_for_dialog_over(window)
    assert wait(picker.launches) == [("denied", "coder-smallq")]
    assert picker.json("session", "list") == []
    assert not lab.calls

    screen.press("Down")
    screen.press("Return")
    [first] = wait(lambda: lab.calls)
    assert (first.model, first.keys) == ("coder-small", {LAB_KEY})
    assert "Say hello" in json.dumps(first.body)
    assert picker.launches() == [("denied", "coder-smallq"), ("ok", "lab:coder-small")]

    wait(lambda: [session["state"] for session in picker.json("session", "list")] == ["ended"])
    screen.type("And again")
    screen.press("Return")
    second = wait(lambda: lab.calls[1:])[0]
    assert "Hello from coder-small." in json.dumps(second.body)


def test_install_desktop_gives_a_valid_entry_that_opens_the_window(picker, screen, home):
    picker.run("install-desktop")

    share = home.user / ".local/share"
    entry = share / f"applications/{APP_ID}.desktop"
    checked = subprocess.run([tool("desktop-file-validate"), entry], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")
    fields = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
    assert (share / f"icons/hicolor/scalable/apps/{fields['Icon']}.svg").is_file()
    picker.executable, *arguments = shlex.split(fields["Exec"].removesuffix(" %f"))
    picker.start(*arguments)
    window = screen.wait_for("Picker")
    assert window in screen.xdotool("search", "--class", fields["StartupWMClass"]).split()
