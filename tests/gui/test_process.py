"""The window as a process of its own, where nothing has been imported for it."""

import json
import subprocess
import time
from contextlib import contextmanager

import pytest

from picker.system.ipc import summon
from tests.support.home import COMMAND, lab_settings
from tests.support.systems import IS_WINDOWS, posix_only


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(autouse=True)
def runtime_folder(home):
    home.env["XDG_RUNTIME_DIR"] = str(home.root)


@contextmanager
def window(home):
    with subprocess.Popen(COMMAND, cwd=home.folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: summon(None, None))
            yield process
        finally:
            process.kill()


def test_a_second_start_hands_over_and_a_signal_ends_it_cleanly(home, lab, serve):
    home.run("models")
    with window(home) as process:
        assert home.run(home.user).returncode == 0
        home.write(lab_settings(added := serve()))
        until(lambda: added.requests)
        session_id = home.run(
            "session", "start", "--model", "coder-large", "--prompt", "hi", "--window"
        ).stdout.strip()
        until(
            lambda: (
                [m.text for m in home.context().store.messages.of(session_id)]
                == ["hi", "Hello from coder-large."]
            )
        )
        if IS_WINDOWS:  # which has no signal that asks
            return
        process.terminate()
        assert process.wait(30) == 0 and "Traceback" not in process.stderr.read()
    assert json.loads((home.picker / "window.json").read_text())["folder"] == str(home.user)
    assert "unexpected" not in (home.picker / "picker.log").read_text()


def test_a_crash_leaves_nothing_in_the_next_ones_way(home, lab):
    for _ in range(2):
        with window(home):
            pass


def test_of_two_that_start_at_once_one_stays(home, lab):
    processes = [subprocess.Popen(COMMAND, cwd=home.folder) for _ in range(2)]
    try:
        until(lambda: any(process.poll() is not None for process in processes))
        assert sorted(str(process.poll()) for process in processes) == ["0", "None"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@posix_only("Windows has no login shell")
def test_from_a_desktop_icon_keys_come_from_the_login_shell(home, lab):
    key = home.env.pop("LAB_KEY")
    (home.user / ".profile").write_text(f"export LAB_KEY={key}\n")
    home.env["SHELL"] = "/bin/sh"
    with window(home):
        until(lambda: lab.requests)
    assert lab.requests[0].keys == {key}


@posix_only("Windows has no login shell")
def test_from_a_desktop_icon_the_proxy_comes_from_the_login_shell(home, serve):
    proxy = serve()
    home.write('[providers.far]\nbase_url = "http://far.invalid"')
    (home.user / ".profile").write_text(f"export HTTP_PROXY={proxy.url}\n")
    home.env["SHELL"] = "/bin/sh"
    with window(home):
        until(lambda: proxy.requests)
    assert proxy.requests[0].headers["host"] == "far.invalid"
