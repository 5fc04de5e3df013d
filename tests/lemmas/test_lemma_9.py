"""Lemma 9: with probability 1 − δ, every margin is within its width in every round, for any row.

The width is so generous that a much smaller one would cover too. So it is also checked against
its formula, with A built from the rows on which each label was shown.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lemmas.appendix import LINKS, World, links
from shortlist import theory

deltas = st.floats(1e-6, 0.36)
width_options = (
    st.fixed_dictionaries({"norm_bound": st.floats(0, 30), "delta": deltas})
    | st.fixed_dictionaries({"delta": deltas})
    | st.fixed_dictionaries({"alpha": st.floats(0, 4)})
)


@pytest.mark.parametrize("project", ["all", "shown"])
@pytest.mark.parametrize("slates", [{"size": 2}, {"miss_cost": 0.5}], ids=["ranked", "chosen"])
@pytest.mark.parametrize("link", LINKS)
def test_every_margin_is_within_its_width_in_every_round(link, slates, project):
    world = World(link, 3000, seed=1)
    learner = world.learner(norm_bound=1, project=project, **slates)
    for t, _ in world.play(learner):
        errors = np.abs(learner.margins(world.X[t]) - world.margins[t])
        assert (errors <= learner.widths(world.X[t])).all()


@pytest.mark.parametrize("link", LINKS)
def test_the_widths_still_cover_once_they_are_narrower_than_the_margins(link):
    world = World(link, 400_000, seed=2, labels=2, features=2)
    learner = world.learner(norm_bound=1, size=2)
    learner.update_full(world.X, world.Y)
    rows, true = world.X[:1000], world.margins[:1000]
    assert learner.widths(rows).max() < np.abs(true).max() / 2
    assert (np.abs(learner.margins(rows) - true) <= learner.widths(rows)).all()


@given(links(), width_options, st.integers(1, 4), st.integers(1, 4), st.integers(0, 1000))
def test_the_learner_has_the_width_of_the_formula(setting, widths, labels, features, seed):
    link, radius = setting
    world = World(link, 12, seed, labels, features)
    learner = world.learner(size=2, radius=radius, **widths)
    plain = reference.PaperRule(range(labels), features, link, radius, **widths)
    for t, slate in world.play(learner):
        # The short row keeps a capped width below its cap.
        for x in (world.X[t], world.X[t] * 1e-6):
            assert learner.widths(x) == pytest.approx(plain.widths(x), rel=1e-9)
        plain.update(world.X[t], slate.labels, world.Y[t, slate.labels])
    x = world.X[0] * 1e-6
    spreads = np.array([x @ np.linalg.solve(A, x) for A in plain.A.values()])
    factor = theory.width_factor(12, labels, features, link=link, radius=radius, **widths)
    assert factor * np.sqrt(spreads) == pytest.approx(plain.widths(x), rel=1e-9)
