"""Evaluations as cells and sentences, for the terminal and for the page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._textio import counted
from ._figures import Estimate, Figures

# A smaller share is in the table, but gets no sentence.
NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class Comparison:
    """Policies, by name, that were judged on one log."""

    title: str
    policies: Mapping[str, Figures]
    remarks: Sequence[str] = ()

    @property
    def first(self) -> Figures:
        return next(iter(self.policies.values()))

    @property
    def level(self) -> str:
        return f"{100 * self.first.confidence:g}%"

    def verdicts(self) -> list[list[str]]:
        """A row of headings, a row for the log, and one for each policy."""
        places, interval = _places(self.first), f"{self.level} interval"
        rows = [["", "clicks", interval, "lift", interval, "verdict"]]
        rows.append(["as logged", *_cells(self.first.logged, places), "", "", ""])
        for name, it in self.policies.items():
            rows.append(
                [name, *_cells(it.clicks, places), *_cells(it.lift, places, "+"), it.verdict]
            )
        return rows

    def grounds(self) -> list[list[str]]:
        places = _places(self.first)
        rows = [["", *self.first.estimates, "effective size", "max weight", "unsupported"]]
        for name, it in self.policies.items():
            values = [f"{each.value:.{places}f}" for each in it.estimates.values()]
            basis = [f"{it.effective_size:,.0f}", f"{it.max_weight:,.1f}", f"{it.unsupported:.1%}"]
            rows.append([name, *values, *basis])
        return rows

    def sentences(self) -> list[str]:
        """Each verdict in words, and what to do about it."""
        return [line for name, it in self.policies.items() for line in _sentences(name, it)]


CAPTION = (
    "Clicks are for each request, by the doubly robust estimator (dr). The lift is a policy's "
    "clicks less the log's. A model that was trained on this log looks better than it is."
)


def brief(it: Figures) -> str:
    places = _places(it)
    lift, interval = _cells(it.lift, places, "+")
    needed = "" if it.requests_needed is None else f"; it takes about {it.requests_needed:,}"
    return (
        f"on {counted(it.requests, 'request')}: {it.verdict}, {it.clicks.value:.{places}f} clicks "
        f"against {it.logged.value:.{places}f}, lift {lift} ({interval}){needed}"
    )


def overrun(name: str, share: float) -> str:
    return (
        f"{name} would have shown more labels than were logged in {share:.0%} of the requests; "
        "only the logged positions count"
    )


def _sentences(name: str, it: Figures) -> list[str]:
    if it.requests_needed is None:
        line = f"{name}: {it.verdict} than the logged policy"
        if it.logged.value > 0:
            least, most = sorted(abs(end) / it.logged.value for end in (it.lift.low, it.lift.high))
            way = "more" if it.verdict == "better" else "fewer"
            most = most if it.verdict == "better" else min(most, 1)
            line += f", with {least:.1%} to {most:.1%} {way} clicks"
    else:
        line = f"{name}: cannot tell. That would take roughly {it.requests_needed:,} requests"
    if it.unsupported < NOTABLE_SHARE:
        return [f"{line}."]
    return [
        f"{line}.",
        f"{name}: the log cannot speak for {it.unsupported:.0%} of its choices, and more requests "
        "help only if they can show those. Log with a larger epsilon, and with all its labels.",
    ]


def _places(it: Figures) -> int:
    """Enough decimal places for three digits of the logged clicks."""
    return max(3, 2 - math.floor(math.log10(it.logged.value or it.logged.high or 1)))


def _cells(estimate: Estimate, places: int, sign: str = "") -> list[str]:
    form = f"{sign}z.{places}f"
    return [f"{estimate.value:{form}}", f"{estimate.low:{form}} to {estimate.high:{form}}"]
