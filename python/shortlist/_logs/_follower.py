"""Passes a log's events on to a learner, whose catalogue need not be the log's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._core import LoggedRow, learn_logged
from .._learner import Learner
from .._types import Id, Row
from ._additions import add_columns
from ._events import Change, Request
from ._layout import layouts_of


class Follower:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.labels: set[Id] = set(learner.labels)
        self.decay_frees_cells = True
        self._note_learner()

    def add_labels(self, ids: Sequence[Id], rows: Sequence[Row] | None = None) -> None:
        """Adds those that are new. `rows` has one for each id, or None where it is not known."""
        if new := {id: row for id, row in _beside(ids, rows) if id not in self.labels}:
            self.learner.add_labels(self._with_rows(new))
            self.labels.update(new)

    def remove_labels(self, ids: Iterable[Id]) -> None:
        """Removes those that are there."""
        if known := [id for id in dict.fromkeys(ids) if id in self.labels]:
            self.learner.remove_labels(known)
            self.labels.difference_update(known)

    def set_labels(self, ids: Sequence[Id], rows: Sequence[Row] | None = None) -> None:
        if self._has_rows and rows is not None and all(row is not None for row in rows):
            self.learner.set_labels(ids, rows)
        else:
            if self._has_rows:
                self.set_label_rows(ids, rows)
                self.add_labels(ids, rows)
            self.learner.set_labels(ids)
        self.labels = set(ids)

    def set_label_rows(self, ids: Sequence[Id], rows: Sequence[Row] | None) -> None:
        """Sets those that are known, of labels that are there."""
        known = {id: row for id, row in _beside(ids, rows) if row is not None and id in self.labels}
        if known and self._has_rows:
            self.learner.set_label_rows(known)

    def add_columns(self, addition: Mapping[str, Any]) -> None:
        add_columns(self.learner, addition)
        self._note_learner()

    def change(self, change: Change) -> None:
        """The learner keeps its own options."""
        match change.kind:
            case "add_labels":
                self.add_labels(change.ids, change.rows)
            case "remove_labels":
                self.remove_labels(change.ids)
            case "set_labels":
                self.set_labels(change.ids, change.rows)
            case "set_label_rows":
                self.set_label_rows(change.ids, change.rows)
            case "add_features" | "add_categories":
                self.add_columns(change.members)
            case "decay" if self.decay_frees_cells:
                self.learner.decay(change.members["keep"])
            case "decay":
                self.learner._decay_keeping_cells(change.members["keep"])

    def learn(self, request: Request) -> float:
        """Gives the sum of the log-losses from before. An unknown label only takes up its place."""
        shown, rewards, pairs = request.shown, request.rewards, request.pairs
        if pairs is None and (
            self._pairs_were_added or (self._has_pairs and request.predates_pairs)
        ):
            pairs = [LoggedRow([], [])] * len(shown)
        if self._looked_at and shown and not isinstance(request.positions, range):
            shown, rewards, pairs = _with_gaps(request, pairs, self._looked_at)
        return learn_logged(self.learner, request.row, shown, rewards, pairs)

    def _note_learner(self) -> None:
        learner = self.learner
        self._has_rows = learner.label_features is not None
        self._looked_at = len(learner.options.get("examination") or ())
        self._has_pairs = learner.pair_features is not None
        layouts = layouts_of(learner)
        self._pairs_were_added = layouts["pair_features"].was_gained
        self._rows_were_added = layouts["label_features"].was_gained

    def _with_rows(self, labels: dict[Id, Row]) -> Any:
        if not self._has_rows:
            return list(labels)
        if self._rows_were_added:
            return {id: LoggedRow([], []) if row is None else row for id, row in labels.items()}
        if bare := [id for id, row in labels.items() if row is None]:
            raise ValueError(
                f"the model has label features, and the new label {bare[0]!r:.60} has no row of "
                "them; give it one with --items"
            )
        return labels


def _beside(ids: Sequence[Id], rows: Sequence[Row] | None) -> Iterable[tuple[Id, Row]]:
    return zip(ids, [None] * len(ids) if rows is None else rows, strict=True)


def _with_gaps(
    request: Request, given: list[Row] | None, looked_at: int
) -> tuple[list[Id], list[float], list[Row] | None]:
    """Each of the first `looked_at` positions that has no label gets an id of the other type."""
    shown, rewards, pairs = list[Id](), list[float](), list[Row]()
    for at, (id, position) in enumerate(zip(request.shown, request.positions, strict=True)):
        for gap in range(len(shown), min(position, looked_at)):
            shown.append(gap if isinstance(id, str) else str(gap))
            rewards.append(0.0)
            pairs.append(LoggedRow([], []))
        shown.append(id)
        rewards.append(request.rewards[at])
        pairs.append(given and given[at])
    return shown, rewards, None if given is None else pairs
