"""Gathers encoded columns into X, and fills what is missing with its column's mean."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tables import Kind, schema_categories
from .._textio import Messages, counted, listed, printable
from ._dataset import Dataset
from ._limits import MAX_FEATURES
from ._names import Run, joined
from ._sparse import SparseMatrix, from_entries

# The mean of a one-hot column is a value in each of its features, which a wide one cannot afford.
_WIDEST_FILLED = 1000
_SMALL = 1 << 22
_ROWS_AT_ONCE = 2048
_ENCODINGS = {Kind.NUMBER: "numeric", Kind.VECTOR: "vector", Kind.CATEGORY: "one-hot"}
_HASHED = "hashed text"


def outgrows(values: int, stored: int) -> bool:
    """Whether so many values would be out of step with a file that stores `stored`."""
    return values > max(_SMALL, 8 * stored)


@dataclass
class Block:
    """The features that one column becomes, as entries at `rows` and `columns`."""

    kind: Kind
    names: Run
    rows: NDArray[Any] | None
    """None for one entry in each row."""
    columns: NDArray[Any] | int
    values: NDArray[np.float64]
    filled: int = 0
    schema: dict[str, Any] | None = None
    """The entries that give these features in a learner's schema, unless they are all numbers."""


def numeric(name: str, values: NDArray[np.float64], rows: int) -> Block:
    """One feature, from values with NaN where missing. Any other of the `rows` counts as 0."""
    missing = np.isnan(values)
    filled = int(missing.sum())
    if filled:
        values[missing] = values[~missing].sum() / max(rows - filled, 1)
    return Block(Kind.NUMBER, [name], None, 0, values, filled)


def vectors(name: str, values: NDArray[np.float64]) -> Block:
    """A feature for each of the columns of `values`, which has NaN where missing."""
    count, width = values.shape
    rows, columns = np.divmod(np.arange(values.size), width)
    filled = sum(fill_means(columns, values.reshape(-1), (count, width)).values())
    names = [f"{name}.{at}" for at in range(width)]
    return Block(Kind.VECTOR, names, rows, columns, values.reshape(-1), filled)


def one_hot(
    name: str,
    categories: Sequence[str],
    codes: NDArray[np.int64],
    others: int = 0,
    spellings: Iterable[str] = (),
) -> Block:
    """A feature for each category, from codes with −1 where missing. `others` rows are zeros."""
    width = len(categories)
    rows, gaps = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
    columns, values = codes[rows], np.ones(len(rows))
    if len(gaps) and width <= _WIDEST_FILLED:
        shares = np.bincount(columns, minlength=width) / max(len(rows) + others, 1)
        rows = np.concatenate([rows, np.repeat(gaps, width)])
        columns = np.concatenate([columns, np.tile(np.arange(width), len(gaps))])
        values = np.concatenate([values, np.tile(shares, len(gaps))])
    names = [f"{name}={category}" for category in categories]
    schema = {name: schema_categories(categories, spellings)} if width else {}
    return Block(Kind.CATEGORY, names, rows, columns, values, len(gaps), schema)


def fill_means(
    columns: NDArray[Any], values: NDArray[np.float64], shape: tuple[int, int]
) -> dict[int, int]:
    """Fills the NaNs among a sparse matrix's values in place, and counts them by column."""
    missing = np.isnan(values)
    if not missing.any():
        return {}
    gapped, where, counts = np.unique(columns[missing], return_inverse=True, return_counts=True)
    known = np.isin(columns, gapped) & ~missing
    sums = np.bincount(np.searchsorted(gapped, columns[known]), values[known], len(gapped))
    values[missing] = (sums / np.maximum(shape[0] - counts, 1))[where]
    return dict(zip(gapped.tolist(), counts.tolist(), strict=True))


def warn_of_filled(filled: Sequence[tuple[str, int]], messages: Messages) -> None:
    """`filled` pairs a column's name with its count of missing values."""
    if total := sum(count for _, count in filled):
        names = listed([name for name, count in filled if count])
        messages.warn(
            f"filled {counted(total, 'missing value')} with the column's mean, in {names}"
        )


