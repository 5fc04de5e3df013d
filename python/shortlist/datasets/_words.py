"""Encodes a column of words: one-hot if it has few values, and as hashed tokens if not."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from .. import _core
from .._tables import (
    ITEM,
    MOST_CATEGORIES,
    categories,
    is_date,
    missing_words,
    split_words,
)
from ._features import Block, one_hot
from ._names import Numbered

BUCKETS = 2**16


def encode_words(name: str, cells: list[str]) -> Block | None:
    """The column's features; None for dates, which neither encoding suits."""
    counts = Counter(cells)
    if any(cell.startswith(ITEM) for cell in counts):
        return _hashed(name, cells)
    missing = missing_words(counts)
    if all(cell in missing or (len(cell) < 50 and is_date(cell)) for cell in counts):
        return None
    if len(counts) > 20 * MOST_CATEGORIES:
        return _hashed(name, cells, missing)
    names, codes = categories(
        Counter({cell: counts[cell] for cell in counts if cell not in missing})
    )
    wordy = sum(len(split_words(each)) for each in names) >= 3 * len(names)
    varied = len(names) > min(30, len(cells) / 2)
    if len(names) > MOST_CATEGORIES or (wordy and varied):
        return _hashed(name, cells, missing)
    return one_hot(name, names, np.array([codes.get(cell, -1) for cell in cells], np.int64))


def _hashed(name: str, cells: list[str], missing: Iterable[str] = ("null",)) -> Block:
    """Counts of tokens. A missing text has none."""
    missing = set(missing)
    sizes, buckets = array("q"), []
    stream = iter(cells)
    while batch := list(islice(stream, 4096)):
        tokens: list[str] = []
        for cell in batch:
            found = [] if cell in missing else split_words(cell)
            tokens += found
            sizes.append(len(found))
        buckets.append(_core.token_columns(tokens, BUCKETS))
    columns = np.concatenate(buckets).astype(np.int32)
    rows = np.repeat(np.arange(len(cells)), sizes)
    return Block(
        "hashed text", Numbered(f"{name}#", range(BUCKETS)), rows, columns, np.ones(len(rows))
    )
