"""Resident memory, each case in a new process: it follows what was learned, and then stays flat."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import scipy.sparse

import shortlist
from shortlist import Hashed, Learner

from ._common import table
from ._play import all_shown, zipf_tokens

Lines = Iterator[tuple[str, str]]


def resident() -> float:
    """In MB."""
    return float(psutil.Process().memory_info().rss / 1e6)


def peak() -> float:
    import resource

    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def million_labels() -> Lines:
    rng, start = np.random.default_rng(0), time.perf_counter()
    learner = Learner(1_000_000, 64, size=10)
    yield ("building `Learner(1_000_000, 64, size=10)`", f"{time.perf_counter() - start:.2f} s")
    for x in rng.normal(size=(1000, 64)):
        learner.update(x, learner.select(x), rewards=rng.random(10) < 0.05)
    shown = np.count_nonzero(learner.shows)
    yield (f"its process after 1,000 rounds ({shown:,} labels shown)", f"{resident():.0f} MB")


def one_label() -> Lines:
    rng, learner = np.random.default_rng(0), Learner(20_000, 64, size=10)
    learner.calibrate(rng.normal(size=(100, 64)))
    before = resident()
    for shown in np.arange(20_000).reshape(-1, 10):
        learner.update(rng.normal(size=64), shown, clicked=[])
    each = 1e6 * (resident() - before) / 20_000
    yield "a shown label at d 64, narrow copy included", f"{each:,.0f} bytes"


def hashed() -> Lines:
    rng, learner = np.random.default_rng(0), Learner(100_000, Hashed(2**20), size=5)
    for tokens in islice(zipf_tokens(rng), 100_000):
        learner.update(tokens, learner.select(tokens), rewards=rng.random(5) < 0.05)
    what = "100,000 labels, `Hashed(2**20)`, after 100,000 rounds of 30 Zipf tokens"
    yield what, f"{resident():.0f} MB"
    with tempfile.TemporaryDirectory() as folder:
        learner.save(path := Path(folder, "model"))
        yield "its saved file", f"{path.stat().st_size / 1e6:.0f} MB"


def blocks() -> Lines:
    rng, learner = np.random.default_rng(0), all_shown(20_000, 8, 10)
    X = rng.normal(size=(50_000, 8))
    Y = scipy.sparse.csr_array(
        (np.ones(50_000), rng.integers(20_000, size=50_000), np.arange(50_001))
    )
    before = resident()
    learner.select_many(X)
    shortlist.simulate(learner, X, Y, progress=False)
    what = "the most that `select_many` and `simulate` add, on 50,000 rows and 20,000 labels"
    yield what, f"{peak() - before:.0f} MB"


def churn() -> Lines:
    rng = np.random.default_rng(0)
    for covariance in "full", "diagonal":
        learner = Learner([f"item {k}" for k in range(1000)], 8, size=10, covariance=covariance)
        sizes = []
        for first in range(0, 1_000_000, 100):
            new = [f"item {k}" for k in range(first + 1000, first + 1100)]
            learner.remove_labels([f"item {k}" for k in range(first, first + 100)])
            learner.add_labels(new)
            learner.update(rng.normal(size=8), new, clicked=new[:5])
            sizes.append(resident())
        what = f"growth while a million labels pass through, 1,000 at a time ({covariance})"
        yield what, f"{sizes[-1] - sizes[1000]:.1f} MB"


def ten_million_updates() -> Lines:
    """The direct solve sums h·zzᵀ, with each h taken from the margin after its step."""
    rng, d, chunk = np.random.default_rng(0), 8, 10_000
    # With no sharing, a width is that of the label's own covariance alone.
    learner = Learner(1, d, size=1, scaling="none", covariance="full", exploration=1, sharing=False)
    precision, sizes = np.eye(d + 1) / 4, []
    weights, mixing = rng.normal(size=d) / 3, rng.normal(size=(d, d)) / 3
    for _ in range(10_000_000 // chunk):
        X = rng.normal(size=(chunk, d)) @ mixing
        clicks, margins = rng.random(chunk) < 1 / (1 + np.exp(1 - X @ weights)), []
        for x, click in zip(X, clicks.tolist(), strict=True):
            learner.update(x, [0], rewards=[click])
            margins.append(learner.select(x, explore="none").scores[0])
        Z, p = np.c_[np.ones(chunk), X], 1 / (1 + np.exp(-np.array(margins)))
        precision += Z.T @ (Z * (p * (1 - p))[:, None])
        sizes.append(resident())
    yield "growth over ten million updates of one label", f"{sizes[-1] - sizes[10]:.1f} MB"
    X = rng.normal(size=(1000, d))
    Z = np.c_[np.ones(1000), X]
    direct = np.sqrt(np.sum(Z * np.linalg.solve(precision, Z.T).T, axis=1))
    error = np.abs(learner.widths(X)[:, 0] / direct - 1).max()
    yield "its widths against a direct solve, at worst", f"{error:.0e} of their size"


def collect(case: Callable[[], Lines]) -> list[tuple[str, str]]:
    return list(case())


def main() -> None:
    cases = [million_labels, one_label, hashed, blocks, churn, ten_million_updates]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        table(["what", "measured"], (line for lines in pool.imap(collect, cases) for line in lines))
