"""Logs drawn from a world in which every policy's clicks are known, and their evaluation."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from shortlist import Evaluation, Learner
from shortlist._core import Evaluator, LoggedRow
from shortlist._evaluate._run import evaluation

from ._catalogues import Catalogue

_MOST_ROWS, _CATALOGUE_LABELS, _SAMPLES = 3000, 100, 100


@dataclass(frozen=True)
class World:
    """A request is one of `rows`, drawn at random."""

    rows: Any
    # By row and label, the chance of a click if it is looked at.
    chances: NDArray[np.float64]
    size: int
    label_rows: NDArray[np.float64] | None = None

    @classmethod
    def of_stream(cls, X: Any, Y: Any, size: int) -> Self:
        kept = np.random.default_rng(0).permutation(X.shape[0])[:_MOST_ROWS]
        X, Y = (each.toarray() if hasattr(each, "toarray") else each for each in (X[kept], Y[kept]))
        is_sparse = np.count_nonzero(X) < X.size / 4
        return cls(sparse.csr_matrix(X) if is_sparse else X, Y.astype(float), size)

    @classmethod
    def of_catalogue(cls, catalogue: Catalogue) -> Self:
        """Its hundred most liked labels."""
        kept = np.argsort(-catalogue.click_chances.mean(axis=0))[:_CATALOGUE_LABELS]
        chances = catalogue.click_chances[:, kept].astype(float)
        return cls(catalogue.user_rows, chances, catalogue.size, catalogue.label_rows[kept])

    def trained(self, rounds: int, looks: list[float] | None) -> Learner:
        """A learner after so many rounds of partial feedback."""
        rng, (count, labels) = np.random.default_rng(rounds), self.chances.shape
        described = {}
        if self.label_rows is not None:
            described = {"label_features": self.label_rows.shape[1], "label_rows": self.label_rows}
        learner = Learner(
            labels, self.rows.shape[1], size=self.size, examination=looks, **described
        )
        for batch in rng.integers(count, size=(rounds // 20, 20)):
            slates = learner.select_many(self.rows[batch])
            chances = self.chances[batch[:, None], slates.indices] * (looks or 1)
            clicks = rng.random(chances.shape) < chances
            learner.update_many(self.rows[batch], slates, rewards=clicks)
        return learner


@dataclass(frozen=True)
class Setting:
    world: str
    about: str
    requests: int
    logging: dict[str, Any]
    policy: dict[str, Any] = field(default_factory=lambda: {"explore": "none"})
    # If given, clicks are thinned until a log has this many on average.
    clicks: float | None = None
    has_position_bias: bool = False
    by_exposure: bool = False
    # "older": a learner with ten times the logger's rounds. The other two earn just what the logger
    # does: it is "itself", or its slates "reversed".
    rival: str = "older"


class Trial:
    """Draws logs of one setting, and evaluates the policy on each."""

    def __init__(self, world: World, setting: Setting) -> None:
        self._world, self._setting = world, setting
        self._looks = (1 / np.arange(1, world.size + 1)) ** setting.has_position_bias
        self._examination = self._looks.tolist() if setting.has_position_bias else None
        self._logger = self._policy = world.trained(300, self._examination)
        self.logged = self.value = self._clicks(self._logger, setting.logging)
        if setting.rival == "older":
            self._policy = world.trained(3000, self._examination)
            self.value = self._clicks(self._policy, setting.policy)
        self._share = 1.0
        if setting.clicks is not None:
            self._share = setting.clicks / (self.logged * setting.requests)
        self.logged, self.value = self._share * self.logged, self._share * self.value

        rows = sparse.csr_matrix(world.rows)
        self._rows = [LoggedRow(row.indices.tolist(), row.data.tolist()) for row in rows]
        self._slates: list[Any] = [None] * len(self._rows)
        if setting.rival == "reversed":
            own = self._logger.select_many(world.rows, explore=setting.logging["explore"])
            self._slates = own.indices[:, ::-1].tolist()

    def _clicks(self, learner: Learner, how: dict[str, Any]) -> float:
        """The truth, from the slates themselves and not from any propensity."""
        world, epsilon = self._world, how.get("epsilon", 0)
        draws = [{"seed": s} for s in range(_SAMPLES)] if how["explore"] == "sample" else [{}]
        slates = (learner.select_many(world.rows, explore=how["explore"], **each) for each in draws)
        by_position = [np.take_along_axis(world.chances, it.indices, 1).mean(0) for it in slates]
        mixed = (1 - epsilon) * np.mean(by_position, axis=0) + epsilon * world.chances.mean()
        return float(mixed @ self._looks)

    def run(self, seed: int) -> Evaluation:
        """As `shortlist.evaluate`, less the reading of a file."""
        world, setting, rng = self._world, self._setting, np.random.default_rng(seed)
        drawn = rng.integers(len(self._rows), size=setting.requests)
        slates = self._logger.select_many(
            world.rows[drawn], seed=seed, propensities=True, threads=1, **setting.logging
        )
        chances = self._share * world.chances[drawn[:, None], slates.indices] * self._looks
        rewards = (rng.random(chances.shape) < chances).astype(float)
        exposures = slates.exposures.tolist() if setting.by_exposure else [None] * len(drawn)

        how = setting.policy if setting.rival == "older" else setting.logging
        evaluator = Evaluator(
            self._policy, how["explore"], how.get("epsilon", 0), self._examination, False, 0.95
        )
        eligible = self._policy.labels if setting.rival == "reversed" else None
        positions = list(range(world.size))
        columns = [each.tolist() for each in (drawn, slates.indices, rewards, slates.propensities)]
        for at, shown, *outcome in zip(*columns, exposures, strict=True):
            row, slate = self._rows[at], self._slates[at]
            evaluator.add(row, shown, positions, *outcome, None, eligible, None, None, slate)
        return evaluation(evaluator.summary(), 0.95)
