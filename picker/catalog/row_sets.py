"""A set of a list's rows, by their positions."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RowSet:
    """One integer with a byte for each row, so that sets are joined and counted with no loop."""

    _bytes: int = 0

    @classmethod
    def of_flags(cls, flags: bytes) -> "RowSet":
        """From a 1 or a 0 for each row."""
        return cls(int.from_bytes(flags, "little"))

    def flags(self) -> bytes:
        """As far as its last row."""
        return self._bytes.to_bytes((self._bytes.bit_length() + 7) // 8, "little")

    def __and__(self, other: "RowSet") -> "RowSet":
        return RowSet(self._bytes & other._bytes)

    def __sub__(self, other: "RowSet") -> "RowSet":
        return RowSet(self._bytes & ~other._bytes)

    def __len__(self) -> int:
        return self._bytes.bit_count()

    def __iter__(self) -> Iterator[int]:
        flags, row = self.flags(), -1
        while (row := flags.find(1, row + 1)) >= 0:
            yield row
