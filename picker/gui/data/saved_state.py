"""What the window remembers between runs. It is a convenience, so a damaged file just starts afresh."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from picker.system.files import write_atomically

_MOST_RECENT = 8


@dataclass
class SavedState:
    geometry: str = ""
    sidebar_width: int = 220
    panel_width: int = 360
    shows_sidebar: bool = True
    shows_panel: bool = True
    groups_by_project: bool = True
    panel_tab: int = 0
    prompt: str = ""
    drafts: dict[str, str] = field(default_factory=dict)  # unsent text, by session
    folder: str = ""
    agent: str = ""
    recent_models: list[str] = field(default_factory=list)
    recent_folders: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "SavedState":
        saved_state = cls()
        with suppress(OSError, ValueError, AttributeError):
            for name, value in json.loads(path.read_bytes()).items():
                if type(value) is type(getattr(saved_state, name, None)):
                    setattr(saved_state, name, value)
        return saved_state

    def encoded(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def write_state(path: Path, content: bytes) -> str | None:
    """What went wrong, if anything."""
    try:
        write_atomically(path, content)
    except OSError as error:
        return f"The window's state and unsent prompt cannot be saved in {path.parent}: {error.strerror}"
    return None


def most_recent(item: str, earlier: list[str]) -> list[str]:
    return list(dict.fromkeys([item, *earlier]))[:_MOST_RECENT]
