"""Where the time goes: latency, exact widths, bytes read, growth, and SIMD levels."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from shortlist import Learner, _core

from ._common import STREAMS, stream, table
from ._play import ROUNDS, Run, best_of_three, play, timed, world


def works() -> Iterator[tuple[str, Any, Any, int]]:
    for name in "yeast", "mediamill_2000":
        if data := stream(name):
            order = np.random.default_rng(1).permutation(len(data.Y))
            yield name, data.X[order], data.Y[order], STREAMS[name]
    for labels, d, size in (20, 15, 3), (1000, 64, 10), (10_000, 32, 10):
        yield f"K {labels:,}, d {d}", *world(labels, d), size


def bandwidth(megabytes: int) -> float:
    """The GB/s at which one thread reads an array of this size."""
    values = np.ones(megabytes * 2**17)
    passes = max(3, 1000 // megabytes)
    read = partial(timed, lambda: [values @ values for _ in range(passes)], passes)
    return values.nbytes / best_of_three({"read": read})["read"].microseconds / 1e3


def dissect(name: str, X: Any, Y: Any, size: int) -> list[str]:
    """Times each `select` of a run, and counts the work of each in a second, equal run."""
    nanoseconds, efforts = [], []
    for counting in False, True:
        learner = Learner(Y.shape[1], X.shape[1], size=size)
        for x, y in zip(X, Y, strict=True):
            if counting:
                efforts.append(learner._effort(x))
            start = time.perf_counter_ns()
            slate = learner.select(x)
            nanoseconds.append(time.perf_counter_ns() - start)
            learner.update(x, slate, rewards=y.take(slate.labels))
    micros = np.array(nanoseconds[: len(X)]) / 1e3
    exact, abandoned, read = np.mean(efforts, axis=0)
    return [
        name,
        *(f"{value:.1f} µs" for value in np.percentile(micros, [50, 99])),
        f"{exact / Y.shape[1]:.2%}",
        f"{abandoned / Y.shape[1]:.2%}",
        f"{read / 1e3:,.0f} kB",
        f"{read / micros.mean() / 1e3:.0f} GB/s",
    ]


def growth() -> Iterator[list[str]]:
    shapes = {
        "K 1,000, d 16, 5,000 rounds": (1000, 16, ROUNDS),
        "ten times the labels": (10_000, 16, ROUNDS),
        "ten times the features": (1000, 160, ROUNDS),
        "ten times the rounds": (1000, 16, 10 * ROUNDS),
    }

    def run(X: Any, Y: Any) -> Run:
        return play(Learner(Y.shape[1], X.shape[1], size=10), X, Y)

    runs = best_of_three({name: partial(run, *world(*shape)) for name, shape in shapes.items()})
    base = next(iter(runs.values())).microseconds
    for name, best in runs.items():
        yield [name, f"{best.microseconds:.1f} µs", f"{best.microseconds / base:.2f}×"]


def by_level(name: str, X: Any, Y: Any, size: int) -> list[str]:
    def run(level: str) -> Run:
        learner = Learner(Y.shape[1], X.shape[1], size=size)
        learner._use_simd(level)
        return play(learner, X, Y)

    runs = best_of_three({level: partial(run, level) for level in _core.simd_levels()})
    return [
        name,
        *(f"{runs['scalar'].microseconds / run.microseconds:.1f}×" for run in runs.values()),
    ]


def main() -> None:
    cases = list(works())
    header = ["work", "p50", "p99", "exact widths", "given up part-way", "read", "read at"]
    table(header, (dissect(*case) for case in cases))
    cached, uncached = bandwidth(8), bandwidth(1000)
    print(f"One thread reads {cached:.0f} GB/s of 8 MB, and {uncached:.0f} GB/s of 1 GB.\n")
    table(["work, S 10", "a round", "against the first"], growth())
    table(["work", *_core.simd_levels()], (by_level(*case) for case in cases))
