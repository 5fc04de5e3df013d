"""One run of training, as both the command and the function make it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .._learner import Learner
from .._logs import LedgerLog, LogOptions, Start, open_log
from .._textio import Messages
from .._types import Features, Some
from ._examination import fit_examination
from ._options import merged
from ._replay import Replay
from ._table import train_on_table
from ._trainer import Trainer

Construct: TypeAlias = Callable[[Some[Any], Features, Mapping[str, Any]], Learner]
"""Makes a learner from labels, features, and its other arguments with its `rule`."""


def run_training(
    source: Any,
    options: LogOptions,
    model: Learner | None,
    given: Mapping[str, Any],
    construct: Construct,
    messages: Messages,
) -> Trainer:
    """Teaches the `model`, which it may change, or else a new learner with the `given` options."""
    if model is not None:
        _check_fit(model, options, messages)
    fits = isinstance(given.get("examination"), str) and given["examination"] == "fit"
    models = [] if model is None else [model]
    with open_log(source, options, messages, models, propensities=fits) as log:
        if fits:
            given = {**given, "examination": fit_examination(log, messages)}

        def build(start: Start) -> Learner:
            chosen = merged(start.options, given)
            return start.build_by(lambda ids, more: construct(ids, start.features, chosen | more))

        if isinstance(log, LedgerLog):
            has_items = options.items is not None
            return Replay(model, build, given.keys(), messages, has_items=has_items).run(log)
        return train_on_table(log, model, build, messages)


def _check_fit(model: Learner, options: LogOptions, messages: Messages) -> None:
    for flag, is_given, kind in [
        ("--items", options.items is not None, "label_features"),
        ("--pairs", "pairs" in options.of_tables, "pair_features"),
    ]:
        if is_given and getattr(model, kind) is None:
            raise messages.error(
                f"the model has no {kind.replace('_', ' ')}, so {flag} cannot take effect; leave "
                "it out, or train a new model"
            )
