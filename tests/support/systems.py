"""Marks for the tests that not every operating system can run. Each says why."""

import ctypes
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"


def posix_only(because):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"POSIX only: {because}")


def linux_only(because):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"Linux only: {because}")


def windows_only(because):
    return pytest.mark.skipif(not IS_WINDOWS, reason=f"Windows only: {because}")


def not_under_wine(because):
    is_wine = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
    return pytest.mark.skipif(is_wine, reason=f"beyond Wine: {because}")


def _can_make_symlinks():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        (link := Path(folder, "link")).symlink_to("target")
        return link.is_symlink()
    return False


# Windows allows them only to an administrator, or in Developer Mode.
HAS_SYMLINKS = _can_make_symlinks()
needs_symlinks = pytest.mark.skipif(not HAS_SYMLINKS, reason="no symlink can be made here")
needs_own_authority = not_under_wine("it cannot check a certificate against a given authority")
# Off screen on Windows, Qt looks for fonts only where it is told to.
WINDOWS_FONTS = Path(os.environ.get("SYSTEMROOT", ""), "Fonts")
needs_fonts = pytest.mark.skipif(
    IS_WINDOWS and not any(WINDOWS_FONTS.glob("*.ttf")), reason="it measures text, and no font is installed"
)
needs_pty = posix_only("it types into a pseudo-terminal")
needs_raw_names = linux_only("other file systems take no name that is not Unicode")


def has_mode(path, mode):
    """Whether these are its permissions. Windows has none of this kind, so there it only has to exist."""
    return path.stat().st_mode & 0o777 == mode or IS_WINDOWS
