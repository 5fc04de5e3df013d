"""Encodes a column that is not of plain numbers, as its kind calls for."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Collection
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._features import Text
from .._tables import (
    Kind,
    Refuse,
    categories,
    kind_of,
    missing_words,
    read_list,
    read_vector,
    vector_length,
)
from ._features import Block, one_hot, vectors
from ._names import Numbered

BUCKETS = 2**16


def encode_words(name: str, cells: list[str], refuse: Refuse) -> Block | None:
    """The column's features; None for dates, which no encoding suits."""
    counts = Counter(cells)
    match kind := kind_of(counts, refuse):
        case Kind.DATE:
            return None
        case Kind.VECTOR:
            return vectors(name, read_vectors(cells, vector_length(counts, refuse) or 0, refuse))
        case Kind.LIST:
            joined = {cell: " ".join(read_list(cell, refuse) or ()) for cell in counts}
            return hashed(name, kind, [joined[cell] for cell in cells])
        case Kind.CATEGORY:
            for cell in missing_words(counts):
                del counts[cell]
            names, codes = categories(counts)
            found = np.array([codes.get(cell, -1) for cell in cells], np.int64)
            return one_hot(name, names, found, spellings=counts)
    return hashed(name, kind, cells, missing_words(counts))


def read_vectors(cells: list[str], length: int, refuse: Refuse) -> NDArray[np.float64]:
    values = array("d")
    for cell in cells:
        values.extend(read_vector(cell, length, refuse))
    return np.frombuffer(values).reshape(len(cells), length)


def hashed(name: str, kind: Kind, cells: list[str], missing: Collection[str] = ()) -> Block:
    """Counts of tokens. A missing text has none."""
    sizes, buckets = array("q"), []
    stream = iter(cells)
    while batch := list(islice(stream, 4096)):
        tokens: list[str] = []
        for cell in batch:
            found = [] if cell in missing else _core.split_words(cell)
            tokens += found
            sizes.append(len(found))
        buckets.append(_core.token_columns(tokens, BUCKETS))
    columns = np.concatenate(buckets).astype(np.int32)
    rows = np.repeat(np.arange(len(cells)), sizes)
    names = Numbered(f"{name}#", range(BUCKETS))
    return Block(kind, names, rows, columns, np.ones(len(rows)), schema={name: Text(BUCKETS)})
