"""The licences of what a bundle holds, gathered from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from contents import Entry

from picker.providers.presets import GENERATED_FOLDER

FILE_NAME = "THIRD-PARTY-NOTICES.txt"
_TEXTS = Path(__file__).parent / "licenses"  # for what comes in a wheel without its licence
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = """\
Qt and Qt for Python are Copyright (C) The Qt Company Ltd. and other contributors, and are used under the
GNU LGPL version 3, which follows with the GPL that it extends. They are unmodified shared libraries in the
PySide6 and shiboken6 folders of this bundle, and you may replace them.
Their source: https://code.qt.io
The third-party code inside Qt: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""


def text(distributions: Iterable[metadata.Distribution], files: list[Entry]) -> str:
    rule = "=" * 100
    sections = (
        f"{rule}\n{title}\n{rule}\n{body.strip()}\n" for title, body in _sections(distributions, files)
    )
    return "\n".join(["Picker's bundle includes the following software.\n", *sections])


def _sections(
    distributions: Iterable[metadata.Distribution], files: list[Entry]
) -> Iterator[tuple[str, str]]:
    python_folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    yield f"Python {platform.python_version()}", _read(Path(python_folder, "LICENSE.txt"))
    yield "Qt", "\n".join([_QT, _read(_TEXTS / "LGPL-3.0.txt"), _read(_TEXTS / "GPL-3.0.txt")])
    if any("libicu" in name for name, _, _ in files):
        yield "ICU", _read(_TEXTS / "ICU.txt")
    yield "models.dev's table of providers", _read(GENERATED_FOLDER / "LICENSE")
    # PyInstaller's loader is part of each executable.
    for distribution in dict.fromkeys(d.name for d in (*distributions, metadata.distribution("pyinstaller"))):
        yield (
            f"{distribution} {metadata.version(distribution)}",
            _licence_of(metadata.distribution(distribution)),
        )
    for name, source, kind in files:
        if kind == "BINARY" and not Path(source).is_relative_to(sys.prefix) and "python" not in name.lower():
            yield name, _licence_of_system_file(Path(source))


def _licence_of(distribution: metadata.Distribution) -> str:
    own = (file for file in distribution.files or () if file.parts[0].endswith(".dist-info"))
    texts = [
        _read(Path(str(file.locate()))) for file in own if _LICENCE_FILE.search("/".join(file.parts[1:]))
    ]
    about = distribution.metadata
    stated = about.get_all("License-Expression") or about.get_all("License") or []
    stated = stated or [line for line in about.get_all("Classifier", []) if line.startswith("License ::")]
    if not texts and not stated:
        sys.exit(f"{distribution.name} states no licence, so it cannot be bundled")
    return "\n".join(texts or [*stated, *about.get_all("Project-URL", [])])


def _licence_of_system_file(path: Path) -> str:
    """Only Debian and its relatives keep each library's licence in a known place."""
    if shutil.which("dpkg-query"):
        # Its database may have the path from before /lib moved into /usr.
        pattern = f"*/{path.parent.name}/{path.name}"
        owner = subprocess.run(["dpkg-query", "--search", pattern], capture_output=True, text=True).stdout
        if owner:
            return _read(Path("/usr/share/doc", owner.partition(":")[0], "copyright"))
    return f"From the system or the Python that built this bundle ({platform.platform()}), under its own licence."


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
