"""The core's driver and shards in one process, where many more runs are affordable than on Ray."""

import numpy as np
import pytest

from described import DESCRIBED, apply
from shortlist import Learner
from shortlist._core import DriverCore, LearnerBase, Shard

from .twins import rows


class InProcess:
    """Carries the messages as Ray would, and counts the queries."""

    def __init__(self, learner, count):
        self.queries, parts = 0, [[] for _ in range(count)]
        state = DriverCore.split(
            learner, count, self.ask, 1, lambda i, piece: parts[i].append(piece)
        )
        self.driver = LearnerBase(state)
        self.shards = list(map(Shard, DriverCore.plans(self.driver, 1), parts))

    def ask(self, query):
        self.queries += 1
        return [shard.answer(query) for shard in self.shards]

    def deliver(self):
        _, commands, concerned = DriverCore.commands(self.driver) or (0, b"", [])
        for shard in concerned:
            self.shards[shard].apply(commands)
        DriverCore.delivered(self.driver)
        return concerned

    def pieces(self):
        pieces = []
        for shard, plan in zip(self.shards, DriverCore.plans(self.driver, 2), strict=True):
            shard.write_part(plan, pieces.append)
        return pieces

    def reshard(self, count):
        file, pieces = [], self.pieces()
        DriverCore.save(self.driver, 2, file.append)
        self.driver = LearnerBase(DriverCore.load(b"".join(file), count, self.ask)[0])
        self.shards = [Shard(plan, pieces) for plan in DriverCore.plans(self.driver, 2)]

    def to_bytes(self):
        return LearnerBase(DriverCore.gather(self.driver, 2, self.pieces())).to_bytes()


LEARNERS = {
    "default": lambda: Learner(60, 5, size=4),
    "diagonal": lambda: Learner(60, 5, size=4, covariance="diagonal", examination=[1, 0.5]),
    "turns full": lambda: Learner(12, 257, size=1),
    "no features": lambda: Learner(60, 0, size=4, scaling="none"),
    "threshold": lambda: Learner(60, 5, miss_cost=0.4),
    "linear": lambda: Learner(60, 5, miss_cost=0.6, position_costs="linear", min_size=1),
    "table": lambda: Learner(60, 5, miss_cost=0.5, position_costs=lambda j, s: 1 / j, max_size=9),
    "paper": lambda: Learner.paper(60, 5, size=4, radius=0.1),
    "paper, diagonal": lambda: Learner.paper(60, 5, size=4, radius=0.1, covariance="diagonal"),
    "paper, unclipped": lambda: Learner.paper(60, 5, size=4, alpha=1, radius=np.inf, curvature=0.1),
    "paper, shown": lambda: Learner.paper(60, 5, miss_cost=0.5, alpha=0.2, project="shown"),
}


