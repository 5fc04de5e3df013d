"""What a log is made of. Each event has the `line` on which it starts, for `Messages.error`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._core import LoggedRow
from .._learner import Learner
from .._types import Features, Id, Row
from ._additions import add_columns


@dataclass(slots=True)
class Start:
    """The catalogue as it stands, and a learner that would suit the requests that follow."""

    line: int | None
    labels: list[Id]
    features: Features
    options: dict[str, Any]
    """A ledger's, with its `rule`. For a table, `size`, and `missing` if a number has gaps."""
    label_features: Features | None = None
    label_rows: list[Row] | None = None
    pair_features: Features | None = None
    round: int | None = None
    checksum: int | None = None
    """This and `round` are None for a table."""
    decay_frees_cells: bool = True
    additions: list[dict[str, Any]] = field(default_factory=list)
    """The arguments of each call that added to the three kinds of features above."""
    places: dict[int, int] = field(default_factory=dict)
    """For a table whose positions are not 0, 1, 2 and so on, the place in a slate of each."""
    has_slates: bool = True
    """False where each row of a table is a request."""
    of_labels: list[str] = field(default_factory=list)
    """The keys of a table's rows that give away the label shown."""

    def build(self, **options: Any) -> Learner:
        """A new learner with these inputs, the default rule, and none of the log's own options."""
        arguments: dict[str, Any] = {"missing": self.options.get("missing") or "error"} | options
        return self.build_by(
            lambda labels, inputs: Learner(labels, self.features, **arguments | inputs)
        )

    def build_by(self, construct: Callable[[list[Id], dict[str, Any]], Learner]) -> Learner:
        """`construct` is given labels, and the arguments that describe labels and pairs."""
        names = ("label_features", "label_rows", "pair_features")
        inputs = {name: value for name in names if (value := getattr(self, name)) is not None}
        has_later_rows = any(addition["of"] == "label" for addition in self.additions)
        if has_later_rows:
            inputs.pop("label_rows", None)
            if self.label_features is not None:
                inputs["label_rows"] = [LoggedRow([], [])] * len(self.labels)
        learner = construct(self.labels, inputs)
        for addition in self.additions:
            add_columns(learner, addition)
        if has_later_rows:
            learner.set_label_rows(self.labels, self.label_rows)
        return learner


@dataclass(slots=True)
class Change:
    """A logged call on a ledger, such as `add_labels` or `decay`."""

    line: int
    round: int
    kind: str
    ids: list[Id]
    """Empty unless the call is about labels."""
    rows: list[Row] | None
    members: dict[str, Any] = field(repr=False)
    """The line as it was logged; or for an addition, as in `Start.additions`."""


@dataclass(slots=True)
class Request:
    """One decision with its feedback. What the log does not say is None."""

    line: int
    row: Row
    shown: list[Id]
    positions: Sequence[int]
    """Of each shown label, counted from 0. A table's can have gaps and ties, and are unbounded."""
    rewards: list[float]
    propensities: list[float] | None = None
    exposures: list[float] | None = None
    """Computed with the `examination` that the ledger had."""
    pairs: list[Row] | None = None
    """A row for each shown label."""
    eligible: list[Id] | None = None
    exclude: list[Id] | None = None
    eligible_pairs: list[Row] | None = None
    """A row for each eligible label, or else for each label of the ledger's catalogue."""
    size: int | None = None
    explore: str | None = None
    epsilon: float | None = None
    removed: Sequence[Id] = ()
    """The shown labels that had left the catalogue before the feedback came."""
    round: int | None = None
    time: float | None = None
    rounds: int | None = None
    """Of the model that chose. Its line comes later, when it settles."""
    has_rules: bool = False
    """Whether it had pins, values or groups."""
    predates_pairs: bool = False
    """Whether it was served before its learner gained any pair feature."""


Event: TypeAlias = Start | Change | Request
