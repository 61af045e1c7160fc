"""Breaks chosen modules in many small ways, with mutmut, and prints the breaks that the chosen tests miss.

    make mutate ARGS="picker/catalog/routes.py tests/catalog"

Each break is tried only on the tests that reach its function, until one fails. Only code that runs in the
test's own process is broken, not a `picker` command that the test starts. Running the same paths again
retries only what a changed function or test file touches.
"""

import argparse
import ast
import hashlib
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COPIED = ("picker", "resources", "tests")
WRAPPERS = {"property", "cached_property", "contextmanager", "asynccontextmanager"}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="files or folders, of picker/ and of tests/")
    parser.add_argument("--workers", default="1", help="how many breaks to try at once (default: 1)")
    parser.add_argument("--only", default="", help="only functions with this in their name")
    parser.add_argument("--wording", action="store_true", help="also break string literals")
    options = parser.parse_args()
    modules = [file for path in options.paths if path.parts[0] == "picker" for file in python_files(path)]
    tests = [path for path in options.paths if path.parts[0] == "tests"]
    if not modules or not tests:
        parser.error("name at least one module under picker/ and one path under tests/")

    os.chdir(stage(modules, tests, options.wording))
    pattern = f"*{options.only}*" if options.only else "*"
    run = [sys.executable, "-m", "mutmut", "run", "--max-children", options.workers]
    with Path("log").open("w") as log:
        print(f"Progress is in {Path.cwd() / 'log'}", flush=True)
        status = subprocess.run([*run, pattern] if options.only else run, stdout=log, stderr=log).returncode
    if status:
        sys.exit(Path("log").read_text()[-6000:])
    report(modules, options.only)


def python_files(path):
    return sorted(path.rglob("*.py")) if path.is_dir() else [path]


def stage(modules, tests, wording):
    """A copy of the checkout, because mutmut takes its choices only from a file in the current folder."""
    settings = {
        "source_paths": ["picker"],
        "also_copy": ["resources"],
        "only_mutate": modules,
        "pytest_add_cli_args_test_selection": tests,
        "pytest_add_cli_args": ["-pno:cacheprovider", "-pno:faulthandler", "--tb=line"],
        "disable_mutation_types": [] if wording else ["string"],
        "timeout_multiplier": [4],
    }
    text = "[mutmut]\n" + "".join(
        f"{name} = " + "\n    ".join(map(str, values)) + "\n" for name, values in settings.items() if values
    )
    folder = ROOT / "build" / "mutation" / hashlib.sha256(text.encode()).hexdigest()[:8]
    shutil.rmtree(folder / "mutants" / "tests", ignore_errors=True)
    for name in COPIED:
        shutil.rmtree(folder / name, ignore_errors=True)
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy2(ROOT / "pyproject.toml", folder)
    (folder / "setup.cfg").write_text(text)
    for module in modules:
        (folder / module).write_text(undecorated((ROOT / module).read_text("utf-8")), "utf-8")
        shutil.copystat(ROOT / module, folder / module)
    return folder


def undecorated(source):
    """With `@property def f` written as `def f` and `f = property(f)`: mutmut skips decorated functions."""
    lines = source.split("\n")
    for node in ast.walk(ast.parse(source)):
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function and len(node.decorator_list) == 1:
            decorator = node.decorator_list[0]
            if (wrapper := ast.unparse(decorator)) in WRAPPERS:
                lines[decorator.lineno - 1] = ""
                lines[node.end_lineno - 1] += f"\n{' ' * node.col_offset}{node.name} = {wrapper}({node.name})"
            elif wrapper == "cache":  # it would answer for the mutant
                lines[decorator.lineno - 1] = ""
    return "\n".join(lines)


def report(modules, only):
    from mutmut.mutation.data import SourceFileMutationData
    from mutmut.mutation.diff_apply import get_diff_for_mutant
    from mutmut.stats import status_by_exit_code

    counts, unreached = Counter(), Counter()
    for module in modules:
        results = SourceFileMutationData(path=module)
        results.load()
        for name, exit_code in results.exit_code_by_key.items():
            if only not in name:
                continue
            status = status_by_exit_code[exit_code]
            counts[status] += 1
            if status == "no tests":
                unreached[name.partition("__mutmut_")[0]] += 1
            elif status not in ("killed", "timeout"):
                changes = get_diff_for_mutant(name, path=module).splitlines()[2:]
                print(
                    f"{status}: {name}", *(line for line in changes if line.startswith(("-", "+"))), sep="\n"
                )
    for function, count in unreached.items():
        print(f"no test reaches {function} ({count} mutants)")
    print(f"{counts.total()} mutants:", ", ".join(f"{count} {status}" for status, count in counts.items()))


if __name__ == "__main__":
    main()
