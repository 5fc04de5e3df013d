"""Puts each request of a log to one policy: a learner, or a function."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from .._core import LoggedRow
from .._learner import Learner
from .._logs import FAULTS, Change, Event, Follower, LedgerLog, Log, Request, Start, fault
from .._textio import Messages, counted, listed
from .._types import Id
from ._settings import Function, Settings
from ._timeline import Timeline
from ._words import NOTABLE_SHARE, overrun

_LONGEST_SLATE = 10_000_000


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
        self._table = first if isinstance(first, Start) and first.round is None else None
        self._requests = self._headless = 0
        if self._table is not None and self._table.places:
            messages.warn(
                "its positions do not count up from 0 or 1 without gaps; a policy's slate is taken "
                "to fill the usual ones in order"
            )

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

    def _places(self, request: Request) -> Sequence[int]:
        """Where in a policy's slate each label was."""
        if self._table is None or not self._table.places:
            return _distinct(request.positions)
        return _distinct([self._table.places[position] for position in request.positions])

    def _report(self) -> None:
        if self._headless > NOTABLE_SHARE * self._requests:
            self._messages.warn(
                f"{self._headless / self._requests:.0%} of its requests have no row for the first "
                "position, so a policy's best label does not count in them; check that positions "
                "are counted in one way throughout"
            )

    def _score(self, request: Request, places: Sequence[int], *choice: Any) -> None:
        """`choice` is the arguments of `Evaluator.add` from `size` on."""
        self._requests += 1
        self._headless += self._table is not None and self._table.has_slates and places[0] > 0
        exposures = request.exposures if self._uses_exposures else None
        self.pooled += exposures is not None
        try:
            self.evaluator.add(
                request.row,
                request.shown,
                places,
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
        self._outgrown = 0
        if isinstance(log, LedgerLog):
            self._logged_labels = log.labels()
        else:
            assert self._table is not None
            self._logged_labels = set(self._table.labels)
        if has_items and not self._takes_items:
            messages.note(f"{name} has no label features, so it makes no use of the items")
        if self._table is not None and self._table.of_labels:
            messages.warn(
                f"each label has one value of {listed(self._table.of_labels)}, so {name} can tell "
                "from a row what was shown; if that describes the label, train without it"
            )
        if self._logged_labels and not (self._takes_items or settings.learn):
            self._check_labels()

    def run(self) -> Iterator[Request]:
        for event in self._events:
            is_due = self._is_due(event)
            if not isinstance(event, Request):
                continue
            if is_due:
                eligible, exclude, places = event.eligible, event.exclude, self._places(event)
                pairs = event.eligible_pairs
                if self._absent and (eligible is None or self._timeline.skips_unknown):
                    exclude = [*self._absent, *(exclude or ())]
                if self._has_pairs and event.predates_pairs:
                    own = self._follower.learner.labels if eligible is None else eligible
                    eligible = list(dict.fromkeys([*own, *event.shown]))
                    pairs = [LoggedRow([], [])] * len(eligible)
                elif self._has_pairs and (eligible is None or pairs is None):
                    if event.shown:
                        raise self._lacking_pairs(event)
                    # An empty `Slate` carries no pair rows, and has no position to be judged at.
                    eligible, pairs = [], []
                self._score(event, places, self._size_for(event, places), eligible, exclude, pairs)
            yield event
        self._check_labels()
        self._report()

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

    def _size_for(self, request: Request, places: Sequence[int]) -> int | None:
        """A table does not say what size was asked for, so the policy keeps its own."""
        if self._table is None:
            return request.size
        depth, usual = places[-1] + 1, self._table.options["size"]
        self._outgrown += depth > max(usual, self._size) and self._size > 0
        # Where each row is a request, the later positions are in other rows.
        return None if self._table.has_slates or depth >= min(self._size, usual) else depth

    def _report(self) -> None:
        super()._report()
        if self._outgrown > NOTABLE_SHARE * self._requests:
            self._messages.warn(
                f"{self._outgrown / self._requests:.0%} of its requests have more labels than "
                f"usual, and there {self._name} still shows {self._size:,}; if those asked for "
                "more, judge them apart, with a model of that size"
            )

    def _check_labels(self) -> None:
        lacking = self._logged_labels - self._follower.labels
        if not lacking:
            return
        some = listed([str(id) for id in sorted(lacking, key=str)])
        if not self._follower.labels:
            raise self._messages.error(
                f"{self._name} has no labels; give a model that has the log's ({some})"
            )
        if len(lacking) == len(self._logged_labels):
            own = [repr(id)[:40] for id in self._follower.learner.labels[:3]]
            raise self._messages.error(
                f"{self._name} has none of its labels ({some}), but {', '.join(own)} and "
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
            request.line if self._table is None else None,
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
        self._function, self._hidden = function, dict.fromkeys(first.of_labels)
        """The click model must not see what gives away the label."""
        self._strays: list[Any] = []
        """Some ids that it returned, and that were not eligible."""
        self._straying = self._overruns = 0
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
                eligible, places = self._eligible(event), self._places(event)
                # It gets copies, which it may change.
                slate = _checked(self._function(copy.copy(plain.row), eligible.copy()))
                drawn = eligible if self._settings.epsilon else None
                seen = replace(event, row=plain.row | self._hidden) if self._hidden else event
                self._score(seen, places, None, drawn, None, None, slate)
                self._watch(slate, eligible, places)
            yield event
        self._report()

    def _watch(self, slate: list[Any], eligible: list[Id], places: Sequence[int]) -> None:
        depth = places[-1] + 1 if places else 0
        # Where each row is a request, the later positions are in other rows.
        usual = 0 if self._table is None or self._table.has_slates else self._table.options["size"]
        self._overruns += len(slate) > max(depth, usual)
        strays = [id for id in slate[:depth] if id not in eligible]
        self._straying += bool(strays)
        self._strays = self._strays or strays[:3]

    def _report(self) -> None:
        super()._report()
        if self._straying:
            ids = (id.item() if isinstance(id, np.generic) else id for id in self._strays)
            some = ", ".join(repr(id)[:40] for id in ids)
            self._messages.warn(
                f"in {counted(self._straying, 'request')} the policy returned ids that were not "
                f"eligible, such as {some}; they count as unsupported"
            )
        if self._overruns > NOTABLE_SHARE * self._requests:
            self._messages.warn(overrun("the policy", self._overruns / self._requests))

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


def _checked(slate: Any) -> list[Any]:
    is_slate = isinstance(slate, Iterable) and not isinstance(slate, str | bytes | Set | Mapping)
    if not is_slate:
        raise TypeError(
            f"the policy returned {slate!r:.80}: it must return a list of ids, in display order"
        )
    return list(islice(slate, _LONGEST_SLATE))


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
