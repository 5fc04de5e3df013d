"""`simulate` is the plain loop of `select` and `update`, scored by the plain formulas."""

import itertools
from collections import deque

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from shortlist import Hashed, Learner, simulate
from shortlist.datasets import synthetic

K, D = 5, 3
DATA = synthetic(330, K, D, seed=1, intercept_mean=-1)
LEARNERS = {
    "ranking": lambda: Learner(K, D, size=2),
    "chosen": lambda: Learner(K, D, miss_cost=0.6, position_costs="linear", max_size=3),
    "paper": lambda: Learner.paper(K, D, size=3, alpha=0.25, scaling="unit"),
}


def loss(options, slate, p):
    """The expected loss for independent labels, which for 0 and 1 is the loss itself."""
    left_out = p.sum() - p[slate].sum()
    if options["size"]:
        wrong = sum((1 - p[above]) * p[below] for above, below in itertools.combinations(slate, 2))
        return wrong + options["size"] * left_out
    waste = sum((len(slate) - j) / len(slate) * (1 - p[label]) for j, label in enumerate(slate))
    return options["miss_cost"] * left_out + (1 - options["miss_cost"]) * waste


def every_slate(options):
    lengths = [options["size"]] if options["size"] else range(options["max_size"] + 1)
    return [list(slate) for n in lengths for slate in itertools.permutations(range(K), n)]


def plain_loop(learner, order, delay=0, explore="optimistic"):
    slates, waiting = [], deque()
    for step, i in enumerate(order):
        slates.append(learner.select(DATA.X[i], explore=explore))
        waiting.append((i, slates[-1]))
        while len(waiting) > (delay if step < len(order) - 1 else 0):
            row, slate = waiting.popleft()
            learner.update(DATA.X[row], slate, rewards=DATA.Y[row, slate.labels])
    return slates


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize(("shuffle", "delay"), [(None, 0), (0, 0), (3, 1), (4, 40), (5, 10**6)])
def test_it_trains_and_scores_as_the_plain_loop_does(kind, shuffle, delay):
    learner, twin, n = LEARNERS[kind](), LEARNERS[kind](), len(DATA.X)
    order = np.arange(n) if shuffle is None else np.random.default_rng(shuffle).permutation(n)
    report = simulate(learner, DATA.X, DATA.Y, shuffle=shuffle, delay=delay)
    slates, Y = plain_loop(twin, order, delay), DATA.Y[order].astype(float)

    assert learner.to_bytes() == twin.to_bytes()
    hits = np.cumsum([y[slate.labels].sum() for slate, y in zip(slates, Y, strict=True)])
    shown = np.cumsum([len(slate) for slate in slates])
    losses = [loss(twin.options, slate.labels, y) for slate, y in zip(slates, Y, strict=True)]
    assert report.to_dict() == pytest.approx(
        {
            "rounds": n,
            "precision": hits[-1] / shown[-1],
            "recall": hits[-1] / Y.sum(),
            "loss": np.mean(losses),
            "mean_size": shown[-1] / n,
            "seconds": report.seconds,
            "regret": None,
        }
    )
    assert (report.shows.tolist(), report.clicks.tolist()) == (
        twin.shows.tolist(),
        twin.clicks.tolist(),
    )
    curves = report.curves
    ends = curves["rounds"] - 1
    assert (len(ends), ends[-1]) == (100, n - 1)
    assert curves["precision"] == pytest.approx((hits / shown)[ends])
    recent = [np.mean(window) for window in np.split(losses, ends[:-1] + 1)]
    assert curves["recent_loss"] == pytest.approx(recent)


@pytest.mark.parametrize("kind", ["ranking", "chosen"])
def test_regret_is_expected_loss_beyond_the_best_of_all_slates(kind):
    learner, n, P = LEARNERS[kind](), 100, DATA.probabilities
    report = simulate(learner, DATA.X[:n], DATA.Y[:n], shuffle=2, probabilities=P[:n])
    order, options = np.random.default_rng(2).permutation(n), learner.options
    regrets = [
        loss(options, slate.labels, p) - min(loss(options, s, p) for s in every_slate(options))
        for slate, p in zip(plain_loop(LEARNERS[kind](), order), P[order], strict=True)
    ]
    assert report.regret == pytest.approx(sum(regrets))
    assert report.curves["regret"] == pytest.approx(np.cumsum(regrets))


