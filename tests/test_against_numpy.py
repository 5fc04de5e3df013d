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

    label_features = pair_features = 0

    def start(self, learner, model, level):
        self.learner, self.model, self.level = learner, model, level
        self.new_ids, self.probes = itertools.count(100), np.random.default_rng(0)
        learner._use_simd(level)

    def some_labels(self, rng):
        labels = self.learner.labels
        return rng.permutation(labels)[: rng.integers(len(labels) + 1)].tolist()

    def described(self, rng, ids):
        """The ids, with their rows if there are label features."""
        return {k: self.row(rng, self.label_features) for k in ids} if self.label_features else ids

    def pairs(self, rng, ids):
        """The argument that gives their pair rows, if there are pair features."""
        if not self.pair_features:
            return {}
        return {"pairs": {k: self.row(rng, self.pair_features) for k in ids}}

    @rule(rng=seeds, rounds=st.sampled_from([1, 1, 3, 20]), chosen=st.booleans())
    def update(self, rng, rounds, chosen):
        for _ in range(rounds):
            x, pairs = self.row(rng, self.d), self.pairs(rng, self.learner.labels)
            shown = self.learner.select(x, **pairs) if chosen else self.some_labels(rng)
            rewards = self.rewards(rng, len(shown))
            self.learner.update(x, shown, rewards=rewards, **{} if chosen else pairs)
            self.model.update(x, list(shown), rewards, **pairs)

    @rule(rng=seeds, rounds=st.integers(1, 9))
    def update_many(self, rng, rounds):
        X = np.array([self.row(rng, self.d) for _ in range(rounds)])
        shown = [self.some_labels(rng) for _ in X]
        rewards = [self.rewards(rng, len(labels)) for labels in shown]
        pairs = [self.pairs(rng, labels) for labels in shown]
        rows = [each["pairs"] for each in pairs] if self.pair_features else None
        self.learner.update_many(X, shown, rewards=rewards, pairs=rows)
        for *arguments, each in zip(X, shown, rewards, pairs, strict=True):
            self.model.update(*arguments, **each)

    @precondition(lambda self: not self.pair_features)
    @rule(rng=seeds)
    def update_full(self, rng):
        x, y = self.row(rng, self.d), self.rewards(rng, len(self.learner.labels))
        self.learner.update_full(x[None], y[None])
        self.model.update_full(x, y)

    @rule(rng=seeds)
    def replace_labels(self, rng):
        gone, new = self.some_labels(rng)[:2], list(itertools.islice(self.new_ids, rng.integers(3)))
        new = self.described(rng, new)
        for target in self.learner, self.model:
            target.remove_labels(gone)
            target.add_labels(new)

    @rule()
    def reload(self):
        self.learner = Learner.from_bytes(self.learner.to_bytes())
        self.learner._use_simd(self.level)

    @invariant()
    def margins_and_widths_agree(self):
        x, pairs = self.row(self.probes, self.d), self.pairs(self.probes, self.learner.labels)
        assert self.learner.labels == list(self.model.w)
        assert self.learner.rounds == self.model.rounds
        for name in "margins", "widths":
            ours, expected = (getattr(it, name)(x, **pairs) for it in (self.learner, self.model))
            assert ours == pytest.approx(expected, abs=1e-8, rel=0)


