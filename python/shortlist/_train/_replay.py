"""Replays a ledger's log, and says whether the result is a copy of the ledger's learner."""

from collections.abc import Collection

from .._core import model_checksum
from .._learner import Learner
from .._log import options_from_json
from .._logs import (
    FAULTS,
    Change,
    Event,
    LedgerLog,
    Request,
    Start,
    brief,
    fault,
    layouts,
    layouts_of,
)
from .._progress import Bar
from .._textio import Messages
from ._trainer import Build, Trainer


class Replay:
    def __init__(
        self,
        model: Learner | None,
        build: Build,
        given: Collection[str],
        messages: Messages,
        *,
        has_items: bool,
    ) -> None:
        """`given` names the options that the user gave, which the log does not change."""
        self._given, self._has_items = given, has_items
        self._model, self._build, self._messages = model, build, messages
        self._trainer = None if model is None else Trainer(model)
        self._round: int | None = None
        """The round that the next line should have."""
        self._in_step = True
        """Whether the learner is a copy of the ledger's, as far as the log has shown."""

    def run(self, log: LedgerLog) -> Trainer:
        with Bar(log.length, " lines") as bar:
            for event in log.events(self._model, checksum=self._checksum):
                try:
                    if log.every_line and isinstance(event, Start) and self._round is not None:
                        self._join(event)
                    else:
                        self._take(event)
                except FAULTS as error:
                    raise fault(error, event.line, self._messages) from None
                bar(event.line or 0)
        if self._trainer is None:
            raise self._messages.error("it has no whole line; check the ledger that wrote it")
        return self._trainer

    def _checksum(self) -> int | None:
        return None if self._trainer is None else model_checksum(self._trainer.learner)

    def _take(self, event: Event) -> None:
        if self._round not in (None, event.round):
            self._fall_out_of_step(
                f"line {event.line} is of round {event.round:,}, not {self._round:,}: lines are "
                "missing or repeated, or the learner was updated outside the ledger"
            )
        if isinstance(event, Start):
            self._start(event)
        elif self._trainer is None:
            raise ValueError(
                "the log lacks its first line, which describes the learner; give --model"
            )
        elif isinstance(event, Change) and event.kind == "set_options":
            self._set_options(self._trainer, event)
        elif isinstance(event, Change):
            self._trainer.change(event)
        else:
            # The catalogue may have been changed on the learner itself, which is not logged.
            self._trainer.remove_labels(event.removed)
            self._trainer.add_labels([id for id in event.shown if id not in event.removed])
            self._trainer.learn(event)
        self._round = (event.round or 0) + isinstance(event, Request)

    def _set_options(self, trainer: Trainer, change: Change) -> None:
        logged = options_from_json(change.members["options"])
        try:
            trainer.set_options({name: logged[name] for name in logged if name not in self._given})
        except (ValueError, TypeError) as error:
            if self._in_step:
                raise
            self._messages.warn(f"passed over the options on line {change.line}: {error}")

    def _join(self, start: Start) -> None:
        """Goes on with the log of another ledger."""
        assert self._trainer is not None
        self._check_features(start)
        if start.label_rows is not None:
            self._trainer.add_labels(start.labels, start.label_rows)
        self._round, self._in_step = start.round, False

    def _start(self, start: Start) -> None:
        first = self._round is None
        is_anew = self._model is None and start.round == 0 and self._checksum() != start.checksum
        if self._trainer is None or is_anew:
            self._trainer, first = Trainer(self._build(start)), True
        self._trainer.decay_frees_cells = start.decay_frees_cells
        self._check_features(start)
        if self._checksum() == start.checksum:
            self._in_step = not self._has_items
            if self._has_items:
                self._trainer.set_label_rows(start.labels, start.label_rows)
        elif first:
            if self._model is not None:
                self._trainer.set_label_rows(start.labels, start.label_rows)
            self._trainer.add_labels(start.labels, start.label_rows)
            self._in_step = False
            self._messages.note(
                f"the ledger began, at round {start.round:,}, from another model than this run, "
                "so the result is not a copy of its learner"
            )
        else:
            # A model that was not the ledger's may have labels of its own, which stay.
            own = self._model is not None and not self._in_step
            change = self._trainer.add_labels if own else self._trainer.set_labels
            change(start.labels, start.label_rows)
            self._fall_out_of_step(
                f"on line {start.line} the ledger starts from a state that the lines above do not "
                "give: its learner was changed outside it, or ran on another kind of CPU"
            )

    def _check_features(self, start: Start) -> None:
        """The rows are made to suit a model that was given, but not one that was built here."""
        assert self._trainer is not None
        for addition in start.additions:
            self._trainer.add_columns(addition)
        if self._model is not None:
            return
        first = (start.features, start.label_features, start.pair_features)
        own = layouts_of(self._trainer.learner)
        for kind, logged in layouts(first, start.additions).items():
            if (logged.features, logged.runs) != (own[kind].features, own[kind].runs):
                raise ValueError(
                    f"the log's {kind.replace('_', ' ')}, {brief(logged)}, are not the model's, "
                    f"{brief(own[kind])}; train on it apart from other logs"
                )

    def _fall_out_of_step(self, problem: str) -> None:
        if self._in_step:
            self._messages.warn(f"{problem}; the result is not a copy of that learner")
        self._in_step = False
