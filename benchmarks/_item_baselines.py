"""Baselines for catalogues. They have as much of `Learner`'s interface as `_serve` uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._baselines import lowest
from ._catalogues import Floats


@dataclass(frozen=True)
class Shown:
    labels: list[int]


class MostPopular:
    """Thompson sampling on each label's clicks and misses, from a prior of one click."""

    def __init__(
        self, ids: list[int], features: int, *, size: int, prior_misses: float, **unused: object
    ) -> None:
        self._size, self._prior = size, (1.0, prior_misses)
        self._rng = np.random.default_rng(0)
        self._ids: list[int] = []
        # By id.
        self._counts = np.empty((0, 2))
        self.add_labels(ids)

    def add_labels(self, ids: list[int], rows: Floats | None = None) -> None:
        self._ids += ids
        if (more := max(ids) + 1 - len(self._counts)) > 0:
            self._counts = np.vstack([self._counts, np.full((more, 2), self._prior)])

    def remove_labels(self, ids: list[int]) -> None:
        for label in ids:
            self._ids.remove(label)

    def select(self, x: Floats, eligible: list[int] | None = None, **unused: object) -> Shown:
        ids = np.array(self._ids if eligible is None else eligible)
        clicks, misses = self._counts[ids].T
        return Shown(ids[lowest(-self._rng.beta(clicks, misses), self._size)].tolist())

    def update(
        self, x: Floats, shown: list[int], rewards: NDArray[np.bool_], **unused: object
    ) -> None:
        self._counts[shown, np.where(rewards, 0, 1)] += 1


class VowpalWabbitItems:
    """`--cb_adf` on the user's row, the label's id and row, their products, and the pair's row.

    It shows the labels of least predicted cost, and learns from each as a decision of its own.
    It does no scaling, so it should be given scaled rows.
    """

    def __init__(
        self,
        ids: list[int],
        features: int,
        *,
        size: int,
        rate: float,
        label_rows: Floats | None = None,
        **unused: object,
    ) -> None:
        from vowpalwabbit import Workspace

        flags = f"--quiet --cb_adf --quadratic UA --bit_precision 22 --learning_rate {rate}"
        self._workspace, self._size = Workspace(flags), size
        self._actions: dict[int, str] = {}
        self.add_labels(ids, label_rows)

    def add_labels(self, ids: list[int], rows: Floats | None = None) -> None:
        for position, label in enumerate(ids):
            self._actions[label] = f"|A id{label} {'' if rows is None else _text(rows[position])}"

    def remove_labels(self, ids: list[int]) -> None:
        for label in ids:
            del self._actions[label]

    def select(
        self, x: Floats, eligible: list[int] | None = None, pairs: Floats | None = None
    ) -> Shown:
        ids = list(self._actions) if eligible is None else eligible
        costs = self._workspace.predict([_user_line(x), *self._lines(ids, pairs)])
        return Shown([ids[position] for position in lowest(np.array(costs), self._size)])

    def update(
        self, x: Floats, shown: list[int], rewards: Iterable[Any], pairs: Floats | None = None
    ) -> None:
        user = _user_line(x)
        for line, click in zip(self._lines(shown, pairs), rewards, strict=True):
            # The label of an example is action:cost:probability.
            self._workspace.learn([user, f"0:{-1 if click else 0}:1 {line}"])

    def _lines(self, ids: Sequence[int], pairs: Floats | None) -> list[str]:
        lines = [self._actions[label] for label in ids]
        if pairs is None:
            return lines
        return [f"{line} |P {_text(row)}" for line, row in zip(lines, pairs, strict=True)]


def _user_line(x: Floats) -> str:
    return f"shared |U bias {_text(x)}"


def _text(row: Floats) -> str:
    return " ".join([f"{column}:{value:.4g}" for column, value in enumerate(row.tolist()) if value])
