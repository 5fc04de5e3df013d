"""Logs of a ledger whose learner gained features or changed its options while it ran."""

import math

import numpy as np
import pytest

import shortlist
from shortlist import DataFileError, Learner, Ledger, Text
from shortlist._logs import LogOptions, Request, messages_for, open_log


def serve(ledger, rng, rounds):
    """Each row has a value for every feature that the learner has by now."""

    def row(features):
        if isinstance(features, int):
            return rng.normal(size=features)
        kinds = features if isinstance(features, dict) else dict.fromkeys(features, float)
        return {name: value(kind) for name, kind in kinds.items()}

    def value(kind):
        if isinstance(kind, Text):
            return f"word{rng.integers(5)}"
        return rng.normal() if kind is float else kind[rng.integers(len(kind))]

    learner = ledger.learner
    for _ in range(rounds):
        id, of_pairs = int(rng.integers(2**62)), learner.pair_features
        pairs = of_pairs and {label: row(of_pairs) for label in learner.labels}
        slate = ledger.select(row(learner.features), id=id, pairs=pairs)
        ledger.click(id, slate[rng.integers(len(slate))])


def change(ledger, rng, step):
    learner = ledger.learner
    is_counted = isinstance(learner.features, int)
    match rng.integers(7):
        case 0:
            ledger.add_features(2 if is_counted else [f"x{step}"])
        case 1 if not is_counted:
            ledger.add_categories("town", [f"t{step}", step])
        case 2 if not is_counted:
            ledger.add_features({f"q{step}": Text(8), f"c{step}": ["u", "v"]})
        case 3:
            ledger.add_features([f"p{step}"], of="pair")
        case 4:
            ledger.add_features([f"l{step}"], of="label")
            ledger.set_label_rows({0: {f"l{step}": rng.normal()}})
        case 5:
            ledger.set_options(exploration=rng.random(), size=int(rng.integers(1, 4)), window=60)
        case 6:
            ledger.set_options(examination=[1, rng.uniform(0.1, 1)], capacity=step + 3)


@pytest.mark.parametrize("seed", range(10))
def test_a_replay_follows_additions_and_options_through_crashes(train, saved, tmp_path, seed):
    rng, log, state = np.random.default_rng(seed), tmp_path / "log", tmp_path / "state"
    features = 2 if seed % 5 == 4 else {"town": ["Oslo"], "age": float}
    ledger = Ledger(Learner(4, features, size=2), capacity=5)
    for step in range(seed % 3 * 2):
        change(ledger, rng, 100 + step)
    start = saved(ledger.learner)
    ledger.log_to(log)
    ledger.save(state)
    for step in range(40):
        match rng.integers(6):
            case 0:
                ledger.save(state)
            case 1:
                ledger = Ledger.load(state, log=log)
            case 2 | 3:
                change(ledger, rng, step)
            case _:
                serve(ledger, rng, 40)
    for trained in (train(log), train(log, *start)):
        assert trained.learner.to_bytes() == ledger.learner.to_bytes()
        assert "not a copy" not in trained.said


ROWS = [
    {"town": "Oslo", "age": 31.0},
    {"town": "Rome", "age": 0.0, "tags": ["a", "b"]},
    {"town": None, "age": 8.0, "tags": "b"},
]


@pytest.fixture
def grown(tmp_path):
    ledger = Ledger(Learner(2, {"town": ["Oslo"], "age": float}, size=1), log=tmp_path / "log")
    for id, row in enumerate(ROWS):
        ledger.record(row, [id % 2], id=id)
        ledger.click(id, 1)
        ledger.settle(math.inf)
        if id == 0:
            ledger.add_features({"tags": ["a", "b"]})
            ledger.add_categories("town", ["Rome"])
            ledger.set_options(size=2, exploration=0.25)
    return tmp_path / "log"


def rows_of(log, model, **how):
    with open_log(log, LogOptions.of({}), messages_for(log)) as read:
        return [each.row for each in read.events(model, **how) if isinstance(each, Request)]


def test_logged_rows_are_read_back_by_name(grown):
    assert rows_of(grown, None, plain=True) == ROWS


def test_a_model_that_does_not_follow_the_additions_gets_its_own_columns(grown):
    model = Learner(1, {"age": float, "town": ["Rome", "Oslo"]}, size=1, scaling="none")
    model.update({"age": 1, "town": "Rome"}, [0], clicked=[0])
    rows = [{name: row[name] for name in ("age", "town")} for row in ROWS]
    assert model.margins(rows_of(grown, model)).tolist() == model.margins(rows).tolist()
    with pytest.raises(
        DataFileError, match="line 1: it has not logged the model's features 'mood'"
    ):
        rows_of(grown, Learner(1, {"tags": ["a"], "mood": float}, size=1))


def test_a_model_that_has_the_additions_can_learn_the_log_again(grown):
    model = shortlist.train(grown).learner
    again = shortlist.train(grown, model=model).learner
    for id, row in enumerate(ROWS):
        model.update(row, [id % 2], clicked=[1] * (id % 2))
    assert again.to_bytes() == model.to_bytes()


def test_the_users_options_outlast_those_that_the_log_sets(grown):
    options = shortlist.train(grown, size=1).learner.options
    assert (options["size"], options["exploration"]) == (1, 0.25)
    with pytest.warns(UserWarning, match="passed over the options on line 5"):
        assert shortlist.train(grown, miss_cost=0.5).learner.options["size"] is None


def test_a_restart_before_any_round_keeps_what_the_changes_taught(tmp_path):
    log, state = tmp_path / "log", tmp_path / "state"
    ledger = Ledger(Learner(3, ["age"], size=1), log=log)
    ledger.add_features(["stock"], of="label")
    for label, stock in [(0, 3), (1, 40), (2, 500), (0, 7)]:
        ledger.set_label_rows({label: [stock]})
    ledger.save(state)
    ledger.log_to(None)
    ledger = Ledger.load(state, log=log)
    serve(ledger, np.random.default_rng(0), 20)
    ledger.settle(math.inf)
    assert shortlist.train(log).learner.to_bytes() == ledger.learner.to_bytes()


def test_an_infinite_radius_among_changed_options_is_replayed(tmp_path):
    learner = Learner.paper(3, 1, size=1, alpha=0.2, radius=math.inf, curvature=0.1)
    Ledger(learner, log=tmp_path / "log").set_options(**learner.options | {"alpha": 0.3})
    assert shortlist.train(tmp_path / "log").learner.to_bytes() == learner.to_bytes()


def test_a_label_from_before_the_model_gained_label_features_needs_no_row(tmp_path):
    ledger = Ledger(Learner(3, 1, size=3), log=tmp_path / "log")
    serve(ledger, np.random.default_rng(0), 5)
    ledger.settle(math.inf)
    ledger.remove_labels([2])
    ledger.add_features(["price"], of="label")
    result = shortlist.train(tmp_path / "log", model=ledger.learner)
    assert (result.shown, result.learner.labels) == (15, [0, 1])
