"""Two shards on two Ray nodes of this machine, against one `Learner` on one thread."""

import contextlib
import os
import secrets
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import ray
from ray.cluster_utils import Cluster

from benchmarks._common import table
from shortlist import Learner
from shortlist.distributed import ShardedLearner
from shortlist.distributed._session import LOCAL_NODE, loopback_only

LABELS, FEATURES, SIZE, BATCH = 100_000, 32, 10, 1_000


@contextlib.contextmanager
def two_nodes() -> Iterator[str]:
    """A private cluster on loopback, and a folder that both of its nodes can reach."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, loopback_only():
        os.environ |= {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(**LOCAL_NODE)
            ray.init(address=cluster.address, logging_level="error", log_to_driver=False)
            yield folder
        finally:
            ray.shutdown()
            cluster.shutdown()


def trained(shows: int, rng: np.random.Generator) -> Learner:
    """A learner that has shown every label so many times, with clicks from a logistic model."""
    learner = Learner(LABELS, FEATURES, size=SIZE)
    learner.calibrate(rng.normal(size=(BATCH, FEATURES)))
    truth = rng.normal(size=(LABELS, FEATURES)) * 2 / FEATURES**0.5
    for _ in range(shows):
        X, shown = rng.normal(size=(BATCH, FEATURES)), rng.permutation(LABELS).reshape(BATCH, -1)
        margins = np.einsum("nd,nsd->ns", X, truth[shown]) - 2
        learner.update_many(X, shown, rewards=rng.logistic(size=shown.shape) < margins)
    return learner


def seconds(call: Callable[[], object], times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        call()
    return (time.perf_counter() - start) / times


def race(name: str, one: Callable[[], object], two: Callable[[], object], times: int) -> list[str]:
    """Medians of turns that alternate, so that a change in the machine's load falls on both."""
    one(), two()
    turns = [(seconds(one, times), seconds(two, times)) for _ in range(15)]
    single, sharded = map(statistics.median, zip(*turns, strict=True))
    return [name, *(f"{t * 1e3:,.3f} ms" for t in (single, sharded)), f"{single / sharded:.3g}×"]


def compare(single: Learner, sharded: ShardedLearner, X: np.ndarray) -> Iterator[list[str]]:
    slates = single.select_many(X)
    if sharded.select_many(X) != slates:
        raise AssertionError("the two learners' slates differ")
    clicked = [ids[:1] for ids in slates.labels]
    yield race(
        "`select_many`, 1,000 rows, against two threads",
        lambda: single.select_many(X, threads=2),
        lambda: sharded.select_many(X),
        times=1,
    )
    for name, call, times in [
        ("`select_many`, 1,000 rows", lambda it: it.select_many(X, threads=1), 1),
        ("`select_many`, 32 rows", lambda it: it.select_many(X[:32], threads=1), 3),
        ("`select`, one row", lambda it: it.select(X[0]), 30),
        ("`update_many`, 1,000 rows", lambda it: it.update_many(X, slates, clicked=clicked), 1),
        ("`update`, one row", lambda it: it.update(X[0], slates[0], clicked=clicked[0]), 30),
    ]:
        yield race(name, partial(call, single), partial(call, sharded), times)


def recovery(sharded: ShardedLearner, x: np.ndarray) -> float:
    [(_, process), _] = sharded._driver.group.call_all("location")
    os.kill(process, signal.SIGKILL)
    # Ray prints its own account of the death.
    with contextlib.redirect_stdout(sys.stderr):
        return seconds(lambda: sharded.select(x))


def main() -> None:
    rng = np.random.default_rng(0)
    with two_nodes() as folder:
        for shows in (1, 20):
            single, X = trained(shows, rng), rng.normal(size=(BATCH, FEATURES))
            checkpoints = os.path.join(folder, f"checkpoints-{shows}")
            with ShardedLearner.from_learner(
                single, shards=2, checkpoint_dir=checkpoints
            ) as sharded:
                nodes = {node for node, _ in sharded._driver.group.call_all("location")}
                print(
                    f"K {LABELS:,}, d {FEATURES}, S {SIZE}, shows of each label: {shows}; "
                    f"2 shards on {len(nodes)} nodes, {os.cpu_count()} cores in all.\n"
                )
                sizes = [single.nbytes, *sharded.shard_nbytes, sharded._driver.core.nbytes]
                table(["call", "one `Learner`", "two shards", "speed"], compare(single, sharded, X))
                waits = [seconds(sharded.checkpoint), recovery(sharded, X[0])]
                table(
                    ["one `Learner`", "shard 0", "shard 1", "driver", "checkpoint", "recovery"],
                    [[*(f"{n / 1e6:,.0f} MB" for n in sizes), *(f"{t:.1f} s" for t in waits)]],
                )
