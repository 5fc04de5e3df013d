"""The process that holds one shard."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import ray

from .._core import Shard
from . import _folder


class MissingState(Exception):
    """The actor lacks a batch that it was sent, as it does when Ray has restarted it."""


class ShardActor:
    """Every call starts with `confirmed`, the number of the last batch that it has confirmed.

    An actor starts with no shard at all, so a restart can never pass for a shard at the prior.
    Any call may come twice, since Ray sends it again if its reply was lost.
    """

    def __init__(self) -> None:
        self._shard: Shard | None = None
        self._applied = 0
        self._pieces: deque[bytes] = deque()

    def receive(self, confirmed: int, piece: bytes) -> None:
        """Holds a piece for `build`."""
        self._pieces.append(piece)

    def build(
        self, confirmed: int, plan: bytes, parts: Sequence[Path] | None, batches: Sequence[bytes]
    ) -> None:
        """Becomes the shard that files, or else the pieces received, and then batches describe."""
        self._shard = None
        shard = Shard(plan, self._drain() if parts is None else _folder.read_parts(parts))
        for commands in batches:
            shard.obey(commands)
        self._shard, self._applied = shard, confirmed

    def apply(self, confirmed: int, number: int, commands: bytes) -> None:
        shard = self._current(confirmed)
        if number > self._applied:
            # Half a batch is worse than none: if this fails, the shard counts as lost.
            self._shard = None
            shard.obey(commands)
            self._shard, self._applied = shard, number

    def answer(self, confirmed: int, query: bytes) -> bytes:
        return self._current(confirmed).answer(query)

    def save(self, confirmed: int, plan: bytes, path: Path) -> None:
        shard = self._current(confirmed)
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
