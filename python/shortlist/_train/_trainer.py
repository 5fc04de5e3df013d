"""The learner being taught, and how well it foresaw what it was taught."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._core import learn_logged
from .._learner import Learner
from .._types import Features, Id, Ids, Row

Build: TypeAlias = Callable[[Ids, Features, Mapping[str, Any]], Learner]
"""Makes a new learner from labels, features, and the options to use where the user gave none."""

_MOST_STRETCHES = 10


@dataclass
class Tally:
    decisions: int = 0
    shown: int = 0
    clicks: float = 0.0
    loss: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.decisions + other.decisions,
            self.shown + other.shown,
            self.clicks + other.clicks,
            self.loss + other.loss,
        )

    def figures(self) -> dict[str, Any]:
        """The log-loss is for each label shown, and None if there was none."""
        counts = {"decisions": self.decisions, "shown": self.shown, "clicks": self.clicks}
        return counts | {"log_loss": self.loss / self.shown if self.shown else None}


class Trainer:
    """Passes decisions and changes on to a learner, whose catalogue need not be the log's."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.labels: set[Id] = set(learner.labels)
        self.stretches: list[Tally] = []
        """Tallies over equally long runs of decisions, which double in length as they fill."""
        self._length = 1

    def add_labels(self, ids: Iterable[Id]) -> None:
        """Adds those that are new."""
        if new := [id for id in dict.fromkeys(ids) if id not in self.labels]:
            self.learner.add_labels(new)
            self.labels.update(new)

    def remove_labels(self, ids: Iterable[Id]) -> None:
        """Removes those that are there."""
        if known := [id for id in dict.fromkeys(ids) if id in self.labels]:
            self.learner.remove_labels(known)
            self.labels.difference_update(known)

    def set_labels(self, ids: Sequence[Id]) -> None:
        self.learner.set_labels(ids)
        self.labels = set(ids)

    def learn(self, x: Row, shown: Sequence[Id], rewards: Sequence[float]) -> None:
        """An id that is not in the catalogue only takes up its position."""
        loss = learn_logged(self.learner, x, shown, rewards)
        counted = [y for id, y in zip(shown, rewards, strict=True) if id in self.labels]
        tally = self._open_stretch()
        tally.decisions += 1
        tally.shown += len(counted)
        tally.clicks += sum(counted)
        tally.loss += loss

    def _open_stretch(self) -> Tally:
        stretches = self.stretches
        if not stretches or stretches[-1].decisions == self._length:
            if len(stretches) == _MOST_STRETCHES:
                stretches[:] = [a + b for a, b in zip(stretches[::2], stretches[1::2], strict=True)]
                self._length *= 2
            stretches.append(Tally())
        return stretches[-1]
