"""What goes into the bundle, out of all that PyInstaller finds."""

import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path, PurePath

import elf
from system_packages import NEEDS

Entry = tuple[str, str, str]  # PyInstaller's: the name in the bundle, the source and the kind

# Libraries name these for features that Picker does not use, or for their own tests.
UNUSED_MODULES = [
    "_distutils_hack",
    "_pytest",
    "_pyrepl",
    "curses",
    "httpx._main",
    "hypothesis",
    "mypy",
    "pkg_resources",
    "pydantic.mypy",
    "pydantic.v1.mypy",
    "pygments.formatters",
    "pygments.styles",
    "pytest",
    "readline",
    "requests",
    "rich",
    "setuptools",
    "tiktoken",
    "tkinter",
]
# Each runs before Picker's first line. PySide finds its own plugins; the rest serve what Picker never calls.
UNUSED_HOOKS = {
    "pyi_rth_cryptography_openssl",
    "pyi_rth_inspect",
    "pyi_rth_multiprocessing",
    "pyi_rth_pkgutil",
    "pyi_rth_pyside6",
    "pyi_rth_setuptools",
}
# Parts of the names of Qt's plugins, for each folder of them.
_QT_PLUGINS = {
    "iconengines": ("svg",),
    "imageformats": ("jpeg", "svg"),
    "platforminputcontexts": ("compose", "ibus"),
    "platforms": ("xcb", "wayland", "cocoa", "windows", "offscreen"),
    "platformthemes": ("xdgdesktopportal",),
    "styles": ("mac", "windows"),
    "wayland-decoration-client": ("adwaita", "bradient"),
    "wayland-shell-integration": ("xdg-shell",),
}
# Small, and missing from many desktops.
_CARRIED = tuple(f"libxcb-{name}." for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util"))
# Left to the system, each with its Debian package. A copy in the bundle would be forced on the system's own
# graphics drivers and Kerberos, and would miss security updates.
SYSTEM_LIBRARIES = {
    need.name: need.deb for need in (*NEEDS["qt"], *NEEDS["screen"]) if not need.name.startswith(_CARRIED)
} | {
    "libcrypto.so.3": "libssl3",
    "libexpat.so.1": "libexpat1",
    "libffi.so.8": "libffi8",
    "libgcc_s.so.1": "libgcc-s1",
    "liblzma.so.5": "liblzma5",
    "libsqlite3.so.0": "libsqlite3-0",
    "libssl.so.3": "libssl3",
    "libstdc++.so.6": "libstdc++6",
    "libuuid.so.1": "libuuid1",
    "libz.so.1": "zlib1g",
}


def needed(files: Iterable[Entry]) -> list[Entry]:
    kept = [entry for entry in files if _is_wanted(PurePath(entry[0]))]
    if sys.platform == "linux":
        kept = _without_unreached_libraries(kept)
    return kept


def distributions_of(entries: Iterable[Entry]) -> list[metadata.Distribution]:
    """Those that the entries come from."""
    names = {PurePath(name).as_posix().replace(".pyc", ".py") for name, _, _ in entries}
    found = (d for d in metadata.distributions() if any(str(file) in names for file in d.files or ()))
    return sorted(found, key=lambda distribution: distribution.name.lower())


def metadata_files(distributions: Iterable[metadata.Distribution]) -> list[Entry]:
    """Libraries read their own version from these, and keyring its backends."""
    return [
        (str(file), str(file.locate()), "DATA")
        for distribution in distributions
        for file in distribution.files or ()
        if len(file.parts) == 2 and file.name in ("METADATA", "entry_points.txt")
    ]


def _is_wanted(path: PurePath) -> bool:
    if path.parts[0].endswith(".dist-info") or path.name == "opengl32sw.dll":
        return False
    if path.parts[0] != "PySide6":
        return True
    if "plugins" in path.parts:
        return any(part in path.name for part in _QT_PLUGINS.get(path.parent.name, ()))
    return "translations" not in path.parts


def _without_unreached_libraries(files: list[Entry]) -> list[Entry]:
    """PyInstaller also takes what dropped plugins and the system's own libraries link to."""
    libraries = {PurePath(name).name: Path(source) for name, source, kind in files if kind == "BINARY"}
    waiting = [
        Path(source)
        for name, source, kind in files
        if kind == "EXTENSION"
        or (kind == "BINARY" and ("plugins" in PurePath(name).parts or "libpython" in name))
    ]
    reached = {path.name for path in waiting} | {name for name in libraries if name.startswith("libpython")}
    while waiting:
        found = (elf.libraries_of(waiting.pop()) & libraries.keys()) - SYSTEM_LIBRARIES.keys() - reached
        reached |= found
        waiting += [libraries[name] for name in found]
    return [
        entry
        for entry in files
        if entry[2] not in ("BINARY", "SYMLINK") or PurePath(entry[0]).name in reached
    ]
