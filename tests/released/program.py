"""A fixed program that gives `exploration` and `base_rate`, so that no release may change it.

`results.json` holds what it computed at commit 3845091, and is never written again.
"""

import json
import math
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

from shortlist import Hashed, Learner, Ledger, simulate

GIVEN = {"exploration": 0.6, "base_rate": 0.3}
SCHEMA = {"age": float, "city": ["Oslo", "Åre", "Bath"], "score": float}
LEARNERS = {
    "full": lambda: Learner(40, 9, size=4, **GIVEN),
    "wide": lambda: Learner(40, 37, size=3, prior_variance=1, **GIVEN),
    "diagonal": lambda: Learner(40, 9, size=4, covariance="diagonal", **GIVEN),
    "sparse": lambda: Learner(40, 300, size=4, **GIVEN),
    "hashed": lambda: Learner(40, Hashed(2**12), size=4, missing="mean", **GIVEN),
    "schema": lambda: Learner(40, SCHEMA, size=4, missing="mean", examination=[1, 0.6], **GIVEN),
    "unit": lambda: Learner(40, 9, size=4, scaling="unit", covariance="full", **GIVEN),
    "no features": lambda: Learner(40, 0, size=2, **GIVEN),
    "threshold": lambda: Learner(40, 9, miss_cost=0.7, **GIVEN),
    "linear": lambda: Learner(40, 9, miss_cost=0.6, position_costs="linear", min_size=1, **GIVEN),
    "paper": lambda: Learner.paper(40, 9, size=4, alpha=0.25, radius=0.3, scaling="unit"),
    "square": lambda: Learner.paper(40, 9, miss_cost=0.5, link="square", scaling="unit"),
}


class World:
    """Its numbers come from `RandomState`, whose streams NumPy has frozen."""

    def __init__(self, features):
        self.features, self.random = features, np.random.RandomState(0)

    def row(self):
        random = self.random
        if not isinstance(self.features, int):
            age = None if random.rand() < 0.1 else random.uniform(18, 80)
            return {"age": age, "city": SCHEMA["city"][random.randint(3)], "score": random.randn()}
        values = random.randn(self.features) * (1 + np.arange(self.features) % 5) + 1
        return values * (random.rand(self.features) < (0.03 if self.features > 256 else 0.9))

    def rewards(self, x, shown):
        values = [x["score"]] if isinstance(x, dict) else [*x, 0]
        chances = [0.1 + 0.5 * (values[i % len(values)] > 0.5) * (i % 3 > 0) for i in shown]
        return self.random.rand(len(shown)) < chances

    def request(self, t, labels):
        some = [labels[i] for i in self.random.permutation(len(labels))]
        ways = [{"eligible": some[:4]}, {"exclude": some[:9]}, {"explore": "sample", "seed": t}]
        return [*ways, {"explore": "none"}, {}, {}, {}][t % 7]


def digest(value):
    return zlib.crc32(json.dumps(value).encode())


def run(name):
    """Every slate as a digest, and the model's numbers at several points."""
    learner, results = LEARNERS[name](), {"slates": [], "numbers": []}
    world, forgets = World(learner.features), learner.rule == "default"

    def note(slates):
        x = world.row()
        results["slates"].append(digest(slates))
        results["numbers"] += [*learner.margins(x)[::8], *learner.widths(x)[::8]]

    for stretch in range(4):
        slates = []
        for t in range(100):
            x = world.row()
            slate = learner.select(x, **world.request(t, learner.labels))
            learner.update(x, slate, rewards=world.rewards(x, slate))
            slates.append(slate.labels)
        note(slates)
        X = [world.row() for _ in range(30)]
        batch = learner.select_many(X, explore="sample", seed=stretch)
        learner.update_many(X, batch, rewards=list(map(world.rewards, X, batch)))
        note(batch.labels)
        learner.set_labels([*learner.labels[12:], *range(100 + 12 * stretch, 112 + 12 * stretch)])
        learner.update_full(X[:2], [world.rewards(x, learner.labels) for x in X[:2]])
        if forgets:
            learner.decay(0.9)
        learner = Learner.from_bytes(learner.to_bytes())
        note(learner.select_many(X).labels)

    X = [world.row() for _ in range(60)]
    Y = [world.rewards(x, learner.labels) for x in X]
    results["numbers"].append(simulate(learner, X, Y, delay=5, progress=False).precision)
    return results | through_a_ledger(learner, world)


def through_a_ledger(learner, world):
    now = [0.0]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        ledger = Ledger(learner, window=20, capacity=15, log=log, clock=lambda: now[0])
        for t in range(120):
            now[0] += 30 if t % 40 == 39 else 1
            x = world.row()
            slate = ledger.select(x, id=t, **world.request(t, learner.labels))
            for label, clicked in zip(slate, world.rewards(x, slate), strict=True):
                if clicked:
                    ledger.click(t + int(world.random.choice([0, 0, 0, 1, -18])), label)
        ledger.settle(math.inf)
        ledger.log_to(None)
        lines = [json.loads(line) for line in log.read_text().splitlines()[1:]]
    told = ["round", "time", "id", "eligible", "exclude", "seed", "rounds", "shown", "clicked"]
    return {
        "log": digest([[line[member] for member in told] for line in lines]),
        "stats": {name: count for name, count in ledger.stats().items() if count},
        "shows": learner.shows.tolist(),
        "file bytes": len(learner.to_bytes()),
        "file version": learner.to_bytes()[8],
    }


if __name__ == "__main__":
    entries = (f"{json.dumps(name)}: {json.dumps(run(name))}" for name in LEARNERS)
    sys.stdout.write("{\n" + ",\n".join(entries) + "\n}\n")
