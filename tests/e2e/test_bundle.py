"""What freezing can break: modules found by name, Qt's plugins, Picker's own command, and children."""

import asyncio
import json
import subprocess
from pathlib import Path

import psutil
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.e2e.desktop import CALLERS_ENVIRONMENT, CHECKOUT, running, tool, wait
from tests.support.home import LAB_KEY, lab_settings
from tests.support.wires import Call

USERS_LIBRARIES = "/opt/made-up/lib"
RECORDER = """\
#!/bin/sh
[ "$1" = --version ] && echo 1.0.0 && exit
printf '%s\\n' "$@" > "$0.arguments"
[ -t 0 ] && echo > "$0.terminal"
env -0 > "$0.environment"
cat "${PICKER_PI_PROMPT:-/dev/null}" > "$0.prompt"
echo > "$0.done"
"""


class Recorder:
    """A program that notes how it was started."""

    def __init__(self, home, name):
        self.path = home.bin / name
        self.path.write_text(RECORDER)
        self.path.chmod(0o755)

    def noted(self, what):
        wait(self.path.with_suffix(".done").exists)
        return self.path.with_suffix(f".{what}").read_text()

    def assert_untouched_by(self, bundle, libraries):
        env = dict(entry.split("=", 1) for entry in self.noted("environment").split("\0") if entry)
        assert env.get("LD_LIBRARY_PATH") == libraries
        assert [
            name for name in env if name.startswith(("_PYI", "QT_PLUGIN", "QML2")) or "_ORIG" in name
        ] == []
        env.pop("XTERM_SHELL", None)  # xterm's note of the command that it ran
        assert {name: value for name, value in env.items() if str(bundle) in value} == {}


@pytest.fixture(params=[None, USERS_LIBRARIES])
def libraries(request, home):
    if request.param:
        home.env["LD_LIBRARY_PATH"] = request.param
    return request.param


def mapped_files(process):
    return {Path(region.path) for region in psutil.Process(process.pid).memory_maps()}


def test_a_listed_model_launches_on_nothing_from_the_checkout(picker, screen, lab):
    picker.models()
    process = picker.start()
    screen.wait_for("Picker")

    screen.launch("Say hello", "smal")

    assert wait(lambda: lab.calls)[0].model == "coder-small"
    assert picker.launches() == [("ok", "lab:coder-small")]
    files = mapped_files(process)
    assert {"libqxcb.so", "libqsvgicon.so", "libcomposeplatforminputcontextplugin.so"} <= {
        file.name for file in files
    }
    assert [file for file in files if file.is_relative_to(CHECKOUT)] == []


def test_an_agent_opens_in_a_terminal_with_the_users_own_environment(
    picker, screen, lab, home, deb_root, libraries
):
    agent = Recorder(home, "pi")
    (home.bin / "xterm").symlink_to(tool("xterm"))
    home.write('default_agent = "pi"\n' + lab_settings(lab))
    picker.run("models", "--agent", "pi")
    picker.start()
    screen.wait_for("Picker")

    screen.launch("Fix the login", "large")

    arguments = agent.noted("arguments").splitlines()
    assert arguments[arguments.index("--model") + 1].endswith("/coder-large")
    assert agent.noted("prompt") == "Fix the login"
    assert agent.noted("terminal")
    agent.assert_untouched_by(deb_root, libraries)
    assert wait(picker.launches) == [("ok", "lab:coder-large")]
    assert [session["agent"] for session in picker.json("session", "list")] == ["pi"]


def test_a_program_that_qt_opens_gets_the_users_own_environment(
    picker, screen, lab, home, deb_root, libraries
):
    opener = Recorder(home, "xdg-open")
    picker.start()
    window = screen.wait_for("Picker")

    screen.press("ctrl+comma")
    screen.wait_for_dialog_over(window)
    screen.press("shift")  # until a key or a moment has passed, a new dialog takes no click
    screen.click(60, screen.size()[1] - 28)  # Open config.toml

    assert opener.noted("arguments").strip().endswith(str(home.settings))
    opener.assert_untouched_by(deb_root, libraries)


def test_a_second_start_raises_the_first_window_ready_to_type(picker, screen, lab):
    picker.models()
    first = picker.start()
    window = screen.wait_for("Picker")
    screen.press("ctrl+k")
    screen.press("ctrl+s")  # to see that the keys have been handled, since a summons can overtake them
    wait(lambda: "favorite_models" in picker.home.settings.read_text())
    screen.xdotool("windowminimize", "--sync", window)
    wait(lambda: screen.active() != window)

    picker.run()

    assert screen.wait_for("Picker") == window
    assert first.poll() is None
    screen.launch("After the summons", "large")
    assert "After the summons" in json.dumps(wait(lambda: lab.calls)[0].body)


