"""The main speeds in one table, each against a baseline in the same run.

Set SHORTLIST_CASES to some of rounds, ties, tokens, batches and tables to run only those.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from shortlist import Hashed, Learner

from ._common import table
from ._play import ROUNDS, Run, best_of_three, play, timed, world, zipf_tokens
from .race import works

Lines = Iterator[list[str]]


def compare(
    what: str, ours: Callable[[], Run], against: str, theirs: Callable[[], Run]
) -> list[str]:
    runs = best_of_three({"ours": ours, "theirs": theirs})
    return line(what, runs["ours"].microseconds, against, runs["theirs"].microseconds)


def line(what: str, ours: float, against: str, theirs: float) -> list[str]:
    return [what, f"{ours:,.1f} µs", against, f"{theirs:,.1f} µs", f"{theirs / ours:.2f}×"]


def each(call: Callable[[Any], object], rows: Any) -> Callable[[], Run]:
    return partial(timed, lambda: [call(x) for x in rows], len(rows))


def rounds() -> Lines:
    for work in works():
        if work.paper:
            return
        peer, run = next(work.theirs())
        yield compare(f"a round of {work.name}", work.ours, peer, run)


def ties() -> Lines:
    """Labels that were never relevant in `update_full` are all in one state."""
    rng = np.random.default_rng(0)
    X, rows = rng.normal(size=(40, 32)), list(rng.normal(size=(300, 32)))

    def select(rate: float, covariance: Any) -> Callable[[], Run]:
        learner = Learner(5000, 32, size=10, covariance=covariance)
        learner.calibrate(X)
        learner.update_full(X, rng.random((len(X), 5000)) < rate)
        return each(learner.select, rows)

    for kind in "full", "diagonal":
        what = f"`select` among 5,000 labels, nearly all in one state, d 32, {kind}"
        yield compare(what, select(2e-5, kind), "distinct labels", select(0.3, kind))


def tokens() -> Lines:
    rng, learner = np.random.default_rng(0), Learner(100_000, Hashed(2**20), size=5)
    stream, spent, blocks = zipf_tokens(rng), 0.0, 100

    def one(x: list[str]) -> None:
        learner.update(x, learner.select(x), rewards=rng.random(5) < 0.05)

    for _ in range(blocks):
        spent += each(one, list(islice(stream, 1000)))().microseconds
    scoring = best_of_three({"all": each(learner.margins, list(islice(stream, 10)))})["all"]
    what = "a round of 100,000 labels, `Hashed(2**20)`, 30 Zipf tokens, over 100,000 rounds"
    yield line(what, spent / blocks, "`margins` of every label, at the end", scoring.microseconds)


def batches() -> Lines:
    X, Y = world(1000, 64, ROUNDS + 10_000)
    learner = Learner(1000, 64, size=10)
    play(learner, X[:ROUNDS], Y[:ROUNDS])
    batch = X[ROUNDS:]
    many = partial(timed, lambda: learner.select_many(batch, threads=1), len(batch))
    loop = each(learner.select, list(batch))
    yield compare("a row of `select_many`, K 1,000, d 64, S 10", many, "`select` in a loop", loop)


def tables() -> Lines:
    import narwhals
    import pandas as pd

    names = [f"c{i}" for i in range(20)]
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(1, 20)), columns=names)
    mixed = numbers.assign(c0="north", c1="south", c2=3, c3=True)
    schema: dict[str, Any] = dict.fromkeys(names, float)
    schema["c0"] = schema["c1"] = ["north", "south"]

    def by_column(frame: Any) -> list[Any]:
        columns = narwhals.from_native(frame, eager_only=True).iter_columns()
        return [(column.dtype, column.null_count(), column.to_numpy()) for column in columns]

    for kind, features, frame in ("numbers", names, numbers), ("mixed types", schema, mixed):
        what = f"`select_many` on a pandas table of one row, 20 columns of {kind}"
        select = each(Learner(20, features, size=3).select_many, [frame] * 200)
        yield compare(what, select, "reading it column by column", each(by_column, [frame] * 50))


def main() -> None:
    cases = {case.__name__: case for case in (rounds, ties, tokens, batches, tables)}
    chosen = os.environ.get("SHORTLIST_CASES", "").replace(",", " ").split() or list(cases)
    if not set(chosen) <= set(cases):
        raise SystemExit(f"SHORTLIST_CASES is {chosen}: choose from {', '.join(cases)}")
    lines = (line for name in chosen for line in cases[name]())
    table(["work", "time", "against", "its time", "times as fast"], lines)
