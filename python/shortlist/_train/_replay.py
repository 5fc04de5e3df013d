"""Replays a ledger's log.

A ledger that restarts goes back to its last save, and loses what it logged after that. Its start
line gives the round and the checksum of that save, so a first pass finds what to leave out.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice

from .._core import LoggedRow, model_checksum
from .._errors import DataFileError
from .._learner import Learner
from .._log import features_from_json, logged_options
from .._progress import Bar
from .._textio import Messages, TextFile, counted
from ._entries import FORMAT, Entry, entries
from ._trainer import Build, Trainer


class Restarts:
    """Where each of a log's start lines goes back to."""

    def __init__(self, text: TextFile) -> None:
        self.lines = 0
        self._starts: list[tuple[int, int, int]] = []
        for self.lines, line in enumerate(text.lines(), 1):
            if FORMAT in line:
                # The second pass reports the faults, in their order.
                with suppress(DataFileError):
                    self._starts += [
                        (number, entry["round"], entry["checksum"])
                        for number, entry in entries([(self.lines, line)], Messages(""))
                        if entry["type"] == "start"
                    ]
        # For each start, the lowest round among it and the later ones, and their checksums.
        self._floors: list[tuple[int, int, frozenset[int]]] = []
        for number, round, checksum in reversed(self._starts):
            _, floor, checksums = self._floors[-1] if self._floors else (0, round, frozenset[int]())
            if round <= floor:
                floor, checksums = (
                    round,
                    (checksums if round == floor else frozenset()) | {checksum},
                )
            self._floors.append((number, floor, checksums))

    def lose(self, number: int, entry: Entry, trainer: Trainer | None) -> bool:
        """Whether a later restart went back to before this line. Ask in the order of the lines."""
        while self._floors and self._floors[-1][0] <= number:
            self._floors.pop()
        if not self._floors:
            return False
        _, floor, checksums = self._floors[-1]
        if entry["round"] != floor or entry["type"] == "decision":
            return bool(entry["round"] >= floor)
        return trainer is not None and model_checksum(trainer.learner) in checksums


class Replay:
    def __init__(self, model: Learner | None, build: Build, messages: Messages) -> None:
        self._model, self._build, self._messages = model, build, messages
        self._trainer = None if model is None else Trainer(model)
        self._round: int | None = None
        """The round that the next line should have."""
        self._decay_frees_cells = True
        self._in_step = True
        """Whether the learner is a copy of the ledger's, as far as the log has shown."""

    def run(
        self, reopen: Callable[[], AbstractContextManager[TextFile]], *, every_line: bool
    ) -> Trainer:
        messages, lost = self._messages, 0
        with reopen() as text:
            restarts = Restarts(text)
        with reopen() as text, Bar(restarts.lines, " lines") as bar:
            for number, entry in entries(_numbered(text, restarts.lines), messages):
                if not every_line and restarts.lose(number, entry, self._trainer):
                    lost += entry["type"] != "start"
                elif every_line and entry["type"] == "start" and self._round is not None:
                    self._check_features(entry, number)
                    self._round, self._in_step = entry["round"], False
                else:
                    self._take(number, entry)
                bar(number)
        if lost:
            messages.warn(
                f"left out {counted(lost, 'line')} that the ledger lost when it restarted from an "
                "earlier state; if several ledgers wrote this log, give --every-line"
            )
        if self._trainer is None:
            raise messages.error("it has no whole line; check the ledger that wrote it")
        return self._trainer

    def _take(self, number: int, entry: Entry) -> None:
        if self._round not in (None, entry["round"]):
            self._fall_out_of_step(
                f"line {number} is of round {entry['round']:,}, not {self._round:,}: lines are "
                "missing or repeated, or the learner was updated outside the ledger"
            )
        try:
            if entry["type"] == "start":
                self._start(number, entry)
            elif self._trainer is None:
                raise self._messages.error(
                    "the log lacks its first line, which describes the learner; give --model",
                    number,
                )
            else:
                _apply(self._trainer, entry, self._decay_frees_cells)
        except DataFileError:
            raise
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise self._messages.error(problem, number) from None
        self._round = entry["round"] + (entry["type"] == "decision")

    def _start(self, number: int, entry: Entry) -> None:
        first = self._round is None
        self._decay_frees_cells = entry.get("decay_frees_cells") is True
        if self._trainer is None or (self._model is None and entry["round"] == 0):
            options = logged_options(entry) | {"rule": entry["rule"]}
            features = features_from_json(entry["features"])
            self._trainer, first = Trainer(self._build(entry["labels"], features, options)), True
        self._check_features(entry, number)
        if model_checksum(self._trainer.learner) == entry["checksum"]:
            self._in_step = True
        elif first:
            self._trainer.add_labels(entry["labels"])
            self._in_step = False
            self._messages.note(
                f"the ledger began, at round {entry['round']:,}, from another model than this run, "
                "so the result is not a copy of its learner"
            )
        else:
            # A model that was not the ledger's may have labels of its own, which stay.
            own = self._model is not None and not self._in_step
            (self._trainer.add_labels if own else self._trainer.set_labels)(entry["labels"])
            self._fall_out_of_step(
                f"on line {number} the ledger starts from a state that the lines above do not "
                "give: its learner was changed outside it, or ran on another kind of CPU"
            )

    def _check_features(self, entry: Entry, number: int) -> None:
        logged = features_from_json(entry["features"])
        if self._trainer is not None and not _same(logged, self._trainer.learner.features):
            raise self._messages.error(
                f"the log's features, {_brief(logged)}, are not the model's, "
                f"{_brief(self._trainer.learner.features)}; train on it without --model, and "
                "apart from other logs",
                number,
            )

    def _fall_out_of_step(self, problem: str) -> None:
        if self._in_step:
            self._messages.warn(f"{problem}; the result is not a copy of that learner")
        self._in_step = False


def _numbered(text: TextFile, count: int) -> Iterator[tuple[int, str]]:
    """The lines that the first pass saw, since a running ledger may have added more."""
    return enumerate(islice(text.lines(), count), 1)


def _apply(trainer: Trainer, entry: Entry, decay_frees_cells: bool) -> None:
    match entry["type"]:
        case "decision":
            shown, clicked, removed = entry["shown"], set(entry["clicked"]), set(entry["removed"])
            if stray := clicked.difference(shown):
                raise ValueError(f"{stray.pop()!r} is clicked but not shown; correct it")
            # The catalogue may have been changed on the learner itself, which is not logged.
            trainer.remove_labels(removed)
            trainer.add_labels([id for id in shown if id not in removed])
            row = LoggedRow(entry["row"]["columns"], entry["row"]["values"])
            trainer.learn(row, shown, [float(id in clicked) for id in shown])
        case "add_labels":
            trainer.add_labels(entry["ids"])
        case "remove_labels":
            trainer.remove_labels(entry["ids"])
        case "set_labels":
            trainer.set_labels(entry["ids"])
        case "decay" if decay_frees_cells:
            trainer.learner.decay(entry["keep"])
        case "decay":
            trainer.learner._decay_keeping_cells(entry["keep"])


def _same(features: object, others: object) -> bool:
    """Whether a logged row means the same under both, for which the order matters."""

    def columns(each: object) -> object:
        if isinstance(each, list):
            return [(name, float) for name in each]
        return list(each.items()) if isinstance(each, dict) else each

    return columns(features) == columns(others)


def _brief(features: object) -> str:
    text = repr(features).replace(repr(float), "float")
    return text if len(text) <= 80 else f"{text[:80]}..."
