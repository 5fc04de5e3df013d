"""Encodes a column of words: one-hot if it has few values, and as hashed tokens if not."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from .. import _core
from ._cells import fold, is_date, is_missing, tidy
from ._features import Block, one_hot
from ._names import Numbered
from ._table import ITEM

BUCKETS = 2**16
MOST_CATEGORIES = 100
# Scripts that put no spaces between words, and emoji, make a token of each character. Elsewhere
# a token is a run of letters and digits, with the vowel signs and accents that \w leaves out.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\u2600-\u27bf\U0001f300-\U0001faff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]+|[{_MARKS}]+)++")
_ASCII_TOKEN = re.compile(r"\w+", re.ASCII)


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


def missing_words(cells: Iterable[str]) -> set[str]:
    """Those of the distinct cells that stand for a missing value."""
    cells = list(cells)
    missing = {cell for cell in cells if len(cell) < 40 and is_missing(cell)}
    # Among codes such as EU and APAC, or DE and FR, NA is a place.
    others = [cell.strip() for cell in cells if cell not in missing]
    if others and all(1 < len(cell) <= 5 and cell.isupper() for cell in others):
        return {cell for cell in missing if cell.strip() != "NA"}
    return missing


def categories(counts: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """Sorted names, each in its commonest spelling, and the position of every spelling.

    Spellings are of one name if they differ only in case, spacing or a final full stop.
    """
    spellings: dict[str, list[str]] = {}
    for spelling, _ in counts.most_common():
        spellings.setdefault(fold(spelling).removesuffix("."), []).append(spelling)
    # Padding puts 2 before 10.
    order = sorted(spellings, key=lambda key: key.zfill(20) if key.isdigit() else key)
    codes = {spelling: at for at, key in enumerate(order) for spelling in spellings[key]}
    return [tidy(spellings[key][0]) for key in order], codes


def split_words(cell: str) -> list[str]:
    if cell.isascii():
        return _ASCII_TOKEN.findall(cell.lower())
    return _TOKEN.findall(fold(cell))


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
