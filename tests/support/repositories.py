"""Setting up git repositories in a line or two, on systems without a shell too."""

import shlex
import shutil
import subprocess

import pytest

from picker.system.git import remove_folder
from tests.support.programs import write_program

_SETTINGS = ("user.name=Test", "user.email=test@example.invalid", "protocol.file.allow=always")


def play(folder, script):
    """Runs commands that are parted by semicolons, and returns what the last git among them printed.

    It knows `git`, `cd`, `mv`, `rm`, and `echo TEXT > FILE` or `>>`, which makes the file's folder.
    """
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    printed = ""
    for command in filter(str.strip, script.split(";")):
        match shlex.split(command):
            case ["git", *arguments]:
                settings = [part for setting in _SETTINGS for part in ("-c", setting)]
                ran = subprocess.run(["git", *settings, *arguments], cwd=folder, capture_output=True)
                assert ran.returncode == 0 or b"CONFLICT" in ran.stdout, ran.stderr
                printed = ran.stdout.decode().strip()
            case ["echo", text, ">" | ">>" as how, name]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb" if how == ">" else "ab") as file:
                    file.write(f"{text}\n".encode())
            case ["cd", name]:
                folder = folder / name
            case ["mv", old, new]:
                (folder / old).rename(folder / new)
            case ["rm", *names]:
                for path in (folder / name for name in names):
                    remove_folder(path) if path.is_dir() else path.unlink()
            case _:
                raise ValueError(command)
    return printed


def make_project(folder):
    """On `main`, with `b`, `src/a`, and a rule that ignores `*.log`."""
    files = "echo a > src/a; echo b > b; echo *.log > .gitignore"
    play(folder, f"git init -b main; git config core.autocrlf false; {files}; git add .; git commit -m Start")
    return folder


def add_submodule(project):
    """`lib`, with the file `l`."""
    play(project.parent, "git init -b main lib; cd lib; echo l > l; git add .; git commit -m Lib")
    url, note = (project.parent / "lib").as_posix(), "git config -f .gitmodules submodule.lib"
    play(project, f"git clone '{url}'; {note}.path lib; {note}.url '{url}'; git add .; git commit -m Lib")
    play(project, f"git config submodule.lib.url '{url}'; git submodule--helper absorbgitdirs")


def add_hook(project, name, code):
    """One in Python."""
    (project / ".git/hooks").mkdir(exist_ok=True)
    return write_program(project / ".git/hooks" / name, code)


def contents(folder):
    """Every file's bytes, git's own included."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def install_writer(home):
    """A Claude Code that writes its model's name to each file after a `write` in its prompt.

    After a `wait` it goes on only once the file `go` is in the home's root.
    """
    code = f"""
        import json, os, sys, time
        if "--version" in sys.argv or "auth" in sys.argv:
            sys.exit(print(json.dumps({{"loggedIn": False}})))
        flags = dict(argument.partition("=")[::2] for argument in sys.argv)
        model, words = flags["--model"], sys.stdin.read().split()
        history = os.path.expanduser("~/.claude/projects/work")
        os.makedirs(history, exist_ok=True)
        open(os.path.join(history, flags.get("--session-id", "") + ".jsonl"), "w").close()
        for verb, name in zip(words, words[1:]):
            if verb == "write":
                with open(name, "wb") as file:
                    file.write(model.encode() + b"\\n")
        while "wait" in words and not os.path.exists({str(home.root / "go")!r}):
            time.sleep(0.02)
        print(json.dumps({{"type": "result", "result": "Done on " + model, "is_error": False}}))
    """
    home.add_program("claude", code)
