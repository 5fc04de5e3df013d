"""`simulate`: checks what the loop in the extension does not, and wraps its sums in a `Report`."""

import operator
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _input
from ._learner import Learner
from ._progress import Bar
from ._report import Report
from ._types import Explore, Groups, Matrix, Pins, Values

_WINDOWS = 100


def simulate(
    learner: Learner,
    X: Matrix,
    Y: Matrix,
    *,
    shuffle: int | None = None,
    delay: int = 0,
    probabilities: Matrix | None = None,
    progress: bool | Callable[[int], object] | None = None,
    explore: Explore = "optimistic",
    seed: int | None = None,
    full_feedback: bool = False,
    baselines: bool = False,
    epsilon: float = 0.0,
    pin: Pins[Any] | None = None,
    values: Values | None = None,
    groups: Groups | None = None,
    max_per_group: int | None = None,
) -> Report:
    """Replays fully labelled rows, telling the learner only about the labels that it shows.

    The learner is left trained. After a bad row or Ctrl-C, it keeps the rounds that it finished.

    Args:
        X: the rows, in any form that `select_many` takes.
        Y: rows × labels, 1 where a label is relevant and 0 elsewhere. It may be sparse.
        shuffle: a seed for ``numpy.random.default_rng(seed).permutation``, or None for X's order.
        delay: how many more slates are chosen before a round's feedback arrives.
        probabilities: the true chance of each label in each row, from which regret is computed.
        progress: True for a bar on standard error, False for none, None for one on a terminal; or
            a function, which is called now and then with the number of rounds played.
        explore, epsilon, seed, pin, values, groups, max_per_group: as for `select`.
        full_feedback: tell the learner about every label, to see what partial feedback costs.
        baselines: also score a random slate and the best fixed slate, in `Report.baselines`.

    >>> import shortlist
    >>> data = shortlist.datasets.synthetic(2000, 10, 4)
    >>> learner = shortlist.Learner(10, 4, size=2)
    >>> report = shortlist.simulate(learner, data.X, data.Y, baselines=True)
    >>> report.rounds, report.precision > report.baselines["best_fixed"].precision
    (2000, True)
    """
    if not isinstance(learner, Learner):
        raise TypeError(f"learner is of type {type(learner).__name__}: it must be a Learner")
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise TypeError(f"progress is {progress!r:.80}: it must be a bool, None or a function")
    for name, flag in [("full_feedback", full_feedback), ("baselines", baselines)]:
        if not isinstance(flag, bool | np.bool_):
            raise TypeError(f"{name} is {flag!r:.80}: it must be True or False")
    is_random = explore == "sample" or epsilon != 0
    if seed is None:
        seed = secrets.randbits(64) if is_random else 0
    elif not is_random:
        raise ValueError(
            f'seed has no effect with explore={explore!r}: it goes with "sample" or epsilon'
        )

    labels, Y = learner.labels, _input.by_label("Y", Y, learner)
    rounds = max(len(Y.indptr) - 1, 0) if isinstance(Y, _input.Sparse) else len(Y)
    options = {
        "order": _order(shuffle, rounds),
        "delay": delay,
        "probabilities": probabilities,
        "explore": explore,
        "seed": seed,
        "epsilon": epsilon,
        "pin": pin,
        "values": values,
        "groups": groups,
        "max_per_group": max_per_group,
        "full_feedback": full_feedback,
        "baselines": baselines,
        "windows": _WINDOWS,
    }
    with Bar(rounds, always=progress is True) as bar:
        tell = progress if callable(progress) else None if progress is False else bar
        sums = _core.replay(learner, X, Y, options, tell)
    return Report._of(sums, labels, probabilities is not None)


def _order(shuffle: Any, rounds: int) -> NDArray[np.int64] | None:
    if shuffle is None:
        return None
    if isinstance(shuffle, bool | np.bool_) or not hasattr(shuffle, "__index__"):
        raise TypeError(f"shuffle is {shuffle!r:.80}: it must be a seed, such as 0, or None")
    if shuffle < 0:
        raise ValueError(f"shuffle is {shuffle}: a seed must not be negative")
    order = np.random.default_rng(operator.index(shuffle)).permutation(rounds)
    return order.astype(np.int64, copy=False)
