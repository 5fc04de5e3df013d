"""Writes `saved/<kind>.v<format>.shortlist` for each kind of learner that has none, and its scores.

Files that are there are never written again: they stand for the models of earlier releases.
Run it as `PYTHONPATH=tests python tests/learner/make_saved.py`.
"""

import json
from pathlib import Path

import numpy as np

from kinds import KINDS, rows
from shortlist import Hashed, Learner

HERE = Path(__file__).parent


def on_tokens():
    """Its data is sparse, but for one standardised column."""
    learner, rng = Learner(6, Hashed(), size=2, missing="mean"), np.random.default_rng(0)
    for city in rng.integers(3, size=300):
        x = {"city": ["Oslo", "Åre", "Bath"][city], "age": rng.uniform(20, 70), "new": city == 0}
        slate = learner.select(x)
        learner.update(x, slate, rewards=[rng.random() < 0.2 + (i == city) / 2 for i in slate])
    return learner


def main():
    record = HERE / "saved_scores.json"
    scores = json.loads(record.read_text()) if record.exists() else {}
    cases = {name: (kind.trained(), rows(1, 42)[0].round(2)) for name, kind in KINDS.items()}
    cases["tokens"] = on_tokens(), {"city": "Åre", "age": 33, "new": None, "unseen": 2}
    for name, (learner, x) in cases.items():
        path = HERE / "saved" / f"{name}.v{learner.to_bytes()[8]}.shortlist"
        if path.exists():
            continue
        learner.save(path)
        entry = scores[path.name] = {
            "x": x if isinstance(x, dict) else x.tolist(),
            "rounds": learner.rounds,
            "labels": learner.labels,
            "margins": learner.margins(x).tolist(),
            "widths": learner.widths(x).tolist(),
            "slate": learner.select(x).labels,
            "sample": learner.select(x, explore="sample", seed=1).labels,
        }
        # These rounds take a learner that is warming up through its next refit.
        learner.update_full([x] * 6, [[1, 0, 0, 1, 0, 0]] * 6)
        entry["margins later"] = learner.margins(x).tolist()
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in scores.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
