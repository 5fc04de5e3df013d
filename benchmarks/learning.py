"""How well the default rule learns: on public data, and where a bandit tends to go wrong."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shortlist import Learner, datasets, simulate
from shortlist._types import Explore

from ._common import STREAMS, stream, table

Rows = Iterator[list[object]]

SHUFFLES = range(1, 11)


def precisions(data: datasets.Dataset, size: int, delay: int = 0) -> NDArray[np.float64]:
    learners = (Learner(data.Y.shape[1], data.X.shape[1], size=size) for _ in SHUFFLES)
    return np.array(
        [
            simulate(learner, data.X, data.Y, shuffle=seed, delay=delay, progress=False).precision
            for seed, learner in zip(SHUFFLES, learners, strict=True)
        ]
    )


def label_rates(data: datasets.Dataset) -> NDArray[np.float64]:
    Y = data.Y if isinstance(data.Y, np.ndarray) else data.Y.to_scipy()
    return np.asarray(Y.mean(axis=0), dtype=np.float64).ravel()


def public_streams() -> Rows:
    for name, size in STREAMS.items():
        if (data := stream(name)) is not None:
            runs, rates = precisions(data, size), np.sort(label_rates(data))
            figures = [rates.mean(), rates[-size:].mean(), runs.mean(), runs.std(ddof=1)]
            yield [name, size, *(f"{figure:.3f}" for figure in figures)]


def late_feedback() -> Rows:
    if (data := stream("delicious")) is not None:
        for delay in (100, 1000):
            runs = precisions(data, STREAMS["delicious"], delay)
            yield [f"{delay:,}", f"{runs.mean():.3f}", f"{runs.min():.3f}"]


def click_rates(rng: np.random.Generator) -> NDArray[np.float64]:
    """20 labels' chances of a click, σ(N(−1.5, 0.5²))."""
    return np.asarray(1 / (1 + np.exp(-rng.normal(-1.5, 0.5, 20))))


def share_in_batches(seed: int, explore: Explore, batches: int) -> float:
    """The expected clicks, as a share of the best label's, with feedback after each 1,000 rows."""
    rng = np.random.default_rng(seed)
    rates, learner, X = click_rates(rng), Learner(20, 0, size=1), np.empty((1000, 0))
    for batch in range(batches):
        draw = seed * batches + batch if explore == "sample" else None
        slates = learner.select_many(X, explore=explore, seed=draw, threads=1)
        learner.update_many(X, slates, rewards=rng.random((1000, 1)) < rates[slates.indices])
    return float(learner.shows @ rates / learner.rounds / rates.max())


def batched_feedback() -> Rows:
    ways: tuple[Explore, ...] = ("optimistic", "sample")
    for batches in (10, 30, 100):
        optimism, sampling = (
            np.array([share_in_batches(seed, explore, batches) for seed in range(24)])
            for explore in ways
        )
        wins = f"{np.sum(sampling > optimism)} of 24"
        yield [batches, f"{optimism.mean():.1%}", f"{sampling.mean():.1%}", wins]


def long_runs() -> Rows:
    rounds, shares = 300_000, []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        rates = click_rates(rng)
        X, Y = np.empty((rounds, 0)), rng.random((rounds, 20)) < rates
        report = simulate(Learner(20, 0, size=1), X, Y, progress=False)
        shares.append(report.shows @ rates / rounds / rates.max())
    yield [f"{np.mean(shares):.1%}", f"{min(shares):.1%}"]


def precision_after_drift(seed: int, keep: float) -> list[float]:
    """Precision in stretches of 500 rounds. Every label's weights are drawn anew halfway."""
    learner, stretches = Learner(20, 8, size=3), []
    for world in (2 * seed, 2 * seed + 1):
        data = datasets.synthetic(20_000, 20, 8, seed=world)
        for start in range(0, 20_000, 500):
            X, Y = data.X[start : start + 500], data.Y[start : start + 500]
            stretches.append(simulate(learner, X, Y, progress=False).precision)
            learner.decay(keep)
    return stretches


def drift() -> Rows:
    for keep in (1.0, 0.9, 0.7):
        curve = np.mean([precision_after_drift(seed, keep) for seed in range(10)], axis=0)
        yield [keep, *(f"{curve[at : at + 4].mean():.3f}" for at in (36, 40, 48, 76))]


def idle_feature() -> Rows:
    """The third feature is 0 in every round, and each round is followed by a decay."""
    for covariance in ("full", "diagonal"):
        rng = np.random.default_rng(0)
        learner = Learner(4, 3, size=4, scaling="none", covariance=covariance)
        probes = np.vstack([[0, 0, 1], [0, 0, 1000], rng.normal(size=(100, 3))])
        prior, widest = learner.widths(probes), 0.0
        for done, x in enumerate(rng.normal(size=(100_000, 3)) * [1, 1, 0], start=1):
            learner.update(x, range(4), rewards=rng.random(4) < 0.3)
            learner.decay(0.99)
            if done % 100 == 0:
                # Every label is shown in every round, so none is boosted. A NaN is passed on.
                widest = np.maximum(widest, np.max(learner.widths(probes) / prior))
        yield [covariance, f"{widest:.7f}"]


def position_bias() -> Rows:
    looks = [1.0, 0.6, 0.3]
    for examination in (None, looks):
        runs = []
        for seed in range(10):
            data = datasets.synthetic(41_000, 10, 4, seed=seed)
            assert data.probabilities is not None
            rng = np.random.default_rng(seed)
            learner = Learner(10, 4, size=3, examination=examination)
            for start in range(0, 40_000, 50):
                X, Y = data.X[start : start + 50], data.Y[start : start + 50]
                slates = learner.select_many(X, threads=1)
                relevant = np.take_along_axis(np.asarray(Y), slates.indices, 1)
                clicks = relevant * (rng.random((50, 3)) < looks)
                learner.update_many(X, slates, rewards=clicks)
            X, truth = data.X[40_000:], data.probabilities[40_000:]
            errors = learner.predict_proba(X) - truth
            runs.append(np.take_along_axis(errors, learner.select_many(X).indices, 1))
        biases = (f"{bias:+z.3f}" for bias in np.mean(runs, axis=(0, 1)))
        yield [examination, *biases, f"{np.abs(runs).mean():.3f}"]


def main() -> None:
    print("## Precision on public streams\n")
    header = ["stream", "size", "random", "best fixed", "shortlist", "sd"]
    table(header, public_streams())
    print("## Late feedback on delicious\n")
    table(["delay", "precision", "worst shuffle"], late_feedback())
    print("## Share of the best possible clicks, with feedback in batches of 1,000\n")
    table(["batches", "optimistic", "sample", "sampling wins"], batched_feedback())
    print("## Share of the best possible clicks over 300,000 rounds\n")
    table(["mean of 24 runs", "worst run"], long_runs())
    print("## Precision around a change of every weight\n")
    after = [f"{first:,} to {first + 2000:,} after" for first in (0, 4000, 18_000)]
    table(["keep", "last 2,000 before", *after], drift())
    print("## 100,000 decays with an idle feature\n")
    table(["covariance", "greatest width ÷ prior width"], idle_feature())
    print("## Estimate less true chance, under position bias\n")
    header = ["examination", "position 1", "position 2", "position 3", "mean absolute error"]
    table(header, position_bias())
