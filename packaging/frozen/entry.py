"""The bundle's first code. A summon waits on it, so it imports nothing that Python has not loaded already."""

import os
import sys


def hide_the_bundle() -> None:
    """From every child, also those that Qt starts. The loader has read its path by now, and keeps it."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        import ctypes

        # Children inherit the second kind of library folder, but not the first.
        os.add_dll_directory(sys._MEIPASS)
        ctypes.windll.kernel32.SetDllDirectoryW(None)


hide_the_bundle()

from picker.__main__ import main  # noqa: E402

main()
