"""Theorems 2 to 4: on its own model, the paper's rule has a summed regret that grows like √T.

Theorem 2 is for a chosen length and a known norm bound, Theorem 3 for an unknown one, and Theorem 4
for a ranking. Over any run that a test can afford, a random slate meets these bounds too. So they
are checked against their formulas, and the learner must also do better than a random slate.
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


def run(world, baselines=False, **options):
    how = {"probabilities": world.p, "baselines": baselines, "progress": False}
    return simulate(world.learner(**options), world.X, world.Y, **how)


def early_and_late_regret(link, seed, **options):
    """The regret of the first and the last tenth of 20,000 rounds."""
    recent = run(World(link, 20_000, seed), **options).curves["recent_regret"]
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
def test_regret_stays_within_the_bound_and_below_a_random_slates(theorem, link, seed):
    options, claim = THEOREMS[theorem]
    # With a chosen length, the proven widths can be no better than chance for 20,000 rounds.
    report = run(World(link, 200_000, seed), baselines=True, **options)
    for rounds, regret in zip(report.curves["rounds"], report.curves["regret"], strict=True):
        assert 0 < regret <= theory.regret_bound(rounds, 6, 3, link=link, norm_bound=1, **claim)
    random = report.baselines["random"]
    assert report.regret < 0.75 * random.regret
    late, random_late = (each.curves["recent_regret"][-10:].sum() for each in (report, random))
    assert late < 0.5 * random_late


@pytest.mark.parametrize("slates", [{"size": 2}, {"miss_cost": 0.7}], ids=["ranked", "chosen"])
@pytest.mark.parametrize("link", LINKS)
def test_a_round_whose_widths_cover_is_within_their_bound_and_a_random_slate_is_not(link, slates):
    # The proven widths are so wide that any slate would be within their bound.
    world, options = World(link, 20_000, seed=0, labels=4), {"alpha": 2.0, **slates}
    learner, rng = world.learner(**options), np.random.default_rng(0)
    learner.update_full(world.X, world.Y)
    covered = random_beyond = 0
    for x, true, p in zip(world.X[:300], world.margins, world.p, strict=False):
        widths = learner.widths(x)
        if (np.abs(learner.margins(x) - true) <= widths).all():
            slate = learner.select(x).labels
            random = rng.permutation(4)[: len(slate)].tolist()
            ours, theirs = (
                appendix.regret(each, p, slates)
                - theory.round_bound(widths[each], link=link, **slates)
                for each in (slate, random)
            )
            assert ours <= appendix.ROUNDING
            covered, random_beyond = covered + 1, random_beyond + (theirs > 0)
    assert covered >= 200
    assert random_beyond >= 10


@pytest.mark.parametrize("slates", [{"size": 2}, {"miss_cost": 0.7}], ids=["ranked", "chosen"])
@pytest.mark.parametrize("link", LINKS)
def test_the_regret_of_a_simulation_is_the_one_found_by_brute_force(link, slates):
    world, options = World(link, 300, seed=0, labels=4), {"norm_bound": 1, **slates}
    played = world.play(world.learner(**options))
    regret = sum(appendix.regret(slate, world.p[t], slates) for t, slate in played)
    assert run(world, **options).curves["regret"][-1] == pytest.approx(regret)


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
