"""`Report`, the result of `simulate`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._files import FilePath
from ._extra import require_matplotlib
from ._run import written_off
from ._tally import Floats, Tally

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ._study import Study

_FIGURES = ("rounds", "precision", "recall", "loss", "mean_size", "seconds", "regret")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report:
    """How a learner did in `simulate`. In a notebook it shows as a table and plots.

    Attributes:
        rounds: the number of rows replayed.
        precision: hits ÷ labels shown, or 0 if none was shown.
        recall: hits ÷ relevant labels, or 0 if none was relevant.
        loss: the learner's own loss, per round.
        mean_size: the mean length of a slate.
        seconds: the time that the replay took.
        regret: expected loss beyond the best slate's, summed; None without `probabilities`.
        labels, shows, clicks: the ids, and how often each was shown and clicked in this run.
        relevant: the number of rows in which each label was relevant.
        baselines: if asked for, a `Report` each for ``"random"`` and ``"best_fixed"``.

    >>> import shortlist
    >>> learner = shortlist.Learner(1, 0, size=1)
    >>> shortlist.simulate(learner, [[], []], [[0], [1]])
    <Report of 2 rounds: precision 0.500, recall 1.000, loss 0.000, mean size 1.00>
    """

    __module__ = "shortlist"

    rounds: int
    precision: float
    recall: float
    loss: float
    mean_size: float
    seconds: float
    regret: float | None
    labels: list[Any]
    shows: NDArray[np.int64]
    clicks: NDArray[np.int64]
    relevant: NDArray[np.int64]
    baselines: dict[str, Report]
    _kind: str
    _tally: Tally
    # For each bin of estimates: how many labels were shown, and the sums of estimates and clicks.
    _calibration: Floats

    @classmethod
    def _of(
        cls, sums: dict[str, Any], labels: list[Any], regret: bool, kind: str = "learner"
    ) -> Report:
        tally = Tally._make(sums[name] for name in Tally._fields)
        tally = tally if regret else tally._replace(regret=None)
        return cls(
            **tally.total(),
            seconds=sums.get("seconds", 0.0),
            labels=labels,
            shows=sums["shows"].astype(np.int64),
            clicks=sums["clicks"].astype(np.int64),
            relevant=sums["relevant_by_label"].astype(np.int64),
            baselines={
                name: cls._of(theirs, labels, regret, name)
                for name, theirs in sums.get("baselines", {}).items()
            },
            _kind=kind,
            _tally=tally,
            _calibration=sums["calibration"],
        )

    @property
    def curves(self) -> dict[str, NDArray[Any]]:
        """The figures over time, at up to 100 points, by name.

        ``"rounds"`` is the time. ``"precision"``, ``"recall"``, ``"loss"``, ``"mean_size"`` and, if
        known, ``"regret"`` cover all rounds so far. ``"recent_precision"`` and so on cover only the
        rounds since the point before.

        >>> import shortlist
        >>> learner = shortlist.Learner(1, 0, size=1)
        >>> curves = shortlist.simulate(learner, [[], []], [[0], [1]]).curves
        >>> curves["precision"].tolist(), curves["recent_precision"].tolist()
        ([0.0, 0.5], [0.0, 1.0])
        """
        running = self._tally.running()
        recent = {f"recent_{name}": each.copy() for name, each in self._tally.figures().items()}
        return {"rounds": running.rounds.astype(np.int64), **running.figures(), **recent}

    @property
    def written_off(self) -> list[Any]:
        """The labels that were relevant in some rows and never got a hit, the most relevant first.

        >>> import shortlist
        >>> learner = shortlist.Learner(["a", "b", "c"], 0, size=1)
        >>> shortlist.simulate(learner, [[]], [[1, 0, 1]]).written_off
        ['c']
        """
        return [self.labels[at] for at in written_off([self])]

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain numbers, fit for JSON or for a row of a table.

        >>> import shortlist
        >>> report = shortlist.simulate(shortlist.Learner(1, 0, size=1), [[]], [[1]])
        >>> list(report.to_dict())
        ['rounds', 'precision', 'recall', 'loss', 'mean_size', 'seconds', 'regret']
        """
        return {name: getattr(self, name) for name in _FIGURES}

    def plot(self, path: FilePath | None = None) -> Figure:
        """A Matplotlib figure of the curves, the calibration, and shows and clicks by label.

        With `path`, it is also saved, in the format that the name ends in. It needs the `plot`
        extra, and leaves pyplot's state alone.

        >>> import shortlist
        >>> report = shortlist.simulate(shortlist.Learner(1, 0, size=1), [[]], [[1]])
        >>> len(report.plot().axes)
        6
        """
        require_matplotlib()
        from ._figure import draw, save

        figure = draw(self._study())
        if path is not None:
            save(figure, path)
        return figure

    def to_html(self) -> str:
        """The notebook view, as one self-contained page. It needs the `plot` extra.

        >>> import shortlist
        >>> report = shortlist.simulate(shortlist.Learner(1, 0, size=1), [[]], [[1]])
        >>> report.to_html().startswith("<!DOCTYPE html>")
        True
        """
        require_matplotlib()
        from ._page import page

        return page(self._study())

    def _repr_html_(self) -> str:
        from ._page import fragment

        return fragment(self._study())

    def _study(self) -> Study:
        from .._textio import counted
        from ._study import Series, Study

        reports = [self, *self.baselines.values()]
        facts = f"{counted(self.rounds, 'round')}, {counted(len(self.labels), 'label')}"
        return Study("Simulation", [facts], [Series(each._kind, {}, [each]) for each in reports])

    def __repr__(self) -> str:
        regret = "" if self.regret is None else f", regret {self.regret:,.1f}"
        return (
            f"<Report of {self.rounds:,} round{'' if self.rounds == 1 else 's'}: "
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, loss {self.loss:.3f}, "
            f"mean size {self.mean_size:.2f}{regret}>"
        )
