"""The list's rows, which are put in order away from the UI thread."""

from functools import cached_property
from typing import Self

from picker.catalog.filters import Filter
from picker.gate.preview import left_out
from picker.state.explanations import is_misrouted
from picker.state.model_list import FoldedList, ListView, Matches
from picker.state.snapshot import Snapshot


class Rows(FoldedList):
    def __init__(self, snapshot: Snapshot, view: ListView, *, shows_all: bool = False) -> None:
        assert view.project
        self.shows_all = shows_all
        super().__init__(
            snapshot, view, left_out(snapshot, view.project, view.agent, view.payer) if shows_all else {}
        )

    def prepare_search(self) -> Self:
        super().prepare_search()
        if self._with_barred:
            self._with_barred.prepare_search()
        return self

    def search(self, query: str, *more: Filter) -> Matches:
        """If nothing that can run matches, what a project or an override bars does, with its cure."""
        found = super().search(query, *more)
        return found if found.count or not self._with_barred else self._with_barred.search(query, *more)

    @cached_property
    def _with_barred(self) -> FoldedList | None:
        snapshot, view = self.snapshot, self.view
        is_narrowed = view.project and view.project.rules.allowed_models
        if self.shows_all or not (is_narrowed or snapshot.settings.route_overrides):
            return None
        barred = {
            model_id: reason
            for model_id, reason in snapshot.offer(view.agent, view.project, view.payer).left_out.items()
            if reason.code == "not_allowed" or is_misrouted(snapshot, model_id, reason)
        }
        return FoldedList(snapshot, view, barred) if barred else None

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
