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
from ._refusal import refusal
from ._sparse import SparseMatrix
from ._tags import read_tags
from ._xml import find_beside, label_names

_MEKA = re.compile(r"(?<![^\s:'\"])-C\s*(-?\d{1,18})\b", re.IGNORECASE)
_NAME = re.compile(r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^%])*+""")
# Weka adds each filter, with options of its own, to the relation's name. These move attributes.
_MOVED = re.compile(
    r"\.attribute\.(?:Remove|Reorder|Add|AttributeSelection|StringToWord|NominalToB)"
)


def label_columns(
    attributes: list[Attribute],
    matrix: SparseMatrix,
    relation: str,
    header: Header,
    ignored: set[int],
    options: Options,
    messages: Messages,
) -> list[int]:
    """The labels that the user names, or else Mulan's XML, or else MEKA's `-C`."""
    numbers = np.zeros(len(attributes), bool)
    numbers[matrix.indices[(matrix.data != 1) & ~np.isnan(matrix.data)]] = True

    def is_binary(at: int) -> bool:
        each = attributes[at]
        return not numbers[at] if each.kind == "numeric" else each.flags is not None

    def example() -> str:
        return option("labels", header.guess(is_binary) or "a,b,c")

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
        count, may_be_stale = _meka_count(relation)
        path = find_beside(
            messages.file,
            lambda name: bool(header.matches(name)),
            must_fit=count != 0,
            any_name=count == 0 or may_be_stale,
        )
        if path is not None:
            picked = from_xml(path)
            every = range(len(attributes))
            if count and picked != list(every[:count] if count > 0 else every[count:]):
                messages.note(f"not from -C {count}, which differs")
            return picked
        if not count:
            return None
        end = Count(abs(count), "first" if count > 0 else "last")
        picked = header.labels(end, set(), is_binary)
        messages.note(f"labels from -C {count}")
        if may_be_stale and asked is None:
            messages.warn(
                f"a filter changed the attributes after -C {count} was written; check that the "
                f"labels are {listed([attributes[at].name for at in picked])}"
            )
        return header.labels(Named(positions=tuple(picked)), ignored, is_binary)

    asked = options.labels
    if isinstance(asked, LabelFile):
        return from_xml(asked.path)
    if asked is None or (isinstance(asked, Count) and asked.end is None):
        said = len(messages.notes)
        picked = stated()
        if picked is not None and (asked is None or len(picked) == asked.count):
            return picked
        del messages.notes[said:]
    if asked is None:
        raise header.error(
            "nothing says which attributes are labels; put Mulan's XML file beside this one, add "
            f"MEKA's -C to @relation, or use {example()}"
        )
    return header.labels(asked, ignored, is_binary)


def _meka_count(relation: str) -> tuple[int, bool]:
    """MEKA's count of labels, or 0, and whether the attributes have been changed since."""
    name = match[0] if (match := _NAME.match(relation)) else ""
    own, _, filters = name.split(":", 1)[-1].partition("weka.")
    meka = _MEKA.search(own)
    return (int(meka[1]), _MOVED.search(filters) is not None) if meka else (0, False)


def labels_from_tags(
    attribute: Attribute, cells: NDArray[np.float64], lines: NDArray[np.int64], messages: Messages
) -> Labels:
    if attribute.kind not in ("nominal", "text"):
        problem = (
            f"{quote(attribute.name)} is {attribute.kind}; tags need a string or nominal attribute"
        )
        raise messages.error(problem, attribute.line)
    words = attribute.words(cells)
    refuse = refusal(attribute.name, words, lines, messages, is_feature=False)
    return read_tags(attribute.name, words, refuse, messages)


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
            tags = f", or make a label of each of its values with {option('tags', attribute.name)}"
            raise messages.error(
                f"target {quote(attribute.name)} takes {held}, so this is many-valued, not "
                "multilabel data; choose labels that are 0 or 1"
                + ("" if attribute.kind == "date" else tags),
                attribute.line,
            )
    return Labels.by_column(joined([[attributes[at].name for at in picked]]), relevant, known)
