"""Lemma 7: if every margin is within its width, a round's regret is bounded by the slate's widths.

For a chosen length the bound is 2·c_L·Σ (a + (1−a)·c)·ε. The appendix prints 2·(1−a)·c_L·Σ ε,
which is false: its proof drops the miss cost's share of each label's weight.
"""

import pytest
from hypothesis import given, settings, target

from lemmas import appendix
from lemmas.appendix import ROUNDING, chosen_lengths, covered_rounds
from shortlist import theory


@settings(max_examples=300)
@given(covered_rounds(), chosen_lengths())
def test_the_corrected_bound_holds(covered, options):
    link, p, widths, upper = covered
    shown = theory.best_slate(upper, **options)
    bound = theory.round_bound(widths[shown], link=link, **options)
    regret = appendix.regret(shown, p, options)
    target(regret / (bound + 1e-6))
    assert regret <= bound + ROUNDING


@given(covered_rounds(), chosen_lengths())
def test_the_bound_is_its_formula_and_at_most_twice_the_lipschitz_sum(covered, options):
    link, _, widths, _ = covered
    widths, a = widths[: options.get("max_size")], options["miss_cost"]
    costs = [appendix.position_cost(options, j + 1, len(widths)) for j in range(len(widths))]
    twice = 2 * theory.link_constants(link=link).lipschitz
    bound = theory.round_bound(widths, link=link, **options)
    assert bound == pytest.approx(twice * (widths @ [a + (1 - a) * c for c in costs]))
    assert bound <= twice * widths.sum() + ROUNDING


def test_the_printed_bound_fails_on_one_label_that_is_never_relevant():
    a, width, true = 0.9, 0.11, -1.0
    estimated = true + width
    p, upper = theory.probability([[true], [estimated + width]], link="square")
    shown = theory.best_slate(upper, miss_cost=a)
    regret = appendix.regret(shown, p, {"miss_cost": a})
    printed = 2 * (1 - a) * theory.link_constants(link="square").lipschitz * width
    assert shown == [0]
    assert (regret, printed) == pytest.approx((0.1, 0.011))
    assert printed < regret <= theory.round_bound([width], link="square", miss_cost=a)
