"""The lock file, and how set-up gets system packages."""

import importlib
import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.systems import posix_only

ROOT = Path(__file__).parents[1]
LOCK = (ROOT / "requirements.lock").read_text()
with_a_package_manager = posix_only("it needs root, sudo and a package manager")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


@pytest.fixture
def system(script):
    return script("system_packages")


@pytest.fixture
def needs(system):
    return [
        system.Need("libhere.so.1", lambda: True, "here-deb", "here-rpm", "here-arch"),
        system.Need("libgone.so.1", lambda: False, "gone-deb", "libgone.so.1()(64bit)", "gone-arch"),
    ]


def fake_program(home, name, status=0):
    """Returns a function that gives the arguments of each call."""
    calls = home.root / f"{name}.calls"
    calls.touch()
    home.add_program(
        name, f"import sys; print(*sys.argv[1:], file=open({str(calls)!r}, 'a')); sys.exit({status})"
    )
    return lambda: calls.read_text().splitlines()


def test_the_lock_pins_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (line for extra in project["optional-dependencies"].values() for line in extra)
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", LOCK, re.MULTILINE))

    for wanted in map(Requirement, [*project["dependencies"], *extras]):
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier, "run `make lock`"


def test_the_lock_holds_only_pins():
    lines = [line for line in LOCK.splitlines() if not line.startswith("#")]

    assert lines
    assert [line for line in lines if not re.fullmatch(r"[\w-]+==[\w.]+( ; .+)?", line)] == []


@with_a_package_manager
@pytest.mark.parametrize(
    ("manager", "expected"),
    [
        ("apt-get", ["update", "install -y --no-install-recommends gone-deb"]),
        ("dnf", ["install -y libgone.so.1()(64bit)"]),
        ("zypper", ["--non-interactive install libgone.so.1()(64bit)"]),
        ("pacman", ["-S --needed --noconfirm gone-arch"]),
    ],
)
def test_root_installs_only_what_is_missing(system, needs, home, monkeypatch, manager, expected):
    monkeypatch.setattr("os.geteuid", lambda: 0)
    calls = fake_program(home, manager)

    system.provide(needs[:1])
    assert calls() == []
    system.provide(needs)
    assert calls() == expected


@with_a_package_manager
def test_without_a_terminal_sudo_never_asks_for_a_password(system, needs, home, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    fake_program(home, "pacman")
    calls = fake_program(home, "sudo")

    system.provide(needs)

    assert calls() == ["-n pacman -S --needed --noconfirm gone-arch"]


@with_a_package_manager
@pytest.mark.parametrize("has_sudo", [False, True])
def test_someone_who_cannot_install_is_given_the_command(system, needs, home, monkeypatch, has_sudo):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    calls = fake_program(home, "dnf")
    if has_sudo:
        fake_program(home, "sudo", status=1)

    with pytest.raises(SystemExit) as stopped:
        system.provide(needs)

    assert stopped.value.code.endswith("sudo dnf install -y 'libgone.so.1()(64bit)'")
    assert calls() == []


def test_an_unknown_system_is_told_what_is_missing(system, needs):
    with pytest.raises(SystemExit, match=r"system: libgone\.so\.1\.\n"):
        system.provide(needs)


def test_a_download_over_80_mb_fails_the_build(script, tmp_path):
    build, download = script("build"), tmp_path / "picker.deb"
    with download.open("wb") as file:
        file.truncate(80_000_000)
        build.check_size(download)
        file.truncate(80_000_001)
        with pytest.raises(SystemExit, match="over the limit of 80 MB"):
            build.check_size(download)
