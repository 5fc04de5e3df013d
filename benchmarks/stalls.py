"""How long requests wait while another thread does maintenance, and the memory that it takes.

Each call is measured in a new process, on a model whose every label has been shown.
"""

import itertools
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shortlist import Learner, Ledger

from ._common import table
from .memory import peak, resident

LABELS, FEATURES, LABEL_FEATURES, SIZE = 30_000, 64, 8, 10
WARM_UP, WINDOW, BACKLOG = 256, 600.0, 100_000
# The seconds between a probe's calls.
PAUSE = 0.002

Call: TypeAlias = Callable[[], object]


class Service:
    """A learner, and a ledger over it whose requests settle nothing."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.rng, self.now = folder, np.random.default_rng(0), 0.0
        self.x = self.rng.standard_normal(FEATURES)
        self.learner = Learner(
            LABELS, **{"features": FEATURES, "size": SIZE} | BUILT_WITH.get(name, {})
        )
        if name not in DURING_WARM_UP:
            self.learner.calibrate(self.rows(WARM_UP))
        # One round short of the warm-up's last refit.
        for shown in np.array_split(self.rng.permutation(LABELS), WARM_UP - 1):
            self.learner.update(self.rows(1)[0], shown, rewards=self.rng.random(len(shown)) < 0.1)
        self.ledger = Ledger(self.learner, window=WINDOW, clock=lambda: self.now, settle_limit=0)
        self._ids = itertools.count()

    def rows(self, count: int) -> np.ndarray:
        return self.rng.standard_normal((count, FEATURES))

    def slates(self, count: int) -> np.ndarray:
        firsts = self.rng.integers(LABELS, size=(count, 1))
        return (firsts + np.arange(SIZE) * (LABELS // SIZE)) % LABELS

    def record(self, count: int) -> list[tuple[int, int]]:
        """Adds pending decisions, and gives the id and the first label of each."""
        decisions = [(next(self._ids), shown) for shown in self.slates(count).tolist()]
        for (id, shown), x in zip(decisions, self.rows(count), strict=True):
            self.ledger.record(x, shown, id=id)
        return [(id, shown[0]) for id, shown in decisions]

    def probes(self) -> list[Call]:
        clicks = itertools.cycle(self.record(5000))
        return [
            lambda: self.learner.select(self.x),
            lambda: self.ledger.select(self.x, id=next(self._ids)),
            lambda: self.ledger.click(*next(clicks)),
        ]


@contextmanager
def repeating(*calls: Call) -> Iterator[list[float]]:
    """Repeats each call on a thread of its own, and keeps the longest that each has waited.

    A wait runs from when the call was due, so that it includes any wait for the GIL.
    """
    stop, waits = threading.Event(), [0.0] * len(calls)

    def repeat(index: int) -> None:
        due = time.perf_counter()
        while True:
            calls[index]()
            end = time.perf_counter()
            waits[index], due = max(waits[index], end - due), end + PAUSE
            if stop.is_set():
                return
            time.sleep(PAUSE)

    with ThreadPoolExecutor(len(calls)) as pool:
        threads = [pool.submit(repeat, index) for index in range(len(calls))]
        try:
            yield waits
        finally:
            stop.set()
        for thread in threads:
            thread.result()


def update(service: Service) -> Call:
    return partial(service.learner.update, service.x, [0], clicked=[])


def beside_updates(service: Service, save: Callable[[Path], object]) -> Call:
    def call() -> None:
        with repeating(update(service)):
            save(service.folder / "saved")

    return call


def update_many(service: Service) -> Call:
    X, shown = service.rows(10_000), service.slates(10_000)
    rewards = service.rng.random(shown.shape) < 0.1
    return partial(service.learner.update_many, X, shown, rewards=rewards)


def update_full(service: Service) -> Call:
    Y = service.rng.random((5, LABELS)) < 0.1
    return partial(service.learner.update_full, service.rows(len(Y)), Y)


def settle(service: Service) -> Call:
    service.record(BACKLOG)
    # The decisions that the probes click on come later, and stay open.
    service.now = WINDOW / 2

    def call() -> None:
        service.now = WINDOW + 1
        if service.ledger.settle() < BACKLOG:
            raise RuntimeError("the requests settled some of the backlog themselves")

    return call


def set_label_rows(service: Service) -> Call:
    rows = service.rng.standard_normal((LABELS, LABEL_FEATURES))
    return partial(service.ledger.set_label_rows, range(LABELS), rows)


def metrics(service: Service) -> Call:
    service.record(10_000)
    service.ledger.settle(WINDOW)
    return lambda: [service.ledger.metrics() for _ in range(100)]


# For each, a function that prepares the call.
MAINTENANCE: dict[str, Callable[[Service], Call]] = {
    "none": lambda it: partial(time.sleep, 1),
    "`Learner.decay`": lambda it: partial(it.learner.decay, 0.98),
    "`Ledger.decay`": lambda it: partial(it.ledger.decay, 0.98),
    "`Learner.save`, beside updates": lambda it: beside_updates(it, it.learner.save),
    "`Ledger.save`, beside updates": lambda it: beside_updates(it, it.ledger.save),
    "`update_many`, 10,000 rows": update_many,
    "`update_full`, 5 rows": update_full,
    "`calibrate`": lambda it: partial(it.learner.calibrate, it.rows(1000)),
    "the warm-up's last refit": update,
    "`log_to`": lambda it: partial(it.ledger.log_to, it.folder / "log.jsonl"),
    f"`settle`, {BACKLOG:,} decisions": settle,
    "`add_features`, 8": lambda it: partial(it.ledger.add_features, 8),
    "`add_categories`, 8": lambda it: partial(it.ledger.add_categories, "kind", range(2, 10)),
    "`set_options`": lambda it: partial(it.ledger.set_options, exploration=0.3, window=2 * WINDOW),
    "`set_label_rows`, all": set_label_rows,
    "`metrics`, 100 times": metrics,
}
DURING_WARM_UP = {"`calibrate`", "the warm-up's last refit"}
BUILT_WITH: dict[str, dict[str, object]] = {
    # Rows come encoded, so the categories' columns hold numbers like the others.
    "`add_categories`, 8": {
        "features": {f"x{i}": float for i in range(2, FEATURES)} | {"kind": [0, 1]}
    },
    "`set_label_rows`, all": {
        "label_features": LABEL_FEATURES,
        "label_rows": np.random.default_rng(1).standard_normal((LABELS, LABEL_FEATURES)),
    },
}


def measure(name: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), name)
        call, probes = MAINTENANCE[name](service), service.probes()
        model, sizes, earlier_peak = service.learner.nbytes / 1e6, [resident()], peak()
        with repeating(*probes, lambda: sizes.append(resident())) as waits:
            time.sleep(0.05)
            start = time.perf_counter()
            call()
            seconds = time.perf_counter() - start
        service.ledger.log_to(None)
    # The system's own peak misses nothing, but says nothing if the preparation took more.
    most = max(*sizes, peak() if peak() > earlier_peak else 0)
    return [
        name,
        f"{seconds:.2f} s",
        *(f"{1e3 * wait:,.0f} ms" for wait in waits[: len(probes)]),
        f"{model:,.0f} MB",
        f"{1 + (most - sizes[0]) / model:.2f}×",
    ]


def main() -> None:
    print(f"K {LABELS:,}, d {FEATURES}, S {SIZE}. The longest wait of each kind of request.\n")
    requests = ["`Learner.select`", "`Ledger.select`", "`Ledger.click`"]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = (pool.submit(measure, name).result() for name in MAINTENANCE)
        table(["maintenance", "takes", *requests, "model", "peak memory ÷ model"], rows)