class BesideTheDefaultRule(Beside):
    @initialize(
        d=st.integers(0, 11),
        sides=st.just((0, 0)) | st.tuples(st.sampled_from([0, 1, 3, 4, 30]), st.integers(0, 3)),
        density=st.sampled_from([1.0, 0.1]),
        level=st.sampled_from(_core.simd_levels()),
        length=st.sampled_from(
            [{"size": 2}, {"miss_cost": 0.3}, {"miss_cost": 0.8, "max_size": 2}]
        ),
        options=st.fixed_dictionaries(
            {
                "covariance": st.sampled_from(["full", "diagonal"]),
                "scaling": st.sampled_from(["auto", "unit", "none"]),
            },
            optional={
                "exploration": st.floats(0, 3),
                "prior_variance": st.floats(0.01, 20),
                "base_rate": st.floats(0.001, 0.9),
                "sharing": st.just(True),
                "growth": st.floats(0, 1),
                "examination": st.lists(st.floats(0.05, 1), min_size=1, max_size=3),
            },
        ),
    )
    def build(self, d, sides, density, level, length, options):
        self.d, self.density, (self.label_features, self.pair_features) = d, density, sides
        labels = self.described(np.random.default_rng(d), range(5))
        options |= length | {"label_features": sides[0] or None, "pair_features": sides[1] or None}
        self.start(Learner(labels, d, **options), DefaultRule(labels, d, **options), level)

    def row(self, rng, width):
        x = rng.standard_t(4, width) * (rng.random(width) < self.density)
        x[1:2] = 2 + rng.random()
        return x

    def rewards(self, rng, count):
        return rng.choice([0, 0, 1, rng.random()], count)

    @rule(keep=st.sampled_from([0, 1e-30, 0.01, 0.5, 0.99, 1]))
    def decay(self, keep):
        self.learner.decay(keep)
        self.model.decay(keep)

    @precondition(lambda self: self.label_features)
    @rule(rng=seeds)
    def set_label_rows(self, rng):
        rows = self.described(rng, self.some_labels(rng))
        self.learner.set_label_rows(rows)
        self.model.set_label_rows(rows)

    @precondition(lambda self: self.model.history is not None and self.model.rounds > 20)
    @rule(rng=seeds, with_pairs=st.booleans())
    def calibrate(self, rng, with_pairs):
        X, pairs = (
            np.array([self.row(rng, width) for _ in range(120)])
            for width in (self.d, self.pair_features)
        )
        pairs = pairs if with_pairs and self.pair_features else None
        self.learner.calibrate(X, pairs=pairs)
        self.model.calibrate(X, pairs)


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

    def row(self, rng, width):
        return unit(rng.normal(size=width)) * rng.choice([1, 1, 0.5, 0.003, 0])

    def rewards(self, rng, count):
        return rng.integers(2, size=count)


TestDefaultRule = BesideTheDefaultRule.TestCase
TestPapersRule = BesideThePapersRule.TestCase
TestDefaultRule.settings = settings(max_examples=150, stateful_step_count=20)
TestPapersRule.settings = settings(max_examples=80, stateful_step_count=20)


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


@pytest.mark.parametrize("length", [{"size": 2}, {"miss_cost": 0.5, "max_size": 3}])
@pytest.mark.parametrize("widths", [(3, 2), (280, 250), (70_000, 0)])
def test_the_shared_model_agrees_at_any_size_and_once_widths_have_grown(length, widths):
    rng, (d, m) = np.random.default_rng(2), widths
    # The oracle is given only the last three columns, since the others are always zero.
    rows = {k: np.r_[np.zeros(max(0, m - 2)), rng.normal(size=min(m, 2))] for k in range(5)}
    options = length | {"sharing": True, "scaling": "unit", "covariance": "diagonal"}
    learner = Learner(rows if m else 5, d, label_features=m or None, **options)
    model = DefaultRule(
        {k: row[-2:] for k, row in rows.items()}, 3, label_features=min(m, 2), **options
    )
    for t, x in enumerate(rng.normal(size=(400, 3))):
        row, rewards = dict(enumerate(x, d - 3)), (rng.random(2) < 0.3).astype(float)
        if t == 200:
            learner.decay(0.5)
            model.decay(0.5)
        for each, x_of in (learner, row), (model, x):
            each.update(x_of, [0, 1 + t % 2], rewards=rewards)
    assert learner.margins(row) == pytest.approx(model.margins(x), abs=1e-8, rel=0)
    assert learner.widths(row) == pytest.approx(model.widths(x), abs=1e-8, rel=0)
    model.growth = 0
    assert learner.widths(row)[4] > 1.2 * model.widths(x)[4]
