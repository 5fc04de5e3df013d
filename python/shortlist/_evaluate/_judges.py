"""Puts each request of a log to one policy: a learner, or a function."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, zip_longest
from typing import Any

from .._learner import Learner
from .._logs import FAULTS, Change, Event, Follower, LedgerLog, Log, Request, Start, fault
from .._textio import Messages, counted, listed
from .._types import Id
from ._settings import Function, Settings
from ._timeline import Timeline


class Judge(ABC):
    def __init__(
        self, reader: Learner, first: Event, settings: Settings, messages: Messages
    ) -> None:
        looks = first.options.get("examination") if isinstance(first, Start) else None
        try:
            self.evaluator = settings.evaluator(reader, looks)
        except FAULTS as error:
            raise fault(error, first.line, messages) from None
        self._settings, self._messages, self._timeline = settings, messages, Timeline()
        self._uses_exposures = False
        self.pooled = 0
        """How many requests were weighed by their exposures."""

    @abstractmethod
    def run(self) -> Iterator[Request]:
        """Scores each request that has propensities, and gives every request as it goes."""

    def _is_due(self, event: Event) -> bool:
        """Takes in any event, and says whether it is a request to score."""
        if not isinstance(event, Request):
            self._timeline.add(event)
            return False
        try:
            for change in self._timeline.advance(event):
                looks = self._settings.examination
                self._uses_exposures = looks is not None and _are_alike(
                    looks, self._timeline.examination or [1.0]
                )
                self._follow(change)
        except FAULTS as error:
            raise fault(error, event.line, self._messages) from None
        return event.propensities is not None or not event.shown

    def _follow(self, event: Start | Change) -> None:  # noqa: B027
        """Called for each change, once the timeline has made it."""

    def _score(self, request: Request, *choice: Any) -> None:
        """`choice` is the arguments of `Evaluator.add` from `size` on."""
        exposures = request.exposures if self._uses_exposures else None
        self.pooled += exposures is not None
        try:
            self.evaluator.add(
                request.row,
                request.shown,
                _distinct(request.positions),
                request.rewards,
                request.propensities or (),
                exposures,
                *choice,
            )
        except FAULTS as error:
            raise fault(error, request.line, self._messages) from None


class LearnerJudge(Judge):
    """`learner` is a copy, which it may change."""

    def __init__(
        self,
        name: str,
        learner: Learner,
        log: Log,
        settings: Settings,
        messages: Messages,
        *,
        has_items: bool,
    ) -> None:
        first, self._events = _peeked(log.events(learner), messages)
        super().__init__(learner, first, settings, messages)
        self._name, self._follower = name, Follower(learner)
        self._has_pairs = learner.pair_features is not None
        self._takes_items = has_items and learner.label_features is not None
        self._size = learner.options["size"] or 0
        self._absent: list[Id] = []
        self._usual_size: int | None = None
        if isinstance(log, LedgerLog):
            self._logged_labels = log.labels()
        else:
            assert isinstance(first, Start)
            self._logged_labels, self._usual_size = set(first.labels), first.options["size"]
        if has_items and not self._takes_items:
            messages.note(f"{name} has no label features, so it makes no use of the items")
        if self._logged_labels and not (self._takes_items or settings.learn):
            self._check_labels()

    def run(self) -> Iterator[Request]:
        for event in self._events:
            is_due = self._is_due(event)
            if not isinstance(event, Request):
                continue
            if is_due:
                eligible, exclude = event.eligible, event.exclude
                if self._has_pairs and (eligible is None or event.eligible_pairs is None):
                    raise self._lacking_pairs(event)
                if self._absent and (eligible is None or self._timeline.skips_unknown):
                    exclude = [*self._absent, *(exclude or ())]
                self._score(event, self._size_for(event), eligible, exclude, event.eligible_pairs)
            yield event
        self._check_labels()

    def _follow(self, event: Start | Change) -> None:
        follower = self._follower
        if isinstance(event, Start):
            if self._takes_items:
                follower.set_label_rows(event.labels, event.label_rows)
                follower.add_labels(event.labels, event.label_rows)
        elif self._takes_items or self._settings.learn:
            if event.kind in ("add_labels", "set_labels"):
                follower.add_labels(event.ids, event.rows)
            if event.kind in ("set_label_rows", "set_labels"):
                follower.set_label_rows(event.ids, event.rows)
        # A label that the log never had is left to the policy, and counts as unsupported.
        if (catalogue := self._timeline.labels) is not None:
            self._absent = list((follower.labels & self._logged_labels).difference(catalogue))

    def _size_for(self, request: Request) -> int | None:
        """A table's slate of unusual length is taken to have been asked for at that length."""
        if self._usual_size is None:
            return request.size
        depth = request.positions[-1] + 1
        return None if min(self._size, self._usual_size) <= depth <= self._usual_size else depth

    def _check_labels(self) -> None:
        lacking = self._logged_labels - self._follower.labels
        if not lacking:
            return
        some = listed([str(id) for id in sorted(lacking, key=str)])
        if len(lacking) == len(self._logged_labels):
            own = [repr(id)[:40] for id in self._follower.learner.labels[:3]]
            raise self._messages.error(
                f"{self._name} has none of its labels ({some}), but {', '.join(own) or 'none'} and "
                "the like; give a model of the same catalogue"
            )
        self._messages.note(
            f"{self._name} lacks {counted(len(lacking), 'label')} of the log's, and so never shows "
            f"{some}"
        )

    def _lacking_pairs(self, request: Request) -> ValueError:
        return self._messages.error(
            f"{self._name} has pair features, and cannot choose without the pair rows of all the "
            "eligible labels, which are not logged; serve with Ledger.select(x, pairs=..., "
            "propensities=True), which logs them",
            request.line if self._usual_size is None else None,
        )


