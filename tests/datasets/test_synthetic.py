import numpy as np
import pytest

from shortlist.datasets import synthetic


def test_the_world_has_the_stated_distribution():
    data = synthetic(500, 2000, 10, spread=1.5, intercept_mean=-3.5, intercept_sd=1)
    margins = np.log(data.probabilities / (1 - data.probabilities))
    design = np.c_[np.ones(500), data.X]
    model = np.linalg.lstsq(design, margins, rcond=None)[0]
    assert np.allclose(design @ model, margins)
    assert (model[0].mean(), model[0].std()) == pytest.approx((-3.5, 1), abs=0.08)
    assert model[1:].std() == pytest.approx(1.5 / 10**0.5, rel=0.03)
    assert (data.X.mean(), data.X.std()) == pytest.approx((0, 1), abs=0.05)
    likely = data.probabilities > 0.3
    for cells in (likely, ~likely):
        assert data.Y[cells].mean() == pytest.approx(data.probabilities[cells].mean(), rel=0.03)


def test_more_rows_extend_the_same_stream_and_another_seed_does_not():
    short, long = synthetic(50, 4, 3, seed=7), synthetic(90, 4, 3, seed=7)
    assert np.array_equal(short.X, long.X[:50])
    assert np.array_equal(short.Y, long.Y[:50])
    assert not np.array_equal(short.Y, synthetic(50, 4, 3, seed=8).Y)


def test_with_no_features_every_row_has_the_same_chances():
    data = synthetic(3, 2, 0, intercept_mean=0, intercept_sd=0)
    assert (data.X.shape, data.feature_names, data.Y.dtype) == ((3, 0), [], np.uint8)
    assert data.probabilities.tolist() == [[0.5, 0.5]] * 3


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        ({"rows": -1}, ValueError),
        ({"rows": 1.0}, TypeError),
        ({"rows": 10**30}, MemoryError),
        ({"labels": 0}, ValueError),
        ({"features": 2**27}, ValueError),
        ({"seed": "1"}, TypeError),
        ({"spread": float("nan")}, ValueError),
    ],
)
def test_a_wrong_argument_is_named(wrong, error):
    with pytest.raises(error, match=next(iter(wrong))):
        synthetic(**{"rows": 5, "labels": 3, "features": 2} | wrong)
