"""What `shortlist.theory` takes, and how it refuses the rest."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lemmas.appendix import LINKS
from shortlist import Learner, theory

REFUSED = [
    (lambda: theory.probability(math.nan), ValueError, "a margin is NaN"),
    (lambda: theory.link_loss([0, math.inf]), ValueError, "a margin is inf"),
    (lambda: theory.link_descent("1"), TypeError, "margin is of type str"),
    (lambda: theory.probability([1j]), TypeError, "list of complex128"),
    (lambda: theory.probability(0, link="probit"), ValueError, "link is 'probit'"),
    (lambda: theory.link_constants(link="square", radius=2), ValueError, "radius is 2.0"),
    (lambda: theory.loss([0], [0]), ValueError, "exactly one of size"),
    (lambda: theory.loss([0, 0], [], size=2), ValueError, "shown has 0 twice"),
    (lambda: theory.loss([0], [0, 1, 0], size=2), ValueError, "relevant has 0 twice"),
    (lambda: theory.loss([0], [True], size=2), TypeError, "an id in relevant is True"),
    (lambda: theory.loss([1], ["1"], size=2), TypeError, "all str or all int"),
    (lambda: theory.loss([1, "1"], [], size=2), TypeError, "all str or all int"),
    (lambda: theory.loss("ab", [], size=2), TypeError, "shown is 'ab'"),
    (lambda: theory.loss({0, 1}, [], size=2), TypeError, "display order"),
    (lambda: theory.loss([0, 1], [], size=1), ValueError, "allow at most 1"),
    (lambda: theory.expected_loss([-1], [0.5], size=1), ValueError, "shown has -1, which has no"),
    (lambda: theory.expected_loss([0, 0], [0.5], size=2), ValueError, "shown has 0 twice"),
    (lambda: theory.expected_loss([0, 1], [0, 1], size=1), ValueError, "allow at most 1"),
    (lambda: theory.best_slate([0.5, math.nan], size=1), ValueError, r"p\[1\] is NaN"),
    (lambda: theory.best_slate({"a": 1.5}, size=1), ValueError, r"p\['a'\] is 1.5"),
    (lambda: theory.best_slate([[0.5]], size=1), TypeError, "a value in p"),
    (lambda: theory.best_slate({0.5}, size=1), TypeError, "list of numbers"),
    (lambda: theory.best_slate(0.5, size=1), TypeError, "list of numbers"),
    (lambda: theory.round_bound([-1], size=1), ValueError, "a width is -1.0"),
    (
        lambda: theory.round_bound([1, 1], miss_cost=1, position_costs=[[1]], max_size=1),
        ValueError,
        "allow at most 1",
    ),
    (lambda: theory.width_factor(-1, 1, 1), ValueError, "rounds is -1"),
    (lambda: theory.width_factor(1, 1, 1, alpha=1, norm_bound=1), ValueError, "no effect"),
    (lambda: theory.regret_bound(1.5, 1, 1, norm_bound=1), TypeError, "rounds is 1.5"),
    (lambda: theory.regret_bound(1, 1, 1, norm_bound=-1, norm_known=False), ValueError, "-1.0"),
    (lambda: theory.regret_bound(1, 1, 1, norm_bound=1, delta=0.5), ValueError, "below 1/e"),
    (lambda: theory.regret_bound(1, 1, 1, norm_bound=1, size=0), ValueError, "size is 0"),
    (lambda: theory.regret_bound(1, 1, 1, norm_bound=1, norm_known=0), TypeError, "True or False"),
    (
        lambda: theory.regret_bound(1, 1, 1, norm_bound=1, size=1, norm_known=False),
        ValueError,
        "fixed size",
    ),
]


@pytest.mark.parametrize(("call", "error", "words"), REFUSED, ids=[case[2] for case in REFUSED])
def test_bad_input_gets_a_clear_error(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_margins_keep_their_shape_whatever_their_layout():
    margins = np.asfortranarray(np.arange(-3, 3).reshape(2, 3), dtype=">i2")
    assert theory.probability(margins) == pytest.approx(1 / (1 + np.exp(-margins.astype(float))))
    assert type(theory.probability(np.float32(0))) is float
    assert theory.probability([]).shape == (0,)


@pytest.mark.parametrize("table", [dict, pd.Series])
def test_chances_with_ids_are_read_by_id(table):
    p = table({7: 0.25, 0: 1.0})
    assert theory.best_slate(p, size=2) == [0, 7]
    assert theory.expected_loss([7], p, miss_cost=0.5) == 0.5 * 1.0 + 0.5 * 0.75


def test_a_slate_of_names_is_scored_as_it_comes():
    slate = Learner(["news", "sport"], 0, size=2).select([])
    assert theory.loss(slate, {slate[1]}, size=2) == 1


counts = st.sampled_from([0, 1, 2**64 - 1])


@given(st.sampled_from(LINKS), counts, counts, counts, st.sampled_from([0, 1e30]), st.booleans())
def test_the_bound_is_a_number_at_the_ends_of_every_range(link, T, K, d, U, known):
    for radius in (5e-324, 1 if link == "square" else 100):
        options = {"link": link, "radius": radius, "norm_bound": U, "delta": 5e-324}
        assert 0 <= theory.regret_bound(T, K, d, norm_known=known, **options) < math.inf