class FunctionJudge(Judge):
    def __init__(
        self, function: Function, log: Log, settings: Settings, messages: Messages
    ) -> None:
        first, plain = _peeked(log.events(plain=True), messages)
        if not isinstance(first, Start):
            raise messages.error(
                "it lacks its first line, which names the labels and the features that a function "
                "is given; evaluate a learner, or put the earlier log before it"
            )
        try:
            reader = Learner(first.labels, first.features, size=1, missing="mean")
        except FAULTS as error:
            raise fault(error, first.line, messages) from None
        super().__init__(reader, first, settings, messages)
        self._function = function
        # A ledger's hashed columns cannot be read back from their plain form.
        self._events: Iterator[tuple[Any, Event]] = (
            zip(plain, log.events(reader), strict=True)
            if isinstance(log, LedgerLog)
            else ((event, event) for event in plain)
        )

    def run(self) -> Iterator[Request]:
        for plain, event in self._events:
            is_due = self._is_due(event)
            if not isinstance(event, Request):
                continue
            if is_due:
                eligible = self._eligible(event)
                drawn = eligible.copy() if self._settings.epsilon else None
                slate = _checked(self._function(plain.row, eligible))
                self._score(event, None, drawn, None, None, slate)
            yield event

    def _eligible(self, request: Request) -> list[Id]:
        catalogue, given = self._timeline.labels or {}, request.eligible
        if given is not None and not self._timeline.skips_unknown:
            ids = list(dict.fromkeys(given))
        else:
            ids = list(catalogue) if given is None else [id for id in given if id in catalogue]
            # A change made on the learner itself is not logged.
            ids += [id for id in request.shown if id not in catalogue]
        if request.exclude:
            excluded = set(request.exclude)
            return [id for id in ids if id not in excluded]
        return ids


def _peeked(events: Iterator[Event], messages: Messages) -> tuple[Event, Iterator[Event]]:
    if (first := next(events, None)) is None:
        raise messages.error("it has no whole line; check the ledger that wrote it")
    return first, chain([first], events)


def _checked(slate: Any) -> Any:
    is_slate = isinstance(slate, Iterable) and not isinstance(slate, str | bytes | Set | Mapping)
    if not is_slate:
        raise TypeError(
            f"the policy returned {slate!r:.80}: it must return a list of ids, in display order"
        )
    return slate


def _distinct(positions: Sequence[int]) -> Sequence[int]:
    """Labels that a table puts at one position follow each other."""
    if isinstance(positions, range) or len(set(positions)) == len(positions):
        return positions
    spread = [positions[0]]
    for position in positions[1:]:
        spread.append(max(position, spread[-1] + 1))
    return spread


def _are_alike(looks: Sequence[float], others: Sequence[float]) -> bool:
    """The last of each serves for later positions."""
    shorter = min(looks, others, key=len)
    return all(a == b for a, b in zip_longest(looks, others, fillvalue=shorter[-1]))
