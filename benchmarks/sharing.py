"""What the shared model costs, in time and in memory."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np

from shortlist import Learner

from ._baselines import scale
from ._catalogues import synthetic
from ._common import table
from ._item_baselines import VowpalWabbitItems
from ._play import ROUNDS, Run, best_of_three, play, timed
from .memory import peak, resident
from .race import works

# Vowpal Wabbit's round takes as long at any age, so a few are enough.
PEER_ROUNDS = 100


def with_features() -> Iterator[list[str]]:
    catalogue, rng = synthetic(1000, 32, 32), np.random.default_rng(0)
    users = rng.integers(len(catalogue.user_rows), size=ROUNDS)
    X, Y = catalogue.user_rows[users], rng.random((ROUNDS, 1000)) < catalogue.click_chances[users]

    def ours(**options: Any) -> Run:
        return play(Learner(1000, 32, size=10, **options), X, Y)

    def theirs() -> Run:
        rows = scale(catalogue.label_rows)
        peer = VowpalWabbitItems(list(range(1000)), 32, size=10, rate=0.1, label_rows=rows)
        rounds = list(zip(scale(X), Y, strict=True))[:PEER_ROUNDS]

        def serve() -> None:
            for x, y in rounds:
                shown = peer.select(x).labels
                peer.update(x, shown, y.take(shown))

        return timed(serve, len(rounds))

    runs = best_of_three(
        {
            "32 label features": partial(ours, label_features=32, label_rows=catalogue.label_rows),
            "no label features": ours,
            "Vowpal Wabbit, 32 label features": theirs,
        }
    )
    first = runs["32 label features"].microseconds
    for name, run in runs.items():
        yield [name, f"{run.microseconds:,.1f} µs", f"{run.microseconds / first:,.2f}"]


def without_features() -> Iterator[list[str]]:
    for work in works():
        if not work.paper:
            runs = best_of_three({"on": work.ours, "off": partial(work.ours, sharing=False)})
            on, off = runs["on"].microseconds, runs["off"].microseconds
            yield [work.name, f"{on:.1f} µs", f"{off:.1f} µs", f"{on / off:.2f}"]


def million_labels() -> list[list[str]]:
    rng, labels = np.random.default_rng(0), 1_000_000
    rows = rng.standard_normal((labels, 32), dtype=np.float32)
    start = time.perf_counter()
    learner = Learner(labels, 32, size=10, label_features=32, label_rows=rows)
    building = time.perf_counter() - start
    del rows
    for x in rng.standard_normal((1000, 32)):
        learner.update(x, learner.select(x), rewards=rng.random(10) < 0.05)
    held, most = resident(), peak()

    def select(filters: list[Any]) -> Run:
        requests = list(zip(rng.standard_normal((len(filters), 32)), filters, strict=True))
        return timed(lambda: [learner.select(x, eligible=ids) for x, ids in requests], len(filters))

    runs = best_of_three(
        {
            "all": lambda: select([None] * 50),
            "200 eligible": lambda: select(
                [rng.choice(labels, 200, replace=False).tolist() for _ in range(1000)]
            ),
        }
    )
    return [
        ["building it", f"{building:.1f} s"],
        ["its process after 1,000 rounds", f"{held:,.0f} MB"],
        ["the peak until then, with the caller's float32 rows", f"{most:,.0f} MB"],
        *([f"`select` among {name}", f"{run.microseconds:,.0f} µs"] for name, run in runs.items()),
    ]


def main() -> None:
    # A new process inherits its parent's peak, so this comes while the parent is small.
    print("## A million labels with 32 features, d 32, S 10\n")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        table(["what", "measured"], pool.submit(million_labels).result())
    print("## A round at K 1,000, d 32, S 10\n")
    table(["learner", "a round", "against the first"], with_features())
    print("## A round with no label features\n")
    table(["work", "default", "`sharing=False`", "ratio of times"], without_features())
