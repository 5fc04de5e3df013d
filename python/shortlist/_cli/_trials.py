"""The runs that `shortlist simulate` makes: each setting and each rival, on each shuffle."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._learner import Learner
from .._progress import Bar, on_terminal
from .._report._study import Series
from .._simulate import simulate
from ..datasets import Dataset
from ._learner_flags import build_learner

SWEEPABLE = ("miss_cost", "exploration")
# Beyond this, names cost more memory than they are worth: they are numbers of hashed words.
_MOST_NAMED_FEATURES = 200_000


@dataclass(frozen=True)
class Plan:
    """`options` are the learner's, with a list of values for each that is `SWEEPABLE`."""

    options: Mapping[str, Any]
    shuffles: Sequence[int | None]
    delay: int
    explore: str
    compare: bool
    items: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that give the learner its label features."""

    def values(self, name: str) -> list[dict[str, float]]:
        """The settings of one option. If it is not swept, there is one, which sets nothing."""
        values = self.options.get(name, [])
        return [{name: value} for value in values] if len(values) > 1 else [{}]

    def rivals(self) -> dict[str, dict[str, Any]]:
        """How the other learners of `--compare` are simulated."""
        if not self.compare:
            return {}
        # With a chosen length, a label that is not explored is never shown at all.
        greedy = {"no_exploration": {"explore": "none"}} if "size" in self.options else {}
        return greedy | {"full_feedback": {"explore": "none", "full_feedback": True}}

    def learner(self, labels: Any, features: Any, setting: Mapping[str, Any]) -> Learner:
        firsts = {name: self.options[name][0] for name in SWEEPABLE if name in self.options}
        return build_learner(labels, features, {**self.options, **self.items, **firsts, **setting})

    def check(self) -> None:
        """Refuses a bad option, in any setting, without the data."""
        for cost, exploration in itertools.product(*map(self.values, SWEEPABLE)):
            self.learner(1, 0, cost | exploration)


class Trials:
    """Runs a plan. `learner` is then the first that was trained, and `options` are its own."""

    def __init__(self, plan: Plan, data: Dataset, *, keep: bool) -> None:
        self._plan, self._data, self._keep = plan, data, keep
        self._played = 0
        self.learner: Learner | None = None
        self.options: dict[str, Any] = {}

    def run(self) -> list[Series]:
        plan = self._plan
        costs, explorations = map(plan.values, SWEEPABLE)
        runs = len(costs) * (len(explorations) + len(plan.rivals())) * len(plan.shuffles)
        # Each cost has rivals of its own, which would swamp a sweep that did not ask for them.
        baselines = plan.compare or len(costs) == 1
        series = []
        with Bar(runs * self._data.X.shape[0], always=on_terminal()) as bar:
            bar(0)
            for cost in costs:
                learners = [
                    self._series("learner", cost | each, bar, baselines=baselines and at == 0)
                    for at, each in enumerate(explorations)
                ]
                series += learners
                series += [
                    self._series(kind, cost, bar, **how) for kind, how in plan.rivals().items()
                ]
                reports = learners[0].reports
                for kind in reports[0].baselines:
                    series.append(Series(kind, cost, [each.baselines[kind] for each in reports]))
        return series

    def _series(self, kind: str, setting: dict[str, float], bar: Bar, **how: Any) -> Series:
        plan, data, series = self._plan, self._data, Series(kind, setting)
        how = {"explore": plan.explore, "delay": plan.delay, **how}
        for shuffle in plan.shuffles:
            kept = self._keep and self.learner is None
            features, gaps = _as_saved(data, plan) if kept else (data.X.shape[1], {})
            learner = plan.learner(data.label_names, features, setting | gaps)
            report = simulate(
                learner,
                data.X,
                data.Y,
                shuffle=shuffle,
                probabilities=data.probabilities,
                progress=lambda done: bar(self._played + done),
                seed=(shuffle or 0) if how["explore"] == "sample" else None,
                **how,
            )
            series.reports.append(report)
            self._played += report.rounds
            self.options = self.options or {"rule": learner.rule, **learner.options}
            if kept:
                self.learner = learner
        return series


def _as_saved(data: Dataset, plan: Plan) -> tuple[Any, dict[str, Any]]:
    """The features and options with which a learner also takes the file's own rows."""
    # Only automatic scaling learns the means.
    has_means = plan.options.get("rule") != "paper" and plan.options.get("scaling") in (
        None,
        "auto",
    )
    gaps = {"missing": "mean"} if data._has_gaps and has_means else {}
    if data._schema is not None:
        return data._schema, gaps
    count = data.X.shape[1]
    return data.feature_names if count <= _MOST_NAMED_FEATURES else count, gaps
