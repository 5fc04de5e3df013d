"""The core's driver and shards in one process, where many more runs are affordable than on Ray."""

import numpy as np
import pytest

from shortlist import Learner
from shortlist._core import Driving, LearnerBase, Shard

from .twins import rows


class Crew:
    """Carries the messages as Ray would, and counts the questions."""

    def __init__(self, learner, count):
        self.questions, parts = 0, [[] for _ in range(count)]
        state = Driving.split(learner, count, self.ask, 1, lambda i, piece: parts[i].append(piece))
        self.driver = LearnerBase(state)
        self.shards = list(map(Shard, Driving.plans(self.driver, 1), parts))

    def ask(self, question):
        self.questions += 1
        return [shard.answer(question) for shard in self.shards]

    def deliver(self):
        _, orders, concerned = Driving.orders(self.driver) or (0, b"", [])
        for shard in concerned:
            self.shards[shard].obey(orders)
        Driving.delivered(self.driver)
        return concerned

    def pieces(self):
        pieces = []
        for shard, plan in zip(self.shards, Driving.plans(self.driver, 2), strict=True):
            shard.write_part(plan, pieces.append)
        return pieces

    def reshard(self, count):
        file, pieces = [], self.pieces()
        Driving.save(self.driver, 2, file.append)
        self.driver = LearnerBase(Driving.load(b"".join(file), count, self.ask)[0])
        self.shards = [Shard(plan, pieces) for plan in Driving.plans(self.driver, 2)]

    def to_bytes(self):
        return LearnerBase(Driving.gather(self.driver, 2, self.pieces())).to_bytes()


LEARNERS = {
    "default": lambda: Learner(60, 5, size=4),
    "diagonal": lambda: Learner(60, 5, size=4, covariance="diagonal", examination=[1, 0.5]),
    "turns full": lambda: Learner(12, 257, size=1),
    "no features": lambda: Learner(60, 0, size=4, scaling="none"),
    "threshold": lambda: Learner(60, 5, miss_cost=0.4),
    "linear": lambda: Learner(60, 5, miss_cost=0.6, position_costs="linear", min_size=1),
    "table": lambda: Learner(60, 5, miss_cost=0.5, position_costs=lambda j, s: 1 / j, max_size=9),
    "paper": lambda: Learner.paper(60, 5, size=4, radius=0.1),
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
    crew = Crew(single, 3)
    for step in range(100):
        change = random_change(single, rng)
        assert refusal(crew.driver, *change) == refusal(single, *change)
        crew.deliver()
        X, request = rows(rng, 6, single.features), random_request(single, rng, 6)
        assert crew.driver.select_many(X, **request) == single.select_many(X, **request)
        assert np.array_equal(crew.driver.widths(X), single.widths(X))
        if step % 14 == 3:
            crew.reshard(int(rng.integers(1, 6)))
    assert single.rounds > 256
    assert crew.to_bytes() == single.to_bytes()


def test_calibrate_makes_the_shards_learn_again():
    rng, single = np.random.default_rng(0), Learner(6, 4, size=2)
    crew, X = Crew(single, 2), rows(rng, 9)
    for learner in (crew.driver, single):
        learner.update_full(X[:3], np.eye(3, 6))
        crew.deliver()
        learner.calibrate(X)
        crew.deliver()
    assert crew.to_bytes() == single.to_bytes()


def test_rows_that_need_more_candidates_ask_again_together():
    single = Learner(200, 4, miss_cost=0.9, position_costs="linear")
    X = rows(np.random.default_rng(0), 50)
    single.update_full(X[:2], np.ones((2, 200)))
    crew = Crew(single, 3)
    slates = crew.driver.select_many(X)
    assert slates == single.select_many(X)
    assert slates.sizes.max() > 64
    assert crew.questions == 3  # for 16, 64 and 256 candidates


def test_a_batch_of_several_questions_numbers_its_rows_throughout():
    single = Learner(1100, 4, size=2)
    X = rows(np.random.default_rng(0), 5000)
    single.update(X[0], range(1000), clicked=[3])
    crew, request = Crew(single, 2), {"explore": "sample", "seed": 1}
    assert crew.driver.select_many(X, **request) == single.select_many(X, **request)
    assert np.array_equal(crew.driver.margins(X), single.margins(X))
    assert crew.questions == 4
    X[4500, 0] = np.inf
    with pytest.raises(ValueError, match="row 4500"):
        crew.driver.select_many(X)


def test_an_update_goes_only_to_the_shards_that_own_its_labels():
    crew = Crew(Learner(9, 1, size=2, scaling="none", covariance="full"), 3)
    crew.driver.update([1.0], [1, 7, 5], clicked=[])
    assert crew.deliver() == [1, 2]
    crew.driver.remove_labels([5, 0])
    assert crew.deliver() == [2]


@pytest.mark.parametrize(("covariance", "labels"), [("full", 1000), ("diagonal", 6000)])
def test_a_large_part_comes_in_small_pieces(covariance, labels):
    single = Learner(labels, 40, size=2, covariance=covariance)
    single.update_full(np.arange(80.0).reshape(2, 40), np.eye(2, labels))
    crew = Crew(single, 1)
    sizes = list(map(len, crew.pieces()))
    assert sum(sizes) > 5e6
    assert max(sizes) < 2.2e6
    crew.reshard(3)
    assert crew.to_bytes() == single.to_bytes()
