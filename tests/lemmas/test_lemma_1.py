"""Lemma 1: the slate with the least expected loss is the likeliest labels, in descending order.

So it is enough to sort the labels and to choose where to stop.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmas import appendix
from lemmas.appendix import ROUNDING, chances, chosen_lengths, fixed_sizes, fractions
from shortlist import theory


@given(chances, chosen_lengths(), st.data())
def test_expected_loss_is_the_mean_loss_over_every_outcome(p, options, data):
    appendix.check_loss_over_every_outcome(p, options, data)


@settings(max_examples=500)
@given(chances, chosen_lengths())
def test_sorted_prefix_minimises_expected_loss(p, options):
    best = theory.best_slate(p, **options)
    assert best == sorted(range(len(p)), key=lambda label: -p[label])[: len(best)]
    assert tuple(best) in appendix.every_slate(len(p), options)
    assert appendix.regret(best, p, options) <= ROUNDING


@given(st.lists(fractions, min_size=10, max_size=40), fractions, st.integers(0, 3))
def test_no_longer_prefix_beats_where_linear_costs_stop(p, a, least):
    options = {"miss_cost": a, "position_costs": "linear", "min_size": least}
    order = np.argsort(p)[::-1]
    losses = [theory.expected_loss(order[:s], p, **options) for s in range(least, len(p) + 1)]
    best = theory.best_slate(p, **options)
    assert theory.expected_loss(best, p, **options) <= min(losses) + ROUNDING


@given(chances, fractions)
def test_constant_costs_show_exactly_the_labels_above_one_minus_the_miss_cost(p, a):
    assert set(theory.best_slate(p, miss_cost=a)) == {i for i, q in enumerate(p) if q > 1 - a}


@pytest.mark.parametrize("costs", ["constant", "linear", lambda j, s: 1])
def test_the_shorter_of_two_equally_good_slates_wins(costs):
    options = {"miss_cost": 0.5, "position_costs": costs, "max_size": 1}
    assert theory.expected_loss([0], [0.5], **options) == theory.expected_loss([], [0.5], **options)
    assert theory.best_slate([0.5], **options) == []


@given(st.sampled_from(appendix.LINKS), chosen_lengths() | fixed_sizes, st.integers(0, 1000))
def test_the_learner_shows_the_best_slate_for_its_upper_chances(link, options, seed):
    world = appendix.World(link, 30, seed, labels=4)
    learner = world.learner(alpha=0.25, **options)
    for t, slate in world.play(learner):
        if t % 6 == 5:
            scores = learner.margins(world.X[t]) + learner.widths(world.X[t])
            upper = theory.probability(np.clip(scores, -1, 1), link=link)
            assert appendix.regret(slate, upper, options) <= ROUNDING
