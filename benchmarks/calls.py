"""shortlist against itself: chosen lengths, age, threads and filters."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from shortlist import Learner

from ._common import table
from ._play import ROUNDS, Run, all_shown, best_of_three, play, timed, world


def line(what: str, run: Run, against: str, baseline: Run) -> list[str]:
    def cell(run: Run) -> str:
        return f"{run.microseconds:.1f} µs" + (f"; {run.precision:.3f}" if run.rounds else "")

    ratio = run.microseconds / baseline.microseconds
    return [what, cell(run), against, cell(baseline), f"{ratio:.2f}"]


def lengths() -> Iterator[list[str]]:
    X, Y = world(1000, 64)

    def run(**options: Any) -> Run:
        return play(Learner(1000, 64, **options), X, Y)

    kinds = ["constant", "linear"]
    chosen = {kind: partial(run, miss_cost=0.8, max_size=10, position_costs=kind) for kind in kinds}
    runs = best_of_three({"fixed": partial(run, size=10), **chosen})
    for kind in kinds:
        yield line(f"a round at K 1,000, d 64, {kind} costs", runs[kind], "S 10", runs["fixed"])


def age() -> Iterator[list[str]]:
    X, Y = world(300, 32, 100_000 + ROUNDS)
    old = Learner(300, 32, size=10)
    play(old, X[:-ROUNDS], Y[:-ROUNDS])
    runs = best_of_three(
        {
            "new": lambda: play(Learner(300, 32, size=10), X[:ROUNDS], Y[:ROUNDS]),
            "old": lambda: play(copy(old), X[-ROUNDS:], Y[-ROUNDS:]),
        }
    )
    what = "a round at K 300, d 32, S 10, after 100,000"
    yield line(what, runs["old"], "the first 5,000", runs["new"])


def threads() -> Iterator[list[str]]:
    X, Y = world(1000, 64, ROUNDS + 10_000)
    learner = Learner(1000, 64, size=10)
    play(learner, X[:ROUNDS], Y[:ROUNDS])
    batch = X[ROUNDS:]
    calls = {
        "one": lambda: learner.select_many(batch, threads=1),
        "two": lambda: learner.select_many(batch, threads=2),
    }
    runs = best_of_three({name: partial(timed, call, len(batch)) for name, call in calls.items()})
    what = "a row of `select_many` at K 1,000, d 64, S 10, on two threads"
    yield line(what, runs["two"], "one thread", runs["one"])


def filters() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    rows = list(rng.normal(size=(ROUNDS, 32)))

    def select_among(learner: Learner, sets: list[list[int]]) -> None:
        for x, eligible in zip(rows, sets, strict=True):
            learner.select(x, eligible=eligible)

    contenders = {}
    for labels in 1000, 100_000:
        sets = [rng.choice(labels, 100, replace=False).tolist() for _ in rows]
        call = partial(select_among, all_shown(labels, 32, 10), sets)
        contenders[str(labels)] = partial(timed, call, len(rows))
    runs = best_of_three(contenders)
    what = "`select` among a new 100 of 100,000 shown labels, d 32"
    yield line(what, runs["100000"], "100 of 1,000", runs["1000"])


def main() -> None:
    lines = (line for part in (lengths, age, threads, filters) for line in part())
    table(["work", "time; precision", "against", "its time; precision", "ratio of times"], lines)
