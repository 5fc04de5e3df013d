"""Pins, values and groups against brute force."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from shortlist import Learner, Ledger

X = [0.3, -0.4]
SHELVES = ["a", "b", "c"]


def catalogue(labels, rounds, seed, described, **options):
    """A learner, its labels' values and their groups, both as mappings."""
    random = np.random.default_rng(seed)
    values = dict(enumerate(random.choice([0, 0.5, 1, 1, 3, 40], labels) * 1.0))
    groups = {
        k: [*SHELVES, None][g]
        for k, g in enumerate(random.choice(4, labels, p=[0.6, 0.2, 0.1, 0.1]))
    }
    if described:
        rows = {k: {"price": values[k], "shelf": groups[k]} for k in range(labels)}
        learner = Learner(rows, 2, label_features={"price": float, "shelf": SHELVES}, **options)
    else:
        learner = Learner(labels, 2, **options)
    shown = random.integers(labels, size=(rounds, 1))
    rates = np.array([0.7 if groups[k] == "a" else 0.2 for k in range(labels)])
    learner.update_many(
        random.normal(size=(rounds, 2)), shown, rewards=random.random((rounds, 1)) < rates[shown]
    )
    return learner, values, groups


def fits(slate, groups, most):
    return max(Counter(groups[k] for k in slate if groups[k]).values(), default=0) <= most


def chances_of(learner, **request):
    """Each label's upper chance. A label's draw is the same when it has no rival."""
    if request.get("explore") == "sample":
        return expit([learner.select(X, eligible=[k], **request).scores[0] for k in learner.labels])
    return expit(learner.margins(X) + learner.widths(X))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(data=st.data(), labels=st.integers(1, 7), described=st.booleans(), chosen=st.booleans())
def test_a_slate_is_the_best_of_all_that_obey_the_rules(data, labels, described, chosen):
    draw, size = data.draw, data.draw(st.integers(1, 4))
    options = {"size": size}
    if chosen:
        costs, a = draw(st.sampled_from(["constant", "linear"])), draw(st.sampled_from([0.2, 0.5]))
        options = {"miss_cost": a, "max_size": size, "position_costs": costs}
    rounds, seed = draw(st.sampled_from([0, 4, 80])), draw(st.integers(0, 50))
    learner, values, groups = catalogue(labels, rounds, seed, described, **options)
    request = {"explore": "sample", "seed": seed} if not chosen and draw(st.booleans()) else {}
    chances, allowed = chances_of(learner, **request), set(range(labels))
    if draw(st.booleans()):
        request["eligible"] = allowed = draw(st.sets(st.integers(0, labels - 1)))
    if draw(st.booleans()):
        request["exclude"] = draw(st.sets(st.integers(0, labels - 1), max_size=2))
        allowed = allowed - request["exclude"]
    most, worth = size, chances
    if draw(st.booleans()):
        most = request["max_per_group"] = draw(st.integers(1, 2))
        request["groups"] = "shelf" if described else groups
    if not chosen and draw(st.booleans()):
        request["values"] = "price" if described else values
        worth = chances * list(values.values())
    positions = draw(st.lists(st.integers(0, size - 1), unique=True, max_size=2))
    pin = request["pin"] = dict(
        zip(positions, draw(st.permutations(sorted(allowed))), strict=False)
    )
    if not fits(pin.values(), groups, most):
        with pytest.raises(ValueError, match="pin has 2 labels of one group"):
            learner.select(X, **request)
        return

    def slates(count):
        for rest in itertools.permutations(allowed - set(pin.values()), count):
            slate = list(rest)
            for position in sorted(pin):
                slate.insert(position, pin[position])
            if fits(slate, groups, most):
                yield slate

    def loss(slate):
        if not chosen:
            return -sum(worth[k] / (1 + j) for j, k in enumerate(slate))
        n = len(slate)
        cost = [1 if costs == "constant" else (n - j) / n for j in range(n)]
        return sum(
            (1 - a) * c * (1 - chances[k]) - a * chances[k]
            for c, k in zip(cost, slate, strict=True)
        )

    possible = [slate for count in range(size - len(pin) + 1) for slate in slates(count)]
    least = min(len(possible[-1]), max(pin, default=-1) + 1 if chosen else size)
    possible = [slate for slate in possible if len(slate) >= least]
    slate = learner.select(X, **request)
    assert slate.labels in possible
    assert loss(slate) == pytest.approx(min(map(loss, possible)), abs=1e-12)
    assert learner.select_many([X], **request)[0] == slate
    assert Ledger(learner).select(X, id=0, **request) == slate


@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize(("labels", "rounds"), [(300, 0), (300, 200), (200, 6000), (2000, 3000)])
def test_pruning_under_rules_misses_no_label(labels, rounds, covariance, described):
    learner, values, groups = catalogue(labels, rounds, 1, described, size=8, covariance=covariance)
    gone = list(range(0, labels, 7))
    learner.remove_labels(gone)
    ids, random = learner.labels, np.random.default_rng(0)
    values, groups = ({k: of[k] for k in ids} for of in (values, groups))
    for how, by_value, most, few in itertools.product(
        [{}, {"explore": "sample", "seed": 2}], [0, 1], [1, 3, 8], [0, 1]
    ):
        if (by_value, most, few) == (0, 1, 0):
            chances = chances_of(learner, **how)
        allowed = set(random.choice(ids, 20).tolist() if few else ids)
        worth = {k: c * (values[k] if by_value else 1) for k, c in zip(ids, chances, strict=True)}
        best = []
        for k in sorted(allowed, key=worth.get, reverse=True):
            if len(best) < 8 and fits([*best, k], groups, most):
                best.append(k)
        request = how | {"eligible": allowed if few else None}
        if by_value:
            request["values"] = "price" if described else values
        if most < 8:
            request |= {"groups": "shelf" if described else groups, "max_per_group": most}
        slate = learner.select(X, **request)
        assert fits(slate, groups, most)
        np.testing.assert_allclose([worth[k] for k in slate], [worth[k] for k in best], rtol=1e-12)
        if by_value:
            np.testing.assert_allclose(slate.scores, [worth[k] for k in slate], rtol=1e-12)