def test_calibration_counts_each_shown_label_by_its_estimate():
    report = simulate(LEARNERS["ranking"](), DATA.X, DATA.Y)
    slates = plain_loop(LEARNERS["ranking"](), range(len(DATA.X)))
    estimates = np.concatenate([slate.estimates for slate in slates])
    clicks = np.concatenate([y[slate.labels] for slate, y in zip(slates, DATA.Y, strict=True)])
    for sums, weights in zip(report._calibration.T, [None, estimates, 1.0 * clicks], strict=True):
        assert sums == pytest.approx(np.histogram(estimates, 20, (0, 1), weights=weights)[0])


@pytest.mark.parametrize("kind", ["ranking", "chosen"])
def test_no_constant_slate_beats_the_best_fixed_one_on_the_frequencies(kind):
    learner = LEARNERS[kind]()
    fixed = simulate(learner, DATA.X, DATA.Y, shuffle=1, baselines=True).baselines["best_fixed"]
    options, Y = learner.options, DATA.Y.astype(float)
    best = min(every_slate(options), key=lambda slate: loss(options, slate, Y.mean(axis=0)))
    assert np.flatnonzero(fixed.shows).tolist() == sorted(best)
    assert fixed.precision == pytest.approx(Y[:, best].mean())
    assert fixed.loss == pytest.approx(np.mean([loss(options, best, y) for y in Y]))


def test_the_random_slate_is_uniform_and_has_no_repeats():
    n, Y = 20_000, np.tile(np.uint8([1, 0, 0, 0, 0]), (20_000, 1))
    report = simulate(Learner(K, 0, size=3), np.empty((n, 0)), Y, baselines=True)
    random = report.baselines["random"]
    assert random.shows / n == pytest.approx([0.6] * K, abs=0.015)
    # The relevant label is left out, at a cost of 3, or has 0, 1 or 2 misses above it.
    assert random.loss == pytest.approx(0.4 * 3 + 0.2 * (0 + 1 + 2), abs=0.03)
    whole = simulate(Learner(K, 0, size=9), np.empty((50, 0)), Y[:50], baselines=True)
    assert whole.baselines["random"].shows.tolist() == [50] * K


def test_full_feedback_is_update_full():
    learner, twin = LEARNERS["ranking"](), LEARNERS["ranking"]()
    report = simulate(learner, DATA.X, DATA.Y, full_feedback=True, delay=7)
    twin.update_full(DATA.X, DATA.Y)
    assert learner.to_bytes() == twin.to_bytes()
    assert report.mean_size == 2


def test_the_way_to_explore_is_passed_on():
    def trained(**how):
        simulate(learner := LEARNERS["ranking"](), DATA.X, DATA.Y, **how)
        return learner.to_bytes()

    plain_loop(greedy := LEARNERS["ranking"](), range(len(DATA.X)), explore="none")
    assert trained(explore="none") == greedy.to_bytes() != trained()
    samples = [trained(explore="sample", seed=seed) for seed in (1, 1, 2, None, None)]
    assert samples[0] == samples[1]
    assert len(set(samples)) == 4


@pytest.mark.parametrize(
    "form",
    [
        sparse.csr_array,
        sparse.coo_matrix,
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
    ],
)
def test_every_container_gives_the_same_run(form):
    def figures(X, Y, P):
        report = simulate(LEARNERS["ranking"](), X, Y, shuffle=1, probabilities=P, baselines=True)
        return [(each.loss, each.regret) for each in (report, *report.baselines.values())]

    arrays = DATA.X, DATA.Y, DATA.probabilities
    assert np.allclose(figures(*map(form, arrays)), figures(*arrays))


def test_labels_in_a_table_are_matched_by_name_and_rows_may_be_tokens():
    Y = pd.DataFrame({"sport": [1] * 40, "news": [0] * 40})
    report = simulate(Learner(["news", "sport"], Hashed(64), size=1), [["a"]] * 40, Y, shuffle=0)
    assert dict(zip(report.labels, report.clicks > 0, strict=True)) == {"news": 0, "sport": 1}


def test_sparse_labels_too_many_to_make_dense_are_replayed():
    n = labels = 200_000
    Y = sparse.csr_array((np.ones(n), np.zeros(n, int), np.arange(n + 1)), shape=(n, labels))

    class Enough(Exception):
        pass

    def stop(done):
        raise Enough

    learner = Learner(labels, 0, size=1)
    with pytest.raises(Enough):
        simulate(learner, np.empty((n, 0)), Y, shuffle=0, progress=stop)
    assert 0 < learner.rounds < n


