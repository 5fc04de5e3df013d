"""Clicks that carry a reward."""

import json
import math

import pytest

from shortlist import Learner, Ledger


def test_the_greatest_reward_in_the_window_counts_whether_early_saved_or_repeated(tmp_path):
    ledger = Ledger(Learner(3, 0, size=3), window=60)
    for label, at, reward in [(0, 101, 0.7), (0, 102, 0.2), (1, 103, 0.1), (1, 160.5, 0.9)]:
        assert not ledger.click("early", label, at, reward=reward)
    ledger.save(tmp_path / "state")
    ledger = Ledger.load(tmp_path / "state")
    ledger.record([], [0, 1, 2], id="early", at=100)
    assert [ledger.click("early", 1, 110, reward=r) for r in (0.4, 0.3, 0.4)] == [
        True,
        False,
        False,
    ]
    ledger.save(tmp_path / "state")
    ledger = Ledger.load(tmp_path / "state", log=tmp_path / "log")
    ledger.settle(math.inf)

    twin = Learner(3, 0, size=3)
    twin.update([], [0, 1, 2], rewards=[0.7, 0.4, 0])
    assert ledger.learner.to_bytes() == twin.to_bytes()
    line = json.loads((tmp_path / "log").read_text().splitlines()[1])
    assert (line["clicked"], line["rewards"]) == ([0, 1], [0.7, 0.4, 0])
    stats = ledger.stats()
    assert (stats["clicks"], stats["repeated_clicks"], stats["late_clicks"]) == (2, 4, 1)


def test_a_reward_of_0_is_no_click():
    ledger = Ledger(Learner(2, 0, size=2))
    ledger.select([], id=1)
    assert [ledger.click(1, 0, reward=r) for r in (0, 0, 0.5)] == [False, False, True]
    assert ledger.stats()["clicks"] == 1


@pytest.mark.parametrize(
    ("build", "reward", "error"),
    [
        (Learner, 1.5, ValueError),
        (Learner, math.nan, ValueError),
        (Learner, "1", TypeError),
        (Learner.paper, 0.5, ValueError),
    ],
)
def test_a_reward_that_could_not_be_learned_is_refused_at_the_click(build, reward, error):
    ledger = Ledger(build(2, 0, size=1))
    with pytest.raises(error, match="reward is"):
        ledger.click(1, 0, reward=reward)
    assert ledger.stats()["held_clicks"] == 0
