"""Every test gets a throwaway home and an allow-listed environment, and reaches only servers that it starts."""

import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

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
    with mock.patch.dict(os.environ, home.env, clear=True):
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
def lab(home, serve):
    """A provider named `lab`, with two models and a key, already in the settings."""
    provider = serve(key=LAB_KEY)
    home.write(lab_settings(provider))
    return provider
