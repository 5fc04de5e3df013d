"""Reads ARFF in Mulan's and MEKA's conventions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._tables import Header, Kind, tidy
from .._textio import Messages, TextFile, listed
from ._arff_attributes import Attribute, Columns, codes
from ._arff_labels import label_columns, labels_from_flags, labels_from_tags
from ._dataset import Dataset
from ._features import Block, Features, fill_means, numeric, one_hot, outgrows
from ._options import Options
from ._parsers import parsing
from ._refusal import refusal
from ._sparse import SparseMatrix, entry_rows
from ._words import encode_words


def read_arff(text: TextFile, options: Options) -> Dataset:
    messages = text.messages
    options.refuse_any(["decimal"], "ARFF", messages)
    with parsing(messages):
        file = _core.read_arff(text.chunks())
    attributes = [Attribute(tidy(name), *rest) for name, *rest in file["attributes"]]
    lines = file["lines"]
    data, indices, indptr = file.pop("rows")
    matrix = SparseMatrix(data, indices, indptr, (len(lines), len(attributes)))
    messages.note(f"read as {'sparse ' * file['sparse']}ARFF")
    if file["weighted"]:
        messages.warn("the rows' weights are not used")

    header = Header([each.name for each in attributes], messages, attributes[0].line)
    ignored = set(header.pick(options.ignore, repeats=True))
    if options.tags is not None:
        picked = [header.one(options.tags)]
        labels = labels_from_tags(
            attributes[picked[0]], Columns(matrix, picked).dense(picked[0]), lines, messages
        )
    else:
        picked = label_columns(
            attributes, matrix, file["relation"], header, ignored, options, messages
        )
        labels = labels_from_flags(attributes, picked, Columns(matrix, picked), lines, messages)
    Y = labels.matrix(messages, lines)
    if len(Y) < len(matrix):
        matrix = matrix[labels.known]

    taken = ignored | set(picked)
    kept = {at: each for at, each in enumerate(attributes) if at not in taken}
    features, dates = _features(kept, matrix, lines[labels.known], file["sparse"], messages)
    left_out = [f"dates ({listed(dates)})"] if dates else []
    return features.dataset(
        Y, labels.names, len(Y) * len(attributes), left_out, sparse=file["sparse"]
    )


def _features(
    attributes: dict[int, Attribute],
    matrix: SparseMatrix,
    lines: NDArray[np.int64],
    sparse: bool,
    messages: Messages,
) -> tuple[Features, list[str]]:
    """The features, and the names of the dates that were left out."""
    features = Features(len(matrix), messages)
    columns = Columns(matrix, [at for at, each in attributes.items() if not each.is_plain])
    positions = np.full(matrix.shape[1], -1, np.int32)
    # A sparse row leaves out each first value, and a feature for those would fill the row again.
    nominal = sum(each.kind == "nominal" and not each.is_plain for each in attributes.values())
    thin = sparse and outgrows(len(matrix) * nominal, matrix.nnz)
    if thin:
        messages.note("the first value of a nominal attribute has no feature")
    dates = []
    for at, attribute in attributes.items():
        if attribute.is_plain:
            positions[at] = features.reserve(attribute.name, Kind.NUMBER, [attribute.name])
        elif thin and attribute.kind == "nominal":
            rows, cells = columns.stored(at)
            later = list(map(tidy, attribute.values[1:]))
            encoded = one_hot(attribute.name, later, codes(cells - 1), len(matrix) - len(rows))
            features.add(attribute.name, replace(encoded, rows=rows[encoded.rows]))
        elif (block := _encode(attribute, columns.dense(at), lines, messages)) is not None:
            features.add(attribute.name, block)
        else:
            dates.append(attribute.name)
    # The plain attributes, of which there can be millions, move across in one step.
    plain = (positions >= 0)[matrix.indices]
    sources, values = matrix.indices[plain], matrix.data[plain]
    filled = fill_means(sources, values, matrix.shape)
    features.filled += [(attributes[at].name, count) for at, count in filled.items()]
    features.place(entry_rows(matrix)[plain], positions[sources], values)
    return features, dates


def _encode(
    attribute: Attribute, cells: NDArray[np.float64], lines: NDArray[np.int64], messages: Messages
) -> Block | None:
    if attribute.flags is not None:
        return numeric(
            attribute.name, np.array([*attribute.flags, np.nan])[codes(cells)], len(cells)
        )
    if attribute.kind == "nominal":
        return one_hot(attribute.name, list(map(tidy, attribute.values)), codes(cells))
    if attribute.kind != "text":
        return None
    words = attribute.words(cells)
    return encode_words(attribute.name, words, refusal(attribute.name, words, lines, messages))
