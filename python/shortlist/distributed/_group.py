"""The actors of one learner: calling them, and restoring those that die."""

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, RayError, RayTaskError

from ._actor import MissingState, ShardActor
from ._session import Session

_PLACEMENT_OPTIONS = (
    "label_selector",
    "memory",
    "num_cpus",
    "resources",
    "runtime_env",
    "scheduling_strategy",
)
# No CPU is reserved, so that shards neither wait for one nor keep tasks waiting. Ray spreads
# only actors that ask for something, and this is about what an empty one takes.
_PLACEMENT = {"num_cpus": 0, "memory": 64 << 20, "scheduling_strategy": "SPREAD"}
_START_SECONDS = 600
_ATTEMPTS = 5
# Seconds between calls to an unavailable shard. In a minute, Ray finds out whether a node is dead.
_RETRY_PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30)
# Ray sends less than this with the call itself, which is quicker than its object store.
_INLINE_BYTES = 100_000


class ShardError(RuntimeError):
    """A shard has died and could not be restored, or Ray could not start it or reach it.

    >>> issubclass(ShardError, RuntimeError)
    True
    """

    __module__ = "shortlist.distributed"


@dataclass
class Checkpoint:
    """What each shard can be built from, and every batch that has been confirmed since."""

    plans: Sequence[bytes]
    parts: Sequence[Sequence[Path]]
    rounds: int
    batches: dict[int, tuple[bytes, Sequence[int]]] = field(default_factory=dict)
    batch_bytes: int = 0


