"""Under missing="mean", a key that a dict lacks is 0, which is worth one warning if it is odd."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest

from shortlist import Hashed, Learner, Ledger, Text

SCHEMA = {"age": float, "noise": float, "member": float, "visits": float, "device": ["a", "b"]}


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        yield {
            "age": rng.uniform(25, 70),
            "noise": rng.standard_normal(),
            "member": float(rng.random() < 0.95),
            "visits": int(rng.random() < 0.9) * (1 + int(rng.random() < 0.1)),
            "device": "a",
        }


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


@contextmanager
def told():
    messages = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield messages
    messages += [str(it.message) for it in caught if "no key" in str(it.message)]


def taught(features=SCHEMA, form=dict, count=300, **options):
    learner = Learner(2, features, size=1, **{"missing": "mean"} | options)
    for row in rows(count):
        learner.update(form(row), [0], rewards=[row["age"] > 50])
    return learner


def calibrated():
    learner = Learner(2, SCHEMA, size=1, missing="mean")
    learner.calibrate([list(row.values()) for row in rows(100)])
    return learner


def through_a_ledger():
    ledger = Ledger(Learner(2, SCHEMA, size=1, missing="mean"))
    for id, row in enumerate(rows(100)):
        ledger.select(list(row.values()), id=id)
    ledger.settle(np.inf)
    return ledger.learner


@pytest.mark.parametrize(
    "build",
    [
        taught,
        lambda: taught(count=40),
        lambda: taught(Hashed()),
        lambda: taught(form=lambda row: list(row.values())),
        lambda: Learner.from_bytes(taught().to_bytes()),
        calibrated,
        through_a_ledger,
    ],
)
@pytest.mark.parametrize("call", ["margins", "select", "select_many"])
def test_a_number_far_from_zero_is_named_once_and_still_counts_as_zero(build, call):
    learner, row = build(), next(rows(1))
    lacking = without(row, "age", "noise", "member", "device")
    with told() as messages:
        for _ in range(3):
            getattr(learner, call)([lacking] if call == "select_many" else lacking)
    assert len(messages) == 1
    assert "the feature 'age', which is usually about 4" in messages[0]
    assert (learner.margins(without(row, "age")) == learner.margins(row | {"age": 0})).all()


@pytest.mark.parametrize("lacks", [lambda i: i % 2, lambda i: i == 3, lambda i: i == 700])
def test_it_is_found_however_often_and_early_the_key_is_absent(lacks):
    learner = Learner(2, SCHEMA, size=1, missing="mean")
    with told() as messages:
        for i, row in enumerate(rows(800)):
            learner.update(without(row, "age") if lacks(i) else row, [0], clicked=[])
    assert len(messages) == 1


def test_flags_counts_words_nulls_and_plain_zeros_bring_no_warning():
    learner = Learner(2, SCHEMA | {"query": Text()}, size=1, missing="mean")
    with told() as messages:
        for i, row in enumerate(rows(1000)):
            row = {name: value for name, value in row.items() if value != 0}
            row |= {"age": None} if i % 5 == 0 else {"query": "the " * (3 + i % 2)}
            learner.update(without(row, "noise") if i % 7 == 0 else row, [0], clicked=[])
        taught().select(next(rows(1)) | {"age": 0})
        taught(missing="error").select({})
    assert messages == []


def test_an_added_column_brings_no_warning_and_repeats_none():
    learner = taught()
    with told() as messages:
        for name in "height", "weight":
            learner.add_features([name])
            for row in rows(300):
                learner.update(row | {name: 100 + row["age"]}, [0], clicked=[])
            learner.select({})
    assert [message.split("'")[1] for message in messages] == ["age"]


def test_label_and_pair_rows_are_watched_too():
    prices = {id: {"price": 100 + id} if id else {} for id in range(50)}
    with told() as messages:
        options = {"label_features": ["price"], "pair_features": ["km"], "missing": "mean"}
        learner = Learner(prices, 0, size=1, **options)
        learner.select([], pairs={id: {"km": 200 + id} if id < 49 else {} for id in prices})
    assert [message.split("'")[1] for message in messages] == ["price", "km"]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_filter_that_makes_it_an_error_fails_no_request():
    learner = taught()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(learner.select({})) == 1
