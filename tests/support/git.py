"""Making repositories with a few lines of script, also where there is no shell."""

import re
import shlex
import subprocess

GIT = "git -c user.name=Test -c user.email=test@example.invalid"


def sh(folder, script):
    """What it prints. A step is `git …`, `cd DIR`, `mkdir DIR`, `rm FILE` or `echo TEXT > FILE`."""
    printed = b""
    for step in filter(str.strip, re.split("[;\n]", script)):
        match shlex.split(step):
            case ["git", *_] as command:
                printed += subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL)
            case ["cd", name]:
                folder /= name
            case ["mkdir", name]:
                (folder / name).mkdir(parents=True)
            case ["rm", name]:
                (folder / name).unlink()
            case ["echo", *words, ">" | ">>" as how, name]:
                with (folder / name).open("wb" if how == ">" else "ab") as file:
                    file.write(f"{' '.join(words)}\n".encode())
            case _:
                raise ValueError(f"not a step: {step}")
    return printed.decode()
