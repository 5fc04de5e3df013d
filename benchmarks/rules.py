"""What business rules and propensities add to a select."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from shortlist import Learner

from ._common import table

SHELVES = list(range(20))


def fastest(calls: dict[str, Callable[[Any], object]], X: Any) -> dict[str, float]:
    """The least seconds for a row, over five passes that take turns."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(5):
        for name, call in calls.items():
            start = time.process_time()
            for x in X:
                call(x)
            best[name] = min(best[name], (time.process_time() - start) / len(X))
    return best


def teach(learner: Learner[int], features: int, rounds: int, appeal: Any) -> Any:
    """Plays some rounds, and gives further rows of the same kind."""
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(len(appeal), features)) / max(1, features) ** 0.5
    for x in rng.normal(size=(rounds, features)):
        shown = learner.select(x).labels
        learner.update(x, shown, rewards=rng.random(10) < expit(weights[shown] @ x + appeal[shown]))
    return rng.normal(size=(200, features))


def rules() -> Iterator[list[str]]:
    rng = np.random.default_rng(1)
    prices, shelves = rng.lognormal(3, 1, 10_000), rng.choice(SHELVES, 10_000)
    rows = {k: {"price": prices[k], "shelf": shelves[k], "sale": k % 2} for k in range(10_000)}
    schema = {"price": float, "shelf": SHELVES, "sale": [0, 1]}
    by_shelf = {"groups": "shelf", "max_per_group": 2}
    requests: dict[str, dict[str, Any]] = {
        "plain": {},
        "pin": {"pin": {0: 7}},
        "values": {"values": "price"},
        "groups": by_shelf,
        "few groups": {"groups": "sale", "max_per_group": 2},
        "all": {"pin": {0: 7}, "values": "price", **by_shelf},
    }
    # A shelf with a lead is far the best, so that its cap binds.
    for features, rounds, lead in [(32, 300, 2), (32, 20_000, 2), (32, 3000, 0), (2, 5000, 2)]:
        learner = Learner(rows, features, label_features=schema, size=10)
        X = teach(learner, features, rounds, lead * (shelves == 0) - 3)
        times = fastest({name: partial(learner.select, **it) for name, it in requests.items()}, X)
        plain = times.pop("plain")
        ratios = [f"{seconds / plain:.2f}" for seconds in times.values()]
        name = f"d {features}, {rounds:,} rounds{', one group far the best' * bool(lead)}"
        yield [name, f"{plain * 1e6:,.0f} µs", *ratios]


def by_drawing(learner: Learner[int], x: Any) -> Any:
    """The chance of each label at each position, from 10,000 samples."""
    widths = learner.widths(x).astype(np.float32)
    draws = np.random.default_rng(0).standard_normal((10_000, len(widths)), np.float32)
    losses = -learner.margins(x).astype(np.float32) - widths * (1 + draws) / 3
    best = np.argpartition(losses, 10)[:, :10]
    slates = np.take_along_axis(best, np.take_along_axis(losses, best, 1).argsort(), 1)
    return np.array([np.bincount(at, minlength=len(widths)) for at in slates.T]) / 10_000


def propensities() -> Iterator[list[str]]:
    for rounds in [100, 3000, 50_000]:
        learner = Learner(1000, 64, size=10)
        X = teach(learner, 64, rounds, np.random.default_rng(1).normal(-3, 1, 1000))
        sample = partial(learner.select, explore="sample", seed=1)
        times = fastest({"without": sample, "with": partial(sample, propensities=True)}, X[:50])
        numpy = fastest({"NumPy": partial(by_drawing, learner)}, X[:1])["NumPy"]
        cells = [f"{seconds * 1e6:,.0f} µs" for seconds in times.values()]
        yield [f"{rounds:,}", *cells, f"{numpy / times['with']:,.0f}"]


def main() -> None:
    print("A select among 10,000 labels, and its time with rules as a multiple of that.\n")
    table(["learner", "plain", "pin", "values", "20 groups", "2 groups", "all three"], rules())
    print("A sample at K 1,000, d 64, S 10, and how many times as long 10,000 draws take.\n")
    table(["rounds", "a sample", "with propensities", "NumPy's draws"], propensities())
