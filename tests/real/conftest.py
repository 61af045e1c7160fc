import os
import shutil
import subprocess

import pytest

SCREEN = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}


@pytest.fixture(scope="session")
def qapp_args():
    assert SCREEN, "these tests open real windows; run them with `make test-real`"
    return ["picker", "-style", "Fusion", "-platform", "xcb"]


@pytest.fixture
def session_bus(home):
    """A desktop of the test's own: the screen, and a D-Bus session."""
    (runtime := home.root / "run").mkdir(mode=0o700)
    home.env.update(SCREEN, XDG_RUNTIME_DIR=str(runtime))
    del home.env["QT_QPA_PLATFORM"]
    command = [shutil.which("dbus-daemon", path=os.defpath), "--session", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        home.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        yield
        bus.terminate()