@pytest.mark.parametrize("link", ["logistic", "square", "exponential"])
def test_values_under_the_papers_rule_multiply_its_own_chances(link):
    learner, random = Learner.paper(60, 2, size=4, link=link, alpha=0.01), np.random.default_rng(0)
    learner.update_full([X] * 30, random.random((30, 60)) < random.random(60))
    values, upper = random.random(60), np.clip(learner.margins(X) + learner.widths(X), -1, 1)
    chances = {
        "logistic": expit(upper),
        "square": (1 + upper) / 2,
        "exponential": expit(2 * upper),
    }[link]
    assert (
        learner.select(X, values=pd.Series(values)).labels
        == np.argsort(-values * chances)[:4].tolist()
    )


def test_values_of_1_change_nothing():
    learner, _, _ = catalogue(50, 30, 0, False, size=20, exploration=100)
    assert learner.select(X, values={}).labels == learner.select(X).labels


def test_a_rule_follows_the_labels_rows_as_they_change():
    rows = {"hat": {"price": 1}, "coat": {"price": 50}}
    learner = Learner(rows, 0, label_features=["price"], size=1, exploration=0)
    assert learner.select([], values="price").labels == ["coat"]
    learner.set_label_rows({"hat": {"price": 80}})
    assert learner.select([], values="price").labels == ["hat"]
    learner.add_labels({"boots": {"price": 90}})
    assert learner.select([], values="price").labels == ["boots"]


@pytest.mark.parametrize("null", [None, np.nan, pd.NA])
def test_labels_whose_group_is_null_are_free(null):
    groups = {0: "a", 1: "a", 2: null, 3: null}
    slate = Learner(4, 0, size=4).select([], groups=groups, max_per_group=1)
    assert (len(slate), 2 in slate, 3 in slate) == (3, True, True)


def test_a_batch_takes_rules_for_each_row():
    learner, values, groups = catalogue(40, 300, 0, False, size=4)
    each = {
        "pin": [{0: 3}, None, {3: 9}],
        "values": [values, values, None],
        "groups": [groups, {}, groups],
    }
    slates = learner.select_many([X] * 3, max_per_group=1, **each)
    for i, slate in enumerate(slates):
        assert slate == learner.select(
            X, max_per_group=1, **{name: of[i] for name, of in each.items()}
        )


def test_a_random_slate_keeps_its_pins_and_caps():
    learner, _, groups = catalogue(30, 50, 0, True, size=5)
    slates = learner.select_many(
        [X] * 300, epsilon=1, seed=0, pin={2: 0}, groups="shelf", max_per_group=2
    )
    assert all(
        len(set(slate)) == 5 and slate[2] == 0 and fits(slate, groups, 2) for slate in slates
    )
    assert len(set(slates.indices.ravel())) == 30


@pytest.mark.parametrize(
    ("request_", "error", "message"),
    [
        ({"pin": {2: 0}}, ValueError, "position 2, but a slate has at most 2"),
        ({"pin": {0: 1, 1: 1}}, ValueError, "repeats the label 1"),
        ({"pin": {0: 9}}, ValueError, "9"),
        ({"pin": {-1: 0}}, ValueError, "a position in pin is -1"),
        ({"pin": {0: 1}, "exclude": [1]}, ValueError, "pinned, but it is excluded"),
        ({"pin": [1]}, TypeError, "mapping from positions"),
        ({"values": {0: -1}}, ValueError, "the label 0 the value -1"),
        ({"values": {0: float("inf")}}, ValueError, "inf"),
        ({"values": {0: "1"}}, TypeError, "must be a number"),
        ({"values": "tags"}, ValueError, "not a number"),
        ({"values": "cost"}, ValueError, "no label feature"),
        ({"groups": "price", "max_per_group": 1}, ValueError, "no categories"),
        ({"groups": "tags", "max_per_group": 1}, ValueError, "label 1 has several categories"),
        ({"groups": {0: ["a"]}, "max_per_group": 1}, TypeError, "in one group"),
        ({"groups": {0: "a"}}, ValueError, "go together"),
        ({"max_per_group": 1}, ValueError, "go together"),
        ({"groups": {}, "max_per_group": 0}, ValueError, "at least 1"),
    ],
)
def test_a_rule_that_cannot_be_obeyed_is_refused(request_, error, message):
    rows = {0: {"price": 1}, 1: {"tags": ["a", "b"]}}
    ledger = Ledger(Learner(rows, 0, label_features={"price": float, "tags": SHELVES}, size=2))
    with pytest.raises(error, match=message):
        ledger.select([], id=1, **request_)
    assert ledger.stats()["pending"] == 0


def test_values_need_a_fixed_size():
    with pytest.raises(ValueError, match="values needs a fixed size"):
        Learner(3, 0, miss_cost=0.5).select([], values={0: 2})


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_value_in_a_mapping_counts_1(missing):
    slate = Learner(3, 0, size=3).select([], values={0: 0.5, 1: missing, 2: 2}, explore="none")
    assert (slate.labels, slate.scores.tolist()) == ([2, 1, 0], [1, 0.5, 0.25])
