"""`evaluate`. The readers are imported only when it is called."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

from .._types import Explore
from ._result import Evaluation
from ._settings import Policy, Settings


def evaluate(
    policy: Policy,
    log: Any,
    *,
    explore: Explore = "none",
    epsilon: float = 0.0,
    examination: Iterable[float] | None = None,
    learn: bool = False,
    confidence: float = 0.95,
    progress: bool | Callable[[int], object] | None = None,
    **reading: Any,
) -> Evaluation:
    """Estimates the clicks that a policy would have earned on a log's requests, against the log's.

    The log must have explored, and must hold propensities. The policy must not have been trained on
    it. `docs/evaluation.md` has the details.

    Args:
        policy: a learner or its path, which is not changed; or a function from a request's row and
            its eligible ids to a slate.
        log: the path of a ledger's log, or a table of impressions as a path or a data frame.
        explore, epsilon: how the policy would explore, as for `select`.
        examination: the chance that each position is looked at. If the log's exposures were
            computed with it, a label counts at any position, which narrows the intervals.
        learn: let a copy of the learner learn from each request, after being scored on it.
        confidence: the chance that an interval holds the truth.
        progress: True for a bar on standard error, False for none, None for one on a terminal; or
            a function, which is called now and then with the number of requests read.
        reading: how to read the log, named as the flags of `shortlist train` are: `items`,
            `request`, `label`, `position`, `click`, `propensity`, `features` and so on.

    >>> import math, shortlist
    >>> learner = shortlist.Learner(["news", "sport"], 0, size=1)
    >>> ledger = shortlist.Ledger(learner, log="clicks.jsonl")
    >>> for id in range(200):
    ...     slate = ledger.select([], id=id, epsilon=1, seed=id, propensities=True)
    ...     _ = ledger.click(id, "sport")
    >>> ledger.settle(math.inf)
    200
    >>> result = shortlist.evaluate(lambda row, eligible: ["sport"], "clicks.jsonl")
    >>> result.verdict, round(result.clicks.value, 1), round(result.logged.value, 1)
    ('better', 1.0, 0.5)
    """
    from .._logs import LogOptions, messages_for
    from ._run import judge_all

    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise TypeError(f"progress is {progress!r:.80}: it must be a bool, None or a function")
    settings = Settings.checked(explore, epsilon, examination, learn, confidence)
    options, messages = LogOptions.of(reading), messages_for(log, in_python=True)
    results = judge_all({"the policy": policy}, log, options, settings, messages, progress)
    for line in dict.fromkeys(messages.warnings):
        warnings.warn(line, stacklevel=2)
    return results["the policy"]
