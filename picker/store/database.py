"""One SQLite file, shared by every Picker process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from picker.errors import StoreError
from picker.store.schema import MIGRATIONS
from picker.store.words import searchable
from picker.system.files import locked

BUSY_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Triggers fill the others from these.
_SOURCE_TABLES = """SELECT name FROM sqlite_master
    WHERE type = 'table' AND name NOT GLOB 'search_*' AND name NOT GLOB 'summed_*'"""
_SEARCH_INDEXES = "SELECT name FROM sqlite_master WHERE sql GLOB 'CREATE VIRTUAL TABLE *'"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Database:
    """Each use opens its own connection, so any thread may call it and nothing outlives a repair."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, sql: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self.connection() as connection:
            return connection.execute(sql, values).fetchall()

    def write(self, sql: str, *values: object) -> sqlite3.Cursor:
        with self.transaction() as connection:
            return connection.execute(sql, values)

    def scrub(self) -> None:
        """Leaves no deleted text in the file."""
        with self.connection() as connection:
            # Until it is merged, an index keeps deleted words, as marks of their deletion.
            for (index,) in connection.execute(_SEARCH_INDEXES).fetchall():
                connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            # Free pages keep their text, also that of each earlier save of a growing answer.
            connection.execute("VACUUM")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """For several readings in a row."""
        try:
            with closing(_open(self.path)) as connection:
                yield connection
        except (sqlite3.Error, OSError) as error:
            if _is_damage(error):
                raise StoreError(self._repair()) from error
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"the history in {self.path} cannot be used: {cause}") from error

    def _repair(self) -> str:
        """Set the damaged file aside, and carry every row that can still be read into a new one."""
        kept = self.path.with_name(f"{self.path.stem}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db")
        try:
            with locked(self.path.with_suffix(".lock")):
                if _is_sound(self.path):
                    return f"the history in {self.path} was damaged and has been repaired; try again"
                self.path.rename(kept)
                with closing(sqlite3.connect(":memory:")) as old, closing(_open(self.path)) as new, new:
                    old.deserialize(_with_sound_header(kept.read_bytes(), new.serialize()))
                    old.execute("PRAGMA writable_schema = ON")  # so that a part of the schema will do
                    new.execute("BEGIN IMMEDIATE")
                    tables = new.execute(_SOURCE_TABLES).fetchall()
                    saved = sum(_copy_rows(old, new, table) for (table,) in tables)
        except (sqlite3.Error, OSError) as error:
            return f"the history in {self.path} is damaged and could not be repaired: {error}"
        return (
            f"the history was damaged: {saved} records were recovered, and the old file is {kept}; try again"
        )


def _open(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    try:
        connection.create_function("searchable", 1, searchable, deterministic=True)
        if _version(connection) != len(MIGRATIONS):
            _migrate(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        version = _version(connection)  # again, now that no other process can change it
        if version > len(MIGRATIONS):
            raise StoreError(f"{path} was written by a newer Picker; upgrade to open it")
        for step in MIGRATIONS[version:]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    if 0 < version < len(MIGRATIONS):
        # A schema that has grown lies at the file's end, where a cut would take every table with it.
        with suppress(sqlite3.OperationalError):
            connection.execute("VACUUM")


def _is_damage(error: Exception) -> bool:
    return (getattr(error, "sqlite_errorcode", 0) & 0xFF) in _DAMAGE


def _is_sound(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        for (index,) in connection.execute(_SEARCH_INDEXES).fetchall():
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
        return bool(connection.execute("PRAGMA integrity_check").fetchone() == ("ok",))
    return False


def _with_sound_header(damaged: bytes, sound: bytes) -> bytes:
    """SQLite opens no file whose header is spoiled, or that is shorter than its header says."""
    return sound[:28] + bytes(4) + sound[32:100] + damaged[100:]  # a page count of 0 means "measure the file"


def _copy_rows(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> int:
    """Row by row, because a scan stops at the first bad page and would lose all that follows it."""
    longest_gap = 10_000
    copied = row_id = last_found = 0
    while row_id - last_found < longest_gap:
        row_id += 1
        with suppress(sqlite3.DatabaseError):
            if row := old.execute(f"SELECT * FROM {table} WHERE rowid = ?", (row_id,)).fetchone():
                new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
                copied, last_found = copied + 1, row_id
    return copied
