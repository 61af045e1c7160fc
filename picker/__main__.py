"""The `picker` command."""

import atexit
import gc
import io
import os
import sys

from picker.cli import COMMANDS


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file a code page that lacks most characters, and rewrites line ends.
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
    arguments = [argument for argument in sys.argv[1:] if argument != "--demo"]
    # Windows leaves "~" to the program.
    folders = [os.path.expanduser(name) for name in arguments if name not in COMMANDS]  # noqa: PTH111
    is_folder = len(arguments) == len(folders) == 1 and os.path.isdir(folders[0])  # noqa: PTH112
    # Opening or raising the window does not wait for the command line's library to load.
    if (is_folder or not arguments) and "_PICKER_COMPLETE" not in os.environ:
        from picker.cli.window import open_window

        sys.exit(open_window(*folders, demo="--demo" in sys.argv))
    if len(arguments) == 2 and arguments[0] == "watchdog":
        from picker.cli.watchdog import keep_watch

        keep_watch(arguments[1])
        return
    # Libraries and long lists are many objects and no garbage, which the default would scan again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # and Python would scan them all several times more as it exits
    from picker.cli.main import picker

    # On Windows, click would put variables' values and file names into a prompt.
    picker(prog_name="picker", windows_expand_args=False)


if __name__ == "__main__":
    main()