class Features:
    """X under construction: columns are added from left to right."""

    def __init__(self, rows: int, messages: Messages) -> None:
        self._rows, self._messages = rows, messages
        self._runs: list[Run] = []
        self._entries: list[
            tuple[NDArray[Any] | None, NDArray[Any] | int, NDArray[np.float64]]
        ] = []
        self._kinds: list[tuple[str, Kind]] = []
        self._schema: dict[str, Any] = {}
        self.filled: list[tuple[str, int]] = []
        self.width = 0

    def add(self, name: str, block: Block) -> None:
        start = self.reserve(name, block.kind, block.names, block.schema)
        self.place(block.rows, block.columns + start, block.values)
        self.filled.append((name, block.filled))

    def reserve(
        self, name: str, kind: Kind, names: Run, schema: dict[str, Any] | None = None
    ) -> int:
        """Makes room for a column's features, and gives the position of the first."""
        self._kinds.append((name, kind))
        self._runs.append(names)
        self._schema |= dict.fromkeys(names, float) if schema is None else schema
        self.width += len(names)
        if self.width > MAX_FEATURES:
            raise self._messages.error(
                f"the columns make more than the limit of {MAX_FEATURES:,} features; ignore some"
            )
        return self.width - len(names)

    def place(
        self, rows: NDArray[Any] | None, columns: NDArray[Any] | int, values: NDArray[np.float64]
    ) -> None:
        self._entries.append((rows, columns, values))

    def dataset(
        self,
        Y: NDArray[np.uint8] | SparseMatrix,
        label_names: Sequence[str],
        cells: int,
        left_out: Sequence[str] = (),
        *,
        sparse: bool = False,
    ) -> Dataset:
        """X is sparse if asked, with hashed text, or if it far outgrows the file's `cells`."""
        warn_of_filled(self.filled, self._messages)
        encodings: dict[str, list[str]] = {}
        for name, kind in self._kinds:
            encodings.setdefault(_ENCODINGS.get(kind, _HASHED), []).append(name)
        sparse = sparse or _HASHED in encodings or outgrows(self._rows * self.width, cells)
        return Dataset(
            X=self._sparse() if sparse and self._entries else self._dense(),
            Y=Y,
            label_names=label_names,
            feature_names=joined(self._runs),
            notes=(_describe(encodings, left_out),),
            _schema=self._schema if self._is_told_by_schema() else None,
            _has_gaps=any(n and self._schema.get(name, float) is float for name, n in self.filled),
        )

    def _is_told_by_schema(self) -> bool:
        """False where all features are numbers, or where a name or a category comes twice."""
        kinds = [kind for kind in self._schema.values() if kind is not float]
        widths = (len(set(kind)) if isinstance(kind, list) else kind.buckets for kind in kinds)
        return bool(kinds) and len(self._schema) - len(kinds) + sum(widths) == self.width

    def _sparse(self) -> SparseMatrix:
        every = np.arange(self._rows)
        spread = [
            np.broadcast_arrays(every if at is None else at, to, what)
            for at, to, what in self._entries
        ]
        rows, columns, values = map(np.concatenate, zip(*spread, strict=True))
        return from_entries(rows, columns, values, (self._rows, self.width))

    def _dense(self) -> NDArray[np.float64]:
        dense = np.zeros((self._rows, self.width))
        whole = [(to, what) for at, to, what in self._entries if at is None]
        # Whole columns are written a stretch of rows at a time, which stays in the cache.
        for start in range(0, self._rows, _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            for to, what in whole:
                dense[span, to] = what[span]
        for at, to, what in self._entries:
            if at is not None:
                dense[at, to] = what
        return dense


def _describe(encodings: dict[str, list[str]], left_out: Sequence[str]) -> str:
    parts = [
        f"{len(names):,} {encoding}" + ("" if encoding == "numeric" else f" ({listed(names, 3)})")
        for encoding, names in encodings.items()
    ]
    rest = f"; left out {' and '.join(left_out)}" if left_out else ""
    return printable(f"feature columns: {', '.join(parts) or 'none'}{rest}")
