"""Writes `saved/<kind>.v<format>.shortlist` for each kind of learner that has none, and its scores.

Files that are there are never written again: they stand for the models of earlier releases.
Run it as `PYTHONPATH=tests python tests/learner/make_saved.py`.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from kinds import KINDS, rows, teach
from shortlist import Hashed, Learner, Text, train

HERE = Path(__file__).parent


def on_tokens():
    """Its data is sparse, but for one standardised column."""
    learner, rng = Learner(6, Hashed(), size=2, missing="mean"), np.random.default_rng(0)
    for city in rng.integers(3, size=300):
        x = {"city": ["Oslo", "Åre", "Bath"][city], "age": rng.uniform(20, 70), "new": city == 0}
        slate = learner.select(x)
        learner.update(x, slate, rewards=[rng.random() < 0.2 + (i == city) / 2 for i in slate])
    return learner


def described(rounds):
    """Its pair feature changes its units in round 400, and later a request's first column does."""
    rng = np.random.default_rng(0)
    labels = {k: {"kind": "ab"[k % 2], "price": 10.0 + k * k} for k in range(6)}
    sides = {"label_features": {"kind": ["a", "b"], "price": float}, "pair_features": ["score"]}
    learner = Learner(labels, 4, size=2, **sides)
    for t, x in enumerate(rows(rounds)):
        x[0] *= 1000 if t > 1100 else 1
        slate = learner.select(x, pairs=rng.random(6) * (100 if t > 400 else 1))
        learner.update(x, slate, rewards=[rng.random() < 0.4 + x[1] * (k % 2) for k in slate])
    return learner


def on_text():
    learner = Learner(6, {"query": Text(), "tags": ["a", "b"]}, miss_cost=0.7, sharing=True)
    for t in range(300):
        x = {"query": ["Red shoes", "red wine", "Été"][t % 3], "tags": ["a", "b"][: t % 4]}
        slate = learner.select(x)
        learner.update(x, slate, rewards=[k == t % 3 for k in slate])
    return learner


def from_a_file(hashed):
    """Its columns have ids, and numbers that are spelt with either decimal mark."""
    rng = np.random.default_rng(0)
    lines = []
    for t in range(300):
        x = {"shop_id": 100 + t % 3, "price": f"${t % 7}.50", "weight": f"{t % 5},25"}
        x |= {"query": " ".join(rng.choice(["Red", "wine", "été", "shoes"], 4))} if hashed else {}
        for k in rng.permutation(6)[:2].tolist():
            click = rng.random() < 0.1 + (k % 3 == t % 3) / 2 + k * (t % 7) / 100
            lines.append(json.dumps({"request": t, "label": k, "click": int(click)} | x))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "log.jsonl").write_text("\n".join(lines) + "\n")
        return train(Path(folder, "log.jsonl")).learner


def grown():
    """It has gained a category, a number and a label feature."""
    learner = Learner(6, {"age": float, "town": ["Oslo", "Åre"]}, size=2)
    for t in range(700):
        if t == 280:
            learner.add_categories("town", ["Bath"])
            learner.add_features({"visits": float})
            learner.add_features({"price": float}, of="label")
            learner.set_label_rows({k: {"price": 10.0 + k * k} for k in range(6)})
        x = {"age": 20 + t % 41, "town": ["Oslo", "Åre", "Bath"][t % (2 + (t >= 280))]}
        x |= {"visits": 100 + t % 9} if t >= 280 else {}
        slate = learner.select(x)
        learner.update(x, slate, rewards=[(k + t) % 3 == 0 for k in slate])
    return learner


def main():
    record = HERE / "saved_scores.json"
    scores = json.loads(record.read_text()) if record.exists() else {}
    cases = {name: (kind.trained(), rows(1, 42)[0].round(2)) for name, kind in KINDS.items()}
    cases["tokens"] = on_tokens(), {"city": "Åre", "age": 33, "new": None, "unseen": 2}
    cases["text"] = on_text(), {"query": "WINE, été", "tags": ["b"]}
    row = {"shop_id": "101", "price": "$1,234", "weight": "1,234"}
    cases["from-a-file"] = from_a_file(hashed=False), row
    cases["hashed-from-a-file"] = from_a_file(hashed=True), row | {"shop_id": 101, "query": "RED"}
    cases["grown"] = grown(), {"age": 33, "town": "Bath", "visits": 107}
    for name, rounds in ("described", 1200), ("described-warming-up", 11):
        cases[name] = described(rounds), rows(1, 42)[0].round(2)
    for name, (learner, x) in cases.items():
        path = HERE / "saved" / f"{name}.v{learner.to_bytes()[8]}.shortlist"
        if path.exists():
            continue
        learner.save(path)
        pairs = [30, 80, 55, 10, 60, 45] if learner.pair_features else None
        entry = scores[path.name] = {
            "x": x if isinstance(x, dict) else x.tolist(),
            "pairs": pairs,
            "rounds": learner.rounds,
            "labels": learner.labels,
            "margins": learner.margins(x, pairs=pairs).tolist(),
            "widths": learner.widths(x, pairs=pairs).tolist(),
            "slate": learner.select(x, pairs=pairs).labels,
            "sample": learner.select(x, pairs=pairs, explore="sample", seed=1).labels,
        }
        teach(learner, x, pairs)
        entry["margins later"] = learner.margins(x, pairs=pairs).tolist()
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in scores.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
