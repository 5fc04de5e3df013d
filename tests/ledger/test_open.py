"""`Ledger.open`: a first start, and restarts with other features and settings."""

import math

import pytest

from shortlist import Hashed, Learner, Ledger, ModelFileError, Text
from shortlist._cli import main

SCHEMA = {"age": float, "device": ["phone", "tv"], "query": Text(16)}


def learner(features, **options):
    return Learner(["a", "b", "c"], features, size=2, **options)


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved"


@pytest.fixture
def run(saved, log, clock):
    """Runs a service for a few requests, of which the last stays pending, and saves it."""

    def run(features, x):
        ledger = Ledger.open(saved, learner(features), window=60, log=log, clock=clock)
        for _ in range(5):
            clock.now += 100
            ledger.click(int(clock.now), ledger.select(x, id=int(clock.now))[1])
        ledger.save(saved, {"offset": 5})
        return ledger

    return run


def test_with_no_file_it_wraps_the_learner_and_saves_nothing(saved):
    ledger = Ledger.open(saved, given := learner(2), capacity=5)
    assert ledger.learner is given
    assert (ledger.window, ledger.capacity, saved.exists()) == (600, 5, False)


def test_with_nothing_changed_it_is_a_load(run, saved, log, lines, tmp_path):
    run(SCHEMA, {"age": 3})
    count = len(lines())
    ledger = Ledger.open(saved, Learner(["z"], SCHEMA, size=1), log=log)
    ledger.save(tmp_path / "again", ledger.metadata)
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()
    assert [line["type"] for line in lines()[count:]] == ["start"]


@pytest.mark.parametrize(
    ("old", "x", "new", "wider"),
    [
        (SCHEMA, {"age": 3}, SCHEMA | {"hour": float, "plan": [1, 2]}, {"hour": 7, "plan": 2}),
        (SCHEMA, {"age": 3}, SCHEMA | {"device": ["phone", "tv", "car"]}, {"device": "car"}),
        (["age"], [3], ["age", "hour"], [3, 7]),
        (["age"], [3], SCHEMA, {"device": "tv"}),
        (1, [3], 3, [3, 7, 1]),
        (0, [], ["age"], [3]),
    ],
)
def test_additions_lose_nothing_and_replay(run, saved, log, tmp_path, old, x, new, wider):
    before = run(old, x)
    # This start crashes before it saves, so the next one makes the same changes again.
    ledger = Ledger.open(saved, learner(new), window=30, capacity=9, log=log)
    assert (ledger.learner.features, ledger.window, ledger.capacity) == (new, 30, 9)
    assert (ledger.stats(), ledger.metadata) == (before.stats(), {"offset": 5})
    assert ledger.learner.margins(x) == pytest.approx(before.learner.margins(x), rel=1e-12)

    run(new, wider)
    ledger = run(new, wider)
    assert (ledger.learner.rounds, ledger.metrics()["unmatched_categories"]) == (14, {})
    assert main(["train", str(log), "--output", str(tmp_path / "model")]) == 0
    assert (tmp_path / "model").read_bytes() == ledger.learner.to_bytes()


def test_label_and_pair_features_grow_too(saved):
    def described(label, pair):
        return Learner({"a": {}}, 0, size=1, label_features=label, pair_features=pair)

    Ledger(described({"kind": ["hat"]}, ["km"])).save(saved)
    label, pair = {"kind": ["hat", "cap"], "price": float}, ["km", "seen"]
    grown = Ledger.open(saved, described(label, pair)).learner
    assert (grown.label_features, grown.pair_features) == (label, pair)


def test_a_column_declared_in_the_middle_of_a_schema_goes_last_with_a_warning(run, saved):
    run(SCHEMA, {"age": 3})
    new = {"hour": float} | SCHEMA | {"device": ["car", "tv", "phone"]}
    with pytest.warns(UserWarning, match="new ones go last") as caught:
        features = Ledger.open(saved, learner(new)).learner.features
    assert caught[0].filename == __file__
    assert (list(features), features["device"]) == ([*SCHEMA, "hour"], ["phone", "tv", "car"])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (SCHEMA, {"age": float, "hour": float}, "'device' is gone"),
        (SCHEMA, SCHEMA | {"device": ["tv", "car"]}, r"lost the categories \['phone'\]"),
        (SCHEMA, SCHEMA | {"age": [1, 2]}, "'age' was a number and is now categories"),
        (SCHEMA, SCHEMA | {"query": Text(32)}, r"'query' was Text\(buckets=16\)"),
        (["age", "hour"], ["hour", "age"], "their order must be"),
        (["age"], ["hour", "age"], "their order must be"),
        (3, 2, "they were 3 and are now 2"),
        (["age"], 0, "and are now 0"),
        (Hashed(8), Hashed(16), "they were Hashed"),
    ],
)
def test_any_other_change_is_refused_and_touches_no_file(run, saved, log, old, new, reason):
    run(old, {})
    before = saved.read_bytes(), log.read_bytes()
    with pytest.raises(ValueError, match=reason):
        Ledger.open(saved, learner(new), window=5, log=log)
    with pytest.raises(ValueError, match="window is inf"):
        Ledger.open(saved, learner(old), window=math.inf, log=log)
    assert (saved.read_bytes(), log.read_bytes()) == before


def test_a_file_that_cannot_be_read_is_no_first_start(saved, tmp_path):
    saved.write_bytes(b"")
    with pytest.raises(ModelFileError):
        Ledger.open(saved, learner(2))
    (tmp_path / "link").symlink_to(tmp_path / "unmounted" / "saved")
    with pytest.raises(FileNotFoundError):
        Ledger.open(tmp_path / "link", learner(2))


def test_what_cannot_be_added_leaves_the_log_as_it_was(saved, log):
    Ledger(learner(["age"], sharing=False)).save(saved)
    declared = learner(["age", "hour"], pair_features=["score"])
    with pytest.raises(ValueError, match="sharing"):
        Ledger.open(saved, declared, window=5, log=log)
    assert not log.exists() or not log.read_bytes()
