"""One pass over a log for any number of policies, and what the user is told of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isclose
from typing import Any

from .._learner import Learner
from .._logs import LedgerLog, LogOptions, Request, open_log
from .._progress import Bar
from .._textio import Messages, counted
from ._figures import Estimate
from ._judges import FunctionJudge, Judge, LearnerJudge
from ._result import Evaluation
from ._settings import Policy, Settings
from ._words import NOTABLE_SHARE, overrun

_PROGRESS_STEP = 256
_HOW_TO_LOG = "serve with select(x, epsilon=0.05, propensities=True)"


@dataclass
class _Counts:
    requests: int = 0
    clicks: float = 0.0
    with_propensities: int = 0
    without_propensities: int = 0
    with_rules: int = 0
    has_explored: bool = False

    def add(self, request: Request) -> None:
        self.requests += 1
        self.clicks += sum(request.rewards)
        self.with_rules += request.has_rules
        if request.propensities:
            self.with_propensities += 1
            self.has_explored = self.has_explored or min(request.propensities) < 1 - 1e-9
        elif request.shown:
            self.without_propensities += 1


def judge_all(
    policies: Mapping[str, Policy],
    source: Any,
    options: LogOptions,
    settings: Settings,
    messages: Messages,
    progress: bool | Callable[[int], object] | None = None,
) -> dict[str, Evaluation]:
    """An evaluation for each name. The policies are not changed."""
    own = {name: settings.own(policy) for name, policy in policies.items()}
    learners = {name: each for name, each in own.items() if isinstance(each, Learner)}
    taught = {name: (each.rounds, each.clicks.sum()) for name, each in learners.items()}
    counts, has_items = _Counts(), options.items is not None
    with (
        open_log(source, options, messages, list(learners.values()), judging=True) as log,
        Bar(log.length, " requests", always=progress is True) as bar,
    ):
        tell = progress if callable(progress) else None if progress is False else bar
        judges: dict[str, Judge] = {
            name: LearnerJudge(name, each, log, settings, messages, has_items=has_items)
            if isinstance(each, Learner)
            else FunctionJudge(each, log, settings, messages)
            for name, each in own.items()
        }
        for requests in zip(*(judge.run() for judge in judges.values()), strict=True):
            counts.add(requests[0])
            if tell is not None and counts.requests % _PROGRESS_STEP == 0:
                tell(counts.requests)
        if tell is not None:
            tell(counts.requests)

    _check(counts, messages, is_ledger=isinstance(log, LedgerLog))
    if settings.examination is not None and not any(each.pooled for each in judges.values()):
        messages.note(
            "the log has no exposures for this examination, so a label counts only at the position "
            "at which it was logged"
        )
    for name, (rounds, clicks) in taught.items():
        if rounds == counts.requests and clicks > 0 and isclose(clicks, counts.clicks):
            messages.warn(
                f"{name} has learned as many requests and clicks as this log holds; if it was "
                "trained on it, it looks better than it is, so evaluate it on a later log"
            )
    summaries = {name: judge.evaluator.summary() for name, judge in judges.items()}
    for name, summary in summaries.items():
        _remark(name, summary, messages)
    return {name: evaluation(each, settings.confidence) for name, each in summaries.items()}


def evaluation(summary: Mapping[str, Any], confidence: float) -> Evaluation:
    """From the `summary` of an `Evaluator`."""
    estimates = {name: Estimate(*summary[name]) for name in ("ips", "snips", "dr")}
    lift, needed = Estimate(*summary["lift"]), summary["requests_needed"]
    return Evaluation(
        verdict="better" if lift.low > 0 else "worse" if lift.high < 0 else "cannot tell",
        clicks=estimates["dr"],
        logged=Estimate(*summary["logged"]),
        lift=lift,
        estimates=estimates,
        confidence=confidence,
        requests=summary["requests"],
        effective_size=summary["effective_size"],
        max_weight=summary["max_weight"],
        unsupported=summary["unsupported"],
        requests_needed=None if needed is None else int(needed),
    )


def _check(counts: _Counts, messages: Messages, *, is_ledger: bool) -> None:
    if not counts.with_propensities + counts.without_propensities:
        raise messages.error(
            "it has no request that was shown a label; a ledger logs each only when it settles"
        )
    if not counts.with_propensities:
        cure = (
            "which makes a ledger log them"
            if is_ledger
            else "and log slate.propensities in a column; if it has one, name it with --propensity"
        )
        raise messages.error(
            "it has no propensities, the chance that each label had of being shown at its "
            f"position, and they cannot be worked out afterwards; {_HOW_TO_LOG}, {cure}"
        )
    if not counts.has_explored:
        raise messages.error(
            "every propensity is 1, so its policy never explored, and it says nothing of any other "
            f"slate; {_HOW_TO_LOG}"
        )
    if counts.without_propensities:
        messages.warn(
            f"left out {counted(counts.without_propensities, 'request')} without propensities"
        )
    if counts.with_rules:
        messages.warn(
            f"{counted(counts.with_rules, 'request')} had pins, values or groups, which are not "
            "logged; a policy is judged without them, unless it is a function that applies them"
        )


def _remark(name: str, summary: Mapping[str, Any], messages: Messages) -> None:
    if (mean := summary["excess_weight"]) is not None:
        messages.warn(
            f"the weights of {name} average {mean:.3g}, where right propensities give at most 1; "
            "check that each is the chance of its label at its position, and not of the whole slate"
        )
    if summary["leaks"]:
        messages.warn(
            f"the estimates ips and dr of {name} differ by more than chance, so the intervals are "
            "widened to cover both; check the propensities, and drop with --ignore any column that "
            "describes the label shown or was known only afterwards"
        )
    if summary["overrun_share"] >= NOTABLE_SHARE:
        messages.warn(overrun(name, summary["overrun_share"]))
