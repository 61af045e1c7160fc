"""Takes the place of PyInstaller's ctypes hook, which imports ctypes and subprocess at every start.

That hook lets ctypes find libraries inside the bundle. Picker and its libraries load only the system's.
"""


def install() -> None:
    pass
