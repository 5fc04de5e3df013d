"""Automatic scaling makes a column's units and its container matter to nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from kinds import FIRST_RULE
from shortlist import Learner

seeds = st.integers(0, 2**32).map(np.random.default_rng)
covariances = st.sampled_from(["full", "diagonal"])


def taught(X, Y, calibrate=False, **options):
    learner = Learner(Y.shape[1], X.shape[1], size=2, **options)
    if calibrate:
        learner.calibrate(X)
    learner.update_full(X, Y)
    return learner


@given(rng=seeds, covariance=covariances, rounds=st.sampled_from([9, 300]), calibrate=st.booleans())
def test_shifting_and_rescaling_columns_changes_no_score(rng, covariance, rounds, calibrate):
    X, Y = rng.standard_t(3, (rounds, 5)), rng.random((rounds, 3)) < 0.3
    scale = rng.choice([-1, 1], 5) * 10.0 ** rng.uniform(-20, 20, 5)
    moved = (X + rng.uniform(-1000, 1000, 5)) * scale
    plain, other = (taught(rows, Y, calibrate, covariance=covariance) for rows in (X, moved))
    assert np.allclose(other.margins(moved), plain.margins(X), rtol=0, atol=1e-8)
    assert np.allclose(other.widths(moved), plain.widths(X), rtol=0, atol=1e-8)


@given(
    rng=seeds,
    covariance=covariances,
    density=st.sampled_from([0, 0.05, 0.2, 0.9]),
    scaling=st.sampled_from(["auto", "unit", "none"]),
    calibrate=st.booleans(),
)
def test_a_sparse_matrix_and_its_dense_copy_give_the_same_bytes(
    rng, covariance, density, scaling, calibrate
):
    X = rng.normal(size=(270, 24)) * (rng.random((270, 24)) < density)
    X[:, 7] = rng.uniform(20, 60, 270)
    options = {"covariance": covariance, "scaling": scaling}
    Y, calibrate = rng.random((270, 3)) < 0.3, calibrate and scaling == "auto"
    dense, held = (taught(rows, Y, calibrate, **options) for rows in (X, sparse.csr_array(X)))
    assert held.to_bytes() == dense.to_bytes()
    assert dense.select_many(sparse.csr_array(X[:20])) == dense.select_many(X[:20])


def test_calibrating_late_equals_calibrating_first():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(50, 9, (100, 3)), rng.random((100, 4)) < 0.3
    late = taught(X, Y)
    late.calibrate(X)
    assert late.to_bytes() == taught(X, Y, calibrate=True).to_bytes()


def test_the_scaling_freezes_at_round_256_or_at_calibration():
    X, Y = np.arange(256.0)[:, None], np.ones((256, 1))
    early = taught(X[:255], Y[:255])
    early.calibrate(X)
    for learner in early, taught(X, Y), Learner(1, 1, size=1, scaling="none", covariance="full"):
        with pytest.raises(ValueError, match="frozen"):
            learner.calibrate(X)


def test_an_outlier_neither_sets_the_scale_nor_swamps_a_row():
    X = np.random.default_rng(0).normal(size=(200, 1))
    clean, spoiled = (Learner(1, 1, size=1, **FIRST_RULE) for _ in range(2))
    clean.calibrate(X)
    spoiled.calibrate(np.where(X.max() == X, 1e30, X))
    assert spoiled.to_bytes() == clean.to_bytes()
    assert clean.widths([1e30]) == pytest.approx(0.7 * np.sqrt(4 + 4 * 4**2))


def test_a_column_that_was_constant_in_calibration_can_still_be_learned_from():
    learner = Learner(2, 2, size=1)
    learner.calibrate([[0, 5], [0, 5]])
    learner.update_full([[0, 5], [1, 5]] * 30, [[1, 0], [0, 1]] * 30)
    assert learner.select_many([[0, 5], [1, 5]], explore="none").labels == [[0], [1]]


@pytest.mark.parametrize("length", [1e-300, 1e-5, 1e29])
def test_unit_scaling_ignores_a_rows_length(length):
    learner = taught(np.eye(2), np.eye(2), scaling="unit")
    assert learner.margins(length * np.array([3, 4])) == pytest.approx(learner.margins([0.6, 0.8]))
