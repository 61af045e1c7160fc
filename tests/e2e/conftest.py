"""Each way of installing Picker, in a folder away from the checkout, and a screen to show it on."""

import shutil
import subprocess
import sys

import pytest

from tests.e2e.desktop import CALLERS_ENVIRONMENT, CHECKOUT, DIST, Installed, Screen, running, tool, wait


def _run(*command):
    subprocess.run(command, env=CALLERS_ENVIRONMENT, check=True)


def _installed_by_pip(folder, requirement):
    _run(sys.executable, "-m", "venv", folder / "venv")
    _run(
        folder / "venv/bin/pip",
        "install",
        "--quiet",
        "--constraint",
        CHECKOUT / "requirements.lock",
        requirement,
    )
    return folder / "venv/bin/picker"


@pytest.fixture(scope="session")
def deb_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("deb")
    [package] = DIST.glob("*.deb")
    _run("dpkg-deb", "--extract", package, root)
    return root


@pytest.fixture(scope="session")
def deb(deb_root):
    return deb_root / "usr/bin/picker"


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "My Programs é"
    folder.mkdir()
    [packed] = DIST.glob("*.tar.xz")
    _run("tar", "--extract", "--file", packed, "--directory", folder)
    return folder / "picker/picker"


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    """What PyInstaller made, on any platform."""
    name, command = {
        "darwin": ("Picker.app", "Contents/MacOS/picker"),
        "win32": ("picker", "picker.exe"),
    }.get(sys.platform, ("picker", "picker"))
    return shutil.copytree(DIST / name, tmp_path_factory.mktemp("frozen") / name, symlinks=True) / command


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return _installed_by_pip(folder, *folder.glob("*.whl"))


@pytest.fixture(scope="session")
def git(tmp_path_factory):
    """From the last commit."""
    return _installed_by_pip(tmp_path_factory.mktemp("git"), f"git+{CHECKOUT.as_uri()}")


@pytest.fixture
def picker(request, home):
    """From the .deb, unless a test names another of the fixtures above."""
    installed = Installed(request.getfixturevalue(getattr(request, "param", "deb")), home)
    yield installed
    installed.close()


@pytest.fixture
def screen(home, picker):
    """With a window manager, without which no window is raised or given the keyboard."""
    env = {"HOME": str(home.user), "PATH": CALLERS_ENVIRONMENT["PATH"]}
    server = (tool("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", home.root)
    size = ("-screen", "0", f"{Screen.WIDTH}x{Screen.HEIGHT}x24")
    with running(*server, *size, env=env, stdout=subprocess.PIPE, text=True) as xvfb:
        screen = Screen(f":{xvfb.stdout.readline().strip()}", home.root / "Xvfb_screen0")
        with running(tool("openbox"), env=env | {"DISPLAY": screen.display}, stderr=subprocess.DEVNULL):
            wait(lambda: screen.xdotool("get_num_desktops"))
            del home.env["QT_QPA_PLATFORM"]
            home.env["DISPLAY"] = screen.display
            yield screen
            picker.close()  # before its screen goes
