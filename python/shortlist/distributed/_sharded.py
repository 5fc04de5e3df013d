"""`ShardedLearner`, the public class."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Literal, NoReturn, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._core import DriverCore, LearnerBase
from .._files import FilePath
from .._learner import Learner
from .._types import Features, Some
from ._driver import Driver, naming
from ._folder import Folder

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _read(
    call: Callable[Concatenate[LearnerBase, _Arguments], _Result],
) -> Callable[Concatenate["ShardedLearner", _Arguments], _Result]:
    """A learner's call that changes nothing, with its signature and docstring."""

    @functools.wraps(call)
    def method(
        self: "ShardedLearner", /, *args: _Arguments.args, **kw: _Arguments.kwargs
    ) -> _Result:
        with self._driver.reading():
            return call(self._driver.core, *args, **kw)

    return method


def _change(
    call: Callable[Concatenate[LearnerBase, _Arguments], None],
) -> Callable[Concatenate["ShardedLearner", _Arguments], None]:
    """A learner's call that returns once the shards have confirmed it."""

    @functools.wraps(call)
    def method(self: "ShardedLearner", /, *args: _Arguments.args, **kw: _Arguments.kwargs) -> None:
        self._driver.change(lambda core: call(core, *args, **kw))

    return method


class ShardedLearner:
    """A `Learner` whose labels are spread over `shards` Ray actors. It gives the same slates.

    `labels`, `features` and `options` are those of `Learner`. With a `checkpoint_dir` that every
    node can reach, an update that has returned survives the death of any shard; a checkpoint is
    written every `checkpoint_every` rounds, 100,000 by default. `actor_options` tells Ray where
    to place the actors. It joins a running Ray, or starts a local one. Calls may come from any
    thread, and take turns. See `docs/scaling.md`.

    >>> with ShardedLearner(["news", "sport", "music"], 2, size=2, shards=2) as learner:
    ...     learner.update([0.3, 1.5], ["news", "sport"], clicked=["sport"])
    ...     learner.select([0.3, 1.5]).labels
    ['sport', 'music']
    """

    __module__ = "shortlist.distributed"
    _driver: Driver

    def __init__(
        self,
        labels: int | Some[Any],
        features: Features,
        *,
        shards: int,
        checkpoint_dir: FilePath | None = None,
        checkpoint_every: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        learner = Learner(labels, features, **options)
        self._driver = Driver(shards, checkpoint_dir, checkpoint_every, actor_options)
        self._driver.split(learner)

    @classmethod
    def paper(
        cls,
        labels: int | Some[Any],
        features: Features,
        *,
        shards: int,
        checkpoint_dir: FilePath | None = None,
        checkpoint_every: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Self:
        """A sharded learner with the paper's rule. `options` are those of `Learner.paper`.

        >>> with ShardedLearner.paper(3, 2, size=1, link="square", shards=1) as learner:
        ...     learner.update([1.0, 0.0], [2], clicked=[2])
        ...     learner.margins([1.0, 0.0]).tolist()
        [0.0, 0.0, 0.5]
        """
        return cls.from_learner(
            Learner.paper(labels, features, **options),
            shards=shards,
            checkpoint_dir=checkpoint_dir,
            checkpoint_every=checkpoint_every,
            actor_options=actor_options,
        )

    @classmethod
    def from_learner(
        cls,
        learner: Learner,
        *,
        shards: int,
        checkpoint_dir: FilePath | None = None,
        checkpoint_every: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
    ) -> Self:
        """A sharded copy of `learner`, which is left as it is.

        >>> from shortlist import Learner
        >>> with ShardedLearner.from_learner(Learner(3, 1, size=2), shards=1) as learner:
        ...     learner.labels
        [0, 1, 2]
        """
        if not isinstance(learner, Learner):
            raise TypeError(f"learner is of type {type(learner).__name__}: it must be a Learner")
        self = cls.__new__(cls)
        self._driver = Driver(shards, checkpoint_dir, checkpoint_every, actor_options)
        self._driver.split(learner)
        return self

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        shards: int | None = None,
        checkpoint_dir: FilePath | None = None,
        checkpoint_every: int | None = None,
        actor_options: Mapping[str, Any] | None = None,
    ) -> Self:
        """Read a folder that `save` wrote, or a `checkpoint_dir`. Every node must reach it.

        `shards` is by default the number that it was saved with. No process holds more than its
        own labels, whatever the number.

        >>> with ShardedLearner(3, 1, size=2, shards=1) as learner:
        ...     learner.save("model")
        >>> with ShardedLearner.load("model", shards=2) as learner:
        ...     learner.shards
        2
        """
        source, self = Folder("path", path), cls.__new__(cls)
        source.check_saved()
        with naming(source):
            data = source.driver.read_bytes()
            saved = DriverCore.saved_shards(data)
            shards = saved if shards is None else shards
            self._driver = Driver(shards, checkpoint_dir, checkpoint_every, actor_options, source)
            self._driver.load(source, data)
        return self

    def to_learner(self) -> Learner:
        """A copy of the whole model, in this process.

        >>> with ShardedLearner(3, 1, size=2, shards=1) as learner:
        ...     learner.to_learner()
        <Learner: default rule, 3 labels, size=2, 0 rounds>
        """
        return Learner._owning(self._driver.gather())

    def save(self, path: FilePath) -> None:
        """Write the learner to a folder that every node can reach.

        The folder holds the old model until the new one is whole. A model saved in its first 256
        rounds, before its scaling froze, holds those raw rows.

        >>> import os
        >>> with ShardedLearner(3, 1, size=2, shards=1) as learner:
        ...     learner.save("model")
        >>> os.path.isfile("model/driver")
        True
        """
        self._driver.save(Folder("path", path))

    def checkpoint(self) -> None:
        """Save to `checkpoint_dir` now, so that all updates so far survive this process too.

        >>> with ShardedLearner(3, 1, size=2, shards=1, checkpoint_dir="checkpoints") as learner:
        ...     learner.update([0.5], [0, 1], clicked=[1])
        ...     learner.checkpoint()
        """
        self._driver.checkpoint()

    def close(self) -> None:
        """Write a last checkpoint, if there is a `checkpoint_dir`, and stop the actors.

        A Ray that was started for sharded learners stops with the last of them.

        >>> learner = ShardedLearner(3, 1, size=2, shards=1)
        >>> learner.close()
        >>> learner.select([0.5])
        Traceback (most recent call last):
        ValueError: this ShardedLearner is closed
        """
        self._driver.close()

    select = _read(LearnerBase.select)
    select_many = _read(LearnerBase.select_many)
    propensities = _read(LearnerBase.propensities)
    explain = _read(LearnerBase.explain)
    weights = _read(LearnerBase.weights)
    margins = _read(LearnerBase.margins)
    widths = _read(LearnerBase.widths)
    predict_proba = _read(LearnerBase.predict_proba)

    update = _change(LearnerBase.update)
    update_many = _change(LearnerBase.update_many)
    update_full = _change(LearnerBase.update_full)
    calibrate = _change(LearnerBase.calibrate)
    add_features = _change(LearnerBase.add_features)
    add_categories = _change(LearnerBase.add_categories)
    set_options = _change(LearnerBase.set_options)
    decay = _change(LearnerBase.decay)
    add_labels = _change(LearnerBase.add_labels)
    remove_labels = _change(LearnerBase.remove_labels)
    set_labels = _change(LearnerBase.set_labels)
    set_label_rows = _change(LearnerBase.set_label_rows)

    @property
    def shards(self) -> int:
        """The number of shards."""
        return self._driver.group.size

    @property
    def shard_nbytes(self) -> list[int]:
        """The bytes of memory that each shard has allocated."""
        with self._driver.reading():
            return self._driver.group.call_all("nbytes")

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the model has allocated, here and on all shards."""
        return self._driver.core.nbytes + sum(self.shard_nbytes)

    @property
    def labels(self) -> list[Any]:
        """The ids in label order, as a new list."""
        return self._driver.core.labels

    @property
    def features(self) -> Features:
        """The features as they were given."""
        return self._driver.core.features

    @property
    def label_features(self) -> Features | None:
        """The labels' features as they were given, or None."""
        return self._driver.core.label_features

    @property
    def pair_features(self) -> Features | None:
        """The pair features as they were given, or None."""
        return self._driver.core.pair_features

    @property
    def rounds(self) -> int:
        """The number of updates so far."""
        return self._driver.core.rounds

    @property
    def rule(self) -> Literal["default", "paper"]:
        """The rule that it follows."""
        return self._driver.core.rule

    @property
    def options(self) -> dict[str, Any]:
        """The options of the `Learner` that it stands for."""
        return self._driver.core.options

    @property
    def shows(self) -> NDArray[np.int64]:
        """How often each label was shown, in label order."""
        return self._driver.core.shows

    @property
    def clicks(self) -> NDArray[np.float64]:
        """The sum of each label's rewards, in label order."""
        return self._driver.core.clicks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a ShardedLearner cannot be pickled or copied: use save, or to_learner")

    def __repr__(self) -> str:
        return (
            f"<ShardedLearner: {self.rule} rule, {len(self.shows)} labels on {self.shards} shards, "
            f"{self.rounds} rounds>"
        )
