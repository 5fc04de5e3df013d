"""However a table numbers its positions, a policy's best label is judged at the first of them."""

import numpy as np
import pandas as pd
import pytest

from shortlist import Learner, evaluate, train

LABELS = list("abcde")


@pytest.fixture
def table():
    """Uniform slates of two, in which "a" and "b" are liked."""
    rng = np.random.default_rng(0)
    shown = np.concatenate([rng.choice(LABELS, 2, replace=False) for _ in range(500)])
    clicks = rng.random(1000) < np.where(shown < "c", 0.6, 0.1)
    columns = {"request": np.arange(1000) // 2, "label": shown, "click": clicks * 1}
    return pd.DataFrame(columns | {"position": [1, 2] * 500, "propensity": 0.2})


def liking():
    learner = Learner(LABELS, 0, size=2)
    learner.update([], LABELS, rewards=[1, 0.5, 0, 0, 0])
    return learner


@pytest.mark.parametrize("policy", [liking(), lambda x, ids: ["a", "b"]])
@pytest.mark.parametrize("requests", [True, False])
@pytest.mark.parametrize(
    "positions", [[3, 4] * 500, [10, 20] * 500, [1, 3] * 500, [0, 2] + [1, 2] * 499]
)
def test_the_result_is_that_of_positions_from_1(table, policy, requests, positions):
    table = table if requests else table.drop(columns="request")
    plain = evaluate(policy, table)
    with pytest.warns(UserWarning, match="fill the usual ones in order"):
        assert evaluate(policy, table.assign(position=positions)) == plain
    assert plain.verdict == "better"


def test_positions_that_are_counted_in_two_ways_are_warned_of(table):
    table.loc[:499, "position"] -= 1
    with pytest.warns(UserWarning, match="50% of its requests have no row for the first position"):
        evaluate(liking(), table)


def test_a_size_is_found_from_positions_with_gaps(table):
    rows = table.drop(columns="request").assign(position=[10, 20] * 500)
    assert train(rows).learner.options["size"] == 2


def test_a_function_may_change_what_it_is_given(table):
    def greedy(x, ids):
        x.clear()
        del ids[2:]
        return ids

    table = table.assign(age=np.arange(1000) // 2 % 7)
    assert evaluate(greedy, table, epsilon=0.1) == evaluate(
        lambda x, ids: ids[:2], table, epsilon=0.1
    )


def test_a_table_may_lack_a_feature_that_the_model_gained(table):
    model, plain = liking(), evaluate(liking(), table)
    model.add_features(["age"])
    with pytest.warns(UserWarning, match="'age', which the model gained later"):
        assert evaluate(model, table).estimates["ips"] == plain.estimates["ips"]
    with pytest.warns(UserWarning, match="'age', which the model gained later"):
        assert train(table, model=model).decisions == 500


def test_a_propensity_is_no_pair_feature(table):
    with pytest.raises(ValueError, match="'propensity' is a propensity"):
        train(table, pairs="propensity")
