"""Propensities against the integral, and against the learner's own draws."""

import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from shortlist import Learner, Ledger

X = [0.3, -0.4]


def integral(means, deviations, wanted, positions):
    """π for some labels, by the midpoint rule on a fine grid of each one's own."""
    edges = np.linspace(-6, 6, 6001)
    mass, chances = np.diff(ndtr(edges)), []
    states = np.column_stack([means, deviations])
    for k in wanted:
        t = means[k] + deviations[k] * (edges[1:] + edges[:-1]) / 2
        counts = np.zeros((positions, len(t)))
        counts[0] = 1
        others = np.delete(states, k, 0)
        for (mean, deviation), n in zip(
            *np.unique(others, axis=0, return_counts=True), strict=True
        ):
            p = ndtr((mean - t) / deviation)
            for _ in range(n):
                counts[1:] += p * (counts[:-1] - counts[1:])
                counts[0] *= 1 - p
        chances.append(counts @ mass)
    return np.array(chances)


def trained(labels, rounds, seed=0, size=3, **options):
    """Some labels are shown far more often than others, so that their widths differ."""
    random = np.random.default_rng(seed)
    learner = Learner(labels, 2, size=size, scaling="none", **options)
    rates, often = random.beta(2, 6, labels), random.pareto(0.5, labels) + 1e-3
    shown = random.choice(labels, (rounds, 1), p=often / often.sum())
    rewards = random.random((rounds, 1)) < rates[shown]
    learner.update_many(random.normal(size=(rounds, 2)), shown, rewards=rewards)
    return learner


def matrix(learner, positions, labels=None, **request):
    """π for every label, by asking about slates that rotate through the catalogue."""
    ids = learner.labels if labels is None else labels
    slates = [[ids[(k + j) % len(ids)] for j in range(positions)] for k in range(len(ids))]
    chances = learner.propensities([X] * len(ids), slates, **request)
    return np.column_stack([np.roll(chances[:, j], j) for j in range(positions)])


@pytest.mark.parametrize("sampling", ["centred", "optimistic"])
@pytest.mark.parametrize(
    ("labels", "rounds", "positions"),
    [(2, 0, 2), (5, 40, 5), (12, 60_000, 4), (60, 300, 5), (80, 40_000, 10), (3000, 30, 3)],
)
def test_a_samples_propensities_are_the_integral(labels, rounds, positions, sampling):
    learner = trained(labels, rounds, sampling=sampling, growth=0, base_rate=0.2)
    means, deviations = learner.margins(X), learner.widths(X)
    if sampling == "optimistic":
        means, deviations = means + deviations / 3, deviations / 3
    else:
        deviations /= 1 + np.log(np.maximum(1, learner.shows.mean() / (learner.shows + 256))) / 2
    wanted = list({*np.argsort(-means)[:4], *np.argsort(-deviations)[:1], labels - 1})
    chances = [
        [
            learner.propensities(X, [(k + i - j) % labels for i in range(j + 1)], explore="sample")[
                j
            ]
            for j in range(positions)
        ]
        for k in wanted
    ]
    expected = integral(means, deviations, wanted, positions)
    np.testing.assert_allclose(chances, expected, rtol=3e-3, atol=3e-6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    labels=st.integers(1, 40),
    rounds=st.sampled_from([0, 5, 200, 5000]),
    seed=st.integers(0, 99),
    explore=st.sampled_from(["sample", "optimistic", "none"]),
    epsilon=st.sampled_from([0, 0.1, 1]),
    exploration=st.sampled_from([None, 0, 1e-3, 30]),
)
def test_propensities_add_up_to_1_at_each_position(
    labels, rounds, seed, explore, epsilon, exploration
):
    learner = trained(labels, rounds, seed, exploration=exploration)
    chances = matrix(learner, min(labels, 6), explore=explore, epsilon=epsilon)
    np.testing.assert_allclose(chances.sum(axis=0), 1, atol=5e-4)
    assert chances.min() >= 0
    assert chances.sum(axis=1).max() <= 1 + 5e-4


