"""Lemma 8: if every margin is within its width, a ranking's regret is at most 4·S·c_L·Σ ε.

The labels are independent, and the best ranking of S of them is the top S in descending order.
"""

import itertools

import pytest
from hypothesis import given, settings, target
from hypothesis import strategies as st

from lemmas import appendix
from lemmas.appendix import ROUNDING, chances, covered_rounds, fixed_sizes
from shortlist import theory


@given(chances, fixed_sizes, st.data())
def test_expected_ranking_loss_is_the_mean_loss_over_every_outcome(p, options, data):
    appendix.check_loss_over_every_outcome(p, options, data)


@given(chances, fixed_sizes)
def test_the_top_labels_in_descending_order_minimise_expected_ranking_loss(p, options):
    best = theory.best_slate(p, **options)
    assert best == sorted(range(len(p)), key=lambda label: -p[label])[: options["size"]]
    assert appendix.regret(best, p, options) <= ROUNDING


@given(chances, st.integers(1, 6))
def test_the_best_ranking_has_the_loss_of_equation_7(p, size):
    top = sorted(p, reverse=True)[:size]
    placed = sum((size + 1 - j) * q for j, q in enumerate(top, start=1))
    pairs = sum(one * other for one, other in itertools.combinations(top, 2))
    loss = theory.expected_loss(theory.best_slate(p, size=size), p, size=size)
    assert loss == pytest.approx(size * sum(p) - placed - pairs, abs=ROUNDING)


@settings(max_examples=200)
@given(covered_rounds(), fixed_sizes)
def test_the_bound_holds(covered, options):
    link, p, widths, upper = covered
    shown = theory.best_slate(upper, **options)
    bound = theory.round_bound(widths[shown], link=link, **options)
    lipschitz = theory.link_constants(link=link).lipschitz
    assert bound == pytest.approx(4 * options["size"] * lipschitz * widths[shown].sum())
    regret = appendix.regret(shown, p, options)
    target(regret / (bound + 1e-6))
    assert regret <= bound + ROUNDING
