"""Every test gets a throwaway home and an allow-listed environment, and reaches only servers that it starts."""

import gc
import os
import sys
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from picker.errors import PickerError
from picker.system import terminals
from tests.support.home import LAB_KEY, Home, lab_settings
from tests.support.provider import FakeProvider

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """Change `home.env` to change what Picker sees, in this process and in those that it starts."""
    home = Home(tmp_path_factory.mktemp("h"))
    # On macOS, terminals are found by their folders and not on the PATH.
    with mock.patch.dict(os.environ, home.env, clear=True), mock.patch.object(terminals, "_APPLICATIONS", ()):
        home.env = os.environ
        yield home


@pytest.fixture
def serve():
    """Starts loopback providers, and stops them after the test."""
    started = []

    def start(*arguments, **options):
        started.append(FakeProvider(*arguments, **options))
        return started[-1]

    yield start
    for provider in started:
        provider.stop()


@pytest.fixture
def os_keyring():
    import keyring

    from tests.support.stubs import MemoryKeyring

    before = keyring.get_keyring()
    keyring.set_keyring(MemoryKeyring())
    yield keyring.get_keyring()
    keyring.set_keyring(before)


@pytest.fixture(scope="session")
def qapp_args():
    return ["picker", "-style", "Fusion", "-platform", "offscreen"]


@pytest.fixture
def open_window(home, qtbot):
    """Opens the real window. While a test has one, `asyncio.run` works only on other threads."""
    from tests.support.window import Driver, qt_loop

    drivers = []

    def open_it(env=home.env, **options):
        drivers.append(Driver(env, options.pop("folder", home.folder), **options))
        return drivers[-1]

    def show_as_the_app_does(kind, error, trace):
        is_worded = isinstance(error, PickerError)
        drivers[-1].window.error.say(str(error)) if is_worded else fail_the_test(kind, error, trace)

    fail_the_test = sys.excepthook
    with qt_loop(), mock.patch.object(sys, "excepthook", show_as_the_app_does):
        gc.disable()  # as the app does, so that no widget is collected on a worker
        yield open_it
        for driver in drivers:
            driver.close()
        gc.collect()
        gc.enable()


@pytest.fixture
def lab(home, serve):
    """A provider named `lab`, with two models and a key, already in the settings."""
    provider = serve(key=LAB_KEY)
    home.write(lab_settings(provider))
    return provider
