"""What Picker needs from the operating system, and getting it from the system's package manager."""

from __future__ import annotations  # so that an older Python gets as far as being told

import ctypes
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple


class Need(NamedTuple):
    name: str
    is_met: Callable[[], object]
    deb: str
    rpm: str
    arch: str


class Manager(NamedTuple):
    program: str
    naming: str  # the field of a Need that holds its package
    install: str
    refresh: str | None = None


MANAGERS = (
    Manager("apt-get", "deb", "install -y --no-install-recommends", refresh="update"),
    Manager("dnf", "rpm", "install -y"),
    Manager("zypper", "rpm", "--non-interactive install"),
    Manager("pacman", "arch", "-S --needed --noconfirm"),
)


def _loads(soname: str) -> bool:
    try:
        ctypes.CDLL(soname)
    except OSError:
        return False
    return True


def _has_font() -> bool:
    return any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))


def _has_libpython() -> bool:
    folder, soname = sysconfig.get_config_vars("LIBDIR", "INSTSONAME")
    return Path(folder, soname).exists() or _loads(soname)


def _library(soname: str, deb: str, arch: str) -> Need:
    # Fedora and openSUSE name their packages differently, but both install by what a package provides.
    return Need(soname, partial(_loads, soname), deb, f"{soname}()(64bit)", arch)


def _program(name: str, deb: str, arch: str) -> Need:
    return Need(name, partial(shutil.which, name), deb, f"/usr/bin/{name}", arch)


_PYTHON = f"python{sysconfig.get_python_version()}"
_GIT = _program("git", "git", "git")
NEEDS = {
    "venv": (
        Need(
            "ensurepip",
            partial(importlib.util.find_spec, "ensurepip"),
            f"{_PYTHON}-venv",
            "python3-pip",
            "python",
        ),
    ),
    "qt": (
        _library("libEGL.so.1", "libegl1", "libglvnd"),
        _library("libGL.so.1", "libgl1", "libglvnd"),
        _library("libX11.so.6", "libx11-6", "libx11"),
        _library("libbrotlicommon.so.1", "libbrotli1", "brotli"),
        _library("libbrotlidec.so.1", "libbrotli1", "brotli"),
        _library("libdbus-1.so.3", "libdbus-1-3", "dbus"),
        _library("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
        _library("libfreetype.so.6", "libfreetype6", "freetype2"),
        _library("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
        _library("libgssapi_krb5.so.2", "libgssapi-krb5-2", "krb5"),
        _library("libgthread-2.0.so.0", "libglib2.0-0", "glib2"),
        _library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
        _library("libzstd.so.1", "libzstd1", "zstd"),
        Need("a font", _has_font, "fonts-dejavu-core", "font(dejavusans)", "ttf-dejavu"),
    ),
    "screen": (
        _library("libX11-xcb.so.1", "libx11-xcb1", "libx11"),
        _library("libwayland-client.so.0", "libwayland-client0", "wayland"),
        _library("libwayland-cursor.so.0", "libwayland-cursor0", "wayland"),
        _library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
        _library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
        _library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
        _library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
        _library("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
        _library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
        _library("libxcb-render.so.0", "libxcb-render0", "libxcb"),
        _library("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
        _library("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
        _library("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
        _library("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
        _library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
        _library("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
        _library("libxcb.so.1", "libxcb1", "libxcb"),
        _library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
    ),
    "test": (_GIT,),
    "xvfb": (
        _GIT,
        _program("dbus-run-session", "dbus", "dbus"),
        _program("gnome-keyring-daemon", "gnome-keyring", "gnome-keyring"),
        _program("tmux", "tmux", "tmux"),
        _program("xauth", "xauth", "xorg-xauth"),
        _program("xdotool", "xdotool", "xdotool"),
        _program("xterm", "xterm", "xterm"),
        _program("xvfb-run", "xvfb", "xorg-server-xvfb"),
    ),
    "bundle": (
        Need("Python's shared library", _has_libpython, f"lib{_PYTHON}", "python3-libs", "python"),
        _program("dpkg-deb", "dpkg", "dpkg"),
        _program("objdump", "binutils", "binutils"),
        _program("xz", "xz-utils", "xz"),
    ),
    "test-bundle": (
        _program("appstreamcli", "appstream", "appstream"),
        _program("desktop-file-validate", "desktop-file-utils", "desktop-file-utils"),
        _program("openbox", "openbox", "openbox"),
        _program("weston", "weston", "weston"),
    ),
}


def provide(needs: Iterable[Need]) -> None:
    """Installs what is missing, or exits with the command that would."""
    missing = [need for need in dict.fromkeys(needs) if not need.is_met()]
    if not missing:
        return
    lack = f"Missing from this system: {', '.join(need.name for need in missing)}."
    manager = next((manager for manager in MANAGERS if shutil.which(manager.program)), None)
    if not manager:
        sys.exit(f"{lack}\nInstall them with your package manager, then try again.")
    packages = dict.fromkeys(getattr(need, manager.naming) for need in missing)
    commands = [[manager.program, manager.refresh]] if manager.refresh else []
    commands.append([manager.program, *manager.install.split(), *packages])
    print(lack, flush=True)
    if not _run_as_root(commands):
        by_hand = " && ".join(shlex.join(["sudo", *command]) for command in commands)
        sys.exit(f"They could not be installed. Run this, then try again:\n  {by_hand}")


def _run_as_root(commands: list[list[str]]) -> bool:
    """Whether the last one worked. A refresh fails for one dead source, when the others may well do."""
    if os.geteuid() == 0:
        prefix = []
    elif shutil.which("sudo"):
        prefix = ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    else:
        return False
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    statuses = [subprocess.run([*prefix, *command], env=env).returncode for command in commands]
    return statuses[-1] == 0