def random_change(single, rng):
    """The name and arguments of a call. Some are refused in their last row."""
    labels, count = single.labels, int(rng.integers(1, 12))
    X = rows(rng, count, single.features)
    some = rng.permutation(labels)[: rng.integers(len(labels) // 2)].tolist()
    shown = [rng.permutation(labels)[: rng.integers(5)].tolist() for _ in X]
    clicked = {"clicked": [[i for i in ids if rng.random() < 0.4] for ids in shown]}
    calls = [
        *[("update_many", [X, shown], clicked)] * 6,
        ("update_many", [X, [*shown[:-1], [-1]]], clicked),
        ("update", [X[0], shown[0]], {"clicked": clicked["clicked"][0]}),
        ("update_full", [X[:2], rng.random((len(X[:2]), len(labels))) < 0.3], {}),
        (
            "set_labels",
            [[*set(labels) - set(some), *(max(labels) + 1 + i for i in range(len(some)))]],
            {},
        ),
        ("decay", [0.9], {}),
    ]
    return calls[rng.integers(len(calls))]


def random_request(single, rng, count):
    def some():
        return rng.permutation(single.labels)[: rng.integers(20)].tolist()

    filters = [None, some(), [some() for _ in range(count)]]
    request = {"eligible": filters[rng.integers(3)], "exclude": filters[rng.integers(3)]}
    ways = [{}, {"explore": "none"}, {"explore": "sample", "seed": 5}, {"threads": 3}]
    return request | ways[rng.integers(4)]


def refusal(learner, name, arguments, options):
    try:
        return getattr(learner, name)(*arguments, **options)
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("kind", LEARNERS)
def test_any_run_of_calls_and_reshardings_equals_one_learner(kind):
    rng, single = np.random.default_rng(0), LEARNERS[kind]()
    sharded = InProcess(single, 3)
    for step in range(100):
        change = random_change(single, rng)
        assert refusal(sharded.driver, *change) == refusal(single, *change)
        sharded.deliver()
        X, request = rows(rng, 6, single.features), random_request(single, rng, 6)
        assert sharded.driver.select_many(X, **request) == single.select_many(X, **request)
        assert np.array_equal(sharded.driver.widths(X), single.widths(X))
        if step % 14 == 3:
            sharded.reshard(int(rng.integers(1, 6)))
    assert single.rounds > 256
    assert sharded.to_bytes() == single.to_bytes()


@pytest.mark.parametrize("kind", DESCRIBED.values(), ids=DESCRIBED)
def test_shards_with_label_and_pair_features_equal_one_learner(kind):
    rng, single = np.random.default_rng(0), kind.new(70)
    sharded = InProcess(single, 3)
    for step in range(60):
        apply(kind.change(single, rng), sharded.driver, single)
        sharded.deliver()
        X, request = kind.rows(rng, 4), kind.request(single, rng, 4)
        assert sharded.driver.select_many(X, **request) == single.select_many(X, **request)
        among = {"pairs": kind.pairs(rng, [single.labels] * 4)}
        assert np.array_equal(sharded.driver.widths(X, **among), single.widths(X, **among))
        if step % 14 == 3:
            sharded.reshard(int(rng.integers(1, 6)))
    assert single.rounds > 256
    assert sharded.to_bytes() == single.to_bytes()


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_shards_follow_a_rescale_of_each_kind_of_feature(covariance, recwarn):
    rng, kind = np.random.default_rng(0), DESCRIBED["both, chosen"]
    single = kind.new(covariance=covariance)
    sharded = InProcess(single, 3)
    for step in range(30):
        (X, shown), told = kind.feedback(single, rng, 50)
        if step == 6:
            rows = 1000 * rng.normal(size=(40, 3))
            apply(("set_label_rows", (range(40), rows), {}), sharded.driver, single)
        if step >= 6:
            X, told["pairs"] = 1000 * X, [1000 * rows for rows in told["pairs"]]
        apply(("update_many", (X, shown), told), sharded.driver, single)
        sharded.deliver()
        request = kind.request(single, rng, 50)
        assert sharded.driver.select_many(X, **request) == single.select_many(X, **request)
    assert {str(each.message).split()[1] for each in recwarn} == {"feature", "label", "pair"}
    assert sharded.to_bytes() == single.to_bytes()


def test_calibrate_makes_the_shards_learn_again():
    rng, single = np.random.default_rng(0), Learner(6, 4, size=2)
    sharded, X = InProcess(single, 2), rows(rng, 9)
    for learner in (sharded.driver, single):
        learner.update_full(X[:3], np.eye(3, 6))
        sharded.deliver()
        learner.calibrate(X)
        sharded.deliver()
    assert sharded.to_bytes() == single.to_bytes()


def test_rows_that_need_more_candidates_ask_again_together():
    single = Learner(200, 4, miss_cost=0.9, position_costs="linear")
    X = rows(np.random.default_rng(0), 50)
    single.update_full(X[:2], np.ones((2, 200)))
    sharded = InProcess(single, 3)
    slates = sharded.driver.select_many(X)
    assert slates == single.select_many(X)
    assert slates.sizes.max() > 64
    assert sharded.queries == 3  # for 16, 64 and 256 candidates


def test_a_batch_of_several_queries_numbers_its_rows_throughout():
    single = Learner(1100, 4, size=2)
    X = rows(np.random.default_rng(0), 5000)
    single.update(X[0], range(1000), clicked=[3])
    sharded, request = InProcess(single, 2), {"explore": "sample", "seed": 1}
    assert sharded.driver.select_many(X, **request) == single.select_many(X, **request)
    assert np.array_equal(sharded.driver.margins(X), single.margins(X))
    assert sharded.queries == 4
    X[4500, 0] = np.inf
    with pytest.raises(ValueError, match="row 4500"):
        sharded.driver.select_many(X)


def test_an_update_goes_only_to_the_shards_that_own_its_labels():
    sharded = InProcess(Learner(9, 1, size=2, scaling="none", covariance="full"), 3)
    sharded.driver.update([1.0], [1, 7, 5], clicked=[])
    assert sharded.deliver() == [1, 2]
    sharded.driver.remove_labels([5, 0])
    assert sharded.deliver() == [2]


@pytest.mark.parametrize(("covariance", "labels"), [("full", 1000), ("diagonal", 6000)])
def test_a_large_part_comes_in_small_pieces(covariance, labels):
    single = Learner(labels, 40, size=2, covariance=covariance)
    single.update_full(np.arange(80.0).reshape(2, 40), np.eye(2, labels))
    sharded = InProcess(single, 1)
    sizes = list(map(len, sharded.pieces()))
    assert sum(sizes) > 5e6
    assert max(sizes) < 2.2e6
    sharded.reshard(3)
    assert sharded.to_bytes() == single.to_bytes()
