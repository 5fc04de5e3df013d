"""The process that holds one shard."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import ray

from .. import _files
from .._core import Shard
from . import _folder


class MissingState(Exception):
    """The actor lacks something that it was sent, as it does when Ray has restarted it."""


class ShardActor:
    """Every call starts with `confirmed`, the number of the last batch that it has confirmed.

    An actor starts with no shard at all, so a restart can never pass for a shard at the prior.
    Any call may come twice, at once or after later ones, since a call whose reply was lost is sent
    again. So each call that changes something first checks whether that has been done.
    """

    def __init__(self) -> None:
        self._shard: Shard | None = None
        self._applied = 0
        self._pieces: deque[bytes] = deque()
        self._received = 0

    def receive(self, confirmed: int, number: int, piece: bytes) -> None:
        """Holds a piece for `build`. They are numbered from 0."""
        if number > self._received:
            raise MissingState
        if number == self._received:
            self._pieces.append(piece)
            self._received += 1

    def build(
        self, confirmed: int, plan: bytes, source: Sequence[Path] | int, batches: Sequence[bytes]
    ) -> None:
        """Builds the shard from files, or from so many received pieces, and applies the batches."""
        if self._shard is not None and self._applied >= confirmed:
            return
        self._shard = None
        if isinstance(source, int) and source != len(self._pieces):
            raise MissingState
        shard = Shard(
            plan, self._drain() if isinstance(source, int) else _folder.read_parts(source)
        )
        for commands in batches:
            shard.apply(commands)
        self._shard, self._applied = shard, confirmed

    def apply(self, confirmed: int, number: int, commands: bytes) -> None:
        shard = self._current(confirmed)
        if number > self._applied:
            # Half a batch is worse than none: if this fails, the shard counts as lost.
            self._shard = None
            shard.apply(commands)
            self._shard, self._applied = shard, number

    def answer(self, confirmed: int, query: bytes) -> bytes:
        return self._current(confirmed).answer(query)

    def save(self, confirmed: int, plan: bytes, path: Path) -> None:
        shard = self._current(confirmed)
        # A part appears whole, under a name that no other save has. By now the shard may be newer.
        if path.exists():
            _files.sync_folder(path.parent)
            return
        with _folder.writing_part(path) as write:
            shard.write_part(plan, write)

    def pieces(self, confirmed: int, plan: bytes) -> list[bytes]:
        pieces: list[bytes] = []
        self._current(confirmed).write_part(plan, pieces.append)
        return pieces

    def nbytes(self, confirmed: int) -> int:
        return self._current(confirmed).nbytes

    def location(self, confirmed: int) -> tuple[str, int]:
        """Its node and its process."""
        return ray.get_runtime_context().get_node_id(), os.getpid()

    def _current(self, confirmed: int) -> Shard:
        if self._shard is None or self._applied < confirmed:
            raise MissingState
        return self._shard

    def _drain(self) -> Iterator[bytes]:
        while self._pieces:
            yield self._pieces.popleft()
