"""Reads labels from one column of tags, such as `news|sport`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain

import numpy as np

from .._tables import ITEM, categories, fold, missing_words
from .._textio import Messages
from ._labels import Labels

_BRACKETS = ("[]", "()", "{}")
_LIST_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^,\s][^,]*)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_WHOLE = re.compile(r"\d+\.0+")


def read_tags(cells: list[str], messages: Messages) -> Labels:
    """An empty cell is a row with no label; `?`, `NA` and `null` are rows with unknown labels."""
    counts = Counter(cells)
    unknown = {cell for cell in missing_words(counts) if cell.strip()}
    lists = {cell: _as_list(cell) for cell in counts if cell not in unknown}
    separator = _separator([cell for cell, items in lists.items() if items is None])
    if separator is not None:
        messages.note(f"tags are split at {separator!r}")

    tags: dict[str, list[str]] = {}
    spellings: Counter[str] = Counter()
    for cell, items in lists.items():
        if items is None:
            items = [cell] if separator is None else cell.split(separator)
        tags[cell] = [_tag(item) for item in items if fold(item)]
        for tag in tags[cell]:
            spellings[tag] += counts[cell]
    names, codes = categories(spellings)
    columns = {cell: [codes[tag] for tag in found] for cell, found in tags.items()}
    by_row = [columns.get(cell, []) for cell in cells]
    return Labels(
        names,
        np.repeat(np.arange(len(cells)), np.array([len(each) for each in by_row], np.int64)),
        np.fromiter(chain.from_iterable(by_row), np.int64),
        np.array([cell not in unknown for cell in cells], bool),
    )


def _tag(item: str) -> str:
    """A numbered tag is the same whether or not it went through a column of floats."""
    item = item.strip()
    return item.partition(".")[0] if _WHOLE.fullmatch(item) else item


def _as_list(cell: str) -> list[str] | None:
    """The items of a list as JSON, Python, NumPy or PostgreSQL print it, or of `<a><b>`."""
    if cell.startswith(ITEM):
        return cell.split(ITEM)
    text = cell.strip()
    ends, inside = text[:1] + text[-1:], text[1:-1]
    if ends == "<>":
        return inside.split("><")
    if ends not in _BRACKETS:
        return None
    if inside.replace(" ", "").isdigit():
        return inside.split()
    return [_ESCAPE.sub(_unescape, "".join(groups)) for groups in _LIST_ITEM.findall(inside)]


def _unescape(escape: re.Match[str]) -> str:
    return escape[1] or bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")


def _separator(cells: Collection[str]) -> str | None:
    for separator in "|;,\n":
        if any(separator in cell.strip() for cell in cells):
            return separator
    # "python pandas" is two tags and "New York" is one. Tags recur in many combinations, so
    # splitting them leaves fewer names than there were cells.
    distinct = {fold(cell) for cell in cells} - {""}
    words = {word for cell in distinct for word in cell.split()}
    return " " if len(words) < len(distinct) else None
