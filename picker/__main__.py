"""The `picker` command."""

import gc
import os
import sys

from picker.cli import COMMANDS


def main() -> None:
    arguments = sys.argv[1:]
    is_folder = len(arguments) == 1 and arguments[0] not in COMMANDS and os.path.isdir(arguments[0])  # noqa: PTH112
    # Opening or raising the window does not wait for the command line's library to load.
    if (is_folder or not arguments) and "_PICKER_COMPLETE" not in os.environ:
        from picker.cli.window import open_window

        sys.exit(open_window(*arguments))
    # Libraries and long lists are many objects and no garbage, which the default would scan again and again.
    gc.set_threshold(200_000)
    from picker.cli.main import picker

    picker(prog_name="picker")


if __name__ == "__main__":
    main()