@pytest.mark.parametrize("labels", [7, 1000, 1_000_000])
def test_tied_labels_are_equally_likely(labels):
    slate = Learner(labels, 2, size=5).select(X, explore="sample", seed=1, propensities=True)
    np.testing.assert_allclose(slate.propensities, 1 / labels if labels < 1e6 else 1e-6, rtol=3e-3)
    np.testing.assert_allclose(slate.exposures, 5 / labels, rtol=3e-3)


@pytest.mark.parametrize(
    "request_",
    [
        {"explore": "sample"},
        {"explore": "sample", "epsilon": 0.3, "exclude": [1, 2]},
        {"epsilon": 0.4, "eligible": [7, 0, 3, 4, 5]},
        {"explore": "sample", "epsilon": 0.2, "pin": {1: 4}},
        {"epsilon": 0.5, "values": {0: 9, 1: 0}},
    ],
)
@pytest.mark.parametrize("described", [False, True])
def test_propensities_match_the_learners_own_draws(request_, described):
    rows = {"label_features": 1, "label_rows": np.arange(9.0)[:, None] / 9} if described else {}
    looks, draws = np.array([1, 0.6, 0.3]), 40_000
    learner = trained(9, 60, examination=looks, **rows)
    slates = learner.select_many(np.tile(X, (draws, 1)), seed=3, **request_)
    seen = np.column_stack([np.bincount(at, minlength=9) for at in slates.indices.T]) / draws
    chances = matrix(learner, 3, **request_)
    assert (abs(seen - chances) <= 4 * np.sqrt(chances * (1 - chances) / draws) + 1e-4).all()

    few = learner.select_many([X] * 30, seed=3, propensities=True, **request_)
    assert few.labels == slates.labels[:30]
    assert few[0] == learner.select(X, seed=3, propensities=True, **request_)
    np.testing.assert_allclose(few.propensities, chances[few.indices, [0, 1, 2]], rtol=1e-9)
    np.testing.assert_allclose(few.exposures, (chances @ looks)[few.indices], rtol=1e-9)


def test_widths_of_0_leave_one_slate_even_among_ties():
    learner = Learner(6, 2, size=3, exploration=0)
    slate = learner.select(X, explore="sample", seed=0, propensities=True)
    assert slate.propensities.tolist() == [1, 1, 1]
    assert learner.propensities(X, slate[::-1], explore="sample").tolist() == [0, 1, 0]


def test_epsilon_keeps_the_length_that_the_rule_chose():
    learner = Learner(8, 2, miss_cost=0.5, exploration=0, scaling="none")
    learner.update_full([X] * 20, [[1, 1, 0, 0, 0, 0, 0, 0]] * 20)
    slates = learner.select_many([X] * 200, epsilon=0.5, seed=0, propensities=True)
    assert set(slates.sizes) == {2}
    assert set(slates.indices.ravel()) == set(range(8))
    assert set(slates.propensities.ravel()) == {0.5 / 8, 0.5 + 0.5 / 8}
    assert learner.propensities(X, [5, 6, 7], epsilon=0.5).tolist() == [0.5 / 8, 0.5 / 8, 0]


def test_a_random_slate_is_the_same_after_a_save_and_has_its_labels_own_estimates():
    learner = trained(30, 200)
    learner.remove_labels([0, 5])
    learner.add_labels([40, 5])
    loaded = Learner.from_bytes(learner.to_bytes())
    for request in [{}, {"eligible": [40, 5, 9, 3, 20]}]:
        slate = learner.select(X, epsilon=1, seed=5, **request)
        assert slate == loaded.select(X, epsilon=1, seed=5, **request)
        assert slate.estimates.tolist() == learner.predict_proba(X, eligible=slate).tolist()


