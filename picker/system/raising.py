"""Bringing the terminal in which a process runs to the front: in tmux, on sway, on X11 and on macOS."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from picker.system.programs import find_executable
from picker.system.shell import child_environment

_ANSWER_SECONDS = 60 if sys.platform == "darwin" else 5  # macOS first asks whether Picker may control the app
# By TERM_PROGRAM. Each is given the tty and the title, and returns "raised" if it finds its terminal.
_SCRIPTS = {
    "Apple_Terminal": """tell application "Terminal"
        repeat with w in windows
            repeat with t in tabs of w
                if tty of t is (item 1 of argv) then
                    set selected of t to true
                    set miniaturized of w to false
                    set index of w to 1
                    activate
                    return "raised"
                end if
            end repeat
        end repeat
    end tell""",
    "iTerm.app": """tell application "iTerm"
        repeat with w in windows
            repeat with t in tabs of w
                repeat with s in sessions of t
                    if tty of s is (item 1 of argv) then
                        select s
                        select t
                        select w
                        activate
                        return "raised"
                    end if
                end repeat
            end repeat
        end repeat
    end tell""",
    "ghostty": """tell application "Ghostty"
        focus (first terminal whose name contains (item 2 of argv))
        activate
        return "raised"
    end tell""",
}


class DesktopWindow(NamedTuple):
    id: int
    pid: int | None
    title: str


class _Seat(NamedTuple):
    """Where a process sits."""

    tty: str
    env: Mapping[str, str]  # as its terminal has set it
    owners: list[int]  # its ancestors, up to the terminal's own process


def raise_terminal(pid: int, tty: str, title: str, env: Mapping[str, str]) -> str | None:
    """None once it is in front, else a sentence on how to find it. `title` is in its title, and in no other's."""
    env, where = child_environment(env), f'Look for the terminal with "{title}" in its title.'
    if not tty:
        return where
    with suppress(psutil.Error, OSError, subprocess.SubprocessError, ValueError):
        seat = _seat_of(pid, tty)
        if pane := _TmuxPane.around(seat, env):
            where = f"Look for the terminal that shows the tmux session {pane.session}."
            if (client := pane.select()) is None:
                return f"It runs in tmux. To see it, run: {pane.attach_command}"
            seat = _seat_of(*client)
        if _by_script(seat, title, env) or _on_sway(seat, title, env) or _on_x11(seat, title):
            return None
    return where


def window_of(windows: list[DesktopWindow], title: str, owners: list[int], own_id: str) -> int | None:
    """One process may draw many terminals, and WINDOWID may be inherited from another."""
    for owner in owners:
        if own := [window for window in windows if window.pid == owner]:
            named = [w for w in own if title in w.title] or [w for w in own if str(w.id) == own_id] or own
            return named[0].id if len(named) == 1 else None
    return next((window.id for window in windows if title in window.title), None)


def _seat_of(pid: int, tty: str) -> _Seat:
    """psutil cannot tell the tty: it knows only those that existed when it was first asked."""
    process, owners = psutil.Process(pid), []
    for ancestor in process.parents():
        owners.append(ancestor.pid)
        if sys.platform == "win32" or os.getsid(ancestor.pid) != os.getsid(pid):
            break
    return _Seat(tty, process.environ(), owners)


class _TmuxPane(NamedTuple):
    tmux: list[str]
    env: Mapping[str, str]
    id: str
    session: str

    @classmethod
    def around(cls, seat: _Seat, env: Mapping[str, str]) -> "_TmuxPane | None":
        """By the tty, since a terminal that is opened from a pane inherits its variables."""
        program = find_executable("tmux", env) or find_executable("tmux", seat.env)
        if not (program and seat.env.get("TMUX")):
            return None
        tmux = [program, "-u", "-S", seat.env["TMUX"].rsplit(",", 2)[0]]
        panes = _output([*tmux, "list-panes", "-a", "-F", "#{pane_tty} #{pane_id} #{session_name}"], env)
        rows = (line.split(" ", 2) for line in panes.splitlines())
        return next((cls(tmux, env, pane, session) for tty, pane, session in rows if tty == seat.tty), None)

    @property
    def attach_command(self) -> str:
        return shlex.join(["tmux", *self.tmux[2:], "attach", "-t", self.id])

    def select(self) -> tuple[int, str] | None:
        """The pid and tty of the client that now shows it: one of its session, else the one that was used last."""
        self._run("select-window", "-t", self.id, ";", "select-pane", "-t", self.id)
        listed = self._run(
            "list-clients", "-F", "#{client_activity} #{client_pid} #{client_tty} #{client_session}"
        )
        clients = [line.split(" ", 3) for line in listed.splitlines()]
        if not clients:
            return None
        _, pid, tty, _ = max(clients, key=lambda client: (client[3] == self.session, int(client[0])))
        self._run("switch-client", "-c", tty, "-t", self.id)
        return int(pid), tty

    def _run(self, *arguments: str) -> str:
        return _output([*self.tmux, *arguments], self.env)


def _by_script(seat: _Seat, title: str, env: Mapping[str, str]) -> bool:
    script, program = _SCRIPTS.get(seat.env.get("TERM_PROGRAM", "")), find_executable("osascript", env)
    if not (script and program):
        return False
    return "raised" in _output([program, "-e", f"on run argv\n{script}\nend run", seat.tty, title], env)


def _on_sway(seat: _Seat, title: str, env: Mapping[str, str]) -> bool:
    socket, program = seat.env.get("SWAYSOCK"), find_executable("swaymsg", env)
    if not (socket and program):
        return False
    sway = [program, "--raw", "--socket", socket]
    windows = list(_sway_windows(json.loads(_output([*sway, "--type", "get_tree"], env) or "{}")))
    window = window_of(windows, title, seat.owners, "")
    return window is not None and "true" in _output([*sway, f"[con_id={window}] focus"], env)


def _sway_windows(node: dict[str, Any]) -> Iterator[DesktopWindow]:
    if node.get("pid"):
        yield DesktopWindow(node["id"], node["pid"], node.get("name") or "")
    for child in (*node.get("nodes", ()), *node.get("floating_nodes", ())):
        yield from _sway_windows(child)


def _on_x11(seat: _Seat, title: str) -> bool:
    from picker.system.x11 import open_screen

    if not (display := seat.env.get("DISPLAY")):
        return False
    with open_screen(display) as screen:
        windows = [DesktopWindow(id, screen.pid_of(id), screen.title_of(id)) for id in screen.windows()]
        if window := window_of(windows, title, seat.owners, seat.env.get("WINDOWID", "")):
            screen.activate(window)
    return bool(window)


def _output(command: list[str], env: Mapping[str, str]) -> str:
    """Nothing, if it fails."""
    ended = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ANSWER_SECONDS, check=False
    )
    return "" if ended.returncode else ended.stdout.decode(errors="replace")
