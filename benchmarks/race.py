"""shortlist against NumPy LinUCB, its diagonal form and Vowpal Wabbit, on the same rows.

Set SHORTLIST_PLOT to a file name to draw the ratios.
"""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import shortlist
from shortlist import Learner

from ._baselines import NumpyDiagonal, NumpyLinUCB, VowpalWabbit, scale, sparse_rows
from ._common import STREAMS, stream, table
from ._play import Run, best_of_three, play, play_peer, world

PEERS = {peer.__name__: peer for peer in (NumpyLinUCB, NumpyDiagonal, VowpalWabbit)}
# A peer's round does not get slower with age, so a slow one is stopped after this many seconds.
PATIENCE = {"NumpyLinUCB": math.inf, "NumpyDiagonal": 5.0, "VowpalWabbit": 3.0}


@dataclass(frozen=True)
class Work:
    name: str
    X: Any
    Y: Any
    size: int
    paper: dict[str, Any] = field(default_factory=dict)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.X, np.ndarray)

    def ours(self, **options: Any) -> Run:
        build = partial(Learner.paper, **self.paper) if self.paper else Learner
        learner = build(self.Y.shape[1], self.X.shape[1], size=self.size, **options)
        if not self.is_sparse:
            return play(learner, self.X, self.Y)
        report = shortlist.simulate(learner, self.X, self.Y, progress=False)
        return Run(1e6 * report.seconds / report.rounds, report.precision, report.rounds)

    def theirs(self) -> Iterator[tuple[str, Callable[[], Run]]]:
        """Peers are given rows that are already scaled, and in the form that each prefers."""
        scaled = scale(self.X.to_scipy() if self.is_sparse else self.X)
        dense, sparse = [] if self.is_sparse else list(scaled), sparse_rows(scaled)

        def run(name: str) -> Run:
            peer = PEERS[name](self.Y.shape[1], self.X.shape[1])
            rows = dense if name == "NumpyLinUCB" else sparse
            return play_peer(peer, rows, self.Y, self.size, PATIENCE[name])

        # Full inverses for the sparse streams would take gigabytes.
        return ((name, partial(run, name)) for name in list(PEERS)[self.is_sparse :])


def real(name: str) -> Iterator[Work]:
    if data := stream(name):
        order = np.random.default_rng(1).permutation(len(data.Y))
        yield Work(f"{name}, S {STREAMS[name]}", data.X[order], data.Y[order], STREAMS[name])


def works() -> Iterator[Work]:
    yield from real("yeast")
    yield from real("mediamill_2000")
    for labels, d, size in (20, 15, 3), (1000, 64, 10), (10_000, 32, 10):
        yield Work(f"K {labels:,}, d {d}, S {size}", *world(labels, d), size)
    paper = {"alpha": 0.25, "project": "shown", "scaling": "unit"}
    yield Work("paper's rule, K 1,000, d 64, S 10", *world(1000, 64), 10, paper)
    for name in "bibtex", "delicious", "goemotions":
        yield from real(name)


def cell(ours: Run, theirs: Run | None) -> str:
    if theirs is None:
        return ""
    ratio = f"{theirs.microseconds / ours.microseconds:,.1f}×"
    return f"{ratio}; {theirs.precision:.3f}{'†' if theirs.rounds < ours.rounds else ''}"


def draw(results: dict[str, dict[str, Run]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(["shortlist", *PEERS], "os^D", strict=True):
        times = [runs[name].microseconds if name in runs else math.nan for runs in results.values()]
        axes.scatter(times, list(results), marker=marker, label=name, zorder=2)
    axes.set(xscale="log", xlabel="microseconds a round (less is better)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    results = {}

    def race(work: Work) -> list[str]:
        runs = best_of_three({"shortlist": work.ours, **dict(work.theirs())})
        results[work.name], ours = runs, runs["shortlist"]
        against = (cell(ours, runs.get(name)) for name in PEERS)
        return [work.name, f"{ours.microseconds:.1f} µs; {ours.precision:.3f}", *against]

    table(["work", "shortlist: a round; precision", *PEERS], map(race, list(works())))
    print(
        "For a peer: how many times as long a round takes; its precision († over its first rounds)."
    )
    if path := os.environ.get("SHORTLIST_PLOT"):
        draw(results, path)
