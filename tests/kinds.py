"""Every kind of learner, and a stream of rounds that suits them all."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from shortlist import Hashed, Learner

WORDS = ["news", "a b", "x|y", "k:v", "🎵", ""]
NUMBERS = [7, -1, 2**63 - 1, 0, -(2**63), 3]
# Given these, a learner of a fixed size follows the rule of the first release.
FIRST_RULE = {"exploration": 0.7, "base_rate": 0.5}


def falling(position, length):
    return 1 / (position + length - 1)


@dataclass(frozen=True)
class Kind:
    """Each has six labels. Any of them takes a row as a bare array of four numbers."""

    options: dict = field(default_factory=dict)
    labels: object = 6
    features: object = 4
    paper: bool = False
    rounds: int = 300

    def new(self, **more):
        build = Learner.paper if self.paper else Learner
        return build(self.labels, self.features, **self.options | more)

    def trained(self, **more):
        return play(self.new(**more), self.rounds)

    def alone(self):
        """The same kind, with labels that share nothing."""
        return self if self.paper else replace(self, options=self.options | {"sharing": False})


KINDS = {
    "new": Kind({"size": 2}, rounds=0),
    "warming-up": Kind({"size": 2}, WORDS, rounds=11),
    "warming-up-diagonal": Kind({"size": 2, "covariance": "diagonal"}, rounds=11),
    "full": Kind({"size": 2}, NUMBERS),
    "diagonal": Kind({"size": 2, "covariance": "diagonal", "scaling": "unit"}, WORDS),
    "named": Kind({"size": 3, "examination": [1, 0.6], "base_rate": 0.2}, features=list("abcd")),
    "schema": Kind({"size": 2, "missing": "mean"}, features={"age": float, "in": ["n", "s", 3]}),
    "hashed": Kind({"size": 2, "covariance": "diagonal"}, WORDS, Hashed(4)),
    "chosen": Kind({"miss_cost": 0.7, "covariance": "full", "scaling": "none"}),
    "linear-costs": Kind({"miss_cost": 0.6, "position_costs": "linear", "min_size": 1}),
    "custom-costs": Kind({"miss_cost": 0.5, "position_costs": falling, "max_size": 3}, rounds=5),
    "paper": Kind({"size": 2, "alpha": 0.25, "project": "shown"}, WORDS, paper=True),
    "paper-square": Kind({"miss_cost": 0.5, "link": "square", "norm_bound": 2}, paper=True),
    "paper-unit": Kind({"size": 2, "link": "exponential", "scaling": "unit"}, paper=True),
}

each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def rows(count, seed=0):
    """Rows no longer than 1, with some zeros."""
    rng = np.random.default_rng(seed)
    return rng.uniform(-0.5, 0.5, (count, 4)) * (rng.random((count, 4)) < 0.8)


def play(learner, rounds, seed=0):
    """Lets a learner choose and learn, in a world where each label likes one column."""
    X, rng = rows(rounds, seed), np.random.default_rng(seed + 1)
    for x in X:
        slate, labels = learner.select(x), learner.labels
        chances = [0.4 + x[labels.index(label) % 4] for label in slate]
        learner.update(x, slate, rewards=rng.random(len(slate)) < chances)
    return learner


def feedback(learner, count, seed=0):
    """Rows, with up to three labels and their rewards for each."""
    rng, labels = np.random.default_rng(seed + 2), learner.labels
    shown = [[labels[i] for i in rng.permutation(6)[: rng.integers(4)]] for _ in range(count)]
    return rows(count, seed), shown, [(rng.random(len(ids)) < 0.4).tolist() for ids in shown]


def teach(learner, x, pairs):
    """These rounds take a learner that is warming up through its next refit."""
    Y = [[1, 0, 0, 1, 0, 0]] * 6
    if pairs:
        learner.update_many([x] * 6, [learner.labels] * 6, rewards=Y, pairs=[pairs] * 6)
    else:
        learner.update_full([x] * 6, Y)
