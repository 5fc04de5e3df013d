"""A pruned search gives exactly the slate of scoring every label, at each SIMD level."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from reference import DefaultRule
from shortlist import Learner, _core

LEVELS = _core.simd_levels()
KINDS = {
    "full": lambda K, d, **more: Learner(K, d, covariance="full", **more),
    "diagonal": lambda K, d, **more: Learner(K, d, covariance="diagonal", **more),
    "paper": lambda K, d, **more: Learner.paper(K, d, alpha=0.25, scaling="unit", **more),
    # Its widths are capped and its margins clipped, so that most labels tie.
    "proven": lambda K, d, **more: Learner.paper(K, d, radius=0.3, scaling="unit", **more),
}


def rows(rng, count, d, density=1.0):
    return rng.normal(size=(count, d)) * (rng.random((count, d)) < density)


def train(learner, rng, X):
    """Some labels are shown often, some never, and labels 1 to 3 always together and alike."""
    labels = len(learner.labels)
    weights = rng.normal(size=(labels, X.shape[1])) / np.sqrt(1 + X.shape[1])
    for x in X:
        shown = set(np.minimum(rng.geometric(6 / labels, 6) + 3, labels - 1).tolist())
        clicked = [k for k in shown if rng.random() < expit(np.clip(weights[k] @ x, -9, 9) - 1)]
        triplets = [1, 2, 3] if rng.random() < 0.5 else []
        learner.update(x, [*shown, *triplets], clicked=clicked + triplets * int(rng.random() < 0.6))


def first_in_turn(learner, x):
    """Where ties start: the choice of a learner of the same age that has been shown nothing."""
    blank = Learner(learner.labels, len(x), size=1, scaling="none", covariance="diagonal")
    blank.update_many(
        np.zeros((learner.rounds, len(x))), [[]] * learner.rounds, clicked=[[]] * learner.rounds
    )
    return learner.labels.index(blank.select(x)[0])


def unpruned(learner, x, explore):
    """Every label and its score, best first."""
    labels, first = learner.labels, first_in_turn(learner, x)
    if explore == "sample":
        # A slate of all labels leaves nothing to prune.
        everything = learner.select(x, size=len(labels), explore="sample", seed=7)
        by_label = dict(zip(everything, everything.scores, strict=True))
        scores = np.array([by_label[label] for label in labels])
    else:
        scores = learner.margins(x) + (learner.widths(x) if explore == "optimistic" else 0)
    order = sorted(range(len(labels)), key=lambda k: (-scores[k], (k - first) % len(labels)))
    return [(labels[k], scores[k]) for k in order]


def check(learner, rng, X):
    labels = learner.labels
    for explore in "optimistic", "sample", "none":
        how = {"explore": explore, "seed": 7 if explore == "sample" else None}
        for x in X:
            ranking = unpruned(learner, x, explore)
            for size, keep in (1, 1.0), (4, 1.0), (30, 1.0), (3, 0.08), (5, 0.6):
                allowed = {label for label in labels if rng.random() < keep}
                filters = [{"eligible": allowed}, {"exclude": set(labels) - allowed}]
                for filtered in filters if keep < 1 else [{}]:
                    slate = learner.select(x, size=size, **how, **filtered)
                    expected = [entry for entry in ranking if entry[0] in allowed][:size]
                    assert list(zip(slate, slate.scores, strict=True)) == expected
        many = np.tile(X, (3, 1))
        whole = learner.select_many(many, size=len(labels), **how)
        for pruned, slate in zip(learner.select_many(many, size=4, **how), whole, strict=True):
            assert pruned.labels == slate[:4]
            assert pruned.scores.tolist() == slate.scores[:4].tolist()
        if explore != "sample":
            assert list(whole) == [learner.select(x, size=len(labels), **how) for x in many]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("kind", KINDS)
def test_pruned_slates_equal_unpruned_ones_for_every_d_to_70(kind, level):
    for d in range(71):
        rng = np.random.default_rng(d)
        learner = KINDS[kind](75, d, size=3)
        learner._use_simd(level)
        density = 0.15 if d % 3 == 2 else 1.0
        train(learner, rng, rows(rng, 70, d, density))
        learner.remove_labels([5, 9])
        check(learner, rng, rows(rng, 2, d, density))


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    d=st.integers(1, 9) | st.integers(29, 50),
    level=st.sampled_from(LEVELS),
    covariance=st.sampled_from(["full", "diagonal"]),
    magnitudes=st.lists(st.sampled_from([1e-200, 1e-25, 1e-6, 1, 1e5, 1e18, 1e29]), min_size=1),
    prior_variance=st.sampled_from([1e-30, 1e-4, 4, 1e12, 1e30]),
    exploration=st.sampled_from([0, 1e-60, 0.7, 1e30]),
    keep=st.sampled_from([1, 0.5, 1e-20]),
)
def test_bounds_hold_at_any_magnitude(seed, d, level, magnitudes, keep, **options):
    rng = np.random.default_rng(seed)
    learner = Learner(60, d, size=3, scaling="none", **options)
    learner._use_simd(level)
    X = np.clip(rows(rng, 153, d, 0.8), -9, 9) * rng.choice(magnitudes, (153, d))
    train(learner, rng, X[3:])
    learner.decay(keep)
    assert np.isfinite(learner.margins(X) + learner.widths(X)).all()
    check(learner, rng, X[:3])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("d", [1, 6, 17, 37])
def test_bounds_that_tighten_with_age_hold_through_decay_and_reload(d, level):
    rng = np.random.default_rng(d)
    learner = Learner(40, d, size=3)
    learner._use_simd(level)
    mixing = rng.normal(size=(d, d))
    train(learner, rng, rows(rng, 8000, d) @ mixing)
    assert learner.shows.mean() > 2 * 256, "the boost is not acting"
    for keep in 1, 0.3, 0.01:
        learner.decay(keep)
        # Unmixed rows point where the labels have learned least.
        X = np.vstack([rows(rng, 4, d) @ mixing, rows(rng, 4, d) * 3])
        check(learner, rng, X)
        check(Learner.from_bytes(learner.to_bytes()), rng, X)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("d", [29, 32, 45, 64, 70, 130])
def test_narrow_factors_spare_reading_and_change_no_slate(d, level):
    rng = np.random.default_rng(d)
    learner = Learner(60, d, size=3, exploration=2.0)
    learner._use_simd(level)
    X = rows(rng, 700, 6) @ rng.normal(size=(6, d)) + rows(rng, 700, d) / 10
    learner.update_full(X[:300], rng.random((300, 60)) < 0.1)

    def bytes_read():
        return sum(learner._effort(x)[2] for x in X[300:303])

    before = bytes_read()
    learner.select_many(X)
    assert bytes_read() < 0.7 * before
    for change in (lambda: train(learner, rng, X[300:]), lambda: learner.decay(0.05)):
        learner.select_many(X)
        change()
        check(learner, rng, X[:6])


@pytest.mark.parametrize("kind", ["full", "diagonal"])
def test_few_labels_need_an_exact_width(kind):
    rng = np.random.default_rng(0)
    learner = KINDS[kind](200, 8, size=3)
    X = rows(rng, 3000, 8)
    learner.update_full(X, rng.random((3000, 200)) < expit(X @ rng.normal(size=(8, 200)) / 3 - 2))
    assert np.mean([sum(learner._effort(x)[:2]) for x in X[:50]]) < 10


@pytest.mark.parametrize("costs", ["constant", "linear", lambda j, s: 0.5 / j])
@pytest.mark.parametrize("miss_cost", [0.2, 0.5, 0.8, 0.97])
@pytest.mark.parametrize("min_size", [0, 20])
def test_a_chosen_length_is_the_best_prefix_of_the_unpruned_ranking(costs, miss_cost, min_size):
    rng = np.random.default_rng(3)
    most = 90 if callable(costs) else None
    learner = Learner(
        90, 5, miss_cost=miss_cost, position_costs=costs, min_size=min_size, max_size=most
    )
    train(learner, rng, rows(rng, 300, 5))
    cost = {"constant": lambda j, s: 1, "linear": lambda j, s: (s - j + 1) / s}.get(costs, costs)
    X = rows(rng, 4, 5)
    for x, slate in zip(X, learner.select_many(X), strict=True):
        labels, scores = zip(*unpruned(learner, x, "optimistic"), strict=True)
        p = expit(scores)
        waste = [sum(cost(j + 1, s) * (1 - p[j]) for j in range(s)) for s in range(91)]
        losses = [(1 - miss_cost) * waste[s] + miss_cost * p[s:].sum() for s in range(91)]
        assert slate.labels == list(labels[: min_size + np.argmin(losses[min_size:])])
        assert learner.select(x) == slate


@pytest.mark.parametrize("d", [0, 1, 4, 7, 33, 70])
def test_every_level_agrees_with_the_plain_rule_to_rounding(d):
    rng = np.random.default_rng(d)
    learners, plain = [Learner(6, d, size=6) for _ in LEVELS], DefaultRule(range(6), d, size=6)
    for learner, level in zip(learners, LEVELS, strict=True):
        learner._use_simd(level)
    for x in rows(rng, 100, d):
        shown, rewards = rng.permutation(6)[:3].tolist(), rng.integers(2, size=3)
        plain.update(x, shown, rewards)
        for learner in learners:
            learner.update(x, shown, rewards=rewards)
    x = rng.normal(size=d)
    expected = np.sort(plain.margins(x) + plain.widths(x))[::-1]
    for learner in learners:
        assert learner.select(x).scores == pytest.approx(expected, abs=1e-11, rel=0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("build", [Learner, partial(Learner.paper, alpha=0.3, scaling="unit")])
def test_an_update_is_the_same_whatever_was_selected_before_it(build, seed):
    """A step takes Lᵀz from the last search, if that was on its own learner, row and state."""
    rng = np.random.default_rng(seed)
    X = np.tile(rng.normal(size=41), (3, 1))
    X[1, -1], X[2, 0] = 0, 0
    options = {} if build is not Learner else {"scaling": "none", "sharing": False}
    asked, never = ([build(5, 41, size=3, **options) for _ in range(2)] for _ in range(2))
    for step in range(300):
        if step % 30 == 0:
            # Both start from one state, and a decay then parts them and leaves their stamps equal.
            for pair in asked, never:
                pair[1] = Learner.from_bytes(pair[0].to_bytes())
                pair[0] = Learner.from_bytes(pair[0].to_bytes())
                for learner, keep in zip(pair, [0.5, 0.9] if options else [], strict=False):
                    learner.decay(keep)
        which, shown, rewards = rng.integers(2), rng.permutation(5)[:3], rng.random(3) < 0.5
        never[which].update(X[0], shown, rewards=rewards)
        if rng.random() < 0.8:
            asked[rng.integers(2)].select(X[rng.choice(3, p=[0.8, 0.1, 0.1])], size=5)
        asked[which].update(X[0], shown, rewards=rewards)
        assert asked[which].to_bytes() == never[which].to_bytes()
