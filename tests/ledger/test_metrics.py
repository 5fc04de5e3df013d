"""`Ledger.metrics` against sums over the ledger's own log."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from shortlist import Learner, Ledger

SCHEMA = {"age": float, "device": ["phone", "tablet"], "plan": [1, 2]}
LOOKS = [1, 0.6, 0.4]


def play(ledger, ids, seed=0):
    rng = np.random.default_rng(seed)
    for id in ids:
        x = {"age": rng.uniform(18, 80), "device": ["phone", "tablet", "Phone"][id % 3]}
        slate = ledger.select(x, id=id, size=int(rng.integers(4)))
        for label, look in zip(slate, LOOKS, strict=False):
            if rng.random() < look * (0.8 if (label < 3) == (x["age"] < 50) else 0.05):
                ledger.click(id, label, reward=[1, 1, 0.4][id % 3])
        if id % 50 == 0:
            ledger.settle(math.inf)


def log_loss(rewards, chances):
    return -np.mean(rewards * np.log(chances) + (1 - rewards) * np.log1p(-chances))


@pytest.mark.parametrize("count", [300, 12_345])
def test_they_are_the_sums_over_the_last_settled_decisions(count, log, lines):
    ledger = Ledger(Learner(6, SCHEMA, size=3, examination=LOOKS), log=log)
    play(ledger, range(count))
    decisions = lines()[1:][-10_000:]
    shows = pd.DataFrame(
        {"label": label, "j": j, "chance": LOOKS[j] * it["estimates"][j]}
        | {"reward": it["rewards"][j] if "rewards" in it else float(label in it["clicked"])}
        for it in decisions
        for j, label in enumerate(it["shown"])
    )
    metrics, rate = json.loads(json.dumps(ledger.metrics())), shows.reward.mean()
    assert metrics == {
        "decisions": min(ledger.stats()["settled"], 10_000),
        "shows": len(shows),
        "clicks": pytest.approx(shows.reward.sum()),
        "click_rate": pytest.approx(rate),
        "click_rate_by_position": pytest.approx(shows.groupby("j").reward.mean().tolist()),
        "mean_estimate": pytest.approx(shows.chance.mean()),
        "log_loss": pytest.approx(log_loss(shows.reward, shows.chance)),
        "constant_log_loss": pytest.approx(log_loss(shows.reward, rate)),
        "labels_shown": shows.label.nunique(),
        "unmatched_categories": {"device": sum(it["id"] % 3 == 2 for it in decisions)},
    }


def test_a_mean_of_nothing_is_none(make):
    ledger = make()
    ledger.select([0, 1], id=0, size=0)
    assert ledger.metrics()["decisions"] == 0
    ledger.settle(math.inf)
    means = ["click_rate", "mean_estimate", "log_loss", "constant_log_loss"]
    counts = {"decisions": 1, "shows": 0, "clicks": 0, "labels_shown": 0}
    empty = {"click_rate_by_position": [], "unmatched_categories": {}}
    assert ledger.metrics() == dict.fromkeys(means) | counts | empty


def test_a_record_with_no_estimates_gets_the_learners_from_before_it_learns(make):
    ledger = make(unknown="skip")
    ledger.learner.update([1, 2], ["a", "b"], clicked=["a"])
    chance = ledger.learner.predict_proba([1, 2])[0]
    ledger.record([1, 2], ["gone", "a"], id=0)
    ledger.click(0, "a")
    ledger.settle(math.inf)
    metrics = ledger.metrics()
    assert (metrics["shows"], metrics["click_rate"], metrics["mean_estimate"]) == (2, 0.5, chance)
    assert metrics["log_loss"] == pytest.approx(-math.log(chance))
    assert metrics["constant_log_loss"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ({"device": "phone", "plan": 2.0}, {}),
        ({"device": None, "plan": math.nan}, {}),
        ({"device": pd.NA, "plan": []}, {}),
        ([30, 0, 0, 0, 0], {}),
        ({"plan": "1", "device": "Phone"}, {"device": 1, "plan": 1}),
        ({"device": "", "plan": 1.5}, {"device": 1, "plan": 1}),
        ({"device": ["tv", "phone", "watch"]}, {"device": 1}),
        ([30, "phone", 3], {"plan": 1}),
        (pd.Series({"age": 30, "device": "tv", "plan": 1}), {"device": 1}),
    ],
)
def test_a_value_in_no_category_is_counted_by_feature_and_a_null_is_not(make, x, expected):
    ledger = make(features=SCHEMA)
    ledger.record(x, ["a"], id=0)
    assert not ledger.record(x, ["a"], id=0)
    ledger.learner.select(x)
    ledger.settle(math.inf)
    assert ledger.metrics()["unmatched_categories"] == expected


def test_the_shown_labels_pair_rows_are_counted_apart(make, tmp_path):
    ledger = make(features={"kind": ["x"]}, pair_features={"km": float, "kind": ["near"]})
    ledger.select({"kind": "y"}, id=0, pairs={id: {"kind": "far"} for id in "abc"})
    ledger.save(tmp_path / "saved")
    for each in ledger, Ledger.load(tmp_path / "saved"):
        each.settle(math.inf)
        assert each.metrics()["unmatched_categories"] == {"kind": 1, "pairs.kind": 2}


def test_a_loaded_ledger_has_the_same_metrics_and_goes_on_alike(tmp_path):
    ledger = Ledger(Learner(6, SCHEMA, size=3))
    play(ledger, range(130))
    ledger.save(tmp_path / "saved")
    loaded = Ledger.load(tmp_path / "saved")
    assert loaded.metrics() == ledger.metrics()
    for each in ledger, loaded:
        play(each, range(130, 200), seed=1)
    assert loaded.metrics() == ledger.metrics()


def test_metrics_alone_leave_a_file_at_version_1(tmp_path):
    ledger = Ledger(Learner(2, SCHEMA, size=1, base_rate=0.1, exploration=0.7))
    ledger.record({"device": "tv"}, [0], id=0)
    ledger.settle(math.inf)
    ledger.save(tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes()[8] == ledger.metrics()["decisions"] == 1
    assert Ledger.load(tmp_path / "saved").metrics()["decisions"] == 0


def test_long_slates_shorten_the_span():
    ledger = Ledger(Learner(1023, 0, size=1023))
    for id in range(200):
        ledger.record([], range(1023), id=id)
    ledger.settle(math.inf)
    assert (ledger.metrics()["decisions"], ledger.metrics()["labels_shown"]) == (128, 1023)
