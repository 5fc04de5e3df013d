"""Thousands of labels: twins share one width, and long columns are bounded from narrow copies."""

import numpy as np
import pytest

from shortlist import Learner
from test_pruning import KINDS, LEVELS, check, rows


def with_twins(kind, rng, labels=400):
    """Most labels are in one state, a third in a second, and a few on their own."""
    learner = KINDS[kind](labels, 6, size=3)
    Y = rng.random((12, labels)) < 0.002
    Y[5, ::3] = True
    learner.update_full(rows(rng, 12, 6, 0.7), Y)
    return learner


@pytest.mark.parametrize("kind", KINDS)
def test_twins_tie_as_if_each_were_scored(kind):
    rng = np.random.default_rng(0)
    learner = with_twins(kind, rng)
    check(learner, rng, rows(rng, 4, 6))
    # Twins part on another reward, on another row, and on the same two rows in another order.
    x, other = rows(rng, 2, 6)
    learner.update(x, range(200), clicked=range(70))
    learner.update(other, range(100, 300), clicked=[])
    learner.update(x, range(200, 400), clicked=[])
    check(learner, rng, rows(rng, 4, 6))
    learner.remove_labels(range(0, 400, 3))
    check(learner, rng, rows(rng, 4, 6))
    check(Learner.from_bytes(learner.to_bytes()), rng, rows(rng, 4, 6))


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("keep", [0, 0.99])
def test_the_same_step_before_and_after_a_decay_makes_no_twins(covariance, keep):
    rng = np.random.default_rng(1)
    learner = Learner(300, 4, size=3, covariance=covariance, scaling="none", sharing=False)
    x = rows(rng, 1, 4)[0]
    learner.update(x, range(0, 300, 2), clicked=[])
    learner.decay(keep)
    learner.update(x, range(1, 300, 2), clicked=[])
    check(learner, rng, rows(rng, 8, 4))


@pytest.mark.parametrize("kind", ["full", "diagonal"])
def test_twins_need_few_exact_widths_even_when_loaded(kind):
    rng = np.random.default_rng(2)
    learner = KINDS[kind](3000, 6, size=3)
    learner.update_full(rows(rng, 12, 6), np.zeros((12, 3000)))
    for each in learner, Learner.from_bytes(learner.to_bytes()):
        assert sum(each._effort(rows(rng, 1, 6)[0])[:2]) <= 4


def test_twins_obey_values_and_groups():
    rng = np.random.default_rng(3)
    learner, x = with_twins("full", rng), rows(rng, 1, 6)[0]
    values, groups = dict(enumerate(rng.integers(1, 3, 400))), {k: k % 2 for k in range(400)}
    ranking = learner.select(x, size=400, values=values)
    expected = sorted(
        [k for group in (0, 1) for k in [k for k in ranking if k % 2 == group][:2]],
        key=ranking.index,
    )
    assert (
        learner.select(x, size=4, values=values, groups=groups, max_per_group=2).labels == expected
    )


def test_one_search_makes_only_some_of_the_sketches_that_are_due():
    rng = np.random.default_rng(4)
    learner = Learner(2000, 32, size=3, covariance="full", scaling="none", sharing=False)
    x = rng.normal(size=32)
    X = x + rng.normal(size=(2000, 32)) / 1000
    learner.update_many(X, np.arange(2000)[:, None], clicked=[[]] * 2000)
    sizes = [learner.nbytes]
    for _ in range(120):
        learner.select(x)
        sizes.append(learner.nbytes)
    assert 0 < 10 * np.diff(sizes).max() < sizes[-1] - sizes[0]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("magnitudes", [[1], [1e-200, 1e-25, 1], [1, 1e18, 1e29], [1e-6, 1e5]])
@pytest.mark.parametrize(("prior_variance", "exploration"), [(4, 0.7), (1e-30, 1e30), (1e30, 0)])
def test_long_columns_of_every_form_are_bounded(level, magnitudes, prior_variance, exploration):
    rng, labels = np.random.default_rng(5), 2200
    options = {"prior_variance": prior_variance, "exploration": exploration, "scaling": "none"}
    learner = Learner(labels, 6, size=3, covariance="diagonal", **options)
    learner._use_simd(level)

    def some(count, density):
        return np.clip(rows(rng, count, 6, density), -9, 9) * rng.choice(magnitudes, (count, 6))

    # Dense columns that span all the labels, or only the first; and sparse ones.
    for first in range(0, labels, 200):
        density = np.array([1, 0.6, first < 1300, first < 100, 0.1, 0.02])
        shown = first + np.stack([rng.permutation(200)[:4] for _ in range(150)])
        learner.update_many(some(150, density), shown, rewards=rng.random(shown.shape) < 0.3)
    check(learner, rng, some(2, 1))
    learner.decay(0.5)
    check(learner, rng, some(1, 1))
    learner.remove_labels(range(0, labels, 3))
    check(learner, rng, some(1, 1))


@pytest.mark.skipif("avx512" not in LEVELS, reason="this CPU has no AVX-512")
def test_avx512_learns_the_same_bits_as_avx2():
    for d in range(1, 45):
        rng, saved = np.random.default_rng(d), []
        X, Y = rows(rng, 20, d), rng.random((20, 3)) < 0.4
        for level in "avx2", "avx512":
            learner = Learner(3, d, size=2)
            learner._use_simd(level)
            learner.update_full(X, Y)
            learner.decay(0.9)
            saved.append((learner.to_bytes(), learner.select_many(X)))
        assert saved[0] == saved[1]
