"""Learners with label and pair features, and random calls that suit them."""

from dataclasses import dataclass, field

import numpy as np

from shortlist import Learner


@dataclass(frozen=True)
class Described:
    """Its labels are ints. A width of 0 leaves that kind of feature out."""

    label_features: int
    pair_features: int = 0
    options: dict = field(default_factory=lambda: {"size": 3})
    features: int = 4
    density: float = 1.0

    def values(self, rng, count, width):
        return rng.normal(0.3, 1, (count, width)) * (rng.random((count, width)) < self.density)

    def rows(self, rng, count):
        return self.values(rng, count, self.features)

    def label_rows(self, rng, count):
        """Some are the same, so that labels tie."""
        if not self.label_features:
            return None
        rows = self.values(rng, count, self.label_features)
        rows[1::4] = rows[:1]
        return rows

    def pairs(self, rng, lists):
        """For each list of ids, a row for each."""
        if not self.pair_features:
            return None
        return [self.values(rng, len(ids), self.pair_features) for ids in lists]

    def new(self, labels=40, **more):
        return Learner(
            labels,
            self.features,
            label_features=self.label_features or None,
            label_rows=self.label_rows(np.random.default_rng(0), labels),
            pair_features=self.pair_features or None,
            **self.options | more,
        )

    def feedback(self, learner, rng, count):
        """The arguments of `update_many`. The later labels are seldom shown."""
        labels = np.array(learner.labels)
        shown = [
            rng.permutation(np.unique(labels[rng.geometric(0.1, rng.integers(5)) % len(labels)]))
            for _ in range(count)
        ]
        shown = [ids.tolist() for ids in shown]
        rewards = [rng.choice([0, 0, 0.4, 1], len(ids)) for ids in shown]
        return (self.rows(rng, count), shown), {"rewards": rewards, "pairs": self.pairs(rng, shown)}

    def change(self, learner, rng):
        """The name and the arguments of a call."""
        labels, kind = learner.labels, rng.integers(10)
        some = rng.permutation(labels)[: rng.integers(len(labels) // 2)].tolist()
        if kind == 0:
            return "decay", (0.8,), {}
        if kind == 1:
            ids = [k for k in labels if k not in some] + [
                max(labels) + 1 + k for k in range(len(some))
            ]
            return "set_labels", (ids, self.label_rows(rng, len(ids))), {}
        if kind == 2 and self.label_features:
            return "set_label_rows", (some, self.label_rows(rng, len(some))), {}
        if kind == 3 and not self.pair_features:
            return "update_full", (self.rows(rng, 1), rng.random((1, len(labels))) < 0.2), {}
        return "update_many", *self.feedback(learner, rng, rng.integers(1, 25))

    def request(self, learner, rng, count):
        """The options of `select_many`, for so many rows."""

        def some(most):
            return [
                rng.permutation(learner.labels)[: rng.integers(most)].tolist() for _ in range(count)
            ]

        eligible = some(len(learner.labels)) if rng.random() < 0.5 else None
        ways = [{}, {"explore": "none"}, {"explore": "sample", "seed": 5}]
        return ways[rng.integers(3)] | {
            "eligible": eligible,
            "exclude": some(9) if rng.random() < 0.3 else None,
            "pairs": self.pairs(rng, eligible or [learner.labels] * count),
        }


def apply(change, *learners):
    name, arguments, options = change
    for learner in learners:
        getattr(learner, name)(*arguments, **options)


DESCRIBED = {
    "shared only": Described(0),
    "labels": Described(5, options={"size": 3, "examination": [1, 0.5]}),
    "sparse labels": Described(90, 0, {"size": 3, "covariance": "diagonal"}, 30, density=0.05),
    # Its shared model keeps only the features that it has met.
    "wide": Described(300, features=300, density=0.02),
    "pairs": Described(0, 2),
    "both, centred": Described(3, 1, {"size": 3, "sampling": "centred", "scaling": "none"}),
    "both, chosen": Described(3, 2, {"miss_cost": 0.6, "position_costs": "linear"}),
    "labels, chosen": Described(2, 0, {"miss_cost": 0.7, "max_size": 6}, features=0),
}
