"""Lemma 6: the variance of an estimate's excess link loss is at most 2c′/c″ times its mean.

A nearly right estimate therefore adds little noise, which is what Lemma 9 needs.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmas.appendix import ROUNDING, expected_link_loss, links, margins
from shortlist import theory


@given(links())
def test_the_constants_are_the_extremes_of_the_derivatives(setting):
    link, radius = setting
    grid = np.linspace(-radius, radius, 4001)
    descent = theory.link_descent(grid, link=link)
    steepness = np.gradient(theory.probability(grid, link=link), grid)
    constants = theory.link_constants(link=link, radius=radius)
    assert constants.slope == pytest.approx(np.max(descent**2))
    curvature = -np.gradient(descent, grid, edge_order=2)
    assert constants.curvature == pytest.approx(curvature.min(), rel=1e-5)
    assert constants.lipschitz == pytest.approx(steepness.max(), rel=1e-5)


@given(links(), st.data())
def test_the_mean_excess_is_at_least_half_the_curvature_times_the_squared_error(setting, data):
    link, radius = setting
    true, estimated = data.draw(margins(radius)), data.draw(margins(radius))
    mean = expected_link_loss(estimated, true, link) - expected_link_loss(true, true, link)
    curvature = theory.link_constants(link=link, radius=radius).curvature
    assert mean >= curvature / 2 * (estimated - true) ** 2 - ROUNDING


@given(links(), st.data())
def test_the_variance_of_the_excess_is_bounded_by_its_mean(setting, data):
    link, radius = setting
    true, estimated = data.draw(margins(radius)), data.draw(margins(radius))
    signs, p = np.array([1, -1]), theory.probability(true, link=link)
    losses = theory.link_loss(np.outer([estimated, true], signs), link=link)
    excess, weights = losses[0] - losses[1], [p, 1 - p]
    mean = np.dot(weights, excess)
    variance = np.dot(weights, (excess - mean) ** 2)
    constants = theory.link_constants(link=link, radius=radius)
    assert variance <= 2 * constants.slope / constants.curvature * (mean + ROUNDING)
