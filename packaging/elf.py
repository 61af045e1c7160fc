"""What a Linux binary asks of the loader."""

import re
import subprocess
from functools import cache
from pathlib import Path


@cache
def _headers(binary: Path) -> str:
    return subprocess.run(
        ["objdump", "--private-headers", binary], capture_output=True, text=True, check=True
    ).stdout


def libraries_of(binary: Path) -> set[str]:
    return set(re.findall(r"^ +NEEDED +(\S+)", _headers(binary), re.MULTILINE))


def oldest_glibc_for(binary: Path) -> tuple[int, ...]:
    asked = _headers(binary).partition("Version References:")[2]
    return max((tuple(map(int, v.split("."))) for v in re.findall(r"GLIBC_([\d.]+)", asked)), default=())


def binaries_in(folder: Path) -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink() and is_elf(path)]
