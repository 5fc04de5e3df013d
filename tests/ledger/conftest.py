import json

import pytest

from shortlist import Learner, Ledger


class Clock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.fixture
def lines(log):
    """Reads the log as it stands."""
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


@pytest.fixture
def make(clock, log):
    """Builds a logging ledger with a window of 60 seconds, over the labels a, b and c."""

    def make(capacity=1000, features=2, **options):
        learner = Learner(["a", "b", "c"], features, **({"size": 2} | options))
        return Ledger(learner, window=60, capacity=capacity, log=log, clock=clock)

    return make


@pytest.fixture
def state(tmp_path, log):
    """All that a call could have changed."""

    def state(ledger):
        ledger.save(tmp_path / "state")
        return (tmp_path / "state").read_bytes(), log.read_bytes()

    return state