def test_the_command_opens_a_window_that_outlives_it(picker, screen, lab):
    picker.run("session", "start", "--window", "--model", "coder-small", "--prompt", "From the shell")

    screen.wait_for("Picker")
    assert "From the shell" in json.dumps(wait(lambda: lab.calls)[0].body)


def test_the_window_starts_the_demo(picker, screen, lab):
    picker.start()
    screen.wait_for("Picker")

    screen.click(screen.size()[0] - 24, 22)  # the menu, which ends with the demo and Quit
    for key in ("Up", "Up", "Return"):
        screen.press(key)

    screen.wait_for("Picker (demo)")


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
def test_a_chat_calls_a_tool_and_answers_on_each_wire(picker, lab, home, wire):
    home.write(lab_settings(lab, wires=f'["{wire}"]'))
    lab.script = lambda request: "Two models." if len(lab.calls) > 1 else Call("models_list")
    del home.env["LANG"]  # as when an agent or a desktop starts it

    answer = picker.run(
        "session", "start", "--headless", "--model", "coder-large", "--prompt", "Combien, déjà ?"
    )

    assert answer.strip() == "Two models."
    assert [call.wire for call in lab.calls] == [wire, wire]
    assert "Combien, déjà ?" in str(lab.calls[0].body)
    assert "lab:coder-small" in str(lab.calls[1].body)


def test_a_lister_that_is_imported_by_name_reads_its_provider(picker, serve, home):
    server = serve()
    server.routes["/api/v1/models"] = {"models": [{"key": "made-up"}]}
    home.write(f'[providers.local]\ntype = "lmstudio"\nbase_url = "{server.url}"\n')

    assert picker.models() == ["local:made-up"]


def test_mcp_serves_the_same_list_as_the_command(picker, lab, home):
    async def ask():
        server = StdioServerParameters(
            command=str(picker.executable), args=["mcp"], env=dict(home.env), cwd=home.folder
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.list_tools(), await session.call_tool("models_list", {})

    listed = picker.json("models")
    tools, result = asyncio.run(ask())

    assert len(tools.tools) == 5
    assert result.structured_content == listed
    assert len(listed["models"]) == 2


def test_a_key_goes_through_the_real_keyring(picker, lab, home):
    home.write(f'[providers.lab]\nbase_url = "{lab.url}"\n')
    del home.env["PYTHON_KEYRING_BACKEND"], home.env["LAB_KEY"]
    script = """
        printf made-up | "$1" --unlock --components=secrets >/dev/null
        printf %s "$3" | "$2" keys set lab && "$2" models --json
    """
    bus = [tool("dbus-run-session"), f"--dbus-daemon={tool('dbus-daemon')}", "--"]
    arguments = [tool("gnome-keyring-daemon"), picker.executable, LAB_KEY]

    done = subprocess.run(
        [*bus, "sh", "-c", script, "sh", *arguments], stdout=subprocess.PIPE, text=True, timeout=90
    )

    assert "Stored in the OS keyring" in done.stdout
    assert "lab:coder-large" in done.stdout
    assert LAB_KEY in lab.requests[-1].keys


def test_the_window_paints_on_wayland(picker, lab, home, tmp_path_factory):
    runtime = tmp_path_factory.mktemp("run")
    env = {"HOME": str(home.user), "XDG_RUNTIME_DIR": str(runtime), "PATH": CALLERS_ENVIRONMENT["PATH"]}
    compositor = (tool("weston"), "--backend=headless-backend.so", "--socket=screen", "--no-config")
    del home.env["QT_QPA_PLATFORM"]
    home.env.update(XDG_RUNTIME_DIR=str(runtime), WAYLAND_DISPLAY="screen", WAYLAND_DEBUG="client")
    protocol = runtime / "protocol"
    with running(*compositor, env=env, stderr=subprocess.DEVNULL), protocol.open("w") as log:
        wait((runtime / "screen").exists)

        process = picker.start(stderr=log)

        wait(
            lambda: all(
                request in protocol.read_text() for request in ('.set_title("Picker")', ".attach(wl_buffer")
            )
        )
        assert {"libqwayland.so", "libxdg-shell.so"} <= {file.name for file in mapped_files(process)}
        picker.run("session", "start", "--window", "--model", "coder-small", "--prompt", "On Wayland")
        assert "On Wayland" in json.dumps(wait(lambda: lab.calls)[0].body)
        assert process.poll() is None
