"""A file that goes with a message. It is apart from its table, so that a request loads no database."""

from typing import NamedTuple


class Attachment(NamedTuple):
    """An image or a text file."""

    name: str
    mime: str
    content: bytes  # of a text file, UTF-8

    @property
    def is_image(self) -> bool:
        return self.mime.startswith("image/")
