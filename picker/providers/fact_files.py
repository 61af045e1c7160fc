"""Tables of facts on disk: a checksum, then lines of `table name<TAB>JSON rows`.

Rows are plain arrays, and a table is parsed only when it is asked for, so a start reads little.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.catalog.facts import Facts, with_tuples

# A line is parsed in one go, while no other thread runs.
_ROWS_PER_LINE = 1000
_LISTS = [Facts._fields.index("levels"), Facts._fields.index("wires")]
_TIERS = Facts._fields.index("price_tiers")


def _checksum(body: bytes) -> bytes:
    return b"%08x%08x" % (zlib.crc32(repr(Facts._fields).encode()), zlib.crc32(body))


def encode_tables(tables: Mapping[str, Mapping[str, Facts]]) -> bytes:
    lines = []
    for name, table in tables.items():
        ids, facts = list(table), list(table.values())
        for start in range(0, len(ids) or 1, _ROWS_PER_LINE):
            part = slice(start, start + _ROWS_PER_LINE)
            lines.append(f"{name}\t{json.dumps([ids[part], facts[part]], separators=(',', ':'))}")
    body = "\n".join(lines).encode()
    return _checksum(body) + b"\n" + body


def read_lines(path: Path) -> dict[str, list[bytes]]:
    """Table name -> its lines. A missing or damaged file has no tables, and so is fetched again."""
    try:
        checksum, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return {}
    if checksum != (expected := _checksum(body)):
        if checksum.isalnum() and len(checksum) in (8, 16) and checksum[:8] != expected[:8]:
            return {}  # from a version whose facts have other fields
        import logging

        logging.getLogger(__name__).warning(
            "the cached list %s cannot be read, and will be fetched again", path
        )
        return {}
    tables: dict[str, list[bytes]] = {}
    for line in body.splitlines():
        name, _, rows = line.partition(b"\t")
        tables.setdefault(name.decode(), []).append(rows)
    return tables


def decode_table(lines: list[bytes]) -> dict[str, Facts]:
    table: dict[str, Facts] = {}
    shared: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for line in lines:
        ids, rows = json.loads(line)
        for position in _LISTS:
            for row in rows:
                if row[position] is not None:
                    values = tuple(row[position])
                    row[position] = shared.setdefault(values, values)
        for row in rows:
            if row[_TIERS] is not None:
                row[_TIERS] = with_tuples(row[_TIERS])
        table.update(zip(ids, map(Facts._make, rows), strict=True))
    return table
