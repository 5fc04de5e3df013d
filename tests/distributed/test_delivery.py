"""Ray may lose a reply, and may deliver a call twice. Neither changes what is learned."""

import contextlib
import functools
from types import SimpleNamespace

import numpy as np
import pytest
import ray
from ray.exceptions import ActorUnavailableError

from shortlist import Learner
from shortlist.distributed import ShardedLearner, ShardError, _group
from shortlist.distributed._actor import ShardActor

from .twins import FEATURES, assert_same_state, locations, play, rows

pytestmark = pytest.mark.usefixtures("cluster")
ROW = [0.1, 0.2, 0.3, 0.4]
CALLS = ["receive", "build", "apply", "answer", "save", "pieces"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def single(rng):
    """Past its warm-up, so that its shards are built from pieces that hold labels."""
    learner = Learner(12, FEATURES, size=3)
    learner.update_full(rows(rng, 300), rng.random((300, 12)) < 0.3)
    return learner


@pytest.fixture(params=[False, True], ids=["no checkpoints", "checkpoints"])
def options(request, tmp_path):
    return {"checkpoint_dir": tmp_path / "checkpoints"} if request.param else {}


def lose_replies(patch, is_lost):
    """The calls are carried out, and those that `is_lost` picks are then reported unavailable."""
    get = ray.get

    def unreliable(call, **options):
        reply = get(call, **options)
        if is_lost():
            raise ActorUnavailableError("the connection was reset", None)
        return reply

    patch.setattr(ray, "get", unreliable)
    patch.setattr(_group, "_RETRY_PAUSES", [0, 0, 0], raising=False)


def test_a_shard_that_is_unavailable_is_called_again_and_not_replaced(single, rng, options):
    with (
        ShardedLearner.from_learner(single, shards=2, **options) as sharded,
        pytest.MonkeyPatch.context() as patch,
    ):
        before, replies = locations(sharded), iter(range(10**6))
        lose_replies(patch, lambda: next(replies) % 3 != 2)
        play(sharded, single, rng, batches=2)
        assert_same_state(sharded, single)
        assert locations(sharded) == before


def test_a_learner_is_built_though_replies_are_lost(single, options):
    with pytest.MonkeyPatch.context() as patch:
        replies = iter(range(10**6))
        lose_replies(patch, lambda: next(replies) % 3 != 2)
        with ShardedLearner.from_learner(single, shards=2, **options) as sharded:
            assert_same_state(sharded, single)


def test_a_shard_that_stays_unavailable_fails_the_call_and_loses_nothing(single, options):
    with ShardedLearner.from_learner(single, shards=2, **options) as sharded:
        before = locations(sharded)
        with pytest.MonkeyPatch.context() as patch:
            lose_replies(patch, lambda: True)
            with pytest.raises(ShardError, match=r"(?s)shard 0 cannot be reached.*do not repeat"):
                sharded.update(ROW, [0, 1], clicked=[1])
        single.update(ROW, [0, 1], clicked=[1])
        assert_same_state(sharded, single)
        assert locations(sharded) == before


def repeating(name, late):
    """An actor that gets each call of one kind again: at once, or after every later call."""

    class Repeating(ShardActor):
        repeats = ()

    def wrap(call):
        @functools.wraps(call)
        def method(self, *arguments):
            result = call(self, *arguments)
            if call.__name__ == name and not late:
                return call(self, *arguments)
            if call.__name__ == name:
                self.repeats += (arguments,)
            for earlier in self.repeats:
                # Nobody waits for the reply to a late call, so its error is lost too.
                with contextlib.suppress(Exception):
                    getattr(ShardActor, name)(self, *earlier)
            return result

        return method

    for each in CALLS:
        setattr(Repeating, each, wrap(getattr(ShardActor, each)))
    return Repeating


class InProcess:
    """Stands for an actor's handle, and runs its calls in this process."""

    def __init__(self, actor):
        self.actor = actor

    def __getattr__(self, name):
        method = getattr(self.actor, name)
        return SimpleNamespace(remote=lambda *arguments: ray.put(method(*arguments)))


@pytest.mark.parametrize("late", [False, True], ids=["at once", "late"])
@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_comes_twice_does_no_harm(single, rng, tmp_path, monkeypatch, name, late):
    def start(group):
        group._actors = [InProcess(repeating(name, late)()) for _ in range(group.size)]

    monkeypatch.setattr(_group.ActorGroup, "start", start)
    monkeypatch.setattr(ray, "kill", lambda actor: None)
    with ShardedLearner.from_learner(single, shards=2) as sharded:
        play(sharded, single, rng, batches=2)
        sharded.save(tmp_path)
        saved = single.to_bytes()
        for learner in (sharded, single):
            learner.decay(0.5)
        play(sharded, single, rng, batches=2)
        assert_same_state(sharded, single)
    with ShardedLearner.load(tmp_path, shards=3) as sharded:
        single = Learner.from_bytes(saved)
        play(sharded, single, rng, batches=2)
        assert_same_state(sharded, single)


def test_a_shard_that_restarts_while_its_pieces_arrive_is_reported_as_dead(single, tmp_path):
    call = _group.ActorGroup.call

    def restart_before_build(group, method, arguments):
        if method == "build":
            ray.get(group._actors[1].__ray_call__.remote(ShardActor.__init__))
        return call(group, method, arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_group.ActorGroup, "call", restart_before_build)
        with pytest.raises(ShardError, match="shard 1 died while the learner was being built"):
            ShardedLearner.from_learner(single, shards=2, checkpoint_dir=tmp_path)
