"""Reports on one stream that are shown together: by way of choosing, by setting and by shuffle."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._textio import printable
from ._run import Run

_NAMES = {
    "learner": "learner",
    "no_exploration": "no exploration",
    "full_feedback": "full feedback",
    "best_fixed": "best fixed slate",
    "random": "random slate",
}


def shortened(name: object, most: int) -> str:
    """A user's name as one printable line. A long one loses its middle, since ends often differ."""
    text = str(name)
    text = printable(text if len(text) <= 2 * most else text[:most] + text[-most:])
    tail = (most - 3) // 3
    return text if len(text) <= most else f"{text[: most - 3 - tail]}...{text[-tail:]}"


@dataclass(frozen=True)
class Series:
    """One way of choosing, with one value of each swept option, and a report for each shuffle."""

    kind: str
    setting: dict[str, float]
    reports: list[Run] = field(default_factory=list)

    @property
    def kind_name(self) -> str:
        return _NAMES[self.kind]

    @property
    def name(self) -> str:
        """What tells it from the others in a legend."""
        setting = ", ".join(f"{name} {value:g}" for name, value in self.setting.items())
        return setting if setting and self.kind == "learner" else self.kind_name

    def summary(self) -> dict[str, Any]:
        """The mean figures, also `early` and `late`; and their `spread`, or None for one report."""
        whole = [report.to_dict() for report in self.reports]
        early = [report._tally.early() for report in self.reports]
        late = [report._tally.late() for report in self.reports]
        return _means(whole) | {"early": _means(early), "late": _means(late)} | _spread(whole)


def _means(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        name: first if first is None or name == "rounds" else float(np.mean(_column(runs, name)))
        for name, first in runs[0].items()
    }


def _spread(runs: list[dict[str, Any]]) -> dict[str, Any]:
    if len(runs) == 1:
        return {"spread": None}
    varying = [name for name, first in runs[0].items() if first is not None and name != "rounds"]
    return {"spread": {name: float(np.std(_column(runs, name), ddof=1)) for name in varying}}


def _column(runs: list[dict[str, Any]], name: str) -> list[float]:
    return [run[name] for run in runs]


@dataclass(frozen=True)
class Study:
    """`facts` are lines on the data and the learner. The first series is the one in focus."""

    title: str
    facts: list[str]
    series: list[Series]

    @property
    def first(self) -> Run:
        return self.series[0].reports[0]

    @property
    def swept(self) -> list[str]:
        """The options that take several values."""
        return list(self.series[0].setting)

    @property
    def learners(self) -> list[Series]:
        return [series for series in self.series if series.kind == self.series[0].kind]

    def by_label(self) -> tuple[np.ndarray[Any, Any], ...]:
        """The first series' label positions, most shown first, and their mean shows and clicks."""
        reports = self.series[0].reports
        shows = np.mean([report.shows for report in reports], axis=0)
        clicks = np.mean([report.clicks for report in reports], axis=0)
        order = np.argsort(-shows, kind="stable")
        return order, shows[order], clicks[order]
