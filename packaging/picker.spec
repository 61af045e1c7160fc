"""The bundle for every platform. PyInstaller runs this file, and gives it the names that it does not import."""

import py_compile
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

sys.path.insert(0, SPECPATH)

import contents
import notices

from picker import __version__
from picker.system.desktop import APP_ID, APPLE_EVENTS
from picker.system.resources import RESOURCES

FROZEN = Path(SPECPATH, "frozen")

analysis = Analysis(
    [str(FROZEN / "entry.py")],
    pathex=[str(Path(SPECPATH).parent)],
    # Picker imports some of its modules by name, and so do these libraries.
    hiddenimports=[
        name for package in ("picker", "anyio", "keyring.backends") for name in collect_submodules(package)
    ],
    datas=[(str(RESOURCES), "picker/resources")],
    excludes=contents.UNUSED_MODULES,
    # Loose files: every start would first read an archive's index of thousands of modules.
    noarchive=True,
)
scripts = [entry for entry in analysis.scripts if entry[0] not in contents.UNUSED_HOOKS]
files = contents.needed([*analysis.binaries, *analysis.datas])
distributions = contents.distributions_of(files)
files += contents.metadata_files(distributions)
notices_file = Path(workpath, notices.FILE_NAME)
notices_file.write_text(notices.text(distributions, files), "utf-8")
files.append((notices.FILE_NAME, str(notices_file), "DATA"))

modules = PYZ(analysis.pure)
no_hook = py_compile.compile(
    str(FROZEN / "no_ctypes_hook.py"), f"{workpath}/no_ctypes_hook.pyc", doraise=True
)
modules.dependencies = [
    (name, no_hook if name == "pyimod03_ctypes" else source, kind)
    for name, source, kind in modules.dependencies
]


def executable(name: str, *, console: bool) -> object:
    icon = str(RESOURCES / "picker.ico") if sys.platform == "win32" else None
    return EXE(modules, scripts, name=name, console=console, icon=icon, exclude_binaries=True, upx=False)


executables = [executable("picker", console=True)]
if sys.platform != "linux":
    executables.append(executable("picker-window", console=False))
folder = COLLECT(*executables, files, name="picker", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Picker.app",
        icon=str(RESOURCES / "picker.icns"),
        bundle_identifier=APP_ID,
        version=__version__,
        info_plist={
            "CFBundleExecutable": "picker-window",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            **APPLE_EVENTS,
        },
    )