def test_nothing_shown_and_nothing_relevant_score_zero():
    report = simulate(Learner(2, 0, miss_cost=0), np.empty((3, 0)), np.zeros((3, 2)))
    assert (report.precision, report.recall, report.mean_size, report.rounds) == (0, 0, 0, 3)
    empty = simulate(Learner(2, 1, size=1), [], [], shuffle=0, baselines=True)
    assert (empty.rounds, empty.loss, len(empty.curves["rounds"])) == (0, 0, 0)


def test_progress_counts_up_to_the_end_and_may_use_the_learner(capsys):
    learner, seen = LEARNERS["ranking"](), []
    simulate(learner, DATA.X, DATA.Y, progress=lambda done: seen.append((done, learner.rounds)))
    assert seen == sorted(seen)
    assert seen[-1] == (330, 330)
    simulate(learner, DATA.X, DATA.Y)
    assert capsys.readouterr() == ("", "")
    simulate(learner, DATA.X, DATA.Y, progress=True)
    assert "/330" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"learner": None}, TypeError, "must be a Learner"),
        ({"X": DATA.X[:, :2]}, ValueError, "X has 2 columns, but there are 3 features"),
        ({"Y": DATA.Y[:9], "shuffle": 0}, ValueError, "Y has 9 rows, but X has 330"),
        ({"Y": DATA.Y[:, :4]}, ValueError, "Y has 4 columns, but there are 5 labels"),
        ({"Y": DATA.Y[:, 0]}, ValueError, "a column for each label"),
        ({"Y": DATA.Y + 2}, ValueError, "must be 0 or 1"),
        ({"probabilities": DATA.probabilities[1:]}, ValueError, "probabilities has 329 rows"),
        ({"probabilities": -DATA.probabilities}, ValueError, "must be from 0 to 1"),
        ({"shuffle": True}, TypeError, "must be a seed"),
        ({"shuffle": -1}, ValueError, "must not be negative"),
        ({"delay": -1}, ValueError, "delay"),
        ({"delay": 0.5}, TypeError, "delay"),
        ({"explore": "greedy"}, ValueError, "greedy"),
        ({"seed": 1}, ValueError, "seed has no effect"),
        ({"progress": "yes"}, TypeError, "progress"),
        ({"full_feedback": "no"}, TypeError, "full_feedback"),
    ],
)
def test_bad_arguments_are_named_and_teach_nothing(change, error, message):
    learner = LEARNERS["ranking"]()
    with pytest.raises(error, match=message):
        simulate(**{"learner": learner, "X": DATA.X, "Y": DATA.Y} | change)
    assert learner.rounds == 0


def test_a_bad_row_is_named_by_its_place_in_the_input_and_earlier_rounds_are_kept():
    learner, X = LEARNERS["ranking"](), DATA.X.copy()
    X[17, 1] = np.inf
    with pytest.raises(ValueError, match="row 17"):
        simulate(learner, X, DATA.Y, shuffle=0)
    assert learner.rounds == np.random.default_rng(0).permutation(330).tolist().index(17)


def test_labels_that_change_under_a_run_stop_it():
    learner = Learner(K, D, size=K)
    with pytest.raises(ValueError, match="labels were changed"):
        simulate(learner, DATA.X, DATA.Y, progress=lambda done: learner.set_labels([1, 2, 9]))


def test_epsilon_and_business_rules_are_passed_on():
    def shows(**how):
        learner = Learner(K, D, size=3, exploration=0)
        simulate(learner, DATA.X, DATA.Y, **how)
        return learner.shows

    rounds, rest = len(DATA.X), dict.fromkeys(range(2, K), 0)
    assert shows(pin={2: 0}, values={1: 1e9})[:2].tolist() == [rounds, rounds]
    assert shows(groups=rest, max_per_group=1)[:2].tolist() == [rounds, rounds]
    assert shows(values=rest | {2: 1})[3:].sum() == 0
    assert shows(values=rest | {2: 1}, epsilon=0.5, seed=1)[3:].min() > 0
    with pytest.raises(ValueError, match=r"^epsilon is 2"):
        shows(epsilon=2)
