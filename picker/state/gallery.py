"""The providers that can be added, in the order in which they are offered, and the search among them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from picker.providers.addresses import is_loopback, shown_host
from picker.providers.presets import COMPATIBLE, GENERATED, PRESETS, ProviderType
from picker.state.snapshot import Snapshot
from picker.state.suggestions import suggestions


class GalleryItem(NamedTuple):
    preset: ProviderType
    variable: str | None = None  # of a suggestion: the one that would be its key
    is_set_up: bool = False

    @property
    def title(self) -> str:
        return "Any other server" if self.preset.id == COMPATIBLE else self.preset.label

    @property
    def place(self) -> str:
        base = self.preset.usual_base
        if base is None or (self.preset.template and shown_host(base) == "…"):
            return "At an address that you give"
        return "On this computer" if self.preset.address and is_loopback(base) else shown_host(base)


def gallery(snapshot: Snapshot, env: Mapping[str, str]) -> list[GalleryItem]:
    """Suggestions first. A suggested preset also has its usual place, where it takes another key."""
    # A gateway in an agent's settings only imitates its vendor.
    own = (p for p in snapshot.providers.values() if not p.extras.place)
    set_up = {p.preset.id for p in own if p.is_wanted and not p.missing_key}
    best_known = [preset for preset in PRESETS.values() if preset.id != COMPATIBLE]
    others = sorted(GENERATED.values(), key=lambda preset: preset.label.lower())
    return [
        *(GalleryItem(*suggestion) for suggestion in suggestions(snapshot, env)),
        GalleryItem(PRESETS[COMPATIBLE]),
        *(GalleryItem(preset, None, preset.id in set_up) for preset in (*best_known, *others)),
    ]


def search_gallery(items: Sequence[GalleryItem], query: str) -> list[GalleryItem]:
    """By name, then by id, host or variable, whatever the punctuation. Any other server is always a way on."""
    words = [word for word in map(_squashed, query.split()) if word]
    if not words:
        return list(items)

    def rank(item: GalleryItem) -> int | None:
        title, preset = _squashed(item.title), item.preset
        known_by = " ".join(map(_squashed, (item.title, preset.id, item.place, *preset.variables)))
        if not all(word in known_by for word in words):
            return 3 if preset.id == COMPATIBLE else None
        return 0 if title.startswith("".join(words)) else 1 if all(word in title for word in words) else 2

    ranked = [(found, item) for item in items if (found := rank(item)) is not None]
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
