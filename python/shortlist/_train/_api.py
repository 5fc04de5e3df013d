"""`train`, and its result."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._files import FilePath
from .._learner import Learner
from .._logs import LogOptions, messages_for
from .._types import Features, Some
from ._run import run_training
from ._trainer import Tally, Trainer


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Training:
    """What `train` made, and how well each decision was foreseen before it was learned.

    Attributes:
        learner: the trained learner.
        decisions, shown, clicks: how many requests, labels shown and clicks it learned from.
        log_loss: for each label shown; None if none was.
        constant_log_loss: the same for the best constant chance, in hindsight.
        stretches: those five figures as a dict, for each of up to ten stretches of the log.
        notes: lines on how the log was read.
    """

    learner: Learner
    decisions: int
    shown: int
    clicks: float
    log_loss: float | None
    constant_log_loss: float | None
    stretches: list[dict[str, Any]]
    notes: tuple[str, ...]

    @classmethod
    def _of(cls, trainer: Trainer, notes: Iterable[str]) -> "Training":
        return cls(
            learner=trainer.learner,
            **sum(trainer.stretches, Tally()).figures(),
            stretches=[each.figures() for each in trainer.stretches],
            notes=tuple(notes),
        )

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain numbers, with the learner's counts of `labels` and `rounds`."""
        figures = {name: getattr(self, name) for name in Tally().figures()}
        state = {"labels": len(self.learner.shows), "rounds": self.learner.rounds}
        return figures | state | {"stretches": [dict(each) for each in self.stretches]}

    def __repr__(self) -> str:
        losses = ""
        if self.shown:
            losses = f": log-loss {self.log_loss:.4f}, a constant's {self.constant_log_loss:.4f}"
        return f"<Training on {self.decisions:,} decision{'s' * (self.decisions != 1)}{losses}>"


def train(
    log: Any,
    *,
    model: Learner | FilePath | None = None,
    items: Any = None,
    request: str | None = None,
    label: str | None = None,
    position: str | None = None,
    click: str | None = None,
    propensity: str | None = None,
    features: str | Iterable[str] | None = None,
    pairs: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
    categories: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    every_line: bool = False,
    **options: Any,
) -> Training:
    """Teaches a learner from a log, as `shortlist train` does. `docs/training.md` has the details.

    Args:
        log: the path of a ledger's log; or a table with a row for each impression, as a path or
            a data frame.
        model: a learner, or its path, to go on from. A copy of it is taught.
        items: a table with a row of features for each label, as a path or a data frame.
        request, label, position, click, propensity: a table's columns, if their names are unusual.
        features: the columns that describe a request. By default, all that can.
        pairs: the columns that describe a request and a label together.
        ignore, categories, text: columns to drop, to read as categories, and to split into words.
        decimal, encoding: as for `datasets.load`.
        every_line: also learn the lines that a ledger lost in a restart.
        options: those of a new `Learner`, which override what the log suggests. `examination` may
            be "fit", to estimate it from the log's propensities, and `rule` may be "paper".

    Raises:
        DataFileError: the log or the items are broken or ambiguous.

    >>> import pathlib
    >>> _ = pathlib.Path("log.csv").write_text("request,label,click\\n1,news,0\\n1,sport,1\\n")
    >>> train("log.csv").learner.select([]).labels
    ['sport', 'news']
    """
    keywords = {name: value for name, value in locals().items() if name not in _NOT_OF_THE_LOG}
    reading, messages = LogOptions.of(keywords), messages_for(log, in_python=True)
    given = {name: value for name, value in options.items() if value is not None}
    if given and model is not None:
        raise ValueError(f"{next(iter(given))} cannot go with model, which has its own options")
    _check(given)
    if isinstance(model, Learner):
        model = Learner.from_bytes(model.to_bytes())
    elif model is not None:
        model = Learner.load(model)
    trainer = run_training(log, reading, model, given, _construct, messages)
    for warning in dict.fromkeys(messages.warnings):
        warnings.warn(warning, stacklevel=2)
    return Training._of(trainer, messages.notes)


train.__module__ = "shortlist"
_NOT_OF_THE_LOG = ("log", "model", "options")


def _check(given: Mapping[str, Any]) -> None:
    """Refuses an unknown option before a long log is read."""
    rule = given.get("rule", "default")
    if rule not in ("default", "paper"):
        raise ValueError(f'rule is {rule!r:.80}: it must be "default" or "paper"')
    # With no rule given, it may be a log's.
    makers: list[Any] = [Learner.paper] if rule == "paper" else [Learner.__new__, Learner.paper]
    known = {name for maker in makers for name in inspect.signature(maker).parameters}
    for name in given:
        if name in ("labels", "label_features", "label_rows", "pair_features"):
            raise TypeError(f"train takes no {name}: they come from the log, items and pairs")
        if name not in known | {"rule"}:
            raise TypeError(f"train got an unexpected keyword argument {name!r}")


def _construct(labels: Some[Any], features: Features, options: Mapping[str, Any]) -> Learner:
    keywords = dict(options)
    if keywords.pop("rule", "default") == "paper":
        return Learner.paper(labels, features, **{"scaling": "unit", **keywords})
    return Learner(labels, features, **keywords)
