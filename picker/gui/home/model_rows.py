"""The list's rows, which are put in order away from the UI thread."""

from picker.gate.preview import left_out
from picker.state.model_list import FoldedList, ListView
from picker.state.snapshot import Snapshot


class Rows(FoldedList):
    def __init__(self, snapshot: Snapshot, view: ListView, *, shows_all: bool = False) -> None:
        assert view.project
        self.shows_all = shows_all
        super().__init__(
            snapshot, view, left_out(snapshot, view.project, view.agent, view.payer) if shows_all else {}
        )

    def is_for(self, snapshot: Snapshot, view: ListView, *, shows_all: bool) -> bool:
        """Whether building them again would give the same."""
        return (
            self.snapshot.inventory is snapshot.inventory
            and self.snapshot.settings.favorite_models == snapshot.settings.favorite_models
            and self.snapshot.scope(view.project) == snapshot.scope(view.project)
            and (self.view, self.shows_all) == (view, shows_all)
        )

    def awaits_list(self, model_id: str | None) -> bool:
        """Whether its row stands on Picker's own table, until its provider has been asked."""
        found = self.row_of(model_id)
        if found is None or found.entry.login:
            return False
        name = found.entry.route.provider
        listing = self.snapshot.listings.get(name)
        return bool(listing and listing.models is None and self.snapshot.providers[name].discovers)
