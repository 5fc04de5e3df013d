"""The ledger's clock, files and JSON. The joining of clicks to decisions is the extension's."""

import json
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, NoReturn, Self, cast

from . import _files, _log, _upgrade
from ._core import LedgerCore, Slate
from ._errors import ModelFileError
from ._learner import Learner
from ._types import (
    Explore,
    Features,
    Groups,
    Id,
    IdT,
    Matrix,
    Of,
    Pairs,
    Pins,
    Row,
    Some,
    Values,
)


class Ledger(Generic[IdT]):
    """Joins clicks to the decisions that they answer, and teaches `learner` the result.

    A decision takes clicks for `window` seconds. Then it is settled: the learner is updated, and
    each label with no click is a miss. At most `capacity` decisions are pending, and as many early
    clicks and settled ids are kept. `log` is the path of a JSON Lines file, to which all that is
    learned is appended; no other process may have it open as a log. `settle_limit` is the most
    decisions that one `select` or `record` settles: give 0 if a timer calls `settle`. Any call may
    be made from any thread. See `docs/ledger.md`.

    >>> ledger = Ledger(Learner(["news", "sport"], 2, size=2), window=600)
    >>> slate = ledger.select([0.3, 1.5], id="request-17")
    >>> ledger.click("request-17", "sport")
    True
    >>> ledger.settle(time.time() + 600), ledger.learner.clicks.tolist()
    (1, [0.0, 1.0])
    """

    __module__ = "shortlist"

    def __init__(
        self,
        learner: Learner[IdT],
        *,
        window: float = 600.0,
        capacity: int = 1_000_000,
        log: _files.FilePath | None = None,
        clock: Callable[[], float] = time.time,
        settle_limit: int | None = None,
    ) -> None:
        self._start(LedgerCore(learner, window, capacity, settle_limit), None, log, clock)

    def _start(
        self,
        core: LedgerCore,
        metadata: Any,
        log: _files.FilePath | None,
        clock: Callable[[], float],
    ) -> None:
        if not callable(clock):
            raise TypeError(
                f"clock is of type {type(clock).__name__}: it must be a function that gives the "
                "time in seconds, such as time.time"
            )
        self._core, self._metadata, self._clock = core, metadata, clock
        if log is not None:
            self.log_to(log)

    @property
    def learner(self) -> Learner[IdT]:
        """The learner itself, not a copy. A change made on it directly is not logged."""
        return cast("Learner[IdT]", self._core.learner)

    @property
    def window(self) -> float:
        """The seconds for which a decision takes clicks."""
        return self._core.settings()[0]

    @property
    def capacity(self) -> int:
        """The most pending decisions, the most held clicks, and the most remembered ids."""
        return self._core.settings()[1]

    @property
    def settle_limit(self) -> int | None:
        """The most decisions that one `select` or `record` settles; None for all that are due."""
        return self._core.settings()[2]

    @property
    def metadata(self) -> Any:
        """What was saved with the ledger, if it was loaded; else None."""
        return self._metadata

    def select(
        self,
        x: Row,
        *,
        id: Id,
        size: int | None = None,
        eligible: Some[IdT] | None = None,
        exclude: Some[IdT] | None = None,
        pairs: Pairs | None = None,
        explore: Explore = "optimistic",
        seed: int | None = None,
        epsilon: float = 0.0,
        propensities: bool = False,
        pin: Pins[IdT] | None = None,
        values: Values | None = None,
        groups: Groups | None = None,
        max_per_group: int | None = None,
    ) -> Slate[IdT]:
        """Settle what is due, choose as `Learner.select` does, and keep the decision under `id`.

        An `id` that is still pending is a `ValueError`.

        >>> Ledger(Learner(["news", "sport"], 0, size=2)).select([], id=17, exclude=["news"])
        Slate(['sport'])
        """
        return self._core.select(
            x,
            id,
            self._clock(),
            size,
            eligible,
            exclude,
            pairs,
            explore,
            seed,
            epsilon,
            propensities,
            pin,
            values,
            groups,
            max_per_group,
        )

    def record(
        self,
        x: Row,
        shown: Some[IdT],
        *,
        id: Id,
        at: float | None = None,
        eligible: Some[IdT] | None = None,
        exclude: Some[IdT] | None = None,
        pairs: Pairs | None = None,
        explore: Explore | None = None,
        rounds: int | None = None,
        epsilon: float | None = None,
        propensities: Iterable[float] | None = None,
        exposures: Iterable[float] | None = None,
        estimates: Iterable[float] | None = None,
    ) -> bool:
        """Settle what is due at the time `at`, and keep a decision that was made elsewhere then.

        It returns False for a repeat of an `id`, and keeps the first. `pairs` is as for
        `Learner.update`. The other arguments after `at` say how the slate was chosen, and by a
        model of how many rounds. They are only logged, and a `Slate` supplies those that it knows.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1))
        >>> ledger.record([], ["news"], id=18, at=100), ledger.record([], ["news"], id=18, at=100)
        (True, False)
        """
        at = self._clock() if at is None else at
        how = {
            "eligible": eligible,
            "exclude": exclude,
            "explore": explore,
            "rounds": rounds,
            "epsilon": epsilon,
            "propensities": propensities,
            "exposures": exposures,
            "estimates": estimates,
        }
        return self._core.record(x, shown, id, at, pairs, how)

    def click(self, id: Id, label: IdT, at: float | None = None, *, reward: float = 1.0) -> bool:
        """Take a click that was made at the time `at`, and say whether it counted now.

        A click with no decision yet is held for one window. `stats` says what became of the rest.
        `reward` is from 0 to 1, and of several for one label the greatest counts.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1), window=60)
        >>> _ = ledger.record([], ["news"], id=18, at=100)
        >>> ledger.click(18, "news", at=170), ledger.click(18, "news", at=130)
        (False, True)
        """
        return self._core.click(id, label, self._clock() if at is None else at, reward)

    def settle(self, now: float | None = None) -> int:
        """Learn from every decision whose window has closed by `now`, and say how many.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1), window=60)
        >>> _ = ledger.record([], ["news"], id=18, at=100)
        >>> ledger.settle(159), ledger.settle(160)
        (0, 1)
        """
        return self._core.settle(self._clock() if now is None else now)

    def stats(self) -> dict[str, int]:
        """What is held now, and how often each outcome has come about. `docs/ledger.md` has a list.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1))
        >>> ledger.click("request-19", "news"), ledger.stats()["held_clicks"]
        (False, 1)
        """
        return dict(self._core.stats())

    def metrics(self) -> dict[str, Any]:
        """How the last 10,000 settled decisions went. `docs/ledger.md` explains each key.

        >>> ledger = Ledger(Learner(["news", "sport"], {"device": ["phone", "tv"]}, size=2))
        >>> slate = ledger.select({"device": "Phone"}, id=17)
        >>> ledger.click(17, slate[0]), ledger.settle(time.time() + 600)
        (True, 1)
        >>> ledger.metrics()["click_rate_by_position"], ledger.metrics()["unmatched_categories"]
        ([1.0, 0.0], {'device': 1})
        """
        return self._core.metrics()

    def add_labels(self, ids: Some[IdT], rows: Matrix | None = None) -> None:
        """`Learner.add_labels`, logged.

        >>> ledger = Ledger(Learner(["news"], 0, size=1))
        >>> ledger.add_labels(["sport"])
        >>> ledger.learner.labels
        ['news', 'sport']
        """
        self._core.add_labels(ids, rows, self._clock())

    def remove_labels(self, ids: Some[IdT]) -> None:
        """`Learner.remove_labels`, logged. A pending decision still teaches its other labels.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1))
        >>> ledger.remove_labels(["news"])
        >>> ledger.learner.labels
        ['sport']
        """
        self._core.remove_labels(ids, self._clock())

    def set_labels(self, ids: Some[IdT], rows: Matrix | None = None) -> None:
        """`Learner.set_labels`, logged.

        >>> ledger = Ledger(Learner(["news", "sport"], 0, size=1))
        >>> ledger.set_labels(["music", "sport"])
        >>> ledger.learner.labels
        ['sport', 'music']
        """
        self._core.set_labels(ids, rows, self._clock())

    def set_label_rows(self, ids: Some[IdT], rows: Matrix | None = None) -> None:
        """`Learner.set_label_rows`, logged. Pending decisions will be learned with the new rows.

        >>> ledger = Ledger(Learner({"hat": [20]}, 0, label_features=["price"], size=1))
        >>> ledger.set_label_rows({"hat": {"price": 15}})
        """
        self._core.set_label_rows(ids, rows, self._clock())

    def add_features(self, spec: Features, *, of: Of = "row") -> None:
        """`Learner.add_features`, logged. Pending decisions are learned as rows without them.

        >>> ledger = Ledger(Learner(["news"], ["age"], size=1))
        >>> ledger.add_features({"device": ["phone", "desk"]})
        >>> ledger.select({"age": 31, "device": "phone"}, id=1)
        Slate(['news'])
        """
        self._core.add_features(spec, of, self._clock())

    def add_categories(self, name: str, values: Some[Id], *, of: Of = "row") -> None:
        """`Learner.add_categories`, logged.

        >>> ledger = Ledger(Learner(["news"], {"device": ["phone"]}, size=1))
        >>> ledger.add_categories("device", ["tablet"])
        >>> ledger.learner.features
        {'device': ['phone', 'tablet']}
        """
        self._core.add_categories(name, values, of, self._clock())

    def set_options(self, **options: Any) -> None:
        """`Learner.set_options`, logged. It also takes `window` and `capacity`.

        Those apply to the pending decisions too.

        >>> ledger = Ledger(Learner(["news"], 0, size=1))
        >>> ledger.set_options(window=60, exploration=0.2)
        >>> ledger.window, ledger.learner.options["exploration"]
        (60.0, 0.2)
        """
        own: dict[str, Any] = {
            name: options.pop(name) for name in ("window", "capacity") if name in options
        }
        self._core.set_options(own, options, self._clock())

    def decay(self, keep: float) -> None:
        """`Learner.decay`, logged. Pending decisions will count in full.

        >>> ledger = Ledger(Learner(["news"], 0, size=1))
        >>> ledger.learner.update([], ["news"], clicked=["news"])
        >>> ledger.decay(0)
        >>> ledger.learner.predict_proba([]).tolist()
        [0.5]
        """
        self._core.decay(keep, self._clock())

    def log_to(self, log: _files.FilePath | None) -> None:
        """Close the log, and go on in another file or in none. No line is lost in between.

        >>> ledger = Ledger(Learner(["news"], 0, size=1), log="monday.jsonl")
        >>> ledger.log_to("tuesday.jsonl")
        """
        if log is None:
            self._core.log_to(None)
            return
        path, rule = _log_path(log), self.learner.rule

        def prepare(options: dict[str, Any], features: Any) -> tuple[str, object, str]:
            return path, _log.prepare(path), _log.describe(features, rule, options, self.window)

        self._core.log_to(prepare)

    def save(self, path: _files.FilePath, metadata: Any = None) -> None:
        """Write the learner, all that is pending and `metadata`, which must be JSON, to one file.

        If that fails, the old file is left as it was. The file holds the pending decisions' rows.

        >>> Ledger(Learner(["news"], 0, size=1)).save("state.ledger", {"offset": 41})
        >>> Ledger.load("state.ledger").metadata
        {'offset': 41}
        """
        try:
            text = json.dumps(metadata, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"metadata must be JSON: {error}") from None
        with _files.replacing(path) as file:
            self._core.stream(text, file.write)

    @classmethod
    def load(
        cls,
        path: _files.FilePath,
        *,
        log: _files.FilePath | None = None,
        clock: Callable[[], float] = time.time,
        settle_limit: int | None = None,
    ) -> Self:
        """Read what `save` wrote. The ledger goes on exactly as the saved one would have.

        A `settle_limit` takes the place of the one that was saved.

        >>> ledger = Ledger(Learner(["news"], 0, size=1))
        >>> slate = ledger.select([], id="request-17")
        >>> ledger.save("state.ledger")
        >>> Ledger.load("state.ledger").click("request-17", "news")
        True
        """
        # The log's last owner may still be about to save, so the log is claimed first.
        with _log.claimed(None if log is None else _log_path(log)):
            core, metadata = _files.read_saved(path, lambda data: _parse(data, settle_limit))
            ledger = cls.__new__(cls)
            ledger._start(core, metadata, log, clock)
        return ledger

    @classmethod
    def open(
        cls,
        path: _files.FilePath,
        learner: Learner[IdT],
        *,
        window: float | None = None,
        capacity: int | None = None,
        log: _files.FilePath | None = None,
        clock: Callable[[], float] = time.time,
        settle_limit: int | None = None,
    ) -> Self:
        """Go on with the ledger saved at `path`, or if there is none, begin with `learner`.

        A saved ledger gains the columns and categories that `learner` has and it lacks, and takes
        a `window` and `capacity` that are given. That is logged. Its labels and its learner's
        options stay as saved. Any other change of features is a `ValueError`. `path` is only read.

        >>> Ledger(Learner(["news"], ["age"], size=1)).save("state.ledger")
        >>> declared = Learner(["news"], ["age", "hour"], size=1)
        >>> ledger = Ledger.open("state.ledger", declared, window=60)
        >>> ledger.learner.features, ledger.window
        (['age', 'hour'], 60.0)
        """
        settings: dict[str, Any] = {"window": window, "capacity": capacity}
        settings = {name: value for name, value in settings.items() if value is not None}
        ledger = cls(learner, **settings, clock=clock, settle_limit=settle_limit)
        # The log's last owner may still be about to save, so the log is claimed first.
        with _log.claimed(None if log is None else _log_path(log)):
            if _files.exists(path):
                ledger = cls.load(path, clock=clock, settle_limit=settle_limit)
            additions = _upgrade.additions(ledger.learner, learner)
            if log is not None and any(it.features or it.categories for it in additions.values()):
                # A rehearsal, so that what cannot be added leaves the log as it was.
                ledger._add(additions)
                ledger = cls.load(path, clock=clock, settle_limit=settle_limit)
            ledger.log_to(log)
        try:
            if changed := {key: it for key, it in settings.items() if it != getattr(ledger, key)}:
                ledger.set_options(**changed)
            ledger._add(additions)
        except BaseException:
            # The traceback would keep the log claimed.
            ledger.log_to(None)
            raise
        return ledger

    def _add(self, additions: dict[Of, _upgrade.Additions]) -> None:
        for of, added in additions.items():
            for name, categories in added.categories.items():
                self.add_categories(name, categories, of=of)
            if added.features:
                self.add_features(added.features, of=of)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Ledger cannot be pickled or copied: use save and Ledger.load")

    def __repr__(self) -> str:
        stats = self.stats()
        return (
            f"<Ledger: {stats['pending']} pending, {stats['settled']} settled, "
            f"window={self.window}>"
        )


def _log_path(log: _files.FilePath) -> str:
    if not isinstance(log, str | os.PathLike):
        raise TypeError(f"log is of type {type(log).__name__}: it must be a path, or None")
    return os.path.abspath(os.fsdecode(log))


def _parse(data: bytes, settle_limit: int | None) -> tuple[LedgerCore, Any]:
    core, metadata = LedgerCore.from_bytes(data, Learner._owning, settle_limit)
    try:
        return core, json.loads(metadata)
    except (ValueError, RecursionError):
        raise ModelFileError("this ledger is damaged: its metadata is not JSON") from None
