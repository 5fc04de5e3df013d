"""Lemma 5: no margins have a lower expected link loss L than the true ones.

This is what makes descent on L estimate the chances. It rests on p(Δ) = g(−Δ) / (g(Δ) + g(−Δ)),
where g = −L′, so that is checked first.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lemmas.appendix import ROUNDING, expected_link_loss, links, margins
from shortlist import theory


@given(links(), st.data())
def test_each_link_has_its_loss_and_descends_along_minus_its_derivative(setting, data):
    link, radius = setting
    margin, step = data.draw(margins(radius)), 1e-5
    loss = reference.LINKS[link][0]
    assert theory.link_loss(margin, link=link) == pytest.approx(loss(margin), rel=1e-12)
    fall = (loss(margin - step) - loss(margin + step)) / (2 * step)
    assert theory.link_descent(margin, link=link) == pytest.approx(fall, rel=1e-8, abs=1e-9)


@given(links(), st.data())
def test_the_chance_is_the_one_that_the_loss_implies(setting, data):
    link, radius = setting
    margin = data.draw(margins(radius))
    up, down = theory.link_descent([-margin, margin], link=link)
    assert theory.probability(margin, link=link) == pytest.approx(up / (up + down), abs=ROUNDING)


@given(links(), st.data())
def test_the_true_margins_minimise_the_expected_link_loss(setting, data):
    link, radius = setting
    shown = data.draw(st.lists(st.tuples(margins(radius), margins(radius)), min_size=1, max_size=4))
    other = sum(expected_link_loss(estimated, true, link) for estimated, true in shown)
    assert other >= sum(expected_link_loss(true, true, link) for _, true in shown) - ROUNDING
