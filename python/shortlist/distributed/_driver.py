"""The core's driver joined to its actors: keeping the two in step, and saving them together."""

import contextlib
import errno
import operator
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .. import _files
from .._core import DriverCore, LearnerBase, State
from .._errors import ModelFileError
from ._folder import Folder
from ._group import ActorGroup, Checkpoint

_CHECKPOINT_ROUNDS = 100_000
# However few rounds they are, this much of kept batches triggers a checkpoint.
_CHECKPOINT_BYTES = 1 << 30


class Driver:
    """A change is made in `core` first, which checks it and keeps it until the shards confirm it.

    So a call that is refused reaches no shard, and one that is interrupted is finished by the next.
    """

    core: LearnerBase

    def __init__(
        self,
        shards: int,
        checkpoint_dir: _files.FilePath | None,
        checkpoint_every: int | None,
        actor_options: Mapping[str, Any] | None,
        source: Folder | None = None,
    ) -> None:
        shards = DriverCore.check_shards(shards)
        self._checkpoint_folder = (
            None if checkpoint_dir is None else _unused_folder(checkpoint_dir, source)
        )
        self._every = _interval(checkpoint_every, self._checkpoint_folder)
        self._lock = threading.RLock()
        self._busy = self._closed = self._unsaved = False
        self.group = ActorGroup(shards, self._checkpoint_folder is not None, actor_options)

    def split(self, learner: LearnerBase) -> None:
        group, token = self.group, secrets.randbits(64)
        sent = [0] * group.size

        def send(shard: int, piece: bytes) -> None:
            group.call("receive", {shard: [sent[shard], piece]})
            sent[shard] += 1

        with self._starting():
            self.core = LearnerBase(DriverCore.split(learner, group.size, group.query, token, send))
            plans = enumerate(DriverCore.plans(self.core, token))
            group.call("build", {shard: [plan, sent[shard], []] for shard, plan in plans})

    def load(self, source: Folder, data: bytes) -> None:
        group = self.group
        with self._starting():
            state, token, sources = DriverCore.load(data, group.size, group.query)
            self.core = LearnerBase(state)
            plans = DriverCore.plans(self.core, token)
            parts = [[source.part(token, part) for part in some] for some in sources]
            group.call("build", {i: [plans[i], parts[i], []] for i in range(group.size)})

    def gather(self) -> State:
        with self.reading():
            token = secrets.randbits(64)
            plans = enumerate(DriverCore.plans(self.core, token))
            parts = (self.group.call("pieces", {shard: [plan]})[0] for shard, plan in plans)
            return DriverCore.gather(self.core, token, (piece for part in parts for piece in part))

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Holds the lock, with the shards up to date."""
        with self._exclusive():
            if self._closed:
                raise ValueError("this ShardedLearner is closed")
            self.group.check()
            self._deliver()
            yield

    def change(self, make: Callable[[LearnerBase], None]) -> None:
        with self.reading():
            # A checkpoint comes before the change, so that its failure leaves nothing changed.
            if self._checkpoint_folder and self._checkpoint_is_due():
                self._write(self._checkpoint_folder)
            self._unsaved = True
            make(self.core)
            try:
                self._deliver()
            except BaseException as error:
                if not self.group.fault:
                    error.add_note(
                        "The change is kept, and the next call delivers it: do not repeat it."
                    )
                raise

    def save(self, folder: Folder) -> None:
        with self.reading():
            self._write(folder)

    def checkpoint(self) -> None:
        if not self._checkpoint_folder:
            raise ValueError("this ShardedLearner has no checkpoint_dir: save takes any folder")
        self.save(self._checkpoint_folder)

    def close(self) -> None:
        with self._exclusive():
            if self._closed:
                return
            try:
                if self._checkpoint_folder and self._unsaved and self.group.is_working():
                    self._deliver()
                    self._write(self._checkpoint_folder)
            finally:
                self._closed = True
                self.group.stop()

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._lock:
            if self._busy:
                raise RuntimeError(
                    "this thread is already in a call on this learner, as when a signal handler "
                    "interrupts one: make this call once that one has returned"
                )
            try:
                self._busy = True
                yield
            finally:
                self._busy = False

    @contextlib.contextmanager
    def _starting(self) -> Iterator[None]:
        """Starts the actors, and leaves none behind unless they are then built."""
        try:
            self.group.start()
            yield
            if self._checkpoint_folder:
                self._write(self._checkpoint_folder)
        except BaseException:
            self.group.stop()
            raise

    def _deliver(self) -> None:
        if batch := DriverCore.commands(self.core):
            self.group.deliver(*batch)
            DriverCore.delivered(self.core)

    def _checkpoint_is_due(self) -> bool:
        last = self.group.checkpoint
        return not last or (
            max(self.core.rounds - last.rounds, len(last.batches)) >= self._every
            or last.batch_bytes >= _CHECKPOINT_BYTES
        )

    def _write(self, folder: Folder) -> None:
        token = secrets.randbits(64)
        plans = DriverCore.plans(self.core, token)
        parts = [folder.part(token, shard) for shard in range(self.group.size)]
        with folder.adding(token):
            self.group.call("save", dict(enumerate(zip(plans, parts, strict=True))))
            with _files.replacing(folder.driver) as file:
                DriverCore.save(self.core, token, file.write)
        if self._checkpoint_folder and self._checkpoint_folder.path == folder.path:
            self.group.checkpoint = Checkpoint(plans, [[part] for part in parts], self.core.rounds)
            self._unsaved = False
        folder.keep_only(token)


@contextlib.contextmanager
def naming(folder: Folder) -> Iterator[None]:
    """Says which folder is at fault."""
    try:
        yield
    except ModelFileError as error:
        raise ModelFileError(f"{str(folder.path)!r}: {error}") from None


def _unused_folder(path: _files.FilePath, source: Folder | None) -> Folder:
    folder = Folder("checkpoint_dir", path)
    if folder.driver.exists() and not (source and source.path == folder.path):
        raise FileExistsError(
            errno.EEXIST,
            "checkpoint_dir already holds a model: go on from it with "
            "ShardedLearner.load(folder, checkpoint_dir=folder), or give another folder",
            str(folder.path),
        )
    return folder


def _interval(rounds: int | None, checkpoints: Folder | None) -> int:
    if rounds is None:
        return _CHECKPOINT_ROUNDS
    if not checkpoints:
        raise ValueError("checkpoint_every has no effect without checkpoint_dir")
    if isinstance(rounds, bool) or not hasattr(rounds, "__index__"):
        kind = type(rounds).__name__
        raise TypeError(f"checkpoint_every is {rounds!r}, of type {kind}: it must be an int")
    if rounds < 1:
        raise ValueError(f"checkpoint_every is {rounds}: it must be at least 1")
    return operator.index(rounds)
