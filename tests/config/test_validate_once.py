from dataclasses import field, make_dataclass
from typing import Literal
from unittest import mock

import pytest

from picker.config import text_files
from picker.errors import InvalidValueError

TABLE = {"rows": [{"size": "big"}]}


def check(cache, *row_fields):
    shape = make_dataclass("File", [("rows", list[make_dataclass("Row", row_fields)] | None)])
    text_files.validate_once(shape, TABLE, "the same text", cache)


def test_text_that_passed_is_not_checked_again(tmp_path):
    check(tmp_path, ("size", str))
    with mock.patch.object(text_files, "validated") as validated:
        check(tmp_path, ("size", str))
    validated.assert_not_called()


@pytest.mark.parametrize(
    "changed",
    [
        [("size", Literal["small"]), ("name", str, field(default=""))],
        [("length", str), ("name", str, field(default=""))],
        [("size", str), ("name", str)],
    ],
)
def test_it_is_checked_again_when_the_shape_changes_at_any_depth(tmp_path, changed):
    check(tmp_path, ("size", str), ("name", str, field(default="")))
    with pytest.raises(InvalidValueError):
        check(tmp_path, *changed)
