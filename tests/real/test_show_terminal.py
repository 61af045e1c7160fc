"""A session's terminal is raised for real: by a window manager on X11, by sway, and through tmux."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from picker.sessions.show_terminal import show_terminal
from picker.sessions.stop import stop_session
from tests.agents.fakes import until
from tests.support.home import lab_settings

AGENT = "import sys, time\nprint('1.0.0')\n'--session' in sys.argv and time.sleep(120)"


class Desktop:
    def __init__(self, home, lab, held):
        self.home, self._lab, self._held = home, lab, held
        self.folder = Path(held.enter_context(tempfile.TemporaryDirectory()))  # short, for sockets
        home.env["PATH"] += os.pathsep + os.defpath
        home.add_program("pi", AGENT)

    def start(self, *command, **options):
        if not shutil.which(command[0], path=os.defpath):
            pytest.skip(f"{command[0]} is not installed")
        process = subprocess.Popen(command, env=self.home.env, stderr=subprocess.DEVNULL, **options)
        self._held.enter_context(process)
        self._held.callback(process.terminate)
        return process

    def ask(self, *command):
        return subprocess.run(command, env=self.home.env, capture_output=True, text=True).stdout.strip()

    def session(self, prompt, *terminal):
        self.home.write(f"terminal = {json.dumps(terminal)}\n{lab_settings(self._lab)}")
        started = self.home.json(
            "session", "start", "--model=pi/coder-large", f"--prompt={prompt}", "--window"
        )
        self._held.callback(stop_session, self.home.context(), started["session_id"])
        return self.home.sessions()[0]

    def show(self, session):
        return show_terminal(self.home.context(), session)

    def start_x11(self, *, has_manager=True):
        screen = self.start("Xvfb", "-displayfd", "1", "-noreset", stdout=subprocess.PIPE)
        self.home.env["DISPLAY"] = f":{int(screen.stdout.readline())}"
        if has_manager:
            self.start("openbox")
            until(lambda: self.ask("xdotool", "get_num_desktops"))

    def active_title(self):
        return self.ask("xdotool", "getactivewindow", "getwindowname")


@pytest.fixture
def desktop(home, lab):
    with ExitStack() as held:
        yield Desktop(home, lab, held)


def test_on_x11_a_terminal_comes_back_from_behind_minimised_or_another_desktop(desktop):
    desktop.start_x11()
    first, second = desktop.session("First", "xterm"), desktop.session("Second", "xterm")
    until(lambda: "Second" in desktop.active_title())

    for hide in (["getwindowname"], ["windowminimize"], ["set_desktop_for_window", "%1", "2"]):
        assert desktop.show(first) is None
        until(lambda: desktop.active_title() == f"Picker {first.id[:6]}: First")
        desktop.ask("xdotool", "getactivewindow", *hide)
        assert desktop.show(second) is None
        until(lambda: "Second" in desktop.active_title())

    assert desktop.show(first) is None
    until(lambda: "First" in desktop.active_title() and desktop.ask("xdotool", "get_desktop") == "2")


def test_where_nothing_can_raise_it_its_title_is_named(desktop):
    desktop.start_x11(has_manager=False)
    session = desktop.session("First", "xterm")

    title = desktop.show(session).split('"')[1]

    assert desktop.ask("xdotool", "search", "--name", f"^{title}: First$")


def test_in_tmux_its_pane_is_selected_and_the_clients_window_raised(desktop):
    desktop.start_x11()
    tmux = ["tmux", "-f", os.devnull, "-S", str(desktop.folder / "tmux")]
    desktop.ask(*tmux, "new-session", "-d", "-s", "my work", "sleep 120")
    try:
        session = desktop.session("First", *tmux, "new-window", "-d")
        assert f"tmux -S {tmux[-1]} attach -t %1" in desktop.show(session)
        desktop.start("xterm", "-T", "Client", "-e", *tmux, "new-session", "-s", "other", "sleep 120")
        until(lambda: desktop.active_title() == "Client" and desktop.ask(*tmux, "list-clients"))
        desktop.start("xterm", "-T", "In front", "-e", "sleep", "120")
        until(lambda: desktop.active_title() == "In front")

        assert desktop.show(session) is None

        until(lambda: desktop.active_title() == "Client")
        shown = desktop.ask(*tmux, "list-clients", "-F", "#{client_session}/#{pane_title}")
        assert shown == f"my work/Picker {session.id[:6]}: First"
    finally:
        desktop.ask(*tmux, "kill-server")


def test_on_sway_a_terminal_is_focused_on_its_own_workspace(desktop):
    env = desktop.home.env
    env.update(XDG_RUNTIME_DIR=str(desktop.folder), SWAYSOCK=str(desktop.folder / "sway"))
    env.update(WLR_BACKENDS="headless", WLR_RENDERER="pixman", WLR_LIBINPUT_NO_DEVICES="1")
    (desktop.folder / "config").write_text("xwayland disable\n")
    as_user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}  # it refuses to run as root
    if as_user:
        os.chown(desktop.folder, 65534, 65534)
    desktop.start("sway", "--config", str(desktop.folder / "config"), **as_user)
    until(lambda: desktop.ask("swaymsg", "--type", "get_version"))
    env["WAYLAND_DISPLAY"] = until(lambda: next(desktop.folder.glob("wayland-?"), None)).name

    def focused():
        return next(
            w["name"] for w in json.loads(desktop.ask("swaymsg", "-t", "get_workspaces")) if w["focused"]
        )

    first = desktop.session("First", "foot")
    until(lambda: "First" in desktop.ask("swaymsg", "-t", "get_tree"))
    desktop.ask("swaymsg", "workspace", "2")
    second = desktop.session("Second", "foot")
    until(lambda: "Second" in desktop.ask("swaymsg", "-t", "get_tree"))

    assert (desktop.show(first), focused()) == (None, "1")
    assert (desktop.show(second), focused()) == (None, "2")
