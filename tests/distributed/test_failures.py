"""An update that has returned survives a shard's death, and is applied once."""

import os
import shutil
import signal

import numpy as np
import pytest
import ray

from shortlist import Learner
from shortlist.distributed import ShardedLearner, ShardError
from shortlist.distributed._group import ActorGroup
from shortlist.distributed._session import LOCAL_NODE

from .twins import FEATURES, actors, assert_same_state, locations, play

pytestmark = pytest.mark.usefixtures("cluster")
ROW = [0.1, 0.2, 0.3, 0.4]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def pair(tmp_path):
    single = Learner(12, FEATURES, size=3)
    options = {"checkpoint_dir": tmp_path / "checkpoints", "checkpoint_every": 150}
    with ShardedLearner.from_learner(single, shards=2, **options) as sharded:
        yield sharded, single


def die_during(sharded, shard, method):
    """The shard's process is killed when it has done this work, before it can say so."""

    class KilledAfter:
        def __init__(self, inner):
            self.inner = inner

        def __getattr__(self, name):
            if name != method:
                return getattr(self.inner, name)
            work = getattr(self.inner, name)
            return lambda *arguments: (work(*arguments), os.kill(os.getpid(), signal.SIGKILL))

    def wrap(actor):
        actor._shard = KilledAfter(actor._shard)

    ray.get(actors(sharded)[shard].__ray_call__.remote(wrap))


def test_shards_killed_between_batches_come_back(pair, rng):
    sharded, single = pair
    play(sharded, single, rng, batches=2)
    before = locations(sharded)
    # Ray restarts this one, in the warm-up and with only the first checkpoint.
    os.kill(before[0][1], signal.SIGKILL)
    play(sharded, single, rng, batches=7)
    for learner in pair:
        learner.remove_labels([2, 3])
        learner.add_labels([20])
        learner.decay(0.8)
    play(sharded, single, rng, batches=1)
    # Ray gives these up for good, so new ones are needed.
    for actor in actors(sharded):
        ray.kill(actor)
    play(sharded, single, rng, batches=2)
    assert not set(before) & set(locations(sharded))
    assert_same_state(sharded, single)


def test_shards_killed_in_an_update_a_select_or_a_checkpoint_come_back(pair, rng):
    sharded, single = pair
    play(sharded, single, rng, batches=7)
    for shard, method in [(0, "apply"), (1, "answer"), (0, "write_part")]:
        before = locations(sharded)[shard]
        die_during(sharded, shard, method)
        play(sharded, single, rng, batches=5)
        assert locations(sharded)[shard] != before
        assert_same_state(sharded, single)


def test_a_shard_moves_when_its_node_goes(cluster, tmp_path, rng):
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as Affinity

    node, single = cluster.add_node(**LOCAL_NODE), Learner(12, FEATURES, size=3)
    placing = {"scheduling_strategy": Affinity(node.node_id, soft=True)}
    options = {"checkpoint_dir": tmp_path, "actor_options": placing}
    with ShardedLearner.from_learner(single, shards=1, **options) as sharded:
        play(sharded, single, rng, batches=2)
        assert locations(sharded)[0][0] == node.node_id
        cluster.remove_node(node)
        play(sharded, single, rng, batches=2)
        assert locations(sharded)[0][0] != node.node_id
        assert_same_state(sharded, single)


@pytest.mark.parametrize("reached", [[], [1], [0, 1]], ids=["none", "one", "both"])
def test_an_interrupted_update_is_finished_once_by_the_next_call(pair, rng, monkeypatch, reached):
    sharded, single = pair
    play(sharded, single, rng, batches=1)

    def interrupted(group, number, commands, shards):
        group.call("apply", dict.fromkeys(reached, (number, commands)))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ActorGroup, "deliver", interrupted)
        with pytest.raises(KeyboardInterrupt, match="do not repeat"):
            sharded.update(ROW, [0, 1], clicked=[1])
    single.update(ROW, [0, 1], clicked=[1])
    assert_same_state(sharded, single)


def test_the_batches_kept_for_replay_are_bounded(pair, rng):
    sharded, single = pair
    for _ in range(30):
        play(sharded, single, rng, batches=1, count=50)
        assert len(sharded._driver.group.checkpoint.batches) <= 3
    assert len(list(sharded._driver._checkpoint_folder.path.iterdir())) == 2


def test_a_checkpoint_that_fails_refuses_the_update_and_loses_nothing(pair, rng, tmp_path):
    sharded, single = pair
    play(sharded, single, rng, batches=1, count=150)
    checkpoints = tmp_path / "checkpoints"
    checkpoints.rename(tmp_path / "away")
    checkpoints.touch()
    with pytest.raises(NotADirectoryError):
        sharded.update(ROW, [0], clicked=[0])
    assert_same_state(sharded, single)

    ray.kill(actors(sharded)[1])
    with pytest.raises(ShardError, match=r"checkpoint cannot be read.*shard-1"):
        sharded.select(ROW)
    checkpoints.unlink()
    shutil.move(tmp_path / "away", checkpoints)
    play(sharded, single, rng, batches=1)
    assert_same_state(sharded, single)


def test_without_checkpoints_a_death_is_an_error_from_then_on(rng):
    single = Learner(12, FEATURES, size=3)
    with ShardedLearner.from_learner(single, shards=2) as sharded:
        play(sharded, single, rng, batches=1)
        os.kill(locations(sharded)[1][1], signal.SIGKILL)
        for call in [
            lambda: sharded.select(ROW),
            lambda: sharded.update(ROW, [0], clicked=[0]),
            sharded.to_learner,
        ]:
            with pytest.raises(ShardError, match=r"shard 1 died.*no checkpoint_dir"):
                call()
