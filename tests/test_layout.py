"""The rules of the source tree that import-linter and ruff do not check."""

import ast
import builtins
from collections import Counter
from pathlib import Path

import picker
from picker import errors

PACKAGE = Path(picker.__file__).parent
MODULES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}
CLASSES = [
    (module, node)
    for module, tree in MODULES.items()
    for node in ast.walk(tree)
    if isinstance(node, ast.ClassDef)
]


def is_error(name):
    """By its ending for a library's errors, whose modules are not loaded here."""
    known = getattr(errors, name, None) or getattr(builtins, name, None)
    return name.endswith(("Error", "Exception")) or (
        isinstance(known, type) and issubclass(known, BaseException)
    )


def test_every_module_has_a_docstring():
    assert [module for module, tree in MODULES.items() if not ast.get_docstring(tree)] == []


def test_no_two_classes_share_a_name():
    counts = Counter(node.name for _, node in CLASSES)
    assert [f"{module}: {node.name}" for module, node in CLASSES if counts[node.name] > 1] == []


def test_every_error_is_in_the_errors_module():
    homes = {
        module
        for module, node in CLASSES
        for base in node.bases
        if is_error(ast.unparse(base).split(".")[-1])
    }
    assert homes == {"errors.py"}


def test_the_errors_form_one_tree():
    classes = (value for value in vars(errors).values() if isinstance(value, type))
    roots = [
        kind
        for kind in classes
        if issubclass(kind, BaseException) and not issubclass(kind.__base__, errors.PickerError)
    ]
    assert roots == [errors.PickerError]
