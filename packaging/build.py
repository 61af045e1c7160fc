"""Builds the bundle in dist/: `build.py folder` freezes Picker, and `build.py downloads` packs that folder."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

import debian
import elf
import notices

from picker import __version__

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
FOLDER = DIST / "picker"
LARGEST_DOWNLOAD = 80_000_000


def freeze() -> None:
    options = ["--noconfirm", "--clean", "--log-level=WARN", "--distpath", DIST, "--workpath", ROOT / "build"]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, ROOT / "packaging/picker.spec"], check=True
    )
    shutil.copy(ROOT / "LICENSE", FOLDER)
    shutil.copy(FOLDER / "_internal" / notices.FILE_NAME, FOLDER)
    if sys.platform == "linux":
        # Only Python's own: wheels come stripped, and stripping can break what auditwheel has rewritten.
        own = (
            path
            for path in elf.binaries_in(FOLDER)
            if "libpython" in path.name or "lib-dynload" in path.parts
        )
        subprocess.run(["strip", "--strip-unneeded", *own], check=True)


def pack() -> None:
    for old in DIST.glob("model-picker[-_]*"):
        old.unlink()
    name = DIST / f"model-picker-{__version__}"
    machine = platform.machine().lower()
    if sys.platform == "linux":
        downloads = [debian.build(FOLDER, DIST), Path(f"{name}-linux-{machine}.tar.xz")]
        owner = ["--owner=0", "--group=0", "--mode=u+rw,go=u-w"]
        packing = ["--use-compress-program=xz --threads=0", "--directory", DIST, FOLDER.name]
        subprocess.run(["tar", "--create", "--file", downloads[1], *owner, *packing], check=True)
    elif sys.platform == "darwin":
        downloads = [Path(f"{name}-macos-{machine}.zip")]
        # Unlike zipfile, ditto keeps the links that the app's signature covers.
        subprocess.run(["ditto", "-c", "-k", "--keepParent", DIST / "Picker.app", downloads[0]], check=True)
    else:
        downloads = [Path(shutil.make_archive(f"{name}-windows-{machine}", "zip", DIST, FOLDER.name))]
    for download in downloads:
        print(f"{download.relative_to(ROOT)}: {download.stat().st_size / 1e6:.1f} MB")
        check_size(download)


def check_size(download: Path) -> None:
    if download.stat().st_size > LARGEST_DOWNLOAD:
        sys.exit(f"{download.name} is over the limit of {LARGEST_DOWNLOAD / 1e6:.0f} MB")


if __name__ == "__main__":
    for step in sys.argv[1:]:
        {"folder": freeze, "downloads": pack}[step]()
