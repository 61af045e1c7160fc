"""An installed Picker on a real X server, driven and observed from outside."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).parents[2]
DIST = CHECKOUT / "dist"
# Read before any test narrows it.
CALLERS_ENVIRONMENT = dict(os.environ)


def tool(name):
    found = shutil.which(name, path=CALLERS_ENVIRONMENT["PATH"])
    assert found, f"{name} is missing; `make test-bundle` installs it"
    return found


def wait(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Installed:
    def __init__(self, executable, home):
        self.executable, self.home = executable, home
        self._started = []

    def run(self, *arguments, stdin=""):
        """What it prints. It must succeed."""
        command = [self.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.home.folder, input=stdin, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def models(self):
        return [entry["model"] for entry in self.json("models")["models"]]

    def launches(self):
        return [
            (event["status"], event["model"]) for event in map(json.loads, self.run("events").splitlines())
        ]

    def start(self, *arguments, **options):
        command = [self.executable, *arguments]
        self._started.append(
            subprocess.Popen(command, cwd=self.home.folder, stdin=subprocess.DEVNULL, **options)
        )
        return self._started[-1]

    def close(self):
        """Windows, terminals and agents outlive their starter, but all descend from a Picker in this home."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("PICKER_HOME") == str(
                    self.home.picker
                ):
                    process.kill()
        for process in self._started:
            process.wait()


class Screen:
    WIDTH, HEIGHT = 1400, 900

    def __init__(self, display, pixels):
        self.display, self._pixels = display, pixels

    def brightness(self, x, y):
        """From 0 to 255. Xvfb's file ends with the pixels, four bytes each."""
        start = 4 * (x - (self.HEIGHT - y) * self.WIDTH)
        return sum(self._pixels.read_bytes()[start : start + 3]) // 3

    def xdotool(self, *arguments):
        command = [tool("xdotool"), *map(str, arguments)]
        return subprocess.run(
            command, env={"DISPLAY": self.display}, capture_output=True, text=True
        ).stdout.strip()

    def active(self):
        return self.xdotool("getactivewindow")

    def title(self):
        return self.xdotool("getactivewindow", "getwindowname")

    def wait_for(self, title):
        """The window with this title, once it has the keyboard."""
        wait(lambda: self.title() == title)
        return self.active()

    def wait_for_dialog_over(self, window):
        return wait(lambda: (active := self.active()) != window and active)

    def size(self):
        geometry = dict(
            line.split("=")
            for line in self.xdotool("getactivewindow", "getwindowgeometry", "--shell").split()
        )
        return int(geometry["WIDTH"]), int(geometry["HEIGHT"])

    def press(self, keys):
        self.xdotool("key", keys)

    def type(self, text):
        self.xdotool("type", text)

    def click(self, x, y):
        self.xdotool("mousemove", "--window", self.active(), x, y, "click", 1)

    def launch(self, prompt, search):
        self.type(prompt)
        self.press("ctrl+k")
        self.type(search)
        self.press("Return")
