"""The learner beside a NumPy model that solves with A directly, through any sequence of calls."""

import itertools

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from reference import DefaultRule, PaperRule, unit
from shortlist import Learner, _core

seeds = st.integers(0, 2**32).map(np.random.default_rng)


class Beside(RuleBasedStateMachine):
    """A subclass builds `learner` and `model`, and says how to draw rows and rewards."""

    def start(self, learner, model, level):
        self.learner, self.model, self.level = learner, model, level
        self.new_ids, self.probes = itertools.count(100), np.random.default_rng(0)
        learner._use_simd(level)

    def some_labels(self, rng):
        labels = self.learner.labels
        return rng.permutation(labels)[: rng.integers(len(labels) + 1)].tolist()

    @rule(rng=seeds, rounds=st.sampled_from([1, 1, 3, 20]), chosen=st.booleans())
    def update(self, rng, rounds, chosen):
        for _ in range(rounds):
            x = self.row(rng)
            shown = self.learner.select(x).labels if chosen else self.some_labels(rng)
            rewards = self.rewards(rng, len(shown))
            self.learner.update(x, shown, rewards=rewards)
            self.model.update(x, shown, rewards)

    @rule(rng=seeds, rounds=st.integers(1, 9))
    def update_many(self, rng, rounds):
        X = np.array([self.row(rng) for _ in range(rounds)])
        shown = [self.some_labels(rng) for _ in X]
        rewards = [self.rewards(rng, len(labels)) for labels in shown]
        self.learner.update_many(X, shown, rewards=rewards)
        for arguments in zip(X, shown, rewards, strict=True):
            self.model.update(*arguments)

    @rule(rng=seeds)
    def update_full(self, rng):
        x, y = self.row(rng), self.rewards(rng, len(self.learner.labels))
        self.learner.update_full(x[None], y[None])
        self.model.update_full(x, y)

    @rule(rng=seeds)
    def replace_labels(self, rng):
        gone, new = self.some_labels(rng)[:2], list(itertools.islice(self.new_ids, rng.integers(3)))
        for target in self.learner, self.model:
            target.remove_labels(gone)
            target.add_labels(new)

    @rule()
    def reload(self):
        self.learner = Learner.from_bytes(self.learner.to_bytes())
        self.learner._use_simd(self.level)

    @invariant()
    def margins_and_widths_agree(self):
        x = self.row(self.probes)
        assert self.learner.labels == list(self.model.w)
        assert self.learner.rounds == self.model.rounds
        assert self.learner.margins(x) == pytest.approx(self.model.margins(x), abs=1e-8, rel=0)
        assert self.learner.widths(x) == pytest.approx(self.model.widths(x), abs=1e-8, rel=0)


class BesideTheDefaultRule(Beside):
    @initialize(
        d=st.integers(0, 11),
        density=st.sampled_from([1.0, 0.1]),
        level=st.sampled_from(_core.simd_levels()),
        options=st.fixed_dictionaries(
            {
                "covariance": st.sampled_from(["full", "diagonal"]),
                "scaling": st.sampled_from(["auto", "unit", "none"]),
            },
            optional={
                "exploration": st.floats(0, 3),
                "prior_variance": st.floats(0.01, 20),
                "base_rate": st.floats(0.001, 0.9),
                "examination": st.lists(st.floats(0.05, 1), min_size=1, max_size=3),
            },
        ),
    )
    def build(self, d, density, level, options):
        self.d, self.density = d, density
        self.start(
            Learner(5, d, size=2, **options), DefaultRule(range(5), d, size=2, **options), level
        )

    def row(self, rng):
        x = rng.standard_t(4, self.d) * (rng.random(self.d) < self.density)
        x[1:2] = 2 + rng.random()
        return x

    def rewards(self, rng, count):
        return rng.choice([0, 0, 1, rng.random()], count)

    @rule(keep=st.sampled_from([0, 1e-30, 0.01, 0.5, 0.99, 1]))
    def decay(self, keep):
        self.learner.decay(keep)
        self.model.decay(keep)

    @precondition(lambda self: self.model.history is not None and self.model.rounds > 20)
    @rule(rng=seeds)
    def calibrate(self, rng):
        X = np.array([self.row(rng) for _ in range(120)])
        self.learner.calibrate(X)
        self.model.calibrate(X)


class BesideThePapersRule(Beside):
    @initialize(
        d=st.integers(0, 11),
        level=st.sampled_from(_core.simd_levels()),
        link=st.sampled_from(["square", "logistic", "exponential"]),
        radius=st.floats(0.1, 1),
        width=st.sampled_from([{}, {"norm_bound": 2.0, "delta": 0.2}, {"alpha": 0.25}]),
        project=st.sampled_from(["all", "shown"]),
    )
    def build(self, d, level, link, radius, width, project):
        options = dict(width, link=link, radius=radius, project=project)
        self.d = d
        self.start(Learner.paper(5, d, size=2, **options), PaperRule(range(5), d, **options), level)

    def row(self, rng):
        return unit(rng.normal(size=self.d)) * rng.choice([1, 1, 0.5, 0.003, 0])

    def rewards(self, rng, count):
        return rng.integers(2, size=count)


TestDefaultRule = BesideTheDefaultRule.TestCase
TestPapersRule = BesideThePapersRule.TestCase
TestDefaultRule.settings = TestPapersRule.settings = settings(
    max_examples=80, stateful_step_count=20
)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_agreement_lasts_past_the_warm_up_and_into_the_boost(covariance):
    rng = np.random.default_rng(1)
    learner = Learner(4, 3, size=2, covariance=covariance)
    model = DefaultRule(range(4), 3, size=2, covariance=covariance)
    for x in rng.normal([0, 50, -3], [1, 9, 0.1], (1500, 3)):
        shown = learner.select(x).labels
        rewards = rng.random(2) < np.array([0.8, 0.6, 0.05, 0.02])[shown]
        learner.update(x, shown, rewards=rewards)
        model.update(x, shown, rewards.astype(float))
    assert learner.shows.mean() > 2 * (learner.shows.min() + 256), "the boost is not acting"
    assert learner.margins(x) == pytest.approx(model.margins(x), abs=1e-8, rel=0)
    assert learner.widths(x) == pytest.approx(model.widths(x), abs=1e-8, rel=0)
