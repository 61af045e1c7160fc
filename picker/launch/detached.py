"""Starting another Picker that outlives this one."""

import os
import subprocess

from picker.config.shell import child_environment, own_command


def start_picker(*arguments: str) -> None:
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [*own_command(), *arguments],
        env=child_environment(os.environ),
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