class ActorGroup:
    def __init__(self, size: int, restart: bool, actor_options: Mapping[str, Any] | None) -> None:
        options: dict[str, Any] = _PLACEMENT | _checked(actor_options)
        if restart:
            options |= {"max_restarts": -1, "max_task_retries": 2}
        self._actor_class: Any = ray.remote(**options)(ShardActor)
        self.size = size
        self.checkpoint: Checkpoint | None = None
        self.fault: str | None = None
        self._restart = restart
        self._confirmed = [0] * size
        self._actors: list[Any] = []
        self._session = Session()

    def start(self) -> None:
        self._actors.extend(self._actor_class.remote() for _ in range(self.size))
        ready = [actor.__ray_ready__.remote() for actor in self._actors]
        deadline = time.monotonic() + _START_SECONDS
        try:
            for call in ready:
                # The first real call waits for a shard that is unavailable.
                with contextlib.suppress(ActorUnavailableError):
                    ray.get(call, timeout=max(0, deadline - time.monotonic()))
        except RayError as error:
            raise ShardError(
                f"Ray could not start {self.size} shards: the cluster needs room for them, and "
                "shortlist installed on every node"
            ) from error

    def stop(self) -> None:
        actors, self._actors, self.checkpoint = self._actors, [], None
        if self._session.is_alive():
            for actor in actors:
                ray.kill(actor)
        self._session.leave()

    def is_working(self) -> bool:
        if not self.fault and not self._session.is_alive():
            self.fault = "the shards are gone, since Ray was shut down or this process is a fork"
        return not self.fault

    def check(self) -> None:
        if not self.is_working():
            raise ShardError(self.fault)

    def query(self, message: bytes) -> list[bytes]:
        return self.call_all("answer", _broadcast(message))

    def deliver(self, number: int, commands: bytes, shards: Sequence[int]) -> None:
        """Has some shards carry out a batch. Doing so twice, in whole or part, does no harm."""
        self.call("apply", dict.fromkeys(shards, (number, _broadcast(commands))))
        if self.checkpoint:
            self.checkpoint.batches[number] = commands, shards
            self.checkpoint.batch_bytes += len(commands)
        for shard in shards:
            self._confirmed[shard] = number

    def call_all(self, method: str, *arguments: object) -> list[Any]:
        return self.call(method, dict.fromkeys(range(self.size), arguments))

    def call(self, method: str, arguments: Mapping[int, Sequence[object]]) -> list[Any]:
        """Calls some shards at once, each with its own arguments, until each has answered."""
        results: dict[int, Any] = {}
        for _ in range(_ATTEMPTS):
            waiting = {shard: given for shard, given in arguments.items() if shard not in results}
            answered, failed = self._try(method, waiting)
            results |= answered
            if not failed:
                return [results[shard] for shard in arguments]
            self._rebuild(failed)
        shard, error = failed.popitem()
        raise ShardError(
            f"shard {shard} has died {_ATTEMPTS} times in a row, perhaps for lack of memory: "
            "nothing is lost, and the next call will try again"
        ) from error

    def _try(
        self, method: str, arguments: Mapping[int, Sequence[object]]
    ) -> tuple[dict[int, Any], dict[int, Exception]]:
        """By shard, the results, and how the others died. An unavailable shard is called again."""
        results, failed = self._send(method, arguments)
        for pause in _RETRY_PAUSES:
            if not (shards := _unavailable(failed)):
                break
            time.sleep(pause)
            for shard in shards:
                del failed[shard]
            answered, errors = self._send(method, {shard: arguments[shard] for shard in shards})
            results |= answered
            failed |= errors
        if shards := _unavailable(failed):
            raise ShardError(
                f"shard {shards[0]} cannot be reached after {len(_RETRY_PAUSES) + 1} tries, though "
                "Ray does not report it dead: nothing is lost, and the next call will try again"
            ) from failed[shards[0]]
        return results, failed

    def _send(
        self, method: str, arguments: Mapping[int, Sequence[object]]
    ) -> tuple[dict[int, Any], dict[int, Exception]]:
        """By shard, the results, and why the others have none. It waits for all of them."""
        calls = {
            shard: getattr(self._actors[shard], method).remote(self._confirmed[shard], *given)
            for shard, given in arguments.items()
        }
        results, raised = {}, []
        failed: dict[int, Exception] = {}
        for shard, call in calls.items():
            try:
                results[shard] = ray.get(call)
            except RayTaskError as error:
                if isinstance(error.cause, MissingState):
                    failed[shard] = error.cause
                else:
                    raised.append(error.cause)
            except RayError as error:
                failed[shard] = error
        if raised:
            raise raised[0]
        return results, failed

    def _rebuild(self, failed: Mapping[int, Exception]) -> None:
        """Builds shards again. If one dies meanwhile, the caller's next attempt finds out."""
        if not self.checkpoint:
            shard, error = next(iter(failed.items()))
            self.fault = f"shard {shard} died " + (
                "while the learner was being built"
                if self._restart
                else "and what its labels had learned is lost, since the learner has no "
                "checkpoint_dir: load a saved model, and give one"
            )
            raise ShardError(self.fault) from error
        for shard, error in failed.items():
            # Ray has given this actor up, as it does after `ray.kill`.
            if not isinstance(error, MissingState):
                ray.kill(self._actors[shard])
                self._actors[shard] = self._actor_class.remote()
        try:
            self._try("build", self._build_arguments(self.checkpoint, failed))
        except (OSError, ValueError, MemoryError) as error:
            raise ShardError(f"a shard died, and its checkpoint cannot be read: {error}") from error

    def _build_arguments(
        self, checkpoint: Checkpoint, shards: Iterable[int]
    ) -> dict[int, list[object]]:
        def missed(shard: int) -> list[bytes]:
            batches = checkpoint.batches.items()
            return [
                commands
                for n, (commands, to) in batches
                if shard in to and n <= self._confirmed[shard]
            ]

        return {i: [checkpoint.plans[i], checkpoint.parts[i], missed(i)] for i in shards}


def _unavailable(failed: Mapping[int, Exception]) -> list[int]:
    return sorted(i for i, error in failed.items() if isinstance(error, ActorUnavailableError))


def _broadcast(message: bytes) -> object:
    """A message for several shards. A large one goes into the object store, once."""
    return ray.put(message) if len(message) >= _INLINE_BYTES else message


def _checked(options: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise TypeError(f"actor_options is of type {type(options).__name__}: it must be a dict")
    for name in options or {}:
        if name not in _PLACEMENT_OPTIONS:
            allowed = ", ".join(_PLACEMENT_OPTIONS)
            raise ValueError(f"actor_options has {name!r}: it may have only {allowed}")
    return dict(options or {})
