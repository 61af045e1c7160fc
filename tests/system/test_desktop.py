"""`picker install-desktop`."""

import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from picker.errors import PickerError
from picker.system import desktop
from picker.system.desktop import APP_ID
from tests.agents.fakes import install, notes
from tests.support.systems import posix_only


@pytest.fixture(autouse=True)
def linux(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")


def fields_of(entry):
    return dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])


@posix_only("an entry holds a POSIX path")
def test_the_entry_runs_this_python_and_has_its_icon(home):
    entry = desktop.install()

    share = home.user / ".local/share"
    assert entry == share / f"applications/{APP_ID}.desktop"
    fields = fields_of(entry)
    assert fields["Exec"] == f'"{sys.executable}" "-P" "-m" "picker" %f'
    assert (share / f"icons/hicolor/scalable/apps/{fields['Icon']}.svg").read_text().startswith("<svg")


def test_it_follows_xdg_data_home(home):
    home.env["XDG_DATA_HOME"] = str(home.root / "data")

    assert desktop.install().parent == home.root / "data/applications"


def test_an_awkward_path_is_escaped_twice(monkeypatch):
    monkeypatch.setattr(desktop, "own_command", lambda: ['/my apps/100%/$a"b\\c'])

    assert fields_of(desktop.install())["Exec"] == r'"/my apps/100%%/\\$a\\"b\\\\c" %f'


def test_a_folder_that_cannot_be_written_is_named(home):
    (home.user / ".local").write_text("")

    with pytest.raises(PickerError, match=r"\.local.* could not be written"):
        desktop.install()


def test_the_macos_app_needs_no_rosetta_and_may_script_a_terminal(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")

    about = plistlib.loads((desktop.install() / "Contents/Info.plist").read_bytes())

    assert about["LSArchitecturePriority"] == ["arm64", "x86_64"]
    assert "terminal" in about["NSAppleEventsUsageDescription"]


@posix_only("the app's program is a shell script")
def test_the_macos_app_runs_picker_and_has_its_icon(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(desktop, "own_command", lambda: ["sh", "-c", 'echo "two  words"'])

    contents = desktop.install() / "Contents"

    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert about["CFBundleIdentifier"] == APP_ID
    assert subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"]]) == b"two  words\n"
    assert (contents / f"Resources/{about['CFBundleIconFile']}.icns").read_bytes().startswith(b"icns")


@pytest.mark.parametrize(
    ("command", "target", "arguments"),
    [
        (["/app/picker.exe"], "/app/picker-window.exe", ""),
        (["/venv/python.exe", "-P", "-m", "picker"], "/venv/pythonw.exe", "-P -m picker"),
    ],
)
def test_the_windows_shortcut_opens_no_console(home, monkeypatch, command, target, arguments):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(desktop, "own_command", lambda: command)
    home.env["APPDATA"] = str(home.root)
    powershell = install(home, "powershell", "note(dict(os.environ))")
    powershell.rename(powershell.with_suffix(".exe"))

    shortcut = desktop.install()

    [given] = notes(home)
    assert (Path(given["LINK"]), Path(given["TARGET"])) == (shortcut, Path(target))
    assert given.get("ARGUMENTS", "") == arguments
    assert Path(given["ICON"]).read_bytes().startswith(b"\0\0\1\0")


def test_a_macos_bundle_is_never_overwritten(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    desktop.install()
    binary = desktop.install() / "Contents/MacOS/picker"  # its own script, it does replace
    binary.write_bytes(b"\xcf\xfa\xed\xfe")

    with pytest.raises(PickerError, match="another copy"):
        desktop.install()
    monkeypatch.setattr(desktop, "own_command", lambda: [str(binary)])
    assert desktop.install() == home.user / "Applications/Picker.app"
    assert binary.read_bytes() == b"\xcf\xfa\xed\xfe"
