"""What is to be judged, and how."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from .._core import Evaluator
from .._files import FilePath
from .._learner import Learner
from .._types import Explore, Ids

if TYPE_CHECKING:
    from ..distributed import ShardedLearner

Function: TypeAlias = Callable[[Any, list[Any]], Ids]
Policy: TypeAlias = "Learner | ShardedLearner | FilePath | Function"


@dataclass(frozen=True)
class Settings:
    explore: Explore
    epsilon: float
    examination: list[float] | None
    learn: bool
    confidence: float

    @classmethod
    def checked(
        cls,
        explore: Explore,
        epsilon: float,
        examination: Iterable[float] | None,
        learn: bool,
        confidence: float,
    ) -> Self:
        """Refuses a bad one before any log is read."""
        given = list(examination) if isinstance(examination, Iterator) else examination
        Evaluator(Learner(1, 0, size=1), explore, epsilon, given, learn, confidence)
        looks = None if given is None else [float(look) for look in given]
        return cls(explore, float(epsilon), looks, bool(learn), float(confidence))

    def evaluator(self, learner: Learner, logged_looks: list[float] | None = None) -> Evaluator:
        """The log's examination serves the click model, if none is given."""
        looks = self.examination or logged_looks
        return Evaluator(learner, self.explore, self.epsilon, looks, self.learn, self.confidence)

    def own(self, policy: Policy) -> Learner | Function:
        """A function as it is, or a copy of a learner, which nothing else can change meanwhile."""
        if isinstance(policy, Learner):
            return Learner.from_bytes(policy.to_bytes())
        if isinstance(policy, str | bytes | os.PathLike):
            return Learner.load(policy)
        if hasattr(type(policy), "to_learner"):
            return policy.to_learner()  # type: ignore[union-attr]
        if not callable(policy):
            raise TypeError(
                f"policy is of type {type(policy).__name__}: it must be a Learner, its path, or a "
                "function from a row and the eligible ids to a slate"
            )
        if self.learn or self.explore != "none":
            option = "learn=True" if self.learn else f"explore={self.explore!r}"
            raise ValueError(f"{option} has no effect on a function: it goes with a Learner")
        return policy
