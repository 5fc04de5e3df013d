"""Which of a table's columns an estimate rests on, and what the table leaves unsaid."""

import warnings

import numpy as np
import pandas as pd
import pytest

from shortlist import Hashed, Learner, evaluate, train

CHANCES, PRICES = np.array([0.1, 0.2, 0.3, 0.6]), np.array([40, 30, 20, 5])


@pytest.fixture(autouse=True)
def _no_unexpected_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        yield


def log(seed=0, requests=4000):
    """One label for each request, drawn uniformly, with the price of that label."""
    rng = np.random.default_rng(seed)
    shown = rng.integers(4, size=requests)
    columns = {"request": range(requests), "label": shown, "propensity": 0.25}
    columns["click"] = (rng.random(requests) < CHANCES[shown]) * 1
    columns["user_id"] = rng.integers(150, size=requests)
    return pd.DataFrame(columns | {"price": PRICES[shown]})


def best(row, eligible):
    return [3]


def test_a_hashed_model_does_without_a_column_that_describes_the_label():
    model = train(log(1), ignore="price").learner
    assert isinstance(model.features, Hashed)
    result = evaluate(model, log())
    assert result == evaluate(model, log(), ignore="price")
    assert result.verdict == "better"


def test_a_function_is_given_such_a_column_and_the_estimate_is_not_moved_by_it():
    prices = set()
    result = evaluate(lambda row, eligible: prices.add(row["price"]) or [3], log())
    assert prices == set(PRICES)
    assert result.clicks.low < 0.6 < result.clicks.high < result.clicks.low + 0.08


@pytest.mark.parametrize("ignore", ["user_id", None])
def test_a_model_that_learned_from_such_a_column_is_warned_of(ignore):
    warnings.filterwarnings("ignore", ".*ips and dr")
    with pytest.warns(UserWarning, match="each label has one value of 'price'"):
        evaluate(train(log(1), ignore=ignore).learner, log())


def test_a_rare_or_constant_column_is_not_taken_for_one():
    table = log().assign(price=1.0, rare=0)
    table.loc[0, ["label", "rare"]] = 9, 1
    model = Learner([0, 1, 2, 3, 9], ["price", "rare"], size=1)
    assert evaluate(model, table, ignore="user_id", epsilon=1).requests == 4000


@pytest.mark.parametrize(("label", "requests"), [(0, 2000), (3, 2000), (1, 10_000)])
def test_the_intervals_hold_where_a_column_gives_the_label_away_unseen(label, requests):
    table = log(requests=requests)
    table["price"] += np.random.default_rng(1).normal(size=len(table))
    with pytest.warns(UserWarning, match="ips and dr of the policy differ by more than chance"):
        result = evaluate(lambda row, eligible: [label], table, ignore="user_id")
    assert result.clicks.low < CHANCES[label] < result.clicks.high
    assert result.lift.low < CHANCES[label] - CHANCES.mean() < result.lift.high


@pytest.mark.parametrize("name", ["logging_propensity", "propensities", "item_propensity"])
def test_a_bare_probability_yields_to_a_column_named_for_propensities(name):
    table = log().drop(columns="price")
    scored = table.rename(columns={"propensity": name}).assign(probability=CHANCES[table.label])
    assert evaluate(best, scored) == evaluate(best, table)
    assert evaluate(best, table.rename(columns={"propensity": "prob"})) == evaluate(best, table)


def test_a_model_with_no_features_is_judged_on_a_table_with_some():
    model = Learner(4, 0, size=1)
    assert evaluate(model, log()) == evaluate(model, log(), ignore="price,user_id")


def slates(lengths):
    rng = np.random.default_rng(0)
    rows = [
        (request, position, label, int(rng.random() < CHANCES[label]), 0.25)
        for request, length in enumerate(lengths)
        for position, label in enumerate(rng.permutation(4)[:length])
    ]
    return pd.DataFrame(rows, columns=["request", "position", "label", "click", "propensity"])


def test_a_model_keeps_its_size_where_the_table_has_longer_slates():
    model, table = Learner(4, 0, size=1), slates([1, 1, 3] * 600)
    model.update([], [0, 1, 2, 3], clicked=[3])
    with pytest.warns(UserWarning, match="33% of its requests have more labels than usual"):
        result = evaluate(model, table)
    assert result.estimates["ips"].value == evaluate(best, table).estimates["ips"].value
    assert result.clicks.low < 0.6 < result.clicks.high


@pytest.mark.parametrize("policy", [Learner(4, 0, size=3), lambda row, eligible: [3, 2, 1]])
def test_shorter_slates_than_the_policys_are_warned_of(policy):
    with pytest.warns(UserWarning, match="more labels than were logged in 33% of the requests"):
        evaluate(policy, slates([3, 3, 1] * 50))


def test_a_position_with_no_propensities_is_named_as_the_cause():
    table = slates([2] * 50)
    with pytest.raises(ValueError, match="no request has a propensity in each of its rows"):
        evaluate(best, table.assign(propensity=table.propensity.where(table.position == 0)))