def test_propensities_are_none_unless_asked_for_and_survive_pickling():
    learner = Learner(3, 2, size=2, pair_features=1)
    pairs = [[0.5], [0.0], [2.0]]
    assert learner.select(X, pairs=pairs).propensities is None
    assert learner.select_many([X], pairs=[pairs]).exposures is None
    assert learner.select(X, pairs={}, propensities=True).propensities.shape == (0,)
    slates = learner.select_many(
        [X, X], pairs=[pairs] * 2, size=[1, 2], epsilon=0.3, propensities=True
    )
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(slates)).propensities, slates.propensities
    )
    assert np.isnan(slates.propensities).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize(
    ("options", "request_", "message"),
    [
        ({"miss_cost": 0.5}, {"explore": "sample"}, "a sample with a chosen length"),
        ({"size": 2}, {"explore": "sample", "values": {0: 2}}, "a sample with values"),
        ({"size": 2}, {"epsilon": 0.1, "groups": {0: 0}, "max_per_group": 1}, "with groups"),
        ({"size": 2}, {"epsilon": 1.5}, "epsilon is 1.5"),
        ({"size": 2}, {"epsilon": math.nan}, "epsilon is NaN"),
    ],
)
def test_what_has_no_propensities_is_refused_with_the_reason(options, request_, message):
    learner = Learner(4, 2, **options)
    with pytest.raises(ValueError, match=message):
        learner.select(X, propensities=True, **request_)
    with pytest.raises(ValueError, match=message):
        learner.select_many([X], propensities=True, **request_)
    with pytest.raises(ValueError, match=message):
        learner.propensities(X, [0], **request_)


@pytest.mark.parametrize("way", ["select", "record", "pickled", "by hand"])
def test_a_ledger_keeps_and_logs_propensities_with_every_eligible_pair_row(tmp_path, way):
    learner = Learner(["a", "b", "c"], 2, size=2, pair_features=1, examination=[1, 0.5])
    ledger, pairs = Ledger(learner), [[0.5], [0.0], [2.0]]
    request = {
        "pairs": pairs,
        "explore": "sample",
        "epsilon": 0.25,
        "seed": 4,
        "propensities": True,
    }
    slate = learner.select(X, **request)
    if way == "select":
        assert ledger.select(X, id=1, **request) == slate
    elif way == "by hand":
        numbers = {
            name: getattr(slate, name) for name in ["propensities", "exposures", "estimates"]
        }
        rows = dict(zip("abc", pairs, strict=True))
        ledger.record(X, list(slate), id=1, pairs=rows, explore="sample", epsilon=0.25, **numbers)
    else:
        ledger.record(X, pickle.loads(pickle.dumps(slate)) if way == "pickled" else slate, id=1)
    ledger.save(tmp_path / "state")
    Ledger.load(tmp_path / "state", log=tmp_path / "log").settle(math.inf)
    line = json.loads((tmp_path / "log").read_text().splitlines()[1])
    assert (line["explore"], line["epsilon"], line["eligible"]) == ("sample", 0.25, ["a", "b", "c"])
    assert [row["values"] for row in line["eligible_pairs"]] == [[0.5], [], [2.0]]
    for name in ["propensities", "exposures", "estimates"]:
        assert line[name] == getattr(slate, name).tolist()


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ({"propensities": [0.5]}, "has 1 values, but 2 labels"),
        ({"propensities": [0.5, 0]}, r"propensities\[1\] is 0.0"),
        ({"propensities": [0.5, 1], "exposures": [math.nan, 1]}, r"exposures\[0\] is NaN"),
        ({"exposures": [1, 1]}, "without propensities"),
        ({"epsilon": -1}, "epsilon is -1"),
    ],
)
def test_record_refuses_numbers_that_are_no_chances(numbers, message):
    ledger = Ledger(Learner(3, 2, size=2))
    with pytest.raises(ValueError, match=message):
        ledger.record(X, [0, 1], id=1, **numbers)
    assert ledger.stats()["pending"] == 0
