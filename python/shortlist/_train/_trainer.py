"""The learner being taught, and how well it foresaw what it was taught."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from .._core import constant_log_loss
from .._learner import Learner
from .._logs import Follower, Request, Start

Build: TypeAlias = Callable[[Start], Learner]
"""Makes a new learner as the log suggests, with the options that the user gave."""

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
        """The log-losses are for each label shown, and None if there was none."""
        return {
            "decisions": self.decisions,
            "shown": self.shown,
            "clicks": self.clicks,
            "log_loss": self.loss / self.shown if self.shown else None,
            "constant_log_loss": constant_log_loss(self.clicks / self.shown)
            if self.shown
            else None,
        }


class Trainer(Follower):
    def __init__(self, learner: Learner) -> None:
        super().__init__(learner)
        self.stretches: list[Tally] = []
        """Tallies over equally long runs of decisions, which double in length as they fill."""
        self._length = 1

    def set_options(self, options: dict[str, Any]) -> None:
        self.learner.set_options(**options)
        self._note_learner()

    def learn(self, request: Request) -> float:
        loss, labels = super().learn(request), self.labels
        counted = [y for id, y in zip(request.shown, request.rewards, strict=True) if id in labels]
        tally = self._open_stretch()
        tally.decisions += 1
        tally.shown += len(counted)
        tally.clicks += sum(counted)
        tally.loss += loss
        return loss

    def _open_stretch(self) -> Tally:
        stretches = self.stretches
        if not stretches or stretches[-1].decisions == self._length:
            if len(stretches) == _MOST_STRETCHES:
                stretches[:] = [a + b for a, b in zip(stretches[::2], stretches[1::2], strict=True)]
                self._length *= 2
            stretches.append(Tally())
        return stretches[-1]
