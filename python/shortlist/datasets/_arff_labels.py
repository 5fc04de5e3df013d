"""Finds which ARFF attributes are labels, and reads them."""

from __future__ import annotations

import os
import re

import numpy as np
from numpy.typing import NDArray

from .._tables import Count, Header, Named
from .._textio import Messages, listed, option, quote
from ._arff_attributes import Attribute, Columns, codes
from ._labels import Labels
from ._names import joined
from ._options import LabelFile, Options
from ._sparse import SparseMatrix
from ._tags import read_tags
from ._xml import find_beside, label_names

_MEKA = re.compile(r"(?<![^\s:'\"])-C\s*(-?\d{1,18})\b", re.IGNORECASE)


def label_columns(
    attributes: list[Attribute],
    matrix: SparseMatrix,
    relation: str,
    header: Header,
    ignored: set[int],
    options: Options,
    messages: Messages,
) -> list[int]:
    """The labels that the user names, or else MEKA's `-C`, or else Mulan's XML."""
    numbers = np.zeros(len(attributes), bool)
    numbers[matrix.indices[(matrix.data != 1) & ~np.isnan(matrix.data)]] = True

    def is_binary(at: int) -> bool:
        each = attributes[at]
        return not numbers[at] if each.kind == "numeric" else each.flags is not None

    def example() -> str:
        return option("labels", header.guess(is_binary) or "last:6")

    def from_xml(path: str) -> list[int]:
        names = label_names(path)
        if lacking := [name for name in names if not header.matches(name)]:
            raise header.error(
                f"{path} names labels that are not attributes ({listed(lacking)}); correct it, or "
                f"choose the labels, as in {example()}"
            )
        messages.note(f"labels from {os.path.basename(path)}")
        return sorted(header.labels(Named(tuple(names)), ignored, is_binary))

    def stated() -> list[int] | None:
        if (meka := _MEKA.search(relation)) and (count := int(meka[1])):
            picked = header.labels(
                Count(abs(count), "first" if count > 0 else "last"), set(), is_binary
            )
            messages.note(f"labels from -C {count}")
            return header.labels(Named(positions=tuple(picked)), ignored, is_binary)
        path = find_beside(messages.file, lambda name: bool(header.matches(name)))
        return None if path is None else from_xml(path)

    asked = options.labels
    if isinstance(asked, LabelFile):
        return from_xml(asked.path)
    if asked is None or (isinstance(asked, Count) and asked.end is None):
        picked = stated()
        if picked is not None and (asked is None or len(picked) == asked.count):
            return picked
        del messages.notes[1:]
    if asked is None:
        raise header.error(
            "nothing says which attributes are labels; put Mulan's XML file beside this one, add "
            f"MEKA's -C to @relation, or use {example()}"
        )
    return header.labels(asked, ignored, is_binary)


def labels_from_tags(
    attribute: Attribute, cells: NDArray[np.float64], messages: Messages
) -> Labels:
    if attribute.kind not in ("nominal", "text"):
        problem = (
            f"{quote(attribute.name)} is {attribute.kind}; tags need a string or nominal attribute"
        )
        raise messages.error(problem, attribute.line)
    return read_tags(attribute.words(cells), messages)


def labels_from_flags(
    attributes: list[Attribute],
    picked: list[int],
    columns: Columns,
    lines: NDArray[np.int64],
    messages: Messages,
) -> Labels:
    known = np.ones(len(lines), bool)
    relevant = []
    for at in picked:
        attribute = attributes[at]
        rows, values = columns.stored(at)
        missing = np.isnan(values)
        known[rows[missing]] = False
        if attribute.is_plain:
            if len(odd := np.flatnonzero((values != 1) & ~missing)):
                raise messages.error(
                    f"label {quote(attribute.name)} is {values[odd[0]]:g}, not 0 or 1, so this is "
                    "not multilabel data; correct it, or check which attributes are the labels",
                    int(lines[rows[odd[0]]]),
                )
            relevant.append(rows)
        elif attribute.flags is not None:
            relevant.append(np.flatnonzero(np.array(attribute.flags)[codes(columns.dense(at))]))
        else:
            held = (
                f"the values {listed(attribute.values, 5)}"
                if attribute.kind == "nominal"
                else attribute.kind
            )
            raise messages.error(
                f"target {quote(attribute.name)} takes {held}, so this is many-valued, not "
                "multilabel data; choose labels that are 0 or 1, or make a label of each of its "
                f"values with {option('tags', attribute.name)}",
                attribute.line,
            )
    return Labels.by_column(joined([[attributes[at].name for at in picked]]), relevant, known)
