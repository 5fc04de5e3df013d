"""Theorems 2 to 4: on its own model, the paper's rule has a summed regret that grows like √T.

Theorem 2 is for a chosen length and a known norm bound, Theorem 3 for an unknown one, and Theorem 4
for a ranking. Over a short run even a random slate meets these bounds. So they are also checked
against their formulas, and the learner's regret per round must be seen to fall.
"""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from lemmas import appendix
from lemmas.appendix import LINKS, World, links
from shortlist import simulate, theory

# For each theorem, the learner's options and the bound's.
THEOREMS = {
    2: ({"miss_cost": 0.5, "norm_bound": 1}, {}),
    3: ({"miss_cost": 0.5}, {"norm_known": False}),
    4: ({"size": 2, "norm_bound": 1}, {"size": 2}),
}


def curves(world, **options):
    learner = world.learner(**options)
    return simulate(learner, world.X, world.Y, probabilities=world.p, progress=False).curves


def early_and_late_regret(link, seed, **options):
    """The regret of the first and the last tenth of 20,000 rounds."""
    recent = curves(World(link, 20_000, seed), **options)["recent_regret"]
    return recent[:10].sum(), recent[-10:].sum()


@given(links(), st.tuples(*[st.integers(1, 10**6)] * 4), st.floats(0, 10), st.floats(1e-6, 0.36))
def test_the_bounds_are_their_formulas(setting, counts, U, delta):
    (link, R), (T, K, d, S) = setting, counts
    L, _, constants = reference.LINKS[link]
    (c1, c2), c_L = constants(R), 0.25 if link == "logistic" else 0.5
    growth = d * c1 / c2**2 * math.log1p((T - 1) / d)
    noise = 12 / c2 * (c1 / c2 + 3 * L(-R)) * math.log(K * (T + 4) / delta)
    known, unknown = (
        2 * C * d * math.log1p(T / d) for C in (U**2 + growth + noise, 2 * growth + noise)
    )
    warm_up = min(T, d * math.expm1((c2 * U) ** 2 / (c1 * d)) + 1)

    def bound(**options):
        return theory.regret_bound(
            T, K, d, link=link, radius=R, norm_bound=U, delta=delta, **options
        )

    assert bound() == pytest.approx(2 * c_L * K * math.sqrt(T * known))
    after = 2 * c_L * K * math.sqrt(T * unknown)
    assert bound(norm_known=False) == pytest.approx(after + 4 * c_L * K * R * warm_up)
    assert bound(size=S) == pytest.approx(4 * S * c_L * math.sqrt(known * S * K * T))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("theorem", THEOREMS)
def test_regret_stays_within_the_bound(theorem, link, seed):
    options, claim = THEOREMS[theorem]
    run = curves(World(link, 20_000, seed), **options)
    for rounds, regret in zip(run["rounds"], run["regret"], strict=True):
        assert 0 < regret <= theory.regret_bound(rounds, 6, 3, link=link, norm_bound=1, **claim)


@pytest.mark.parametrize("slates", [{"size": 2}, {"miss_cost": 0.7}], ids=["ranked", "chosen"])
@pytest.mark.parametrize("link", LINKS)
def test_each_round_of_a_real_run_is_within_the_bound_of_its_widths(link, slates):
    world = World(link, 300, seed=0, labels=4)
    regrets = []
    for t, slate in world.play(world.learner(norm_bound=1, **slates)):
        regrets.append(appendix.regret(slate, world.p[t], slates))
        assert regrets[-1] <= theory.round_bound(slate.widths, link=link, **slates)
    # The regret that the other tests read from `simulate` is this one, found by brute force.
    assert curves(world, norm_bound=1, **slates)["regret"][-1] == pytest.approx(np.sum(regrets))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slates", [{"size": 2}, {"miss_cost": 0.5}], ids=["ranked", "chosen"])
@pytest.mark.parametrize("link", LINKS)
def test_regret_per_round_falls_with_the_practical_width(link, slates, seed):
    early, late = early_and_late_regret(link, seed, alpha=0.25, **slates)
    assert late < early / 3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("widths", [{"norm_bound": 1}, {}], ids=["bounded", "capped"])
def test_regret_per_round_falls_with_the_proven_width(widths, seed):
    early, late = early_and_late_regret("square", seed, miss_cost=0.5, **widths)
    assert late < early / 2
