"""The worlds and the loops that the speed benchmarks share."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist import Learner, datasets

from ._baselines import Baseline

ROUNDS = 5000


@dataclass(frozen=True)
class Run:
    """The time of one round or call, and the precision over the rounds that were played."""

    microseconds: float
    precision: float = math.nan
    rounds: int = 0


def world(labels: int, features: int, rows: int = ROUNDS) -> tuple[Any, Any]:
    """Standard normal rows, and logistic labels that are each relevant about 8% of the time."""
    data = datasets.synthetic(
        rows, labels, features, spread=1.5, intercept_mean=-3.5, intercept_sd=1
    )
    return data.X, data.Y


def zipf_tokens(rng: np.random.Generator) -> Iterator[list[str]]:
    """Rows of 30 tokens out of a million, the r-th of which has a chance in proportion to 1/r."""
    chances = np.cumsum(1 / np.arange(1, 2**20 + 1))
    while True:
        yield [f"t{rank}" for rank in np.searchsorted(chances, rng.random(30) * chances[-1])]


def play(learner: Learner, X: Any, Y: Any) -> Run:
    """A `select` and an `update` from Python for each row."""
    rows, relevance = list(X), list(Y)
    clicks, shows = learner.clicks.sum(), learner.shows.sum()
    start = time.perf_counter()
    for x, y in zip(rows, relevance, strict=True):
        slate = learner.select(x)
        learner.update(x, slate, rewards=y.take(slate.labels))
    seconds = time.perf_counter() - start
    precision = (learner.clicks.sum() - clicks) / max(1, learner.shows.sum() - shows)
    return Run(1e6 * seconds / len(rows), precision, len(rows))


def play_peer(
    peer: Baseline, rows: Sequence[Any], Y: Any, size: int, patience: float = math.inf
) -> Run:
    """The same loop for a peer, which is stopped after `patience` seconds."""
    relevance, seen = list(Y.view(np.int8)), []
    start = time.perf_counter()
    for x, y in zip(rows, relevance, strict=True):
        shown = peer.select(x, size)
        clicked = y.take(shown)
        peer.update(shown, clicked)
        seen.append(clicked)
        if not len(seen) % 16 and time.perf_counter() - start > patience:
            break
    seconds = time.perf_counter() - start
    return Run(1e6 * seconds / len(seen), float(np.mean(seen)), len(seen))


def timed(call: Callable[[], object], count: int) -> Run:
    """The time of each of the `count` things that a call does."""
    start = time.perf_counter()
    call()
    return Run(1e6 * (time.perf_counter() - start) / count)


def best_of_three(contenders: Mapping[str, Callable[[], Run]]) -> dict[str, Run]:
    """Each contender's quickest run, the contenders taking turns."""
    heats = [{name: run() for name, run in contenders.items()} for _ in range(3)]
    return {
        name: min((heat[name] for heat in heats), key=lambda run: run.microseconds)
        for name in contenders
    }


def all_shown(labels: int, features: int, size: int) -> Learner:
    """A learner, past its warm-up, whose every label has been shown four times."""
    rng = np.random.default_rng(0)
    learner = Learner(labels, features, size=size)
    learner.calibrate(rng.normal(size=(1000, features)))
    for _ in range(4):
        shown = rng.permutation(labels).reshape(-1, 10)
        X = rng.normal(size=(len(shown), features))
        learner.update_many(X, shown, rewards=rng.random(shown.shape) < 0.08)
    return learner
