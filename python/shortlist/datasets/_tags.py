"""Reads labels from one column of tags, such as `news|sport`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from .._tables import (
    INTERVAL,
    STRING,
    Refuse,
    Unreadable,
    categories,
    fold,
    is_from_r,
    is_packed_slate,
    missing_words,
    names_in,
    number,
    structure_in,
)
from .._textio import Messages
from ._labels import Labels
from ._names import numbered

_Row = TypeVar("_Row", bound=Hashable)

_WHOLE = re.compile(r"\d+\.0*")
_ANGLED = re.compile(r"(?:<[^<>/'\"][^<>]*+>\s*+)++")
_QUOTED = re.compile(rf"{STRING}(?:\s*+,?\s*+{STRING})*+")
# Brackets around quotes or left open, markup, and the lines of a printed Series or of YAML.
_WITHIN_TEXT = re.compile(
    r"""[\[{]\s*+['"]|</\w|=>|\w:\d+:[{"]|\bdtype: |\A- .*\n- |\A[\[{][^\]}]*\Z"""
)
_FLAGS = {"0": False, "-1": False, "false": False, "1": True, "true": True}
_CURE = "write the labels as in news|sport, or as a JSON list of names"


def read_tags(name: str, cells: list[str], refuse: Refuse, messages: Messages) -> Labels:
    """An empty cell is a row with no label; `?`, `NA` and `null` are rows with unknown labels."""
    distinct = dict.fromkeys(cells)
    unknown = {cell for cell in missing_words(distinct) if cell.strip()}
    from_r = is_from_r(distinct)
    lists = {cell: _as_list(cell, from_r, refuse) for cell in distinct if cell not in unknown}
    plain = [cell for cell, items in lists.items() if items is None]
    if plain and all(map(is_packed_slate, plain)):
        raise refuse(plain[0], "is a slate with its clicks; learn from it with `shortlist train`")
    # Beside R's lists, plain text is a list of one.
    separator = None if from_r else _separator(plain)
    if separator is not None:
        messages.note(f"tags are split at {separator!r}")

    tags = {}
    for cell, items in lists.items():
        found = _split(cell, separator, refuse) if items is None else items
        names = [_tag(item) for item in found if fold(item)]
        known = [each for each in names if each not in ("null", "NaN")]
        # A vector of flags with a gap in it is a row with unknown labels.
        if len(names) < 2 or known == names or not all(each in _FLAGS for each in known):
            tags[cell] = names
    if _are_flags(tags, refuse):
        messages.note("each list has a 0 or a 1 for every label")
        return _from_flags(name, cells, tags)
    return from_lists(cells, tags)


def from_lists(rows: Sequence[_Row], tags: Mapping[_Row, Sequence[str]]) -> Labels:
    """From the tags of each distinct row. A row that `tags` lacks has unknown labels."""
    spellings: Counter[str] = Counter()
    for row, count in Counter(rows).items():
        for tag in tags.get(row, ()):
            spellings[tag] += count
    names, codes = categories(spellings)
    return _labels(names, rows, {row: [codes[tag] for tag in found] for row, found in tags.items()})


def _from_flags(name: str, cells: list[str], flags: dict[str, list[str]]) -> Labels:
    columns = {
        cell: [at for at, flag in enumerate(row) if _FLAGS[flag.lower()]]
        for cell, row in flags.items()
        if row
    }
    return _labels(numbered(max(map(len, flags.values())), prefix=f"{name}."), cells, columns)


def _labels(names: Sequence[str], rows: Sequence[_Row], columns: dict[_Row, list[int]]) -> Labels:
    by_row = [columns.get(row, []) for row in rows]
    return Labels(
        names,
        np.repeat(np.arange(len(rows)), np.array([len(each) for each in by_row], np.int64)),
        np.fromiter(chain.from_iterable(by_row), np.int64),
        np.array([row in columns for row in rows], bool),
    )


def _are_flags(tags: dict[str, list[str]], refuse: Refuse) -> bool:
    """Whether the lists are 0/1 vectors. Any other vector is refused: its numbers name nothing."""
    lists = {cell: items for cell, items in tags.items() if items}
    lengths = Counter(map(len, lists.values()))
    if max(lengths, default=0) < 2:
        return False
    usual = lengths.most_common(1)[0][0]
    items = {item.lower() for each in lists.values() for item in each}
    repeating = [cell for cell, each in lists.items() if len(set(each)) < len(each)]
    # As a set of two labels, `0|1` would be no different from `1|0`, and some rows would differ.
    pairs = len(lengths) == 1 and len(lists) == len(tags)
    if items <= _FLAGS.keys() and not {"0", "-1"} <= items and (repeating or pairs):
        for cell, each in lists.items():
            if len(each) != usual:
                raise refuse(cell, f"has {len(each)} flags, where others have {usual}; correct it")
        return True
    if all(item in _FLAGS or item == "?" or number(item) is not None for item in items):
        fractions = len(lengths) == 1 and any("." in item for item in items)
        if fractions or 2 * len(repeating) > len(lists):
            odd = (cell for cell, each in lists.items() if not {*each} <= {"0", "1"})
            problem = "is a vector, but not of 0 and 1; write a 0 or a 1 for each label"
            raise refuse(next(odd, next(iter(lists))), problem)
    return False


def _tag(item: str) -> str:
    """A numbered tag is the same whether or not it went through a column of floats."""
    item = item.strip()
    whole = _WHOLE.fullmatch(item.removeprefix("-"))
    return item.partition(".")[0] if whole else item


def _as_list(cell: str, from_r: bool, refuse: Refuse) -> list[str] | None:
    """The items of a printed list, or of `<a><b>`; None for plain text."""
    text = cell.strip(" \t\n")
    if _ANGLED.fullmatch(text):
        return re.findall("<([^>]*)>", text)
    if INTERVAL.fullmatch(text):
        return [text]
    try:
        structure = structure_in(f"[{text}]" if _QUOTED.fullmatch(text) else text, from_r=from_r)
        if structure is None and _WITHIN_TEXT.search(text):
            raise Unreadable("is a structure that is not read here")
        return None if structure is None else names_in(structure)
    except Unreadable as problem:
        raise refuse(cell, f"{problem}; {_CURE}") from None


def _split(cell: str, separator: str | None, refuse: Refuse) -> list[str]:
    items = [cell] if separator is None else cell.split(separator)
    if len(items) > 1 and _is_balanced(cell) and not all(map(_is_balanced, items)):
        raise refuse(cell, f"has {separator!r} both within brackets and between tags; {_CURE}")
    return items


def _is_balanced(text: str) -> bool:
    return all(text.count(opener) == text.count(closer) for opener, closer in ("()", "[]", "{}"))


def _separator(cells: Collection[str]) -> str | None:
    for separator in "|;,\n":
        if any(separator in cell.strip() for cell in cells):
            return separator
    # "python pandas" is two tags and "New York" is one. Tags recur in many combinations, so
    # splitting them leaves fewer names than there were cells.
    distinct = {fold(cell) for cell in cells} - {""}
    words = {word for cell in distinct for word in cell.split()}
    return " " if len(words) < len(distinct) or words == {"0", "1"} else None
