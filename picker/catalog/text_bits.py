"""Many short texts, searched all at once.

The texts are laid end to end, and a set of places in them is one integer with a bit for each byte. A step
of a search is then a few operations on such integers, however many of the texts match.
"""

from collections.abc import Iterable

Places = int
_END = b"\n"
# For each bit of a byte: a table that turns every byte into that binary digit.
_DIGITS = [bytes(b"01"[byte >> bit & 1] for byte in range(256)) for bit in range(8)]
_HAS_TOP_BIT = bytes(byte >> 7 for byte in range(256))


class TextBits:
    def __init__(self, texts: Iterable[bytes]) -> None:
        """No text may hold a line break."""
        # Padded, so that each text's end is the top bit of a byte in a set of places.
        backwards = b"".join([text.ljust(len(text) | 7) + _END for text in texts])[::-1]
        self._size = len(backwards) // 8
        self.everywhere: Places = (1 << len(backwards)) - 1
        self._planes = [int(backwards.translate(digits) or b"0", 2) for digits in _DIGITS]
        self._of_byte: dict[int, Places] = {}
        self._ends = self.spelled(_END)
        self._inside = self.apart_from(_END)

    def spelled(self, word: bytes, starts: Places | None = None) -> Places:
        """The last byte of the word, wherever it begins at one of `starts`."""
        found = self._places_of(word[0])
        if starts is not None:
            found &= starts
        for byte in word[1:]:
            found = found and found << 1 & self._places_of(byte)
        return found

    def apart_from(self, separators: bytes) -> Places:
        """The runs between these bytes."""
        runs = self.everywhere
        for byte in separators:
            runs ^= self._places_of(byte)
        return runs

    def texts_with(self, *wanted: Places) -> bytes:
        """A byte for each text, which is 1 if it has a place in each of the sets."""
        ends = self._ends
        for places in wanted:
            ends &= after(places, self._inside)
        # The low bit keeps the byte of an end that is not among them, while all other bytes are dropped.
        return (ends | self._ends >> 7).to_bytes(self._size, "little").translate(_HAS_TOP_BIT, b"\0")

    def _places_of(self, byte: int) -> Places:
        if byte not in self._of_byte:
            places = self.everywhere
            for bit, plane in enumerate(self._planes):
                places &= plane if byte >> bit & 1 else plane ^ self.everywhere
            self._of_byte[byte] = places
        return self._of_byte[byte]


def after(places: Places, runs: Places) -> Places:
    """All that follows one of the places in its run, and the separator that ends that run.

    The places must be within the runs. These are the bits that adding the two carries into.
    """
    return places and (places + runs) ^ places ^ runs
