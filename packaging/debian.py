"""The .deb: the frozen folder, and what gives it a place on the desktop and in the shell."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import elf
from contents import SYSTEM_LIBRARIES

from picker import __version__
from picker.system.desktop import APP_ID
from picker.system.resources import RESOURCES

PACKAGE = "model-picker"
_HERE = Path(__file__).parent
_COMPLETIONS = {
    "bash": "bash-completion/completions/picker",
    "fish": "fish/vendor_completions.d/picker.fish",
    "zsh": "zsh/vendor-completions/_picker",
}
_OF_GLIBC = re.compile(r"ld-linux|lib(c|dl|m|pthread|resolv|rt|util)\.so")
# Debian requires a maintainer's address. The project has none, so this is in a domain reserved for examples.
_CONTROL = """\
Package: {package}
Version: {version}
Architecture: {architecture}
Maintainer: The Picker authors <picker@example.org>
Installed-Size: {kibibytes}
Depends: {depends}
Recommends: fonts-inter, git, xdg-utils
Section: devel
Priority: optional
Description: launch a chat or a coding agent on a model that can really run
 Picker shows one live list of the models that your providers serve, starts
 any agent on exactly the one you choose, and refuses anything else before
 launch, with choices to click.
"""


def build(folder: Path, destination: Path) -> Path:
    architecture = _output("dpkg", "--print-architecture").strip()
    package = destination / f"{PACKAGE}_{__version__}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as staging:
        root = Path(staging)
        _lay_out(folder, root / "usr")
        control = _CONTROL.format(
            package=PACKAGE,
            version=__version__,
            architecture=architecture,
            kibibytes=_output("du", "-sk", "--apparent-size", root).split()[0],
            depends=", ".join(_dependencies(folder)),
        )
        _write(root / "DEBIAN/control", control)
        subprocess.run(["chmod", "-R", "u+rwX,go=u-w", root], check=True)  # whatever the builder's umask
        _output("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, package)
    return package


def _lay_out(folder: Path, usr: Path) -> None:
    shutil.copytree(folder, usr / "lib/picker", symlinks=True)
    (usr / "bin").mkdir()
    (usr / "bin/picker").symlink_to("../lib/picker/picker")
    copies = {
        f"applications/{APP_ID}.desktop": RESOURCES / f"{APP_ID}.desktop",
        f"icons/hicolor/scalable/apps/{APP_ID}.svg": RESOURCES / "picker.svg",
        f"metainfo/{APP_ID}.metainfo.xml": _HERE / f"{APP_ID}.metainfo.xml",
        f"doc/{PACKAGE}/copyright": folder / "LICENSE",
    }
    for name, source in copies.items():
        _write(usr / "share" / name, source.read_text("utf-8"))
    for shell, name in _COMPLETIONS.items():
        _write(usr / "share" / name, _output(folder / "picker", "completion", shell))


def _dependencies(folder: Path) -> list[str]:
    """From what the binaries link to, so that a new library can never be left out."""
    binaries = elf.binaries_in(folder)
    linked = {name for binary in binaries for name in elf.libraries_of(binary) if not _OF_GLIBC.match(name)}
    linked -= {binary.name for binary in binaries}
    if unknown := linked - SYSTEM_LIBRARIES.keys():
        sys.exit(f"neither bundled nor in SYSTEM_LIBRARIES: {', '.join(sorted(unknown))}")
    glibc = ".".join(map(str, max(map(elf.oldest_glibc_for, binaries))))
    libraries = sorted({SYSTEM_LIBRARIES[name] for name in linked})
    return [f"libc6 (>= {glibc})", *libraries, "ca-certificates", "fonts-dejavu-core | fonts-noto-core"]


def _output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
